//! The terms of the Jastrow exponent that have one electron, which is all that a move or a derivative needs.
//!
//! With g = exp(-kappa r), the three-body terms of electron i are a sum of c g_ij^k g_jA^y g_iA^x. A pass over the nuclei
//! sums over x. A pass over the electrons j then multiplies those weights by the stored g_jA. Terms in which a power
//! is 0 need no such product, and come from sums that each walker keeps.

use std::f64::consts::LOG2_E;

use macro_rules_attribute::apply;

use super::vectors::{get, put, vectorised};
use crate::backend::cpu::simd::{EXP2_DOUBLE, LINE, Level, Vector, exp2};
use crate::qmc::walkers::job::{PART_EE, PART_EEN, PART_EN};
use crate::qmc::wavefunction::Tables;
use crate::qmc::wavefunction::jastrow::MAX_THREE_BODY_ORDER as MAX_ORDER;
use crate::qmc::wavefunction::model::{Model, RECORD_HEAD};

/// The electrons that one electron is paired with.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Partners {
    All,
    /// The sum over all electrons then has each term once.
    Earlier,
}

/// A function of a distance: its value, its slope and its Laplacian.
type Radial<V> = [V; 3];

/// The distances from a point to some particles.
pub(super) struct Separation<V> {
    pub(super) direction: [V; 3],
    /// 2 / r.
    pub(super) spreading: V,
    pub(super) kappa: V,
    pub(super) g: V,
}

/// The number of pairs (k, y) in which both are at least 1, and x may be too.
const fn pair_count(cord: usize) -> usize {
    cord.saturating_sub(2) * cord.saturating_sub(1) / 2
}

/// The length of the scratch memory that [`terms`] needs.
pub(super) fn weights_len(model: &Model) -> usize {
    5 * pair_count(model.cord) * model.nucleus_row
}

impl<V: Vector> Separation<V> {
    /// The particles' coordinates are three rows that start at `at`. With `C` = 1 it has no direction.
    #[inline(always)]
    pub(super) fn new<const C: usize>(
        point: [f64; 3],
        coordinates: &[f64],
        at: usize,
        stride: usize,
        kappa: V,
    ) -> Self {
        // The offset keeps the direction finite at a distance of 0.
        let (mut direction, mut r2) = ([V::splat(0.0); 3], V::splat(1e-300));
        for axis in 0..3 {
            direction[axis] = V::splat(point[axis]) - get(coordinates, at + axis * stride);
            r2 = direction[axis].mul_add(direction[axis], r2);
        }
        let r = r2.sqrt();
        let exponent = kappa * V::splat(-LOG2_E) * r;
        let is_in_range = V::splat(-1000.0).less(exponent);
        let mut g = exp2(EXP2_DOUBLE, [exponent.keep(is_in_range)])[0].keep(is_in_range);
        // This keeps a NaN, which the mask loses. It cannot use r, which overflows for finite coordinates.
        for component in direction {
            g = component.mul_add(V::splat(0.0), g);
        }
        let inverse = if C > 1 { V::splat(1.0).divide(r) } else { r };
        for component in &mut direction {
            *component = *component * inverse;
        }
        Self { direction, spreading: inverse + inverse, kappa, g }
    }

    /// The two-body function of f = (1 - g) / kappa. `weights(p)` is at `at + p * stride`, or is one number for all lanes
    /// if `stride` is 0. `first` takes the place of `weights(0)`.
    #[inline(always)]
    pub(super) fn two_body<const C: usize>(
        &self,
        range: V,
        first: V,
        weights: &[f64],
        stride: usize,
        order: usize,
    ) -> Radial<V> {
        #[inline(always)]
        fn weight<V: Vector>(weights: &[f64], stride: usize, power: usize) -> V {
            if stride == 0 { V::splat(weights[power]) } else { get(weights, power * stride) }
        }
        let (zero, one) = (V::splat(0.0), V::splat(1.0));
        let f = (one - self.g) * range;
        // Horner's rule, for the polynomial, its derivative and half of its second derivative.
        let [mut value, mut slope, mut bend] = [zero; 3];
        for power in (0..=order).rev() {
            if C > 1 {
                (bend, slope) = (bend.mul_add(f, slope), slope.mul_add(f, value));
            }
            value = value.mul_add(f, if power >= 2 { weight(weights, stride, power) } else { zero });
        }
        let denominator: V = weight(weights, stride, 1);
        let inverse = one.divide(denominator.mul_add(f, one));
        let pade_slope = first * inverse * inverse;
        let (slope, bend) =
            ((slope + pade_slope) * self.g, (bend - pade_slope * denominator * inverse) * self.g * self.g);
        [(first * f).mul_add(inverse, value), slope, slope.mul_add(self.spreading - self.kappa, bend + bend)]
    }

    /// g^`exponent`, given its value.
    #[inline(always)]
    fn power(&self, exponent: usize, value: V) -> Radial<V> {
        let rate = V::splat(-(exponent as f64)) * self.kappa;
        [value, rate * value, rate * value * (rate + self.spreading)]
    }

    /// The first `C` of the value, the gradient and the Laplacian.
    #[inline(always)]
    fn components<const C: usize>(&self, [value, slope, laplacian]: Radial<V>) -> [V; C] {
        let all = [value, slope * self.direction[0], slope * self.direction[1], slope * self.direction[2], laplacian];
        let mut first = [value; C];
        first.copy_from_slice(&all[..C]);
        first
    }
}

#[inline(always)]
fn add_product<V: Vector, const N: usize>(sums: &mut [V; N], factor: V, terms: [V; N]) {
    for (sum, term) in sums.iter_mut().zip(terms) {
        *sum = factor.mul_add(term, *sum);
    }
}

/// The sum of the terms that have an electron, if it were `placed` at a point: the first `C` of its value, gradient and Laplacian.
/// `parts` has the `PART_` bits.
#[apply(vectorised!)]
pub(super) fn terms<'a, V, const C: usize>(
    level: Level,
    tables: &'a Tables,
    record: &'a [f64],
    placed: (usize, [f64; 3]),
    partners: Partners,
    parts: usize,
    weights: &'a mut [f64],
) -> [f64; C] {
    let ((electron, point), cord) = (placed, if parts & PART_EEN == 0 { 0 } else { tables.model.cord });
    let mut terms = Terms::<V, C> {
        model: &tables.model,
        reals: &tables.reals,
        record,
        electron,
        point,
        partners,
        parts,
        cord,
        sums: [V::splat(0.0); C],
    };
    let mut without_partner = [[0.0; C]; MAX_ORDER - 1];
    if cord > 0 || parts & PART_EN != 0 {
        without_partner = terms.add_nuclei(weights);
    }
    if cord > 0 || parts & PART_EE != 0 {
        terms.add_electrons(weights, &without_partner);
    }
    let mut totals = [0.0; C];
    for (total, sum) in totals.iter_mut().zip(terms.sums) {
        *total = sum.total();
    }
    totals
}

struct Terms<'a, V, const C: usize> {
    model: &'a Model,
    reals: &'a [f64],
    record: &'a [f64],
    electron: usize,
    point: [f64; 3],
    partners: Partners,
    parts: usize,
    /// It is 0 if the three-body part is left out.
    cord: usize,
    sums: [V; C],
}

impl<V: Vector, const C: usize> Terms<'_, V, C> {
    /// Adds the terms with no g_ij. Writes the weights as `[nucleus / 8][pair (k, y)][component][nucleus % 8]`, and
    /// returns those for y = 0, summed over the nuclei, for each k from 1 on.
    #[inline(always)]
    fn add_nuclei(&mut self, weights: &mut [f64]) -> [[f64; C]; MAX_ORDER - 1] {
        let (model @ &Model { nuclei, nucleus_row: row, .. }, reals, cord) = (self.model, self.reals, self.cord);
        let (zero, one) = (V::splat(0.0), V::splat(1.0));
        let share = V::splat(if self.partners == Partners::All { 1.0 } else { 0.5 });
        let mut without_partner = [[zero; C]; MAX_ORDER - 1];
        for at in (0..nuclei).step_by(V::LANES) {
            let apart =
                Separation::<V>::new::<C>(self.point, reals, model.centres + at, row, get(reals, model.kappa_en + at));
            let a = &reals[model.a + at..];
            let mut radial = [zero; 3];
            if self.parts & PART_EN != 0 {
                radial = apart.two_body::<C>(one.divide(apart.kappa), get(a, 0), a, row, model.aord);
            }
            if cord > 0 {
                let (mut powers, mut power) = ([[zero; 3]; MAX_ORDER], one);
                for (x, entry) in powers.iter_mut().enumerate().skip(1) {
                    power = power * apart.g;
                    *entry = apart.power(x, power);
                }
                let (own, mut own_power) =
                    (get::<V>(self.record, model.powers_by_electron + self.electron * row + at), one);
                let mut place = at / LINE * LINE * C * pair_count(cord) + at % LINE;
                for k in 0..cord {
                    for y in usize::from(k == 0)..cord - k {
                        let (coefficients, mut sum) = (model.c + (k * cord + y) * cord * row + at, [zero; 3]);
                        for (x, &power) in powers[..=cord - k - y].iter().enumerate().skip(1) {
                            add_product(&mut sum, get(reals, coefficients + x * row), power);
                        }
                        if k == 0 {
                            own_power = own_power * own;
                            let others = get::<V>(self.record, model.power_sums + y * row + at) - own_power;
                            add_product(&mut radial, share * others, sum);
                        } else if y == 0 {
                            add_product(&mut without_partner[k - 1], one, apart.components(sum));
                        } else {
                            for component in apart.components::<C>(sum) {
                                put(weights, place, component);
                                place += LINE;
                            }
                        }
                    }
                }
            }
            add_product(&mut self.sums, one, apart.components(radial));
        }
        let mut totals = [[0.0; C]; MAX_ORDER - 1];
        for (total, sum) in
            totals.as_flattened_mut().iter_mut().zip(without_partner[..cord.saturating_sub(1)].as_flattened())
        {
            *total = sum.total();
        }
        totals
    }

    #[inline(always)]
    fn add_electrons(&mut self, weights: &[f64], without_partner: &[[f64; C]; MAX_ORDER - 1]) {
        let Self { model, reals, record, cord, .. } = *self;
        let row = model.electron_row;
        let (kappa, range, one) = (V::splat(model.kappa_ee), V::splat(1.0 / model.kappa_ee), V::splat(1.0));
        let first_weights = model.same_spin + model.spin_of(self.electron).0 * row;
        let end = if self.partners == Partners::All { model.electrons } else { self.electron };
        for at in (0..end).step_by(V::LANES) {
            let apart = Separation::new::<C>(self.point, record, RECORD_HEAD + at, row, kappa);
            let mut radial = [V::splat(0.0); 3];
            if self.parts & PART_EE != 0 {
                radial = apart.two_body::<C>(range, get(reals, first_weights + at), &reals[model.b..], 0, model.bord);
            }
            let mut own = [V::splat(0.0); C];
            if cord > 0 {
                let powers = &record[model.powers + at..];
                // What multiplies g_ij^k, with its derivatives through g_iA.
                let mut factors = [[V::splat(0.0); C]; MAX_ORDER - 1];
                match cord {
                    3 => contract::<V, C, 3>(model, weights, powers, &mut factors),
                    4 => contract::<V, C, 4>(model, weights, powers, &mut factors),
                    5 => contract::<V, C, 5>(model, weights, powers, &mut factors),
                    6 => contract::<V, C, 6>(model, weights, powers, &mut factors),
                    7 => contract::<V, C, 7>(model, weights, powers, &mut factors),
                    8 => contract::<V, C, 8>(model, weights, powers, &mut factors),
                    _ => {}
                }
                let mut power = one;
                for k in 1..cord {
                    power = power * apart.g;
                    let (mut factor, of_pair) = (factors[k - 1], apart.power(k, power));
                    for (factor, &constant) in factor.iter_mut().zip(&without_partner[k - 1]) {
                        *factor = *factor + V::splat(constant);
                    }
                    add_product(&mut radial, factor[0] + get(record, model.own_sums + k * row + at), of_pair);
                    for component in 1..C {
                        own[component] = power.mul_add(factor[component], own[component]);
                        if C == 5 && component < 4 {
                            let gradient = of_pair[1] * apart.direction[component - 1];
                            own[C - 1] = (gradient + gradient).mul_add(factor[component], own[C - 1]);
                        }
                    }
                }
            }
            add_product(&mut own, one, apart.components(radial));
            // The padding's index is NaN, which fails the comparison.
            let gap = V::splat(self.electron as f64) - get(reals, model.indices + at);
            let is_partner = V::splat(0.5).less(if self.partners == Partners::All { gap.abs() } else { gap });
            for (sum, term) in self.sums.iter_mut().zip(own) {
                *sum = *sum + term.keep(is_partner);
            }
        }
    }
}

/// For each k, the sum of the weights times g_jA^y over the nuclei and y. Most of the Jastrow factor's time goes here.
#[inline(always)]
fn contract<V: Vector, const C: usize, const CORD: usize>(
    model: &Model,
    weights: &[f64],
    powers: &[f64],
    factors: &mut [[V; C]; MAX_ORDER - 1],
) {
    let tile_len = LINE * C * pair_count(CORD);
    let mut sums = [[V::splat(0.0); C]; CORD];
    for nucleus in 0..model.nuclei {
        let g = get::<V>(powers, nucleus * model.electron_row);
        let own = &weights[nucleus / LINE * tile_len + nucleus % LINE..][..tile_len - LINE + 1];
        for k in 1..CORD - 1 {
            // The pairs (k, 1) to (k, CORD - 1 - k) follow those of the lower k.
            let (first, count) = (pair_count(CORD) - pair_count(CORD + 1 - k), CORD - 1 - k);
            for component in 0..C {
                let mut polynomial = V::splat(own[((first + count - 1) * C + component) * LINE]);
                for y in (0..count - 1).rev() {
                    polynomial = polynomial.mul_add(g, V::splat(own[((first + y) * C + component) * LINE]));
                }
                sums[k - 1][component] = polynomial.mul_add(g, sums[k - 1][component]);
            }
        }
    }
    factors[..CORD - 2].copy_from_slice(&sums[..CORD - 2]);
}

/// Stores the g_iA of an electron that is now at `point`, and updates the sums that have them.
#[apply(vectorised!)]
pub(super) fn place<'a, V>(level: Level, tables: &'a Tables, record: &'a mut [f64], electron: usize, point: [f64; 3]) {
    let (model @ &Model { nuclei, nucleus_row: row, electron_row, cord, .. }, reals) = (&tables.model, &*tables.reals);
    let (own_row, mut own_sums) = (model.powers_by_electron + electron * row, [V::splat(0.0); MAX_ORDER]);
    for at in (0..nuclei).step_by(V::LANES) {
        let new = Separation::<V>::new::<1>(point, reals, model.centres + at, row, get(reals, model.kappa_en + at)).g;
        let old = get::<V>(record, own_row + at);
        put(record, own_row + at, new);
        let (mut new_power, mut old_power) = (new, old);
        for y in 1..cord {
            let sum = model.power_sums + y * row + at;
            put(record, sum, get::<V>(record, sum) + (new_power - old_power));
            for (k, sum) in own_sums[..=cord - y].iter_mut().enumerate().skip(1) {
                *sum = new_power.mul_add(get(reals, model.c + (k * cord + y) * cord * row + at), *sum);
            }
            (new_power, old_power) = (new_power * new, old_power * old);
        }
    }
    for k in 1..cord {
        record[model.own_sums + k * electron_row + electron] = own_sums[k].total();
    }
    for nucleus in 0..nuclei {
        record[model.powers + nucleus * electron_row + electron] = record[own_row + nucleus];
    }
}

/// Sums the powers of g_jA over the electrons afresh, which drops the rounding errors of the updates.
#[apply(vectorised!)]
pub(super) fn sum_powers<'a, V>(level: Level, model: &'a Model, record: &'a mut [f64]) {
    let row = model.nucleus_row;
    for at in (0..model.nuclei).step_by(V::LANES) {
        let mut sums = [V::splat(0.0); MAX_ORDER];
        for electron in 0..model.electrons {
            let (g, mut power) = (get::<V>(record, model.powers_by_electron + electron * row + at), V::splat(1.0));
            for sum in &mut sums[1..] {
                power = power * g;
                *sum = *sum + power;
            }
        }
        for (y, &sum) in sums[..model.cord].iter().enumerate() {
            put(record, model.power_sums + y * row + at, sum);
        }
    }
}
