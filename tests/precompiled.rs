//! Files from earlier runs of `ferry compile` stay usable, and damaged or later ones are refused.

use std::ffi::{CStr, c_int};
use std::io::Write;

use ferry::{Buffer, Device, check, sys};

const FORMAT_1: &[u8] = include_bytes!("data/format1.ferry");
const FORMAT_2: &[u8] = include_bytes!("data/format2.ferry");

fn open(file: &[u8], name: &CStr) -> ferry::Result<sys::ferry_kernel> {
    let mut kernel = 0;
    // SAFETY: the file has that length, and the name ends in a NUL.
    check(unsafe {
        sys::ferry_kernel_create_from_memory(file.as_ptr().cast(), file.len(), name.as_ptr(), &mut kernel)
    })?;
    Ok(kernel)
}

#[track_caller]
fn assert_refused(file: &[u8], status: c_int, words: &str) {
    let error = open(file, c"fill").unwrap_err();
    assert!(error.status() == status && error.message().contains(words), "{}: {error}", error.status());
}

#[test]
fn format_1_still_runs() -> ferry::Result<()> {
    let fill = match open(FORMAT_1, c"fill") {
        Err(error) if error.status() == sys::FERRY_ERROR_WRONG_TARGET && !on_an_x86_cpu()? => {
            writeln!(std::io::stderr(), "skipped format_1_still_runs: {error}").unwrap();
            return Ok(());
        }
        fill => fill?,
    };
    let (reduce, device) = (open(FORMAT_1, c"reduce")?, Device::preferred()?);
    let array = Buffer::<f64>::zeroed(device, 1000)?;
    let on_device = Buffer::<f64>::zeroed(device, 1)?;
    let (mut sum, mut least, mut most) = (0f64, 0f32, 0i64);
    // SAFETY: each kernel touches one element an iteration, and the array has as many.
    unsafe {
        let a = sys::ferry_arg_ptr(array.as_ptr().cast());
        let arguments = [a, sys::ferry_arg_i32(10), sys::ferry_arg_i64(10), sys::ferry_arg_f32(2.0)];
        check(sys::ferry_parallel_for(fill, 3, [10; 3].as_ptr(), 4, arguments.as_ptr(), device.0, sys::FERRY_SYNC))?;
        let [sum, least, most] = [(&raw mut sum).cast(), (&raw mut least).cast(), (&raw mut most).cast()]
            .map(|variable| sys::ferry_arg_ptr(variable));
        let arguments = [a, sys::ferry_arg_f64(0.5), sum, least, most];
        check(sys::ferry_parallel_for(reduce, 1, &1000, 5, arguments.as_ptr(), device.0, sys::FERRY_SYNC))?;
        let arguments = [a, sys::ferry_arg_f64(0.5), sys::ferry_arg_ptr(on_device.as_ptr().cast()), least, most];
        check(sys::ferry_parallel_for(reduce, 1, &1000, 5, arguments.as_ptr(), device.0, sys::FERRY_SYNC))?;
    }
    assert_eq!(array.to_vec()?, (0..1000).map(|at| f64::from(2 * at)).collect::<Vec<_>>());
    assert_eq!((sum, least, most), (999.0 * 1000.0 + 500.0, 0.5, 1998));
    assert_eq!(on_device.to_vec()?, [sum]);
    Ok(())
}

#[test]
fn format_2_still_runs() -> ferry::Result<()> {
    #[repr(C)]
    struct Settings(*const f64, c_int);
    let mirror = match open(FORMAT_2, c"mirror") {
        Err(error) if error.status() == sys::FERRY_ERROR_WRONG_TARGET && !on_an_x86_cpu()? => {
            writeln!(std::io::stderr(), "skipped format_2_still_runs: {error}").unwrap();
            return Ok(());
        }
        mirror => mirror?,
    };
    let device = Device::preferred()?;
    let (x, weights) =
        (Buffer::from_slice(device, &[1., 2., 3., 4., 5., 6.])?, Buffer::from_slice(device, &[1., -1.])?);
    let (settings, z, mut sums, mut last) = (Settings(weights.as_ptr(), 10), [0f64, 0.5], [0f64; 2], 0i64);
    // SAFETY: the arrays have the shapes that the kernel is given, or the launch refuses them.
    let mut launch = |columns| unsafe {
        let arguments = [
            sys::ferry_arg_i32(2),
            sys::ferry_arg_i32(columns),
            sys::ferry_arg_ptr(x.as_ptr().cast()),
            sys::ferry_arg_struct((&raw const settings).cast(), size_of::<Settings>()),
            sys::ferry_arg_struct(z.as_ptr().cast(), 16),
            sys::ferry_arg_ptr(sums.as_mut_ptr().cast()),
            sys::ferry_arg_ptr((&raw mut last).cast()),
        ];
        check(sys::ferry_parallel_for(mirror, 1, &2, 7, arguments.as_ptr(), device.0, sys::FERRY_SYNC))
    };
    assert!(launch(4).unwrap_err().message().contains("parameter x[m][n] has shape [2][4]"));
    launch(3)?;
    assert_eq!((x.to_vec()?, sums, last), (vec![13., 12., 11., -16., -15., -14.], [81., 3.], 1));
    Ok(())
}

fn on_an_x86_cpu() -> ferry::Result<bool> {
    Ok(cfg!(target_arch = "x86_64") && Device::preferred()?.info()?.facts.is_gpu == 0)
}

#[test]
fn a_later_format_is_refused_with_both_versions() {
    let mut later = FORMAT_1.to_vec();
    later[8] = 99;
    assert_refused(
        &later,
        sys::FERRY_ERROR_VERSION,
        "format version 99, and this ferry reads versions 1 and 2; update ferry",
    );
}

#[test]
fn a_file_that_is_cut_short_or_changed_is_refused() {
    for len in (1..64).chain([FORMAT_1.len() / 2, FORMAT_1.len() - 1]) {
        assert_refused(&FORMAT_1[..len], sys::FERRY_ERROR_FILE, "cut short");
    }
    for at in [1, 12, 44, FORMAT_1.len() / 2, FORMAT_1.len() - 1] {
        let mut changed = FORMAT_1.to_vec();
        changed[at] ^= 1;
        assert_refused(&changed, sys::FERRY_ERROR_FILE, "damaged");
    }
}
