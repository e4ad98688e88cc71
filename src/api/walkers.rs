//! Batches of electron configurations, and the steps of quantum Monte Carlo on them.

use std::ptr::null_mut;

use super::buffer::{Buffer, Number};
use super::check;
use super::wave_function::WaveFunction;
use crate::base::error::{Result, fail};
use crate::sys::*;

/// A batch of walkers on their wave function's device. They follow its changes, and stay usable after it is dropped.
///
/// Each has N electrons, those of spin up first. Every call waits for its work. Its buffers must be on that device,
/// and have exactly the stated shapes.
pub struct Walkers {
    handle: ferry_walkers,
    walker_num: usize,
    electron_num: usize,
}

/// Converts a count or an index. The library refuses the largest value wherever this one would be too large.
fn signed(number: usize) -> i64 {
    i64::try_from(number).unwrap_or(i64::MAX)
}

impl Walkers {
    /// The names of the numbers that [`local_energy`](Self::local_energy) gives for each walker.
    pub const ENERGY_PARTS: [&str; 7] = ["total", "kinetic", "ee", "en", "nn", "local", "nonlocal"];

    /// Creates walkers with their electrons spread around the nuclei. A walker's random numbers depend on the seed
    /// and its own number alone.
    pub fn new(psi: &WaveFunction, walker_num: usize, seed: u64) -> Result<Self> {
        Self::part(psi, 0, walker_num, seed)
    }

    /// Creates a part of a population, which has `preceding_num` walkers before these.
    pub fn part(psi: &WaveFunction, preceding_num: usize, walker_num: usize, seed: u64) -> Result<Self> {
        let (info, mut handle) = (psi.info()?, 0);
        // SAFETY: the only pointer is to the handle.
        check(unsafe {
            ferry_walkers_create_part(psi.handle(), signed(preceding_num), signed(walker_num), seed, &mut handle)
        })?;
        Ok(Self { handle, walker_num, electron_num: (info.electron_up_num + info.electron_dn_num) as usize })
    }

    /// The handle, for calls in [`sys`](crate::sys).
    pub fn handle(&self) -> ferry_walkers {
        self.handle
    }

    /// The number of walkers.
    pub fn walker_num(&self) -> usize {
        self.walker_num
    }

    /// The number of electrons in each walker.
    pub fn electron_num(&self) -> usize {
        self.electron_num
    }

    /// Returns the address of a buffer that has `row` elements for each walker, and refuses any other.
    fn address<T: Number>(&self, name: &str, buffer: &Buffer<T>, row: usize) -> Result<*mut T> {
        if self.walker_num.checked_mul(row) != Some(buffer.len()) {
            fail!(
                FERRY_ERROR_OUT_OF_RANGE,
                "{name} has {} elements, and needs {row} for each of {} walkers",
                buffer.len(),
                self.walker_num
            );
        }
        Ok(buffer.as_ptr())
    }

    /// Puts the electrons at `coord[walker][N][3]`.
    pub fn set_coord(&mut self, coord: &Buffer<f64>) -> Result<()> {
        let coord = self.address("coord", coord, 3 * self.electron_num)?;
        // SAFETY: the array has the shape that the call reads.
        check(unsafe { ferry_walkers_set_coord(self.handle, coord, FERRY_SYNC) })
    }

    /// Gives `coord[walker][N][3]`.
    pub fn coord(&mut self, coord: &mut Buffer<f64>) -> Result<()> {
        let coord = self.address("coord", coord, 3 * self.electron_num)?;
        // SAFETY: the array has the shape that the call writes.
        check(unsafe { ferry_walkers_get_coord(self.handle, coord, FERRY_SYNC) })
    }

    /// Gives log|psi| and the sign of psi for each walker. On a node they are minus infinity and 0.
    pub fn log_psi(&mut self, log_psi: &mut Buffer<f64>, sign: Option<&mut Buffer<f64>>) -> Result<()> {
        let log_psi = self.address("log_psi", log_psi, 1)?;
        let sign = sign.map_or(Ok(null_mut()), |sign| self.address("sign", sign, 1))?;
        // SAFETY: the arrays have the shapes that the call writes, and `sign` may be NULL.
        check(unsafe { ferry_walkers_log_psi(self.handle, log_psi, sign, FERRY_SYNC) })
    }

    /// Gives `gl[walker][4][N]`: the gradient and the Laplacian of log|psi| for each electron.
    pub fn gl(&mut self, gl: &mut Buffer<f64>) -> Result<()> {
        let gl = self.address("gl", gl, 4 * self.electron_num)?;
        // SAFETY: the array has the shape that the call writes.
        check(unsafe { ferry_walkers_gl(self.handle, gl, FERRY_SYNC) })
    }

    /// Gives `gradient[walker][3]`, of log|psi| for one electron, counted from 0.
    pub fn gradient(&mut self, electron: usize, gradient: &mut Buffer<f64>) -> Result<()> {
        let gradient = self.address("gradient", gradient, 3)?;
        // SAFETY: the array has the shape that the call writes.
        check(unsafe { ferry_walkers_gradient(self.handle, signed(electron), gradient, FERRY_SYNC) })
    }

    /// Proposes `coord[walker][3]` for one electron, counted from 0. It gives the signed psi(new) / psi(old) for each
    /// walker, and `gradient[walker][3]` of log|psi| at the proposal.
    pub fn propose(
        &mut self,
        electron: usize,
        coord: &Buffer<f64>,
        ratio: &mut Buffer<f64>,
        gradient: Option<&mut Buffer<f64>>,
    ) -> Result<()> {
        let (coord, ratio) = (self.address("coord", coord, 3)?, self.address("ratio", ratio, 1)?);
        let gradient = gradient.map_or(Ok(null_mut()), |gradient| self.address("gradient", gradient, 3))?;
        // SAFETY: the arrays have the shapes that the call uses, and `gradient` may be NULL.
        check(unsafe { ferry_walkers_propose(self.handle, signed(electron), coord, ratio, gradient, FERRY_SYNC) })
    }

    /// Ends the proposal, and makes the move in each walker whose `mask` is not 0.
    pub fn accept(&mut self, mask: &Buffer<i32>) -> Result<()> {
        let mask = self.address("mask", mask, 1)?;
        // SAFETY: the array has the shape that the call reads.
        check(unsafe { ferry_walkers_accept(self.handle, mask, FERRY_SYNC) })
    }

    /// Gives `energy[walker][7]`, in the order of [`ENERGY_PARTS`](Self::ENERGY_PARTS). `rotation[3][3]` turns the
    /// non-local quadrature. Without it the rotations are fresh and random, as sampling needs.
    pub fn local_energy(&mut self, rotation: Option<&Buffer<f64>>, energy: &mut Buffer<f64>) -> Result<()> {
        if let Some(len) = rotation.map(Buffer::len).filter(|&len| len != 9) {
            fail!(FERRY_ERROR_OUT_OF_RANGE, "rotation has {len} elements, and needs 9");
        }
        let rotation = rotation.map_or(null_mut(), Buffer::as_ptr);
        let energy = self.address("energy", energy, Self::ENERGY_PARTS.len())?;
        // SAFETY: the arrays have the shapes that the call uses, and `rotation` may be NULL.
        check(unsafe { ferry_walkers_local_energy(self.handle, rotation, energy, FERRY_SYNC) })
    }

    /// Samples |psi|^2. In each sweep, each electron in turn drifts, diffuses, and is accepted or not.
    pub fn sweep(&mut self, time_step: f64, sweep_num: usize) -> Result<()> {
        // SAFETY: the call takes no pointer.
        check(unsafe { ferry_walkers_sweep(self.handle, time_step, signed(sweep_num), FERRY_SYNC) })
    }

    /// Makes each walker a copy of the one that `source[walker]` names, counted from 0, all at once.
    pub fn copy(&mut self, source: &Buffer<i32>) -> Result<()> {
        let source = self.address("source", source, 1)?;
        // SAFETY: the array has the shape that the call reads, and the call checks its numbers.
        check(unsafe { ferry_walkers_copy(self.handle, source, FERRY_SYNC) })
    }

    /// Gives how many moves each walker has made since it was created.
    pub fn accepted(&mut self, accepted: &mut Buffer<i64>) -> Result<()> {
        let accepted = self.address("accepted", accepted, 1)?;
        // SAFETY: the array has the shape that the call writes.
        check(unsafe { ferry_walkers_get_accepted(self.handle, accepted, FERRY_SYNC) })
    }
}

impl Drop for Walkers {
    fn drop(&mut self) {
        // SAFETY: the call takes no pointer.
        unsafe { ferry_walkers_destroy(self.handle) };
    }
}
