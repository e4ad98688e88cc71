//! The reference values, and `.npy` files as NumPy specifies them.

pub fn path(name: &str) -> String {
    format!("{}/c-tests/data/{name}", crate::harness::CHECKOUT)
}

/// A record of `SYSTEM.ref.txt`, if it has one of that name.
pub fn reference(system: &str, record: &str) -> Option<Vec<f64>> {
    let text = std::fs::read_to_string(path(&format!("{system}.ref.txt"))).unwrap();
    let mut words = text.split_whitespace().skip_while(|&word| word != record).skip(1);
    let count = words.next()?.parse().unwrap();
    Some(words.take(count).map(|word| word.parse().unwrap()).collect())
}

pub fn as_text(coordinates: &[f64]) -> String {
    coordinates.chunks(3).map(|point| format!("{:e} {:e} {:e}\n", point[0], point[1], point[2])).collect()
}

pub fn npy(descr: &str, fortran_order: &str, shape: &str, data: impl IntoIterator<Item = u8>) -> Vec<u8> {
    let header =
        format!("{:117}\n", format!("{{'descr': '{descr}', 'fortran_order': {fortran_order}, 'shape': {shape}, }}"));
    b"\x93NUMPY\x01\x00\x76\x00".iter().copied().chain(header.bytes()).chain(data).collect()
}

/// The shape and the values of a file of doubles in C order.
pub fn from_npy(file: &[u8]) -> (Vec<usize>, Vec<f64>) {
    let (length, rest) = file.strip_prefix(b"\x93NUMPY\x01\x00").unwrap().split_first_chunk().unwrap();
    let (header, data) = rest.split_at(u16::from_le_bytes(*length).into());
    let header = str::from_utf8(header).unwrap();
    crate::harness::assert_has(header, &["'descr': '<f8'", "'fortran_order': False"]);
    let sides = header.split(['(', ')']).nth(1).unwrap().split(',');
    let shape: Vec<usize> = sides.filter_map(|side| side.trim().parse().ok()).collect();
    assert_eq!(data.len(), 8 * shape.iter().product::<usize>());
    (shape, data.as_chunks().0.iter().copied().map(f64::from_le_bytes).collect())
}

#[track_caller]
pub fn assert_close(values: &[f64], exact: &[f64], tolerance: f64) {
    assert_eq!(values.len(), exact.len());
    for (at, (value, exact)) in values.iter().zip(exact).enumerate() {
        assert!((value - exact).abs() <= tolerance * exact.abs().max(1.0), "value {at} is {value}, not {exact}");
    }
}
