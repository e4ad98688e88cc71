//! Safe Rust cannot make ferry leave an array, on a device or on the host.

use ferry::{Basis, Buffer, Description, Device, Jastrow, Quantity, Walkers, WaveFunction, sys};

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

/// One electron in the orbital exp(-r^2), around a proton.
fn hydrogen(device: Device) -> ferry::Result<WaveFunction> {
    let (mut basis, mut psi) =
        (Basis::new(device, &GAUSSIAN)?, WaveFunction::new(device, &[1.0], &[[0.0; 3]], [1, 0])?);
    basis.set_mos(&[1.0])?;
    psi.set_orbitals(&basis)?;
    psi.set_determinants(&[1.0], &[0])?;
    Ok(psi)
}

#[track_caller]
fn assert_holds(buffer: &Buffer<f64>, exact: &[f64]) {
    let values = buffer.to_vec().unwrap();
    assert_eq!(values.len(), exact.len());
    assert!(values.iter().zip(exact).all(|(value, exact)| (value - exact).abs() < 1e-11), "{values:?}");
}

#[test]
fn walkers_follow_the_formulas_of_a_gaussian() -> ferry::Result<()> {
    for device in devices() {
        let mut walkers = Walkers::new(&hydrogen(device)?, 2, 1)?;
        let room = |row: usize| Buffer::<f64>::zeroed(device, 2 * row);
        let (mut one, mut sign, mut three, mut gl, mut energy) = (room(1)?, room(1)?, room(3)?, room(4)?, room(7)?);
        walkers.set_coord(&Buffer::from_slice(device, &[1.0, 0.0, 0.0, 0.0, 2.0, 0.0])?)?;
        walkers.log_psi(&mut one, Some(&mut sign))?;
        assert_holds(&one, &[-1.0, -4.0]);
        assert_holds(&sign, &[1.0, 1.0]);
        walkers.gl(&mut gl)?;
        assert_holds(&gl, &[-2.0, 0.0, 0.0, -6.0, 0.0, -4.0, 0.0, -6.0]);
        walkers.gradient(0, &mut three)?;
        assert_holds(&three, &[-2.0, 0.0, 0.0, 0.0, -4.0, 0.0]);
        walkers.local_energy(None, &mut energy)?;
        assert_holds(&energy, &[0.0, 1.0, 0.0, -1.0, 0.0, 0.0, 0.0, -5.5, -5.0, 0.0, -0.5, 0.0, 0.0, 0.0]);

        walkers.propose(
            0,
            &Buffer::from_slice(device, &[0.0, 0.0, 1.0, 0.0, 0.0, 1.0])?,
            &mut one,
            Some(&mut three),
        )?;
        assert_holds(&one, &[1.0, 3f64.exp()]);
        assert_holds(&three, &[0.0, 0.0, -2.0, 0.0, 0.0, -2.0]);
        walkers.accept(&Buffer::from_slice(device, &[0, 1])?)?;
        let mut accepted = Buffer::zeroed(device, 2)?;
        walkers.accepted(&mut accepted)?;
        assert_eq!(accepted.to_vec()?, [0, 1]);
        walkers.copy(&Buffer::from_slice(device, &[1, 0])?)?;
        walkers.coord(&mut three)?;
        assert_holds(&three, &[0.0, 0.0, 1.0, 1.0, 0.0, 0.0]);
    }
    Ok(())
}

#[test]
fn walkers_stay_inside_their_buffers() -> ferry::Result<()> {
    for device in devices() {
        let psi = hydrogen(device)?;
        assert!(Walkers::new(&psi, usize::MAX, 1).is_err());
        let (mut walkers, mut short) = (Walkers::new(&psi, 2, 1)?, Buffer::<f64>::zeroed(device, 1)?);
        let (coord, mut ratio) = (Buffer::zeroed(device, 6)?, Buffer::zeroed(device, 2)?);
        for refused in [
            walkers.set_coord(&short),
            walkers.coord(&mut short),
            walkers.log_psi(&mut ratio, Some(&mut short)),
            walkers.gl(&mut short),
            walkers.propose(0, &coord, &mut ratio, Some(&mut short)),
            walkers.local_energy(Some(&short), &mut Buffer::zeroed(device, 14)?),
            walkers.copy(&Buffer::zeroed(device, 1)?),
        ] {
            assert_eq!(status(refused), sys::FERRY_ERROR_OUT_OF_RANGE);
        }
        assert!(walkers.propose(usize::MAX, &coord, &mut ratio, None).is_err());
        assert!(walkers.copy(&Buffer::from_slice(device, &[0, 2])?).is_err());
    }
    Ok(())
}

#[test]
fn a_jastrow_factor_takes_its_orders_from_its_lengths() -> ferry::Result<()> {
    let jastrow = Jastrow { nucleus_type: &[0], kappa_ee: 1.0, kappa_en: &[1.0], a: &[2.0, 0.0], ..Jastrow::default() };
    let (mut psi, mut log_psi) = (hydrogen(Device::HOST)?, Buffer::zeroed(Device::HOST, 1)?);
    let mut walkers = Walkers::new(&psi, 1, 1)?;
    walkers.set_coord(&Buffer::from_slice(Device::HOST, &[1.0, 0.0, 0.0])?)?;
    psi.set_jastrow(Some(&jastrow))?;
    for wrong in [
        Jastrow { nucleus_type: &[], ..jastrow },
        Jastrow { nucleus_type: &[1], ..jastrow },
        Jastrow { kappa_en: &[], ..jastrow },
        Jastrow { kappa_en: &[1.0; 3], ..jastrow },
        Jastrow { c: &[0.0; 3], ..jastrow },
    ] {
        assert!(psi.set_jastrow(Some(&wrong)).is_err());
    }
    // J is 2 (1 - exp(-r)) - 2.
    walkers.log_psi(&mut log_psi, None)?;
    assert_holds(&log_psi, &[-1.0 - 2.0 / std::f64::consts::E]);
    psi.set_jastrow(None)?;
    walkers.log_psi(&mut log_psi, None)?;
    assert_holds(&log_psi, &[-1.0]);
    Ok(())
}
