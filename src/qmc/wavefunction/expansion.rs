//! Arranges determinants as excitations of a reference, so that they cost by their distinct strings.
//!
//! This is the table method of Clark, Morales, McMinis, Kim and Scuseria, with the derivatives of Filippi, Assaraf and
//! Moroni. The reference is the determinant with the largest coefficient.

use std::collections::{BTreeSet, HashMap};

use super::model::{Builder, MAX_EXCITATION, SpinModel, padded};
use crate::base::error::{Result, fail};
use crate::base::headroom;
use crate::qmc::system::basis_set::{check_each, check_index_base};
use crate::qmc::system::determinants::Determinants;
use crate::qmc::system::mos::SPIN_NAMES;

pub(crate) const MAX_DETERMINANTS: usize = 1 << 24;

/// The distinct strings of one spin.
struct Strings {
    /// The reference's MOs, and then the virtual ones.
    mos: Vec<usize>,
    /// For each string, the reference's columns that it replaces, each with the virtual MO that takes its place.
    excitations: Vec<Vec<(usize, usize)>>,
    /// For each string, the sign of the permutation that then sorts its MOs.
    signs: Vec<f64>,
    /// For each determinant, its string.
    of_determinant: Vec<usize>,
}

pub(super) fn check_coefficients(coefficients: &[f64], base: i32) -> Result<()> {
    check_each(coefficients, "coefficient", base, "finite", f64::is_finite)?;
    if coefficients.iter().all(|&coefficient| coefficient == 0.0) {
        fail!(
            FERRY_ERROR_INVALID_ARGUMENT,
            "every coefficient is 0, and so would the wave function be; make one of them 1"
        );
    }
    Ok(())
}

/// `occupied` is `[determinant][electron]`.
pub(super) fn from_lists(
    coefficients: &[f64],
    occupied: &[i32],
    base: i32,
    electrons: [usize; 2],
    mo_num: usize,
) -> Result<Determinants> {
    check_index_base(base)?;
    check_coefficients(coefficients, base)?;
    let (all, words) = (electrons[0] + electrons[1], Determinants::words_for_one_spin(mo_num));
    if occupied.len() != coefficients.len() * all {
        fail!(
            FERRY_ERROR_INVALID_ARGUMENT,
            "occupied has {} entries, but {} determinants of {all} electrons need {}",
            occupied.len(),
            coefficients.len(),
            coefficients.len() * all
        );
    }
    let rule = format!("one of the {mo_num} MOs, which count from {base}, as index_base is {base}");
    check_each(occupied, "occupied", base, &rule, |mo| {
        (0..mo_num as i64).contains(&(i64::from(mo) - i64::from(base)))
    })?;
    let mut bit_fields = crate::base::error::try_filled(0, 2 * words * coefficients.len(), "the determinants")?;
    for (index, determinant) in occupied.chunks(all).enumerate() {
        for (spin, mos) in <[_; 2]>::from(determinant.split_at(electrons[0])).into_iter().enumerate() {
            if !mos.is_sorted_by(|a, b| a < b) {
                fail!(
                    FERRY_ERROR_INVALID_ARGUMENT,
                    "the {} MOs of determinant {} are not in increasing order, or one comes twice; sort them, and give the coefficient that permutation's sign",
                    SPIN_NAMES[spin],
                    index + base as usize
                );
            }
            for mo in mos.iter().map(|&mo| (mo - base) as usize) {
                bit_fields[(2 * index + spin) * words + mo / 64] |= 1 << (mo % 64);
            }
        }
    }
    Ok(Determinants { mo_num, bit_fields, coefficients: coefficients.into() })
}

impl Strings {
    fn new(determinants: &Determinants, reference: usize, spin: usize) -> Result<Self> {
        let words = Determinants::words_for_one_spin(determinants.mo_num);
        let bits = |determinant: usize| &determinants.bit_fields[(2 * determinant + spin) * words..][..words];
        let (mut numbers, mut examples) = (HashMap::new(), Vec::new());
        let mut number = |determinant: usize| {
            *numbers.entry(bits(determinant)).or_insert_with(|| {
                examples.push(determinant);
                examples.len() - 1
            })
        };
        let of_determinant = (0..determinants.len()).map(&mut number).collect();
        headroom::ensure(1024 * examples.len(), "the determinants")?;

        let has = |determinant: usize, mo: usize| bits(determinant)[mo / 64] >> (mo % 64) & 1 == 1;
        let added =
            |determinant: usize| determinants.occupied(determinant, spin).filter(move |&mo| !has(reference, mo));
        let occupied: Vec<_> = determinants.occupied(reference, spin).collect();
        let virtuals: Vec<_> = examples.iter().flat_map(|&it| added(it)).collect::<BTreeSet<_>>().into_iter().collect();
        let (mut excitations, mut signs) = (Vec::new(), Vec::new());
        for &determinant in &examples {
            let holes = (0..occupied.len()).filter(|&column| !has(determinant, occupied[column]));
            let replaced: Vec<_> = holes.zip(added(determinant)).collect();
            if replaced.len() > MAX_EXCITATION {
                fail!(
                    FERRY_ERROR_LIMIT,
                    "determinant {determinant} differs from the largest one in {} {} MOs, and the limit is {MAX_EXCITATION}",
                    replaced.len(),
                    SPIN_NAMES[spin]
                );
            }
            // The new MOs are in order among themselves, so each is out of order only with those that stay.
            let passed = |&(hole, mo): &(usize, usize)| {
                let is_passed = |column: &usize| {
                    has(determinant, occupied[*column]) && (*column < hole) != (occupied[*column] < mo)
                };
                (0..occupied.len()).filter(is_passed).count()
            };
            signs.push(if replaced.iter().map(passed).sum::<usize>() % 2 == 0 { 1.0 } else { -1.0 });
            excitations
                .push(replaced.iter().map(|&(hole, mo)| (hole, virtuals.partition_point(|&it| it < mo))).collect());
        }
        Ok(Self { mos: [occupied, virtuals].concat(), excitations, signs, of_determinant })
    }
}

/// Fills in both spins' models, and returns each one's MOs.
pub(super) fn add_tables(builder: &mut Builder, determinants: &Determinants) -> Result<[Vec<usize>; 2]> {
    let coefficients = &determinants.coefficients;
    if coefficients.len() > MAX_DETERMINANTS {
        fail!(
            FERRY_ERROR_LIMIT,
            "there are {} determinants, and the limit is {MAX_DETERMINANTS}; drop the smallest",
            coefficients.len()
        );
    }
    headroom::ensure(160 * coefficients.len(), "the determinants")?;
    let reference = (0..coefficients.len())
        .rev()
        .max_by(|&a, &b| coefficients[a].abs().total_cmp(&coefficients[b].abs()))
        .unwrap_or(0);
    let both = [Strings::new(determinants, reference, 0)?, Strings::new(determinants, reference, 1)?];
    let signed = |determinant: usize| {
        coefficients[determinant] * both.iter().map(|it| it.signs[it.of_determinant[determinant]]).product::<f64>()
    };
    for (spin, own) in both.iter().enumerate() {
        let (electrons, strings) = (builder.model.spins[spin].electrons, own.excitations.len());
        let (virtuals, row, inverse_row) = (own.mos.len() - electrons, padded(own.mos.len()), padded(electrons));
        let ranks = || own.excitations.iter().map(Vec::len);

        let mut terms: Vec<_> = (0..coefficients.len()).collect();
        terms.sort_by_key(|&determinant| own.of_determinant[determinant]);
        let same_string = |a: &usize, b: &usize| own.of_determinant[*a] == own.of_determinant[*b];
        let partners: Vec<_> = terms.iter().map(|&determinant| both[1 - spin].of_determinant[determinant]).collect();

        let cofactor_len: usize = ranks().map(|rank| rank * rank).sum();
        headroom::ensure(64 * (cofactor_len + electrons * virtuals), "the determinants")?;
        let (mut entries, mut place) = (vec![Vec::new(); electrons * virtuals], 0);
        for (string, excitation) in own.excitations.iter().enumerate() {
            for (&(_, particle), &(hole, _)) in
                excitation.iter().flat_map(|outer| excitation.iter().map(move |inner| (outer, inner)))
            {
                entries[hole * virtuals + particle].extend([string, place]);
                place += 1;
            }
        }

        let (holes, particles): (Vec<_>, Vec<_>) = own.excitations.iter().flatten().copied().unzip();
        let inverse = builder.reserve_in_record(electrons * inverse_row);
        builder.model.spins[spin] = SpinModel {
            virtuals,
            row,
            inverse_row,
            strings,
            inverse,
            state: builder.reserve_in_record(8),
            table: builder.reserve_in_record(electrons * virtuals),
            slopes: builder.reserve_in_record(electrons * virtuals),
            effective: if virtuals == 0 { inverse } else { builder.reserve_in_record(electrons * row) },
            ratios: builder.reserve_in_record(strings),
            weights: builder.reserve_in_record(strings),
            cofactors: builder.reserve_in_record(cofactor_len),
            values: builder.reserve_in_record(electrons * 5 * row),
            excitation_starts: builder.add_starts(ranks())?,
            holes: builder.add_integers(&holes)?,
            particles: builder.add_integers(&particles)?,
            cofactor_starts: builder.add_starts(ranks().map(|rank| rank * rank))?,
            term_starts: builder.add_starts(terms.chunk_by(same_string).map(<[usize]>::len))?,
            partners: builder.add_integers(&partners)?,
            slope_starts: builder.add_starts(entries.iter().map(Vec::len))?,
            slope_entries: builder.add_integers(&entries.concat())?,
            term_coefficients: builder.add_reals(terms.len(), |at| signed(terms[at]))?,
            ..builder.model.spins[spin]
        };
    }
    Ok(both.map(|strings| strings.mos))
}
