//! Basis sets and the evaluation of their orbitals.

use std::ffi::c_int;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use super::buffer::Buffer;
use super::device::Device;
use super::{c_string, check, fill_struct};
use crate::base::error::{Result, fail, try_filled};
use crate::base::library::c_text;
use crate::sys::*;
use crate::{Description, Precision, Quantity};

/// A Gaussian basis set on a device, with its MOs if it has any.
pub struct Basis(ferry_basis);

impl Basis {
    /// Creates a basis on a device.
    pub fn new(device: Device, basis: &Description) -> Result<Self> {
        let (shells, primitives) = (basis.shell_nucleus.len(), basis.prim_shell.len());
        if [basis.shell_ang_mom.len(), basis.shell_factor.len()] != [shells; 2]
            || [basis.exponent.len(), basis.coefficient.len(), basis.prim_factor.len()] != [primitives; 3]
        {
            fail!(
                FERRY_ERROR_INVALID_ARGUMENT,
                "the shells' arrays must be of one length, and so must the primitives'"
            );
        }
        let desc = ferry_basis_desc {
            struct_size: size_of::<ferry_basis_desc>(),
            nucleus_num: basis.nucleus_coord.len() as i64,
            shell_num: shells as i64,
            prim_num: primitives as i64,
            ao_num: basis.ao_factor.len() as i64,
            spherical: basis.spherical.into(),
            index_base: basis.index_base,
            nucleus_coord: basis.nucleus_coord.as_ptr().cast(),
            shell_nucleus: basis.shell_nucleus.as_ptr(),
            shell_ang_mom: basis.shell_ang_mom.as_ptr(),
            shell_factor: basis.shell_factor.as_ptr(),
            prim_shell: basis.prim_shell.as_ptr(),
            exponent: basis.exponent.as_ptr(),
            coefficient: basis.coefficient.as_ptr(),
            prim_factor: basis.prim_factor.as_ptr(),
            ao_factor: basis.ao_factor.as_ptr(),
            tolerance: basis.tolerance,
        };
        let mut handle = 0;
        // SAFETY: each array has the length that `desc` gives it.
        check(unsafe { ferry_basis_create(&desc, device.0, &mut handle) }).map(|()| Self(handle))
    }

    /// Reads a TREXIO file or folder.
    pub fn read_trexio(device: Device, path: &Path) -> Result<Self> {
        let (path, mut handle) = (c_string(path.as_os_str().as_bytes(), "path")?, 0);
        // SAFETY: the path is NUL-terminated.
        check(unsafe { ferry_basis_read_trexio(path.as_ptr(), device.0, &mut handle) }).map(|()| Self(handle))
    }

    /// The handle, for calls in [`sys`](crate::sys).
    pub fn handle(&self) -> ferry_basis {
        self.0
    }

    /// The basis's sizes.
    pub fn info(&self) -> Result<ferry_basis_info> {
        // SAFETY: the structure is plain data that starts with its size.
        unsafe { fill_struct(|info| ferry_basis_get_info(self.0, info)) }
    }

    /// Each nucleus's atomic number, charge and position.
    pub fn nuclei(&self) -> Result<Vec<(i32, f64, [f64; 3])>> {
        let count = self.info()?.nucleus_num;
        let (mut numbers, mut charges, mut positions) =
            (vec![0; count as usize], vec![0.0; count as usize], vec![[0.0; 3]; count as usize]);
        // SAFETY: each array has room for every nucleus.
        unsafe {
            check(ferry_basis_get_atomic_numbers(self.0, numbers.as_mut_ptr(), count))?;
            check(ferry_basis_get_nuclei(self.0, count, positions.as_mut_ptr().cast(), charges.as_mut_ptr()))?;
        }
        Ok((0..count as usize).map(|nucleus| (numbers[nucleus], charges[nucleus], positions[nucleus])).collect())
    }

    /// Each MO's occupation.
    pub fn occupations(&self) -> Result<Vec<f64>> {
        let mut values = vec![0.0; self.info()?.mo_num as usize];
        // SAFETY: the array has the length given.
        check(unsafe { ferry_basis_get_occupations(self.0, values.as_mut_ptr(), values.len() as i64) }).map(|()| values)
    }

    /// Each MO's spin: 0 for up and 1 for down. All are 0 unless the MOs are unrestricted.
    pub fn spins(&self) -> Result<Vec<i32>> {
        let mut values = vec![0; self.info()?.mo_num as usize];
        // SAFETY: the array has the length given.
        check(unsafe { ferry_basis_get_spins(self.0, values.as_mut_ptr(), values.len() as i64) }).map(|()| values)
    }

    /// Each MO's energy, in hartree.
    pub fn energies(&self) -> Result<Vec<f64>> {
        let mut values = vec![0.0; self.info()?.mo_num as usize];
        // SAFETY: the array has the length given.
        check(unsafe { ferry_basis_get_energies(self.0, values.as_mut_ptr(), values.len() as i64) }).map(|()| values)
    }

    /// Each determinant's coefficient, and `[determinant][electron]`: the MOs of its up and then its down electrons.
    /// The MOs count from 0, in the file's order.
    pub fn determinants(&self) -> Result<(Vec<f64>, Vec<i32>)> {
        let info = self.info()?;
        let (count, len) = (info.determinant_num, info.determinant_num * (info.electron_up_num + info.electron_dn_num));
        let mut coefficients = try_filled(0.0, count as usize, "the determinants")?;
        let mut occupied = try_filled(0, len as usize, "the determinants")?;
        // SAFETY: the arrays have the lengths given.
        check(unsafe {
            ferry_basis_get_determinants(self.0, coefficients.as_mut_ptr(), count, occupied.as_mut_ptr(), len, 0)
        })?;
        Ok((coefficients, occupied))
    }

    /// For each nucleus, the electrons that its pseudopotential replaces, and the `ang_mom` of its local channel.
    pub fn ecp(&self) -> Result<Vec<(i32, i32)>> {
        let count = self.info()?.nucleus_num;
        let (mut z_core, mut local) = (vec![0; count as usize], vec![0; count as usize]);
        // SAFETY: the arrays have the lengths given.
        check(unsafe { ferry_basis_get_ecp(self.0, z_core.as_mut_ptr(), count, local.as_mut_ptr(), count) })?;
        Ok(z_core.into_iter().zip(local).collect())
    }

    /// The terms of the pseudopotentials. Their nuclei count from 0.
    pub fn ecp_terms(&self) -> Result<Vec<ferry_ecp_term>> {
        let mut terms = vec![ferry_ecp_term::default(); self.info()?.ecp_num.max(0) as usize];
        // SAFETY: the array has the length given.
        check(unsafe { ferry_basis_get_ecp_terms(self.0, terms.as_mut_ptr(), terms.len() as i64, 0) }).map(|()| terms)
    }

    /// The AOs' overlap integrals, as `[ao][ao]`.
    pub fn overlap(&self) -> Result<Vec<f64>> {
        let mut values = try_filled(0.0, (self.info()?.ao_num as usize).pow(2), "the overlap matrix")?;
        // SAFETY: the array has the length given.
        check(unsafe { ferry_basis_get_overlap(self.0, values.as_mut_ptr(), values.len() as i64) }).map(|()| values)
    }

    /// How far the up MOs and the down MOs are from orthonormal, and the likely cause if they are far and one shows.
    pub fn check_orthonormality(&self) -> Result<([f64; 2], Option<String>)> {
        // SAFETY: the structure is plain data that starts with its size, and its text ends in a NUL.
        unsafe {
            let found: ferry_orthonormality = fill_struct(|result| ferry_basis_check_orthonormality(self.0, result))?;
            let cause = Some(c_text(found.cause.as_ptr())).filter(|cause| !cause.is_empty());
            Ok(([found.deviation_up, found.deviation_dn], cause))
        }
    }

    /// Sets the MOs from rows of `[mo][ao]`.
    pub fn set_mos(&mut self, coefficients: &[f64]) -> Result<()> {
        let ao_num = self.info()?.ao_num as usize;
        if !coefficients.len().is_multiple_of(ao_num) {
            fail!(
                FERRY_ERROR_INVALID_ARGUMENT,
                "{} coefficients are not whole rows of {ao_num} AOs",
                coefficients.len()
            );
        }
        // SAFETY: the array has that many rows.
        check(unsafe { ferry_basis_set_mo(self.0, (coefficients.len() / ao_num) as i64, coefficients.as_ptr()) })
    }

    /// Keeps only these MOs, counted from 0.
    pub fn select_mos(&mut self, indices: &[i64]) -> Result<()> {
        // SAFETY: the array has the length given.
        check(unsafe { ferry_basis_select_mo(self.0, indices.len() as i64, indices.as_ptr(), 0) })
    }

    /// Chooses the arithmetic of the kernels.
    pub fn set_precision(&mut self, precision: Precision) -> Result<()> {
        // SAFETY: the call takes no pointer.
        check(unsafe { ferry_basis_set_precision(self.0, precision as c_int) })
    }

    /// Sets the size below which terms may be dropped: 0 for the default, or a negative number to drop nothing.
    pub fn set_tolerance(&mut self, tolerance: f64) -> Result<()> {
        // SAFETY: the call takes no pointer.
        check(unsafe { ferry_basis_set_tolerance(self.0, tolerance) })
    }

    /// Evaluates orbitals at the first `points` positions in `coord[point][3]`, and waits.
    pub fn evaluate(
        &self,
        quantity: Quantity,
        points: usize,
        coord: &Buffer<f64>,
        out: &mut Buffer<f64>,
    ) -> Result<()> {
        let call = [ferry_ao_value, ferry_ao_vgl, ferry_mo_value, ferry_mo_vgl][quantity as usize];
        let points = i64::try_from(points).unwrap_or(i64::MAX);
        // SAFETY: both arrays are ferry's own memory, whose sizes it checks.
        check(unsafe { call(self.0, b'N' as _, points, coord.as_ptr(), out.as_ptr(), out.len() as i64, FERRY_SYNC) })
    }
}

impl Drop for Basis {
    fn drop(&mut self) {
        // SAFETY: the call takes no pointer.
        unsafe { ferry_basis_destroy(self.0) };
    }
}
