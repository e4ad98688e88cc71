//! Checks pseudopotentials, gathers their terms by nucleus, and finds where each can be skipped.

use super::model::Builder;
use crate::base::error::{Result, fail};
use crate::base::headroom;
use crate::qmc::system::pseudopotentials::{Pseudopotentials, Term};

pub(crate) const DEFAULT_TOLERANCE: f64 = 1e-5;
/// The local part is skipped only where it could not change the energy's last bit.
const LOCAL_TOLERANCE: f64 = 1e-18;
/// The most non-local channels.
pub(crate) const MAX_CHANNELS: usize = 8;
const MAX_POWER: i32 = 32;

pub(super) fn check(Pseudopotentials { local_ang_mom, terms, .. }: &Pseudopotentials, base: usize) -> Result<()> {
    for (index, &Term { nucleus, ang_mom, power, exponent, coefficient }) in terms.iter().enumerate() {
        let (index, local) = (index + base, local_ang_mom[nucleus]);
        if !(0..=local).contains(&ang_mom) {
            fail!(
                FERRY_ERROR_INVALID_ARGUMENT,
                "term {index} has ang_mom {ang_mom}; it must be from 0 to its nucleus's local_ang_mom, {local}"
            );
        }
        if !(coefficient.is_finite() && exponent.is_finite() && exponent >= 0.0) {
            fail!(
                FERRY_ERROR_INVALID_ARGUMENT,
                "term {index} has the coefficient {coefficient} and the exponent {exponent}; both must be finite, and the exponent not negative"
            );
        }
        if (ang_mom < local && ang_mom as usize >= MAX_CHANNELS) || !(-2..=MAX_POWER).contains(&power) {
            fail!(
                FERRY_ERROR_LIMIT,
                "term {index} of the pseudopotentials has ang_mom {ang_mom} and the power {power}; ferry takes {MAX_CHANNELS} non-local channels, and powers from -2 to {MAX_POWER}"
            );
        }
    }
    Ok(())
}

/// A distance from which the terms, each times 2l + 1, add up to less than `tolerance` in size.
fn cutoff(terms: &[[f64; 4]], tolerance: f64) -> f64 {
    const FARTHEST: f64 = 1e3;
    // A term's bound is its largest size from r on, so the sum only falls with r.
    let bound = |r: f64| {
        let of_term = |&[coefficient, exponent, power, channel]: &[f64; 4]| {
            let r = if power > 0.0 { r.max((power / (2.0 * exponent)).sqrt()) } else { r };
            (2.0 * channel + 1.0).abs() * coefficient.abs() * r.powf(power) * (-exponent * r * r).exp()
        };
        terms.iter().map(of_term).sum::<f64>()
    };
    match () {
        () if terms.is_empty() => 0.0,
        () if bound(FARTHEST) < tolerance => {
            let halve = |(near, far): (f64, f64), _| {
                let middle = (near + far) / 2.0;
                if bound(middle) < tolerance { (near, middle) } else { (middle, far) }
            };
            (0..24).fold((0.0, FARTHEST), halve).1
        }
        () => f64::INFINITY,
    }
}

pub(super) fn add_tables(builder: &mut Builder, ecp: Option<&Pseudopotentials>, tolerance: f64) -> Result<()> {
    let nuclei = builder.model.nuclei;
    headroom::ensure(256 * nuclei + 128 * ecp.map_or(0, |ecp| ecp.terms.len()), "the pseudopotentials")?;
    let mut parts = vec![[Vec::new(), Vec::new()]; nuclei];
    for (ecp, term) in ecp
        .iter()
        .flat_map(|ecp| ecp.terms.iter().map(move |term| (ecp, term)))
        .filter(|(_, term)| term.coefficient != 0.0)
    {
        let is_local = term.ang_mom == ecp.local_ang_mom[term.nucleus];
        let channel = if is_local { -1.0 } else { term.ang_mom.into() };
        parts[term.nucleus][usize::from(!is_local)].push([term.coefficient, term.exponent, term.power.into(), channel]);
    }
    let all: Vec<f64> = parts.iter().flatten().flatten().flatten().copied().collect();
    builder.model.ecp_starts =
        builder.add_starts(parts.iter().map(|[local, non_local]| local.len() + non_local.len()))?;
    builder.model.ecp_terms = builder.add_reals(all.len(), |at| all[at])?;
    builder.model.ecp_cutoffs =
        builder.add_reals(2 * nuclei, |at| cutoff(&parts[at / 2][at % 2], [LOCAL_TOLERANCE, tolerance][at % 2]))?;
    Ok(())
}

#[test]
fn a_gaussian_is_cut_where_it_meets_the_tolerance() {
    let p_channel = [[2.0, 0.5, 0.0, 1.0]];
    assert!((cutoff(&p_channel, 1e-5) - (6e5f64.ln() / 0.5).sqrt()).abs() < 1e-3);
    assert_eq!(
        [cutoff(&p_channel, 0.0), cutoff(&[[1.0, 0.0, 2.0, 0.0]], 1e-5), cutoff(&[], 0.0)],
        [f64::INFINITY, f64::INFINITY, 0.0]
    );
}
