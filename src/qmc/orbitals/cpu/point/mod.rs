//! Evaluates the AOs at one point, for the smallest calls. Vectors run across shells, and then across an atom's AOs.

mod angular;
mod polynomial;
mod radial;

use std::sync::Arc;

use angular::Angular;
use polynomial::Offset;
use radial::Radial;

use super::{Rows, r_power};
use crate::backend::cpu::simd::{LINE, Level, Vector, Vectorised};
use crate::base::error::Result;
use crate::qmc::orbitals::screening::Primitive;
use crate::qmc::system::basis_set::{BasisSet, Shell};

pub(super) struct Tables {
    level: Level,
    radial: Radial,
    /// The distance between the three rows of the radial scratch.
    radial_stride: usize,
    angular: Arc<Angular>,
    /// The shells that have a power of r. Most basis sets have none.
    r_powers: Vec<RPower>,
}

#[derive(Clone)]
struct RPower {
    shell: usize,
    centre: [f64; 3],
    ang_mom: usize,
    r_power: usize,
}

impl Tables {
    pub(super) fn new(level: Level, basis: &BasisSet, primitives: &[Vec<Primitive>]) -> Result<Self> {
        let (lanes, angular) = (level.lanes(), Arc::new(Angular::new(&level.run(Selectors), basis)?));
        let radial = Radial::new(lanes, basis, primitives)?;
        let r_powers = basis.shells.iter().enumerate().filter(|(_, shell)| shell.r_power > 0);
        let r_powers =
            r_powers.map(|(shell, &Shell { centre, ang_mom, r_power, .. })| RPower { shell, centre, ang_mom, r_power });
        let radial_stride = (radial.row_len() + lanes).next_multiple_of(LINE);
        Ok(Self { level, radial_stride, radial, angular, r_powers: r_powers.collect() })
    }

    /// Returns tables for the same basis with other cutoffs.
    pub(super) fn with_primitives(&self, basis: &BasisSet, primitives: &[Vec<Primitive>]) -> Result<Self> {
        let radial = Radial::new(self.level.lanes(), basis, primitives)?;
        Ok(Self { radial, angular: self.angular.clone(), r_powers: self.r_powers.clone(), ..*self })
    }

    /// The number of doubles of scratch that `evaluate` needs, in whole cache lines.
    pub(super) fn scratch_len(&self) -> usize {
        3 * self.radial_stride
    }

    /// Writes the AOs of one finite point.
    ///
    /// # Safety
    /// `scratch` has [`Self::scratch_len`] doubles. `out` has room for the AOs in one row, or with `VGL` in five.
    #[inline]
    pub(super) unsafe fn evaluate<const VGL: bool>(&self, position: [f64; 3], scratch: &mut [f64], out: Rows) {
        let radial = Rows { start: scratch.as_mut_ptr(), stride: self.radial_stride };
        self.level.run(Work::<VGL> { tables: self, position, radial, out });
    }

    /// Multiplies the radial parts by their powers of r. For values alone, the last two rows mean nothing.
    ///
    /// # Safety
    /// `radial` is the scratch, after `Radial::evaluate`.
    #[cold]
    unsafe fn apply_r_powers(&self, position: [f64; 3], radial: Rows) {
        for &RPower { shell, centre, ang_mom, r_power } in &self.r_powers {
            let r2 = (0..3).map(|axis| (position[axis] - centre[axis]).powi(2)).sum();
            let places = [0, 1, 2].map(|row| radial.start.wrapping_add(row * radial.stride + shell));
            // SAFETY: the scratch has three rows, each with a place for every shell.
            unsafe {
                let products = r_power::multiply(r_power, ang_mom, r2, places.map(|place| place.read()));
                places.into_iter().zip(products).for_each(|(place, product)| place.write(product));
            }
        }
    }
}

/// Asks a SIMD level for the selector of each lane.
struct Selectors;

impl Vectorised for Selectors {
    type Output = Vec<u64>;

    fn run<V: Vector>(self) -> Vec<u64> {
        (0..V::LANES).map(V::selector).collect()
    }
}

struct Work<'a, const VGL: bool> {
    tables: &'a Tables,
    position: [f64; 3],
    radial: Rows,
    out: Rows,
}

impl<const VGL: bool> Vectorised for Work<'_, VGL> {
    type Output = ();

    #[inline(always)]
    fn run<V: Vector>(self) {
        let Self { tables, position: [x, y, z], radial, out } = self;
        // If the compiler knew that these are splats, it would subtract scalars and then spend a shuffle on each
        // result.
        let axes = std::hint::black_box([V::splat(x), V::splat(y), V::splat(z)]);
        // SAFETY: only `Tables::evaluate` makes a `Work`, and its caller provides the rows. The tables were made for
        // this level, and eight doubles fill any vector.
        unsafe {
            tables.radial.evaluate::<V, VGL>(axes, radial);
            if !tables.r_powers.is_empty() {
                tables.apply_r_powers([x, y, z], radial);
            }
            let point = Offset { axes, packed: V::load([x, y, z, 1.0, 0.0, 0.0, 0.0, 0.0].as_ptr()) };
            tables.angular.evaluate::<V, VGL>(point, radial, out);
        }
    }
}
