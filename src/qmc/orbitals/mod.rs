//! Gaussian atomic and molecular orbitals: their checks, and the choice of back end.

pub(crate) mod accuracy;
mod cpu;
pub(crate) mod cusp;
pub(crate) mod evaluator;
mod gpu;
mod screening;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use accuracy::{Accuracy, Precision, Tolerance};
use cusp::{Cusp, CuspTable};
pub(crate) use gpu::CUSP_HEADER;
use parking_lot::{RwLock, RwLockUpgradableReadGuard as Upgradable};

use crate::backend::cpu::simd::Level;
use crate::base::error::{Result, error, fail, try_filled};
use crate::base::per_thread::PerThread;
use crate::base::types::{ferry_basis, ferry_stream};
use crate::launch::{Code, Launch};
use crate::qmc::system::basis_set::{self, BasisSet};
use crate::qmc::system::mos::MoProperties;
use crate::qmc::system::{Molecule, System};
use crate::runtime::handles::Handles;
use crate::runtime::streams::{Destination, PendingWork};
use crate::runtime::{Device, Pointer};

pub(crate) static BASES: Handles<Basis> = Handles::new("basis", b'B');

/// The CPU basis that each thread evaluated last. With it, threads that evaluate AOs share no lock or count.
static LAST_USED: PerThread<Option<(ferry_basis, InUse)>> = PerThread::new();

pub(crate) struct Basis {
    pub(crate) device: &'static Device,
    pub(crate) set: BasisSet,
    pub(crate) molecule: Molecule,
    /// A change is prepared under the upgradable lock, so changes come one at a time, and evaluations go on meanwhile.
    state: RwLock<State>,
    pending: PendingWork,
}

struct State {
    accuracy: Accuracy,
    aos: Arc<Aos>,
    mos: Option<Mos>,
    cusps: Vec<Cusp>,
}

struct Aos {
    tables: Tables,
    /// This is set when the basis gets other tables, or is destroyed.
    is_outdated: AtomicBool,
}

/// A basis, with the AO tables that it had when a call began.
pub(crate) struct InUse {
    pub(crate) basis: Arc<Basis>,
    aos: Arc<Aos>,
}

struct Mos {
    /// `[mo][ao]`, as given.
    coefficients: Vec<f64>,
    properties: MoProperties,
    tables: Tables,
}

/// The code and tables for one kind of orbital, on the CPU or on a GPU.
type Tables = Code<Arc<cpu::Tables>, gpu::Tables>;

/// What an evaluation gives for each point.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Quantity {
    /// `[ao]`.
    AoValue,
    /// `[5][ao]`: value, gradient and Laplacian.
    AoVgl,
    /// `[mo]`.
    MoValue,
    /// `[5][mo]`.
    MoVgl,
}

/// An array argument, with its length in doubles where the caller gives one.
pub(crate) struct Array {
    pub(crate) pointer: Pointer,
    pub(crate) len: Option<usize>,
}

/// One call's points and output, checked, at the addresses that the device uses.
#[derive(Clone, Copy)]
struct Job {
    with_derivatives: bool,
    /// Whether the CPU must do it on the calling thread, which already has its share of some larger job.
    is_serial: bool,
    points: usize,
    /// Coordinate `axis` of point `p` is double number `p * point_stride + axis * axis_stride`.
    coord: usize,
    point_stride: usize,
    axis_stride: usize,
    out: usize,
}

impl Job {
    /// For `coord[point][3]`, on any number of threads.
    fn packed(with_derivatives: bool, points: usize, coord: usize, out: usize) -> Self {
        Self { with_derivatives, is_serial: false, points, coord, point_stride: 3, axis_stride: 1, out }
    }
}

impl Quantity {
    pub(crate) fn is_molecular(self) -> bool {
        matches!(self, Self::MoValue | Self::MoVgl)
    }

    pub(crate) fn has_derivatives(self) -> bool {
        matches!(self, Self::AoVgl | Self::MoVgl)
    }

    fn name(self) -> &'static str {
        ["ferry_ao_value", "ferry_ao_vgl", "ferry_mo_value", "ferry_mo_vgl"][self as usize]
    }
}

impl Basis {
    pub(crate) fn new(
        device: &'static Device,
        set: BasisSet,
        molecule: Molecule,
        tolerance: Tolerance,
    ) -> Result<Self> {
        let accuracy = Accuracy { precision: Precision::Double, tolerance };
        let state = State { accuracy, aos: Aos::new(device, &set, accuracy)?, mos: None, cusps: Vec::new() };
        Ok(Self { device, set, molecule, state: RwLock::new(state), pending: PendingWork::default() })
    }

    pub(crate) fn of_system(device: &'static Device, System { basis_set, molecule, mos }: System) -> Result<Self> {
        let basis = Self::new(device, basis_set, molecule, Tolerance::DEFAULT)?;
        mos.map_or(Ok(()), |mos| basis.set_mos(&mos.coefficients, Some(mos.properties)))?;
        Ok(basis)
    }

    #[inline]
    pub(crate) fn with(handle: ferry_basis, work: impl FnOnce(&InUse) -> Result<()>) -> Result<()> {
        LAST_USED.with(|last| match last {
            Some((known, in_use)) if *known == handle && !in_use.aos.is_outdated.load(Relaxed) => work(in_use),
            _ => {
                *last = None;
                let basis = BASES.get(handle)?;
                let aos = basis.state.read().aos.clone();
                let in_use = InUse { basis, aos };
                let result = work(&in_use);
                *last = in_use.basis.device.gpu.is_none().then_some((handle, in_use));
                result
            }
        })
    }

    /// Another thread that used the basis last keeps its AO tables until its next evaluation, or its end.
    pub(crate) fn destroy(handle: ferry_basis) -> Result<()> {
        let basis = BASES.remove(handle)?;
        LAST_USED.with(|last| last.take_if(|(known, _)| *known == handle));
        let mut state = basis.state.write();
        state.aos.is_outdated.store(true, Relaxed);
        basis.pending.wait();
        state.mos = None;
        Ok(())
    }

    /// Calls `read` with the number of MOs, which may be 0, and their properties.
    pub(crate) fn with_mo_properties<T>(&self, read: impl FnOnce(usize, &MoProperties) -> T) -> T {
        match &self.state.read().mos {
            Some(mos) => read(self.count(mos), &mos.properties),
            None => read(0, &MoProperties::default()),
        }
    }

    fn count(&self, mos: &Mos) -> usize {
        mos.coefficients.len() / self.set.ao_num()
    }

    /// Calls `read` with the MOs' coefficients and properties.
    pub(crate) fn with_mos<T>(&self, read: impl FnOnce(&[f64], &MoProperties) -> Result<T>) -> Result<T> {
        let state = self.state.read();
        let mos = state.mos.as_ref().ok_or_else(no_mos)?;
        read(&mos.coefficients, &mos.properties)
    }

    /// Replaces the MOs with whole rows of `[mo][ao]`. Without `properties`, the old ones stay if they still fit.
    pub(crate) fn set_mos(&self, coefficients: &[f64], properties: Option<MoProperties>) -> Result<()> {
        basis_set::check_each(coefficients, "coefficient", 0, "finite", f64::is_finite)?;
        let mut copy = try_filled(0.0, coefficients.len(), "the MO coefficients")?;
        copy.copy_from_slice(coefficients);
        let state = self.state.upgradable_read();
        let tables = (!copy.is_empty())
            .then(|| state.aos.mo_tables(self.device, &self.set, state.accuracy, &copy, &state.cusps))
            .transpose()?;
        let mut state = Upgradable::upgrade(state);
        self.pending.wait();
        let old = state.mos.take().filter(|old| old.coefficients.len() == copy.len());
        let properties = properties.or_else(|| Some(old?.properties)).unwrap_or_default();
        state.mos = tables.map(|tables| Mos { coefficients: copy, properties, tables });
        Ok(())
    }

    /// Makes new tables, and puts them in place once the queued work has finished. A failure leaves the old ones.
    pub(crate) fn change_accuracy(&self, change: impl FnOnce(Accuracy) -> Accuracy) -> Result<()> {
        let state = self.state.upgradable_read();
        let accuracy = change(state.accuracy);
        if accuracy == state.accuracy {
            return Ok(());
        }
        let aos = Aos::new(self.device, &self.set, accuracy)?;
        let mo_tables = state
            .mos
            .as_ref()
            .map(|mos| aos.mo_tables(self.device, &self.set, accuracy, &mos.coefficients, &state.cusps))
            .transpose()?;
        let mut state = Upgradable::upgrade(state);
        self.pending.wait();
        // A basis that was destroyed meanwhile stays outdated.
        aos.is_outdated.store(state.aos.is_outdated.swap(true, Relaxed), Relaxed);
        (state.accuracy, state.aos) = (accuracy, aos);
        if let (Some(mos), Some(tables)) = (&mut state.mos, mo_tables) {
            mos.tables = tables;
        }
        Ok(())
    }

    pub(crate) fn select_mos(&self, indices: &[i64], index_base: i32) -> Result<()> {
        basis_set::check_index_base(index_base)?;
        let (ao_num, base) = (self.set.ao_num(), i64::from(index_base));
        let (coefficients, properties) = self.with_mos(|all, properties| {
            let range = base..base + (all.len() / ao_num) as i64;
            let rule = format!("from {base} to {}, as index_base is {base}", range.end - 1);
            basis_set::check_each(indices, "index", index_base, &rule, |index| range.contains(&index))?;
            let rows = indices.iter().map(|&index| (index - base) as usize);
            let mut kept = try_filled(0.0, indices.len() * ao_num, "the MO coefficients")?;
            for (to, row) in kept.chunks_mut(ao_num).zip(rows.clone()) {
                to.copy_from_slice(&all[row * ao_num..][..ao_num]);
            }
            crate::base::headroom::ensure(32 * indices.len(), "the MOs' properties")?;
            Ok((kept, properties.select(&rows.collect::<Vec<_>>())))
        })?;
        self.set_mos(&coefficients, Some(properties))
    }

    /// Makes new tables for the MOs, and puts them in place once the queued work is over.
    pub(crate) fn set_cusps(&self, cusps: Vec<Cusp>) -> Result<()> {
        let state = self.state.upgradable_read();
        let new = |mos: &Mos| state.aos.mo_tables(self.device, &self.set, state.accuracy, &mos.coefficients, &cusps);
        let mo_tables = state.mos.as_ref().map(new).transpose()?;
        let mut state = Upgradable::upgrade(state);
        self.pending.wait();
        state.cusps = cusps;
        if let (Some(mos), Some(tables)) = (&mut state.mos, mo_tables) {
            mos.tables = tables;
        }
        Ok(())
    }
}

/// The largest magnitude among each AO's coefficients.
fn largest_coefficients(set: &BasisSet, coefficients: &[f64]) -> Vec<f64> {
    let mut largest = vec![0f64; set.ao_num()];
    for row in coefficients.chunks(largest.len()) {
        largest.iter_mut().zip(row).for_each(|(largest, coefficient)| *largest = largest.max(coefficient.abs()));
    }
    largest
}

impl Aos {
    fn mo_tables(
        &self,
        device: &'static Device,
        set: &BasisSet,
        accuracy: Accuracy,
        coefficients: &[f64],
        cusps: &[Cusp],
    ) -> Result<Tables> {
        set.check_room_for_tables()?;
        let largest = largest_coefficients(set, coefficients);
        let primitives = screening::screen(set, accuracy, |ao| largest[ao])?;
        let cusps = (!cusps.is_empty()).then(|| CuspTable::new(set, coefficients, cusps)).transpose()?;
        Ok(match &self.tables {
            Tables::Cpu(aos) => {
                Tables::Cpu(Arc::new(aos.for_mos(set, &primitives, coefficients, &largest, accuracy, cusps)?))
            }
            Tables::Gpu(aos) => Tables::Gpu(aos.for_mos(device, set, &primitives, coefficients, cusps)?),
        })
    }

    fn new(device: &'static Device, set: &BasisSet, accuracy: Accuracy) -> Result<Arc<Self>> {
        set.check_room_for_tables()?;
        let primitives = screening::screen(set, accuracy, |_| 1.0)?;
        let tables = match device.gpu {
            Some(gpu) => Tables::Gpu(gpu::Tables::for_aos(device, gpu, set, &primitives, accuracy.precision)?),
            None => {
                Tables::Cpu(Arc::new(cpu::Tables::for_aos(Level::chosen()?, set, &primitives, accuracy.precision)?))
            }
        };
        Ok(Arc::new(Self { tables, is_outdated: AtomicBool::new(false) }))
    }
}

impl InUse {
    /// # Safety
    /// An array in plain host memory has the size that `points` implies, until the work has finished.
    #[inline]
    pub(crate) unsafe fn evaluate(
        &self,
        quantity: Quantity,
        transp: u8,
        points: usize,
        coord: Array,
        out: Array,
        stream: ferry_stream,
    ) -> Result<()> {
        let basis = &*self.basis;
        let destination = Destination::new(basis.device, stream)?;
        let (point_stride, axis_stride) = match transp.to_ascii_uppercase() {
            b'N' => (3, 1),
            b'T' => (1, points),
            _ => fail!(
                FERRY_ERROR_INVALID_ARGUMENT,
                "transp is '{}'; use 'N' for coord[point][3] or 'T' for coord[3][point]",
                transp.escape_ascii()
            ),
        };
        // The lock is held until the work is recorded in `pending`, so that the tables cannot change in between.
        // AOs on the CPU need none, since their work holds its tables.
        let state = (quantity.is_molecular() || basis.device.gpu.is_some()).then(|| basis.state.read());
        let (tables, orbitals) = match &state {
            Some(state) if quantity.is_molecular() => {
                state.mos.as_ref().map(|mos| (&mos.tables, basis.count(mos))).ok_or_else(no_mos)?
            }
            Some(state) => (&state.aos.tables, basis.set.ao_num()),
            None => (&self.aos.tables, basis.set.ao_num()),
        };
        if points == 0 {
            return Ok(());
        }
        let with_derivatives = quantity.has_derivatives();
        let per_point = orbitals * if with_derivatives { 5 } else { 1 };
        if points.checked_mul(8 * per_point.max(3)).is_none_or(|bytes| bytes > isize::MAX as usize) {
            fail!(
                FERRY_ERROR_INVALID_ARGUMENT,
                "point_num is {points}, for which the size of the output overflows; was it set?"
            );
        }
        let mut launch = Launch::new(quantity.name(), &destination);
        let (from, to) =
            (coord.add_to(&mut launch, 3 * points, false)?, out.add_to(&mut launch, per_point * points, true)?);
        launch.bytes = 8 * per_point * points;
        if from < to + launch.bytes && to < from + 24 * points {
            fail!(FERRY_ERROR_OVERLAP, "out overlaps coord; give the results an array of their own");
        }
        let job = Job { with_derivatives, is_serial: false, points, coord: from, point_stride, axis_stride, out: to };
        // SAFETY: the caller vouches for the two arrays, and the basis waits for its pending work before it drops tables.
        unsafe { launch.submit(tables.as_ref(), &job, &basis.pending) }
    }
}

impl Array {
    /// Checks that the array has `needed` doubles, and gives its address on the device.
    #[inline(always)]
    fn add_to(&self, launch: &mut Launch, needed: usize, writes: bool) -> Result<usize> {
        if let Some(len) = self.len.filter(|&len| len < needed && !self.pointer.is_null()) {
            let (name, by) = (self.pointer.name, if writes { " (out_len)" } else { "" });
            fail!(
                FERRY_ERROR_OUT_OF_RANGE,
                "{name} has room for {len} doubles{by}, but point_num points need {needed}"
            );
        }
        launch.array::<f64>(self.pointer, needed, writes)
    }
}

impl Drop for Basis {
    fn drop(&mut self) {
        self.pending.wait();
    }
}

fn no_mos() -> crate::base::error::Error {
    error!(FERRY_ERROR_INVALID_ARGUMENT, "basis has no MOs; call ferry_basis_set_mo, or read a file that holds some")
}
