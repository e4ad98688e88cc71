//! Wave functions: determinants, a Jastrow factor, and the pseudopotentials of their Hamiltonian.

use std::ffi::c_int;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use super::basis::Basis;
use super::device::Device;
use super::{c_string, check, fill_struct};
use crate::Precision;
use crate::base::error::{Result, fail};
use crate::qmc::wavefunction::jastrow::{MAX_THREE_BODY_ORDER, three_body_terms};
use crate::sys::*;

/// A Jastrow factor in CHAMP's form. The lengths of the arrays give the number of types and the orders.
#[derive(Clone, Copy, Debug, Default)]
pub struct Jastrow<'a> {
    /// Each nucleus's type, counted from 0.
    pub nucleus_type: &'a [i32],
    /// Whether electrons of equal spin are treated as those of opposite spin. If not, their `b[0]` is halved.
    pub spin_independent: bool,
    /// The scaling of distances between electrons.
    pub kappa_ee: f64,
    /// For each type, the scaling of distances from a nucleus.
    pub kappa_en: &'a [f64],
    /// The electron-nucleus part, as `[type][aord + 1]`; empty for none.
    pub a: &'a [f64],
    /// The electron-electron part, as `[bord + 1]`; empty for none.
    pub b: &'a [f64],
    /// The electron-electron-nucleus part, as `[type][term]`; empty for none.
    pub c: &'a [f64],
}

/// A wave function on a device. After a change, its walkers keep their coordinates and are evaluated afresh.
pub struct WaveFunction(ferry_wavefunction);

impl WaveFunction {
    /// Reads a TREXIO file or folder, with its Jastrow factor if it has one.
    pub fn read_trexio(device: Device, path: &Path) -> Result<Self> {
        let (path, mut handle) = (c_string(path.as_os_str().as_bytes(), "path")?, 0);
        // SAFETY: the path is NUL-terminated.
        check(unsafe { ferry_wavefunction_read_trexio(path.as_ptr(), device.0, &mut handle) }).map(|()| Self(handle))
    }

    /// Creates the wave function 1, to which the setters add parts. `electrons` counts those of spin up and down.
    pub fn new(device: Device, charges: &[f64], positions: &[[f64; 3]], electrons: [u32; 2]) -> Result<Self> {
        if charges.len() != positions.len() {
            fail!(FERRY_ERROR_INVALID_ARGUMENT, "there are {} charges for {} nuclei", charges.len(), positions.len());
        }
        let (count, [up, down], mut handle) = (charges.len() as i64, electrons.map(i64::from), 0);
        // SAFETY: both arrays have an entry for each nucleus.
        check(unsafe {
            ferry_wavefunction_create(
                count,
                charges.as_ptr(),
                positions.as_ptr().cast(),
                up,
                down,
                device.0,
                &mut handle,
            )
        })
        .map(|()| Self(handle))
    }

    /// The handle, for calls in [`sys`](crate::sys).
    pub fn handle(&self) -> ferry_wavefunction {
        self.0
    }

    /// The wave function's sizes.
    pub fn info(&self) -> Result<ferry_wavefunction_info> {
        // SAFETY: the structure is plain data that starts with its size.
        unsafe { fill_struct(|info| ferry_wavefunction_get_info(self.0, info)) }
    }

    /// Replaces the Jastrow factor, or removes it.
    pub fn set_jastrow(&mut self, jastrow: Option<&Jastrow>) -> Result<()> {
        let Some(jastrow) = jastrow else {
            // SAFETY: the description may be NULL.
            return check(unsafe { ferry_wavefunction_set_jastrow(self.0, std::ptr::null()) });
        };
        let (nuclei, types) = (self.info()?.nucleus_num as usize, jastrow.kappa_en.len());
        if jastrow.nucleus_type.len() != nuclei {
            fail!(FERRY_ERROR_INVALID_ARGUMENT, "there are {} types for {nuclei} nuclei", jastrow.nucleus_type.len());
        }
        if !jastrow.a.len().is_multiple_of(types) {
            fail!(FERRY_ERROR_INVALID_ARGUMENT, "a has {} numbers, which {types} types cannot share", jastrow.a.len());
        }
        let terms_of_order: Vec<_> = (0..=MAX_THREE_BODY_ORDER).map(|order| three_body_terms(order).count()).collect();
        let Some(cord) = terms_of_order.iter().position(|terms| terms * types == jastrow.c.len()) else {
            fail!(
                FERRY_ERROR_INVALID_ARGUMENT,
                "c has {} numbers for {types} types; each type needs one of {:?}",
                jastrow.c.len(),
                &terms_of_order[1..]
            );
        };
        // A part of order 0 still has one number in each row.
        let zeros = vec![0.0; types.max(1)];
        let a = if jastrow.a.is_empty() { &zeros } else { jastrow.a };
        let b = if jastrow.b.is_empty() { &zeros[..1] } else { jastrow.b };
        let desc = ferry_jastrow_desc {
            struct_size: size_of::<ferry_jastrow_desc>(),
            type_num: types as i64,
            aord: (a.len() / types.max(1) - 1) as i64,
            bord: (b.len() - 1) as i64,
            cord: cord as i64,
            spin_independent: jastrow.spin_independent.into(),
            index_base: 0,
            nucleus_type: jastrow.nucleus_type.as_ptr(),
            kappa_ee: jastrow.kappa_ee,
            kappa_en: jastrow.kappa_en.as_ptr(),
            a: a.as_ptr(),
            b: b.as_ptr(),
            c: jastrow.c.as_ptr(),
        };
        // SAFETY: each array has the length that `desc` gives it.
        check(unsafe { ferry_wavefunction_set_jastrow(self.0, &desc) })
    }

    /// Replaces the orbitals with a copy of the AOs and MOs of `basis`, which must have the same nuclei.
    pub fn set_orbitals(&mut self, basis: &Basis) -> Result<()> {
        // SAFETY: the call takes no pointer.
        check(unsafe { ferry_wavefunction_set_orbitals(self.0, basis.handle()) })
    }

    /// Replaces the determinants, which are given as by [`Basis::determinants`]. If `occupied` is empty, only the
    /// coefficients change. With no coefficients, the determinants are removed.
    pub fn set_determinants(&mut self, coefficients: &[f64], occupied: &[i32]) -> Result<()> {
        let (count, len) = (coefficients.len() as i64, occupied.len() as i64);
        // SAFETY: the arrays have the lengths given.
        check(unsafe {
            ferry_wavefunction_set_determinants(self.0, coefficients.as_ptr(), count, occupied.as_ptr(), len, 0)
        })
    }

    /// Replaces the pseudopotentials: the `ang_mom` of each nucleus's local channel, and the terms, whose nuclei count
    /// from 0.
    pub fn set_ecp(&mut self, local_ang_mom: &[i32], terms: &[ferry_ecp_term]) -> Result<()> {
        let (nuclei, count) = (local_ang_mom.len() as i64, terms.len() as i64);
        // SAFETY: the arrays have the lengths given.
        check(unsafe { ferry_wavefunction_set_ecp(self.0, local_ang_mom.as_ptr(), nuclei, terms.as_ptr(), count, 0) })
    }

    /// Skips a non-local term where its potential is below `tolerance`, in hartree. The default is 1e-5.
    pub fn set_ecp_tolerance(&mut self, tolerance: f64) -> Result<()> {
        // SAFETY: the call takes no pointer.
        check(unsafe { ferry_wavefunction_set_ecp_tolerance(self.0, tolerance) })
    }

    /// Corrects the MOs' cusps within a radius of each nucleus. A radius of 0 leaves that nucleus alone.
    pub fn set_cusp(&mut self, radii: &[f64]) -> Result<()> {
        // SAFETY: the array has the length given.
        check(unsafe { ferry_wavefunction_set_cusp(self.0, radii.as_ptr(), radii.len() as i64) })
    }

    /// [`Basis::set_precision`], for the orbitals. All else stays in double precision.
    pub fn set_precision(&mut self, precision: Precision) -> Result<()> {
        // SAFETY: the call takes no pointer.
        check(unsafe { ferry_wavefunction_set_precision(self.0, precision as c_int) })
    }

    /// [`Basis::set_tolerance`], for the orbitals.
    pub fn set_tolerance(&mut self, tolerance: f64) -> Result<()> {
        // SAFETY: the call takes no pointer.
        check(unsafe { ferry_wavefunction_set_tolerance(self.0, tolerance) })
    }
}

impl Drop for WaveFunction {
    fn drop(&mut self) {
        // SAFETY: the call takes no pointer.
        unsafe { ferry_wavefunction_destroy(self.0) };
    }
}
