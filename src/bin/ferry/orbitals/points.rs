//! Reads points as people save them, or names the line that cannot be read.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};

/// CODATA 2018.
const ANGSTROM_PER_BOHR: f64 = 0.529177210903;

/// In bohr.
pub fn read(path: &Path, in_angstrom: bool) -> Result<Vec<[f64; 3]>> {
    let read = || {
        let bytes = std::fs::read(path).context("it cannot be read")?;
        let points = match bytes.starts_with(b"\x93NUMPY") {
            true => from_npy(&bytes)?,
            false => from_text(&encoding_rs::UTF_8.decode(&bytes).0, in_angstrom)?,
        };
        ensure!(!points.is_empty(), "it holds no points; give x y z on each line");
        Ok(points)
    };
    let scale = if in_angstrom { ANGSTROM_PER_BOHR } else { 1.0 };
    let points: Vec<[f64; 3]> = read().with_context(|| path.display().to_string())?;
    Ok(points.into_iter().map(|point| point.map(|x| x / scale)).collect())
}

fn from_npy(bytes: &[u8]) -> Result<Vec<[f64; 3]>> {
    let file = npyz::NpyFile::new(bytes).context("its .npy header is damaged")?;
    let (shape, by_columns) = (file.shape().to_vec(), file.order() == npyz::Order::Fortran);
    ensure!(shape.last() == Some(&3), "its shape is {shape:?}, and the last dimension must be 3: x, y and z");
    ensure!(
        !by_columns || shape.len() <= 2,
        "it has {} dimensions in Fortran order; save it with shape (n, 3)",
        shape.len()
    );
    ensure!(file.len() <= bytes.len() as u64, "it is cut short");

    fn values<T: npyz::Deserialize>(bytes: &[u8], widen: fn(T) -> f64) -> Option<std::io::Result<Vec<f64>>> {
        Some(npyz::NpyFile::new(bytes).ok()?.data::<T>().ok()?.map(|value| value.map(widen)).collect())
    }
    let floats = values::<f64>(bytes, f64::from).or_else(|| values::<f32>(bytes, f64::from));
    let numbers =
        floats.or_else(|| values::<i64>(bytes, |whole| whole as f64)).or_else(|| values::<i32>(bytes, f64::from));
    let values = numbers
        .with_context(|| format!("its type is {}; save it as float64", file.dtype().descr()))?
        .context("it is cut short")?;
    let count = values.len() / 3;
    Ok((0..count)
        .map(|point| [0, 1, 2].map(|axis| values[if by_columns { axis * count + point } else { 3 * point + axis }]))
        .collect())
}

/// Which fields of a line are x, y and z, and how many fields it has.
#[derive(Clone, Copy)]
struct Columns {
    xyz: [usize; 3],
    count: usize,
}

fn from_text(text: &str, in_angstrom: bool) -> Result<Vec<[f64; 3]>> {
    ensure!(!text.contains('\0'), "it is neither text nor .npy; save it as CSV or plain text");
    let (mut points, mut columns, mut announced) = (Vec::new(), Columns { xyz: [0, 1, 2], count: 3 }, None);
    for (number, line) in (1..).zip(text.replace("\r\n", "\n").split(['\n', '\r'])) {
        let (data, comment) = line.split_once(['#', '!']).unwrap_or((line, ""));
        let fields = split(data);
        let numbers = fields.iter().filter(|field| parse_number(field).is_some()).count();
        let starts_with_word = fields.iter().find(|field| !field.is_empty()).is_none_or(|first| !looks_numeric(first));
        // Above the points: titles, column names, and a count. A line that might be a mistyped point is none of those.
        if points.is_empty() && starts_with_word && numbers < 2 {
            let header = line.to_lowercase();
            let says_angstrom = header.contains("ngstr") || header.contains('å');
            ensure!(
                in_angstrom || !says_angstrom || header.contains("bohr"),
                "line {number} speaks of angstrom; pass --angstrom, or convert to bohr and remove it"
            );
            columns = named_columns(&if fields.is_empty() { split(comment) } else { fields }).unwrap_or(columns);
        } else if let (true, [count]) = (points.is_empty(), fields.as_slice())
            && let Ok(count) = count.parse::<usize>()
        {
            announced = Some((number, count));
        } else if !fields.is_empty() {
            let shown: String = line.trim().chars().take(80).collect();
            points.push(read_point(&fields, columns).with_context(|| format!("line {number}, {shown:?}"))?);
        }
    }
    if let Some((number, count)) = announced.filter(|&(_, count)| count != points.len()) {
        bail!("line {number} announces {count} points, but {} follow; is the file whole?", points.len());
    }
    Ok(points)
}

/// At semicolons if there are any, else at tabs, else at commas, else at spaces. Empty fields keep their places.
fn split(line: &str) -> Vec<&str> {
    let mut fields: Vec<_> = match [';', '\t', ','].into_iter().find(|&separator| line.trim().contains(separator)) {
        Some('\t') if line.contains(",\t") => line.split(',').collect(),
        Some(separator) => line.split(separator).collect(),
        None => line.split_whitespace().collect(),
    };
    fields
        .iter_mut()
        .for_each(|field| *field = field.trim_matches(|it: char| it.is_whitespace() || "\"'[]".contains(it)));
    while fields.pop_if(|last| last.is_empty()).is_some() {}
    fields
}

/// A header that has x, y and z, perhaps with units, and perhaps among other columns.
fn named_columns(fields: &[&str]) -> Option<Columns> {
    let is_unit = |field: &&&str| {
        field.starts_with('(') || ["in", "bohr", "angstrom"].iter().any(|unit| field.eq_ignore_ascii_case(unit))
    };
    let names: Vec<_> = fields.iter().filter(|field| !is_unit(field)).map(|field| field.to_lowercase()).collect();
    let find =
        |axis| names.iter().position(|name| name.split(|it: char| !it.is_alphanumeric()).any(|word| word == axis));
    let xyz = [find("x")?, find("y")?, find("z")?];
    (xyz[0] != xyz[1] && xyz[1] != xyz[2]).then_some(Columns { xyz, count: names.len() })
}

fn read_point(fields: &[&str], columns: Columns) -> Result<[f64; 3]> {
    // Columns lined up with several tabs, or with tabs and spaces, are still three numbers.
    let words: Vec<_> = fields.iter().flat_map(|field| field.split_whitespace()).collect();
    let fields = if columns.count == 3 && fields.len() != 3 { &words } else { fields };
    ensure!(
        fields.len() == columns.count,
        "it has {} fields where {} are expected; give x y z, with a point for decimals, or name the columns in a header",
        fields.len(),
        columns.count
    );
    let read = |axis: usize| {
        let field = fields[columns.xyz[axis]];
        let advice = if field.contains(',') { "; write decimals with a point, and no thousands separator" } else { "" };
        parse_number(field)
            .filter(|value| value.is_finite())
            .with_context(|| format!("{field:?} is not a finite number{advice}"))
    };
    Ok([read(0)?, read(1)?, read(2)?])
}

fn looks_numeric(field: &str) -> bool {
    parse_number(field).is_some()
        || field.trim_start_matches(['-', '−', '+', '.']).starts_with(|first: char| first.is_ascii_digit())
}

/// With Fortran's exponents too: `1.0D0`, and `1.0-100`, from which it drops the letter.
fn parse_number(field: &str) -> Option<f64> {
    let field = field.replace(['d', 'D'], "e").replace('−', "-");
    field.parse().ok().or_else(|| {
        let (mantissa, exponent) = field.split_at_checked(field.len().checked_sub(4)?)?;
        (mantissa.contains('.') && exponent.starts_with(['+', '-']))
            .then(|| format!("{mantissa}e{exponent}").parse().ok())?
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn usual_spellings_give_the_same_points() {
        let files = [
            "1 -2.5 0.003\n4 5 6",
            "x,y,z\r\n1.0,-2.5,3e-3\r\n\r\n4,5,6\r\n,,\r\n",
            "Grid for water\n# x (bohr) y (bohr) z (bohr)\n1.0D0\t-2.5d+00\t\t0.3-002 ! first\n4\t5 6\t\n",
            "2\n \"1\"; \"-2.5\"; \".003\"\r+4.;5;6",
            ",z,y,x\n0,0.003,−2.5,1\n1,6,5,4",
            "label\tX\tY\tZ\nfirst one\t1\t-2.5\t0.003\nsecond\t4\t5\t6",
        ];
        for file in files {
            assert_eq!(from_text(file, false).unwrap(), [[1.0, -2.5, 0.003], [4.0, 5.0, 6.0]], "{file}");
        }
    }

    #[test]
    fn what_cannot_be_read_is_named() {
        let files = [
            ("1 2 3\n4 5\n", "line 2"),
            ("l.0 2 3\n4 5 6", "line 1"),
            ("1 2 3\n4,,6\n", "line 2"),
            ("1,5;2,5;3,5", "decimals with a point"),
            ("1,5 2,5 3,5", "line 1"),
            ("1 2 3\nx y z\n", "line 2"),
            ("1 2 nan", "finite"),
            ("3\n1 2 3\n", "announces 3"),
            ("id,x,y,z\n1,2,3\n", "line 2"),
            ("x y z in Angstrom\n1 2 3", "--angstrom"),
        ];
        for (file, words) in files {
            let message = format!("{:#}", from_text(file, false).unwrap_err());
            assert!(message.contains(words), "{file}: {message}");
        }
    }
}
