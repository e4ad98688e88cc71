//! Safe Rust cannot make ferry leave an array, on a device or on the host.

use ferry::{Basis, Buffer, Description, Device, Quantity, sys};

const GAUSSIAN: Description = Description {
    spherical: false,
    index_base: 0,
    nucleus_coord: &[[0.0; 3]],
    shell_nucleus: &[0],
    shell_ang_mom: &[0],
    shell_factor: &[1.0],
    prim_shell: &[0],
    exponent: &[1.0],
    coefficient: &[1.0],
    prim_factor: &[1.0],
    ao_factor: &[1.0],
    tolerance: 0.0,
};

fn devices() -> [Device; 2] {
    [Device::preferred().unwrap(), Device::HOST]
}

fn status<T>(result: ferry::Result<T>) -> i32 {
    result.map_or_else(|error| error.status(), |_| sys::FERRY_SUCCESS)
}

#[test]
fn copies_stay_inside_a_buffer() -> ferry::Result<()> {
    for device in devices() {
        let mut buffer = Buffer::from_slice(device, &[1, 2, 3])?;
        buffer.write(2, &[7])?;
        for first in [2, 4, usize::MAX / 4, usize::MAX] {
            assert_eq!(status(buffer.write(first, &[0, 0])), sys::FERRY_ERROR_OUT_OF_RANGE);
            assert_eq!(status(buffer.read(first, &mut [0, 0])), sys::FERRY_ERROR_OUT_OF_RANGE);
        }
        assert_eq!(buffer.to_vec()?, [1, 2, 7]);
        drop(buffer);
        assert_eq!(Buffer::<i32>::zeroed(device, 3)?.to_vec()?, [0; 3]);
        assert!(Buffer::<f32>::from_slice(device, &[])?.to_vec()?.is_empty());
        assert!(Buffer::<f64>::zeroed(device, usize::MAX / 8 + 2).is_err());
    }
    Ok(())
}

#[test]
fn a_kernel_takes_options_a_structure_and_an_array_total() -> ferry::Result<()> {
    use ferry::{Arg, Kernel};

    #[derive(Clone, Copy)]
    #[repr(C)]
    struct Line {
        offset: i32,
        slope: f64,
    }
    const SOURCE: &str = "typedef struct { int offset; double slope; } line;
        FERRY_KERNEL void bin(ferry_index i, line f, FERRY_SUM double sums[BINS]) {
          sums[i % BINS] += f.offset + f.slope * i;
        }";
    let (kernel, line) = (Kernel::with_options(SOURCE, "bin", "-D BINS=3")?, Line { offset: 10, slope: 0.5 });
    for device in devices() {
        // SAFETY: the kernel writes only its reduction.
        let run = |arguments: &[Arg]| unsafe { kernel.run(device, &[6], arguments) };
        let mut sums = [-1.0; 3];
        run(&[Arg::structure(&line), Arg::results(&mut sums)])?;
        assert_eq!(sums, [21.5, 22.5, 23.5]);
        assert!(run(&[Arg::structure(&line), Arg::results(&mut sums[..2])]).is_err());
        assert!(run(&[Arg::structure(&line.slope), Arg::results(&mut sums)]).is_err());
        assert_eq!(sums, [21.5, 22.5, 23.5]);
    }
    Ok(())
}

#[test]
fn orbitals_stay_inside_their_buffers() -> ferry::Result<()> {
    for device in devices() {
        let mut basis = Basis::new(device, &GAUSSIAN)?;
        let (coord, mut out) = (Buffer::from_slice(device, &[0.0, 1.0, 0.0])?, Buffer::zeroed(device, 2)?);
        assert_eq!(status(basis.evaluate(Quantity::AoValue, 2, &coord, &mut out)), sys::FERRY_ERROR_OUT_OF_RANGE);
        assert_eq!(status(basis.evaluate(Quantity::AoVgl, 1, &coord, &mut out)), sys::FERRY_ERROR_OUT_OF_RANGE);
        assert!(basis.evaluate(Quantity::AoValue, usize::MAX, &coord, &mut out).is_err());
        assert!(basis.evaluate(Quantity::AoValue, 1, &Buffer::zeroed(device, 0)?, &mut out).is_err());
        assert_eq!(out.to_vec()?, [0.0; 2]);

        basis.set_mos(&[2.0, 3.0])?;
        assert_eq!(status(basis.select_mos(&[2])), sys::FERRY_ERROR_INVALID_ARGUMENT);
        basis.select_mos(&[1])?;
        basis.evaluate(Quantity::MoValue, 1, &coord, &mut out)?;
        assert!((out.to_vec()?[0] - 3.0 / std::f64::consts::E).abs() < 1e-14);
    }
    Ok(())
}

#[test]
fn a_description_whose_lengths_disagree_is_refused() {
    for wrong in [
        Description { exponent: &[], ..GAUSSIAN },
        Description { shell_factor: &[], ..GAUSSIAN },
        Description { nucleus_coord: &[], ..GAUSSIAN },
        Description { shell_ang_mom: &[1], ..GAUSSIAN },
    ] {
        assert_eq!(status(Basis::new(Device::HOST, &wrong)), sys::FERRY_ERROR_INVALID_ARGUMENT);
    }
}
