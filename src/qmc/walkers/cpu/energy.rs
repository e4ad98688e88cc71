//! A walker's local energy.

use super::jastrow::Partners;
use super::matrices::dots;
use super::sampling::Draws;
use super::walker::Walker;
use crate::backend::cpu::simd::LINE;
use crate::base::error::Result;
use crate::qmc::walkers::job::*;
use crate::qmc::wavefunction::ecp::MAX_CHANNELS;

/// The most quadrature points whose MOs are evaluated together.
pub(super) const BATCH_POINTS: usize = 20 * QUADRATURE_POINTS;

type Matrix = [[f64; 3]; 3];

/// The orientation of the quadrature.
pub(super) enum Rotation {
    Given(Matrix),
    /// With the draws of the first electron.
    Random(Draws),
}

/// Quadrature points of one spin that wait for their MOs. It is kept between walkers only to save clearing it.
pub(super) struct Quadrature {
    len: usize,
    points: [[f64; 3]; BATCH_POINTS],
    /// For each point, the electron's row in its determinants, and what multiplies their ratio.
    terms: [(usize, f64); BATCH_POINTS],
}

impl Quadrature {
    pub(super) fn new() -> Self {
        Self { len: 0, points: [[0.0; 3]; BATCH_POINTS], terms: [(0, 0.0); BATCH_POINTS] }
    }
}

impl Rotation {
    /// The directions of an electron's quadrature: the vertices of an icosahedron.
    fn directions(&self, electron: usize) -> [[f64; 3]; QUADRATURE_POINTS] {
        /// 1 and the golden ratio, scaled so that their squares add up to 1.
        const SIDES: [f64; 2] = [0.525_731_112_119_133_6, 0.850_650_808_352_039_9];
        let matrix = match *self {
            Self::Given(matrix) => matrix,
            Self::Random(draws) => of_quaternion([0, 1, 2, 3].map(|part| draws.normal(4 * electron as u64 + part))),
        };
        std::array::from_fn(|vertex| {
            let [short, long] = [0, 1].map(|side| if vertex >> side & 1 == 0 { SIDES[side] } else { -SIDES[side] });
            matrix.map(|row| row[(vertex / 4 + 1) % 3] * short + row[(vertex / 4 + 2) % 3] * long)
        })
    }
}

/// The rotation is uniform if the four parts are normal numbers.
fn of_quaternion([w, x, y, z]: [f64; 4]) -> Matrix {
    let s = 2.0 / (w * w + x * x + y * y + z * z);
    [
        [1.0 - s * (y * y + z * z), s * (x * y - w * z), s * (x * z + w * y)],
        [s * (x * y + w * z), 1.0 - s * (x * x + z * z), s * (y * z - w * x)],
        [s * (x * z - w * y), s * (y * z + w * x), 1.0 - s * (x * x + y * y)],
    ]
}

fn dot(a: [f64; 3], b: [f64; 3]) -> f64 {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}

fn minus(a: [f64; 3], b: [f64; 3]) -> [f64; 3] {
    [a[0] - b[0], a[1] - b[1], a[2] - b[2]]
}

/// The sum over l of (2l + 1) `potentials[l]` P_l(`cosine`).
fn legendre_sum(potentials: &[f64], cosine: f64) -> f64 {
    let (mut sum, mut previous, mut legendre) = (0.0, 0.0, 1.0);
    for (l, potential) in potentials.iter().enumerate() {
        let l = l as f64;
        sum += (2.0 * l + 1.0) * potential * legendre;
        (previous, legendre) = (legendre, ((2.0 * l + 1.0) * cosine * legendre - l * previous) / (l + 1.0));
    }
    sum
}

impl Walker<'_> {
    /// `mos` is scratch memory for the MOs at [`BATCH_POINTS`] points, and a cache line more.
    pub(super) fn local_energy(
        &mut self,
        rotation: &Rotation,
        quadrature: &mut Quadrature,
        mos: &mut [f64],
    ) -> Result<[f64; ENERGY_LEN]> {
        let (model, reals, mut energy) = (&self.tables.model, &*self.tables.reals, [0.0; ENERGY_LEN]);
        for electron in 0..model.electrons {
            let (present, point, (spin, index)) =
                (self.present::<5>(electron), self.position(electron), model.spin_of(electron));
            energy[ENERGY_KINETIC] -= (present.laplacian + dot(present.gradient, present.gradient)) / 2.0;
            let offsets = (0..electron).map(|other| minus(point, self.position(other)));
            energy[ENERGY_EE] += offsets.map(|offset| 1.0 / dot(offset, offset).sqrt()).sum::<f64>();
            let mut directions = None;
            for nucleus in 0..model.nuclei {
                let (centre, charge) = (self.centre(nucleus), reals[model.charges + nucleus]);
                let (offset, cutoffs) = (minus(point, centre), &reals[model.ecp_cutoffs + 2 * nucleus..]);
                let r = dot(offset, offset).sqrt();
                energy[ENERGY_EN] -= if charge == 0.0 { 0.0 } else { charge / r };
                let (has_local, has_non_local) = (r < cutoffs[0], r < cutoffs[1]);
                if !(has_local || has_non_local) {
                    continue;
                }
                let (potentials, channels) = self.potentials(nucleus, r, has_non_local);
                energy[ENERGY_LOCAL] += potentials[0];
                if !has_non_local {
                    continue;
                }
                if quadrature.len == BATCH_POINTS {
                    energy[ENERGY_NON_LOCAL] += self.integrate(spin, quadrature, mos)?;
                }
                for &direction in &*directions.get_or_insert_with(|| rotation.directions(electron)) {
                    let moved = [0, 1, 2].map(|axis| centre[axis] + r * direction[axis]);
                    let weight =
                        legendre_sum(&potentials[1..=channels], dot(direction, offset) / r.max(f64::MIN_POSITIVE));
                    let change = self.jastrow::<1>(electron, moved, Partners::All)[0] - present.jastrow;
                    quadrature.points[quadrature.len] = moved;
                    quadrature.terms[quadrature.len] = (index, weight * change.exp() / QUADRATURE_POINTS as f64);
                    quadrature.len += 1;
                }
            }
            if index + 1 == model.spins[spin].electrons {
                energy[ENERGY_NON_LOCAL] += self.integrate(spin, quadrature, mos)?;
            }
        }
        energy[ENERGY_NN] = model.nuclear_energy;
        energy[ENERGY_TOTAL] = energy.iter().sum();
        Ok(energy)
    }

    /// The local potential and then each channel's, with the number of channels.
    fn potentials(&self, nucleus: usize, r: f64, with_channels: bool) -> ([f64; 1 + MAX_CHANNELS], usize) {
        let (model, mut potentials, mut channels) = (&self.tables.model, [0.0; 1 + MAX_CHANNELS], 0);
        let starts = &self.tables.integers[model.ecp_starts + nucleus..];
        for &[coefficient, exponent, power, channel] in
            self.tables.reals[model.ecp_terms..][4 * starts[0]..4 * starts[1]].as_chunks().0
        {
            let place = (channel + 1.0) as usize;
            if place == 0 || with_channels {
                potentials[place] += coefficient * r.powi(power as i32) * (-exponent * r * r).exp();
                channels = channels.max(place);
            }
        }
        (potentials, channels)
    }

    /// Sums the waiting points' terms, and empties the list.
    fn integrate(&self, spin: usize, quadrature: &mut Quadrature, mos: &mut [f64]) -> Result<f64> {
        let (len, own) = (std::mem::take(&mut quadrature.len), &self.tables.model.spins[spin]);
        let terms = &quadrature.terms[..len];
        let Some(evaluator) = &self.tables.orbitals[spin] else { return Ok(terms.iter().map(|term| term.1).sum()) };
        evaluator.run(&quadrature.points[..len], false, mos)?;
        // A padded row reaches into the next point's MOs, or past the last, where it must not meet another walker's NaN.
        mos[len * own.orbitals()..][..LINE].fill(0.0);
        let term = |(point, &(index, factor)): (usize, &(usize, f64))| {
            let effective = &self.record[own.effective + index * own.row..][..own.row];
            factor * dots::<1>(self.tables.level, &mos[point * own.orbitals()..], 0, effective)[0]
        };
        Ok(terms.iter().enumerate().map(term).sum())
    }
}
