//! What moving one electron would change in the Jastrow exponent, and in the derivatives of every electron.
//!
//! A three-body term is T = c g_ij^k g_jA^y g_iA^x. Its derivatives by the partner j are T times a polynomial in k and y, so
//! they follow from five sums over the terms: of k T, k^2 T, y T, y^2 T and k y T.

use macro_rules_attribute::apply;

use super::jastrow::{Partners, Separation};
use super::vectors::{get, put, vectorised};
use super::walker::Walker;
use crate::backend::cpu::simd::{Level, Vector};
use crate::qmc::walkers::job::{PART_EE, PART_EEN};
use crate::qmc::wavefunction::Tables;
use crate::qmc::wavefunction::jastrow::MAX_THREE_BODY_ORDER as MAX_ORDER;
use crate::qmc::wavefunction::model::{Model, RECORD_HEAD};

/// The length of the scratch memory that a change needs: `[4][electron_row]` sums, and `[k][y][nucleus_row]` weights.
pub(super) fn weights_len(model: &Model) -> usize {
    4 * model.electron_row + model.cord * model.cord * model.nucleus_row
}

impl Walker<'_> {
    /// New minus old, for the first `C` of the value and the moved electron's gradient and Laplacian. The rest are 0.
    #[inline]
    pub(super) fn change<const C: usize>(&mut self, electron: usize, point: [f64; 3]) -> [f64; 5] {
        let new = self.jastrow::<C>(electron, point, Partners::All);
        let old = self.jastrow::<C>(electron, self.position(electron), Partners::All);
        std::array::from_fn(|at| if at < C { new[at] - old[at] } else { 0.0 })
    }

    /// Also writes the change of every electron's derivatives to `gl[4][N]`.
    pub(super) fn change_with_gl(&mut self, electron: usize, point: [f64; 3], gl: &mut [f64]) -> [f64; 5] {
        let (own, old) = (self.change::<5>(electron, point), self.position(electron));
        let Self { tables, parts, .. } = *self;
        let (sums, weights) = self.weights.split_at_mut(4 * tables.model.electron_row);
        sums.fill(0.0);
        if tables.model.has_jastrow == 1 && parts & (PART_EE | PART_EEN) != 0 {
            for (point, sign) in [(point, 1.0), (old, -1.0)] {
                add_partners(tables.level, tables, self.record, (electron, point), (parts, sign), weights, sums);
            }
        }
        let rows = gl.chunks_mut(tables.model.electrons).zip(sums.chunks(tables.model.electron_row));
        for ((to, from), own) in rows.zip(&own[1..]) {
            to.copy_from_slice(&from[..to.len()]);
            to[electron] = *own;
        }
        own
    }
}

/// The exponents of one distance that go with this sum of the others'.
#[inline(always)]
fn exponents(cord: usize, others: usize) -> std::ops::Range<usize> {
    0..cord.min(cord + 1 - others)
}

#[inline(always)]
fn add_along<V: Vector>(gl: &mut [V; 4], length: V, direction: [V; 3]) {
    for (sum, component) in gl.iter_mut().zip(direction) {
        *sum = length.mul_add(component, *sum);
    }
}

/// For the terms that have an electron `placed` at a point, adds each partner's derivatives to `sums`. `selection` has the
/// `PART_` bits, and the sign to add with.
#[apply(vectorised!)]
fn add_partners<'a, V>(
    level: Level,
    tables: &'a Tables,
    record: &'a [f64],
    placed: (usize, [f64; 3]),
    selection: (usize, f64),
    weights: &'a mut [f64],
    sums: &'a mut [f64],
) {
    let (model, reals, (electron, point), (parts, sign)) = (&tables.model, &*tables.reals, placed, selection);
    let (row, has_three_body) = (model.electron_row, parts & PART_EEN != 0 && model.cord > 0);
    if has_three_body {
        write_weights::<V>(model, reals, point, weights);
    }
    let (kappa, range) = (V::splat(model.kappa_ee), V::splat(1.0 / model.kappa_ee));
    for at in (0..model.electrons).step_by(V::LANES) {
        let apart = Separation::new::<5>(point, record, RECORD_HEAD + at, row, kappa);
        let mut gl = [V::splat(0.0); 4];
        if has_three_body {
            gl = three_body(model, reals, record, at, &apart, weights);
        }
        if parts & PART_EE != 0 {
            let first = get(reals, model.same_spin + model.spin_of(electron).0 * row + at);
            let [_, slope, laplacian] = apart.two_body::<5>(range, first, &reals[model.b..], 0, model.bord);
            // The direction points away from the partner.
            add_along(&mut gl, V::splat(0.0) - slope, apart.direction);
            gl[3] = gl[3] + laplacian;
        }
        for (index, term) in gl.into_iter().enumerate() {
            put(sums, index * row + at, term.mul_add(V::splat(sign), get(sums, index * row + at)));
        }
    }
}

/// Sums c g_iA^x over x, for each k, y and nucleus.
#[inline(always)]
fn write_weights<V: Vector>(model: &Model, reals: &[f64], point: [f64; 3], weights: &mut [f64]) {
    let &Model { nuclei, nucleus_row: row, cord, .. } = model;
    for at in (0..nuclei).step_by(V::LANES) {
        let g = Separation::<V>::new::<1>(point, reals, model.centres + at, row, get(reals, model.kappa_en + at)).g;
        for k in 0..cord {
            for y in exponents(cord, k) {
                let mut sum = V::splat(0.0);
                for x in exponents(cord, k + y).rev() {
                    sum = sum.mul_add(g, get(reals, model.c + ((k * cord + y) * cord + x) * row + at));
                }
                put(weights, (k * cord + y) * row + at, sum);
            }
        }
    }
}

/// The three-body gradients and Laplacians of the partners from `at` on.
#[inline(always)]
fn three_body<V: Vector>(
    model: &Model,
    reals: &[f64],
    record: &[f64],
    at: usize,
    apart: &Separation<V>,
    weights: &[f64],
) -> [V; 4] {
    let (&Model { electron_row, nucleus_row: row, cord, .. }, zero, one) = (model, V::splat(0.0), V::splat(1.0));
    let (mut gl, mut by_k, mut by_kk) = ([zero; 4], zero, zero);
    for nucleus in 0..model.nuclei {
        let (g, mut power) = (get::<V>(record, model.powers + nucleus * electron_row + at), one);
        let mut powers = [[zero; 3]; MAX_ORDER];
        for (y, entry) in powers[..cord].iter_mut().enumerate() {
            *entry = [power, V::splat(y as f64) * power, V::splat((y * y) as f64) * power];
            power = power * g;
        }
        let (mut by_y, mut by_yy, mut by_ky, mut pair_power) = (zero, zero, zero, one);
        for k in 0..cord {
            let mut moments = [zero; 3];
            for y in exponents(cord, k) {
                let weight = V::splat(weights[(k * cord + y) * row + nucleus]);
                for (moment, &power) in moments.iter_mut().zip(&powers[y]) {
                    *moment = weight.mul_add(power, *moment);
                }
            }
            let (exponent, scaled) = (V::splat(k as f64), V::splat(k as f64) * pair_power);
            (by_k, by_kk) = (scaled.mul_add(moments[0], by_k), (exponent * scaled).mul_add(moments[0], by_kk));
            (by_y, by_yy) = (pair_power.mul_add(moments[1], by_y), pair_power.mul_add(moments[2], by_yy));
            (by_ky, pair_power) = (scaled.mul_add(moments[1], by_ky), pair_power * apart.g);
        }
        let centre = [0, 1, 2].map(|axis| reals[model.centres + axis * row + nucleus]);
        let kappa = V::splat(reals[model.kappa_en + nucleus]);
        let to_nucleus = Separation::new::<5>(centre, record, RECORD_HEAD + at, electron_row, kappa);
        let mut cosine = zero;
        add_along(&mut gl, kappa * by_y, to_nucleus.direction);
        for axis in 0..3 {
            cosine = apart.direction[axis].mul_add(to_nucleus.direction[axis], cosine);
        }
        let cross = (apart.kappa + apart.kappa) * by_ky * cosine;
        gl[3] = kappa.mul_add(kappa * by_yy - to_nucleus.spreading * by_y + cross, gl[3]);
    }
    add_along(&mut gl, apart.kappa * by_k, apart.direction);
    gl[3] = apart.kappa.mul_add(apart.kappa * by_kk - apart.spreading * by_k, gl[3]);
    gl
}
