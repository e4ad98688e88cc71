//! The warning for a file whose MOs are not orthonormal.

use std::path::Path;

use anyhow::{Result, ensure};
use ferry::internal::ORTHONORMALITY_TOLERANCE;
use ferry::{Basis, Device};

/// The overlap of this many AOs takes 540 MB.
const MAX_CHECKED_AOS: i64 = 8192;
const MAX_CHECKED_PRIMITIVES: i64 = 32768;
/// The check takes a few seconds at this many MOs times AOs squared. Past it, only some of the MOs are checked.
const MAX_WORK: i64 = 1 << 32;

/// Warns on stderr if the MOs are not orthonormal. Returns a line for the summary, if the check ran.
pub fn check(file: &Path, basis: &Basis) -> Option<String> {
    let warn = |message: String| crate::note(format_args!("warning: {}: {message}", file.display()));
    let not_checked = |why| warn(format!("the MOs' overlap was not checked: {}", crate::explain(why)));
    let (deviations, cause, scope) = measure(file, basis).map_err(not_checked).ok()?;
    let size = match deviations {
        [up, down] if up == down => format!("{up:.1e}"),
        [up, down] => format!("{up:.1e} (up) and {down:.1e} (down)"),
    };
    if deviations.iter().any(|&deviation| deviation > ORTHONORMALITY_TOLERANCE) {
        let cause = cause.map_or("No one cause stands out".into(), |cause| format!("The likely cause is {cause}"));
        warn(format!(
            "the MOs are not orthonormal: their overlap is off by up to {size}. {cause}. Unless they were optimised \
             that way, the program that wrote the file is at fault, and results from it are wrong"
        ));
    }
    Some(format!("off the identity by up to {size}{scope}"))
}

/// Returns each spin's deviation, its likely cause, and a remark if only some of the MOs were checked.
fn measure(file: &Path, basis: &Basis) -> Result<([f64; 2], Option<String>, String)> {
    let info = basis.info()?;
    ensure!(info.ao_num <= MAX_CHECKED_AOS, "the file has more than {MAX_CHECKED_AOS} AOs");
    ensure!(info.prim_num <= MAX_CHECKED_PRIMITIVES, "the file has more than {MAX_CHECKED_PRIMITIVES} primitives");
    let affordable = MAX_WORK / info.ao_num.pow(2);
    if info.mo_num <= affordable {
        let (deviations, cause) = basis.check_orthonormality()?;
        return Ok((deviations, cause, String::new()));
    }
    let mut sample = Basis::read_trexio(Device::HOST, file)?;
    sample.select_mos(&(0..affordable).map(|index| index * info.mo_num / affordable).collect::<Vec<_>>())?;
    let (deviations, cause) = sample.check_orthonormality()?;
    Ok((deviations, cause, format!(", in a sample of {affordable} MOs")))
}
