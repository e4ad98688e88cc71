//! Checks a Jastrow factor's parameters, and arranges them by the powers of one electron's distances.

use super::model::{Builder, Model};
use crate::base::error::{Result, fail};
use crate::base::headroom;
use crate::qmc::system::basis_set::{check_each, check_index_base};
use crate::qmc::system::jastrow::{AtNucleus, Jastrow, een_order};

pub(crate) const MAX_TWO_BODY_ORDER: usize = 32;
/// A GPU keeps the three-body weights of 32 nuclei in shared memory.
pub(crate) const MAX_THREE_BODY_ORDER: usize = 8;

/// A Jastrow factor as `ferry_jastrow_desc` gives it. `a` and `c` have a row for each of `kappa_en`.
pub(crate) struct Description<'a> {
    pub(crate) index_base: i32,
    pub(crate) spin_independent: bool,
    pub(crate) nucleus_type: &'a [i32],
    pub(crate) kappa_ee: f64,
    pub(crate) kappa_en: &'a [f64],
    pub(crate) a: &'a [f64],
    pub(crate) b: &'a [f64],
    pub(crate) c: &'a [f64],
}

/// The powers (k, l, m) of each three-body term, in the order of the parameters.
pub(crate) fn three_body_terms(order: usize) -> impl Iterator<Item = (usize, usize, usize)> {
    let all = (2..=order).flat_map(|p| (0..p).rev().flat_map(move |k| (0..=p - k).rev().map(move |l| (p, k, l))));
    all.filter(|&(p, k, l)| (p - k - l) % 2 == 0 && l != p).map(|(p, k, l)| (k, l, (p - k - l) / 2))
}

impl Description<'_> {
    pub(crate) fn checked(&self) -> Result<Jastrow> {
        let Self { index_base: base, spin_independent, nucleus_type, kappa_ee, kappa_en, a, b, c } = *self;
        let (types, is_scaling) = (kappa_en.len(), |kappa: f64| (1e-6..=1e6).contains(&kappa));
        check_index_base(base)?;
        let rule = format!("one of the {types} types, which count from {base}, as index_base is {base}");
        check_each(nucleus_type, "nucleus_type", base, &rule, |it| {
            (0..types as i64).contains(&(i64::from(it) - i64::from(base)))
        })?;
        check_each(kappa_en, "kappa_en", base, "positive, from 1e-6 to 1e6", is_scaling)?;
        let uses_kappa_ee = !b.is_empty() || !c.is_empty();
        if uses_kappa_ee && !is_scaling(kappa_ee) {
            fail!(FERRY_ERROR_INVALID_ARGUMENT, "kappa_ee is {kappa_ee}; it must be positive, from 1e-6 to 1e6");
        }
        [(a, "a"), (b, "b"), (c, "c")]
            .into_iter()
            .try_for_each(|(values, name)| check_each(values, name, base, "finite", f64::is_finite))?;
        headroom::ensure(1024 * nucleus_type.len(), "the Jastrow factor")?;
        let at_nucleus = |&given: &i32| {
            let at = (given - base) as usize;
            let row = |all: &[f64]| all[at * (all.len() / types)..][..all.len() / types].to_vec();
            AtNucleus { scaling: kappa_en[at], en: row(a), een: row(c) }
        };
        Ok(Jastrow {
            ee_scaling: kappa_ee,
            ee: b.into(),
            spin_independent,
            nuclei: nucleus_type.iter().map(at_nucleus).collect(),
        })
    }
}

/// u at an infinite distance, with `first` in the place of the first parameter.
fn asymptote(first: f64, parameters: &[f64], kappa: f64) -> f64 {
    let [_, denominator, powers @ ..] = parameters else { return 0.0 };
    let f = 1.0 / kappa;
    let pade = if first == 0.0 { 0.0 } else { first * f / (1.0 + denominator * f) };
    pade + f * f * powers.iter().rev().fold(0.0, |sum, weight| sum * f + weight)
}

pub(super) fn add_tables(builder: &mut Builder, jastrow: &Jastrow) -> Result<()> {
    let Jastrow { ee, nuclei, .. } = jastrow;
    let two_body_order = |len: usize| len.max(2) - 1;
    let (aord, bord) =
        (two_body_order(nuclei.iter().map(|it| it.en.len()).max().unwrap_or(0)), two_body_order(ee.len()));
    let cord = nuclei.iter().filter_map(|nucleus| een_order(nucleus.een.len())).max().unwrap_or(0);
    if aord.max(bord) > MAX_TWO_BODY_ORDER || cord > MAX_THREE_BODY_ORDER {
        fail!(
            FERRY_ERROR_LIMIT,
            "the Jastrow factor has the orders {aord}, {bord} and {cord}, and the limits are {MAX_TWO_BODY_ORDER}, {MAX_TWO_BODY_ORDER} and {MAX_THREE_BODY_ORDER}"
        );
    }
    let Model { electrons, electron_row, nucleus_row, spins: [up, down], .. } = builder.model;
    let or_zero = |values: &[f64], at: usize| values.get(at).copied().unwrap_or(0.0);
    // A part that has no parameters needs no scaling, and may have none.
    let usable = |kappa: f64| if kappa > 0.0 && kappa.is_finite() { kappa } else { 1.0 };
    let (kappa_ee, opposite) = (usable(jastrow.ee_scaling), or_zero(ee, 0));
    let equal = if jastrow.spin_independent { opposite } else { opposite / 2.0 };

    let kappa_en = builder.add_for_nuclei(1, 1.0, |_, nucleus| usable(nuclei[nucleus].scaling))?;
    let a = builder.add_for_nuclei(aord + 1, 0.0, |power, nucleus| or_zero(&nuclei[nucleus].en, power))?;
    let b = builder.add_reals(bord + 1, |power| or_zero(ee, power))?;
    let is_equal = |at: usize| (at % electron_row >= down.first) == (at >= electron_row);
    let same_spin = builder.add_reals(2 * electron_row, |at| if is_equal(at) { equal } else { opposite })?;
    // The terms of a lower order are the first ones of a higher order.
    let c = builder.add_for_nuclei(cord.pow(3), 0.0, |_, _| 0.0)?;
    for (at, nucleus) in nuclei.iter().enumerate() {
        for ((k, l, m), weight) in three_body_terms(cord).zip(&nucleus.een) {
            for (y, x) in [(m, l + m), (l + m, m)] {
                builder.reals[c + ((k * cord + y) * cord + x) * nucleus_row + at] += weight;
            }
        }
    }

    let equal_pairs: usize = [up, down].iter().map(|spin| spin.electrons * spin.electrons.saturating_sub(1) / 2).sum();
    let of_nuclei: f64 = nuclei.iter().map(|it| asymptote(or_zero(&it.en, 0), &it.en, usable(it.scaling))).sum();
    let ee_constant = -(equal_pairs as f64 * asymptote(equal, ee, kappa_ee)
        + (up.electrons * down.electrons) as f64 * asymptote(opposite, ee, kappa_ee));
    let en_constant = -(electrons as f64) * of_nuclei;
    if !(ee_constant + en_constant).is_finite() {
        fail!(
            FERRY_ERROR_INVALID_ARGUMENT,
            "the Jastrow factor is infinite at a large distance; a[1] and b[1] must not be -kappa"
        );
    }

    let lens = [nuclei.len() * electron_row, electrons * nucleus_row, cord * nucleus_row, cord * electron_row];
    let [powers, powers_by_electron, power_sums, own_sums] =
        lens.map(|len| builder.reserve_in_record(if cord > 0 { len } else { 0 }));
    builder.model = Model {
        has_jastrow: 1,
        aord,
        bord,
        cord,
        kappa_ee,
        kappa_en,
        a,
        b,
        c,
        same_spin,
        ee_constant,
        en_constant,
        powers,
        powers_by_electron,
        power_sums,
        own_sums,
        ..builder.model
    };
    Ok(())
}

#[test]
fn the_terms_start_as_in_qmckl() {
    let first: Vec<_> = three_body_terms(3).map(|(k, l, m)| 100 * (k + l + 2 * m) + 10 * k + l).collect();
    assert_eq!(first, [211, 200, 321, 312, 310, 301]);
    assert_eq!([2, 5, 7].map(|order| three_body_terms(order).count()), [2, 23, 55]);
}
