//! Orbitals on the CPU: the tables, and the sharing of points among threads.

mod angular;
mod ao;
mod mo;
mod radial;
mod stream;

use std::sync::Arc;

use angular::Angular;
use once_cell::sync::OnceCell;
use radial::Radial;
use stream::Background;

use super::Job;
use super::screening::Primitive;
use super::shells::{BasisSet, FAR};
use crate::backend::cpu::simd::{Aligned, LINE, Level, Vector, Vectorised};
use crate::backend::cpu::threads::{self, Tasks};
use crate::error::Result;

pub(super) struct Tables {
    level: Level,
    lanes: usize,
    ao_num: usize,
    radial: Radial,
    angular: Arc<Angular>,
    mos: Option<mo::Coefficients>,
}

impl Tables {
    pub(super) fn for_aos(level: Level, basis: &BasisSet, primitives: &[Vec<Primitive>]) -> Result<Self> {
        let (selectors, _) = level.run(Shape);
        let (lanes, angular) = (selectors.len(), Arc::new(Angular::new(&selectors, basis)?));
        Ok(Self {
            level,
            lanes,
            ao_num: basis.ao_num(),
            radial: Radial::new(lanes, basis, primitives)?,
            angular,
            mos: None,
        })
    }

    /// `largest` is each AO's largest coefficient, by size.
    pub(super) fn for_mos(
        &self,
        basis: &BasisSet,
        primitives: &[Vec<Primitive>],
        coefficients: &[f64],
        largest: &[f64],
    ) -> Result<Self> {
        let (_, panel_vectors) = self.level.run(Shape);
        let mos = Some(mo::Coefficients::new(self.lanes, panel_vectors, coefficients, largest, basis.tolerance)?);
        Ok(Self { radial: Radial::new(self.lanes, basis, primitives)?, angular: self.angular.clone(), mos, ..*self })
    }

    /// # Safety
    /// The job's arrays are aligned host memory of the sizes that it implies, and do not overlap.
    #[inline]
    pub(super) unsafe fn evaluate(&self, job: Job) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe {
            match (&self.mos, job.with_derivatives) {
                (None, false) => ao::evaluate::<false>(self, job),
                (None, true) => ao::evaluate::<true>(self, job),
                (Some(mos), false) => mo::evaluate::<false>(self, mos, job),
                (Some(mos), true) => mo::evaluate::<true>(self, mos, job),
            }
        }
    }

    /// The distance between the rows of the radial scratch, which has three.
    #[inline]
    fn radial_stride(&self) -> usize {
        (self.radial.pack_count() * self.lanes + self.lanes).next_multiple_of(LINE)
    }

    /// Writes the AOs of one finite point.
    ///
    /// # Safety
    /// The tables were made for `V`, `radial` has three rows of [`Self::radial_stride`], and `out` is as
    /// `Angular::evaluate` needs it.
    #[inline(always)]
    unsafe fn evaluate_point<V: Vector, const VGL: bool>(
        &self,
        point: [f64; 3],
        radial: *mut f64,
        out: (*mut f64, usize),
        background: &mut impl Background,
    ) {
        let point = [V::splat(point[0]), V::splat(point[1]), V::splat(point[2])];
        // SAFETY: the caller's promise.
        unsafe {
            self.radial.evaluate::<V, VGL>(point, radial, self.radial_stride(), background);
            self.angular.evaluate::<V, VGL>(point, (radial, self.radial_stride()), out, background);
        }
    }
}

impl Job {
    /// `None` if the point is not finite.
    ///
    /// # Safety
    /// The coordinates are host memory, and `number` is one of the points.
    #[inline(always)]
    unsafe fn point(&self, number: usize) -> Option<[f64; 3]> {
        // SAFETY: the caller's promise.
        let read = |axis: usize| unsafe {
            (self.coord as *const f64).add(number * self.point_stride + axis * self.axis_stride).read()
        };
        let point = [read(0), read(1), read(2)];
        point.iter().all(|x| x.is_finite()).then(|| point.map(|x| x.clamp(-FAR, FAR)))
    }
}

/// A vector's lane selectors, and how many vectors wide a panel of MO coefficients is.
struct Shape;

impl Vectorised for Shape {
    type Output = (Vec<u64>, usize);

    fn run<V: Vector>(self) -> Self::Output {
        ((0..V::LANES).map(V::selector).collect(), mo::panel_vectors::<V>())
    }
}

/// Shares tasks among threads, each with `scratch_len` doubles of its own that start on a line.
#[inline]
fn share(tasks: usize, scratch_len: usize, work: impl Fn(&mut Tasks, &mut [f64]) + Sync) -> Result<()> {
    let failure = OnceCell::new();
    threads::share(tasks, &|tasks| {
        crate::backend::cpu::scratch::with(|scratch| {
            if scratch.len() < scratch_len {
                match Aligned::zeroed(scratch_len, "a thread's scratch") {
                    Ok(larger) => *scratch = larger,
                    Err(error) => return drop(failure.set(error)),
                }
            }
            work(tasks, &mut scratch[..scratch_len]);
        });
    })?;
    failure.into_inner().map_or(Ok(()), Err)
}
