//! A wave function's expansion in Slater determinants.

use super::mos::{MoProperties, SPIN_NAMES};
use crate::base::error::{Result, fail};

/// The most words in a list of determinants, which is 8.6 GB.
pub(crate) const MAX_DETERMINANT_WORDS: usize = 1 << 30;
/// An occupation this close to a whole number is one.
const OCCUPATION_TOLERANCE: f64 = 1e-6;

/// The sum, over at least one term, of a coefficient times an up determinant times a down determinant.
/// A determinant has its occupied MOs in increasing order, and no further sign or normalisation.
pub(crate) struct Determinants {
    pub(crate) mo_num: usize,
    /// `[determinant][spin][word]`. MO `j` is occupied if bit `j % 64` of word `j / 64` is set.
    pub(crate) bit_fields: Vec<u64>,
    /// They are not all 0.
    pub(crate) coefficients: Vec<f64>,
}

impl Determinants {
    pub(crate) fn words_for_one_spin(mo_num: usize) -> usize {
        mo_num.div_ceil(64)
    }

    /// The one determinant that whole occupations describe. A restricted MO of occupation 1 holds an up electron.
    pub(crate) fn of_occupations(mos: &MoProperties, electrons: Option<[usize; 2]>) -> Result<Self> {
        let (Some(occupations), Some(electrons)) = (&mos.occupations, electrons) else {
            fail!(
                FERRY_ERROR_INVALID_ARGUMENT,
                "the file has no electron_up_num and electron_dn_num; write them into it"
            );
        };
        let (words, mut held) = (Self::words_for_one_spin(occupations.len()), [0; 2]);
        let mut bit_fields = vec![0; 2 * words];
        for (mo, &occupation) in occupations.iter().enumerate() {
            let spins = (0..2).filter(|&spin| mos.serves(mo, spin));
            let is_near = |count: &usize| (occupation - *count as f64).abs() < OCCUPATION_TOLERANCE;
            let Some(count) = (0..=spins.clone().count()).find(is_near) else {
                fail!(
                    FERRY_ERROR_INVALID_ARGUMENT,
                    "mo_occupation[{mo}] is {occupation}, which no single determinant has, and the file has no \
                     determinant_list; write the determinants into it"
                );
            };
            for spin in spins.take(count) {
                bit_fields[spin * words + mo / 64] |= 1 << (mo % 64);
                held[spin] += 1;
            }
        }
        if let Some(spin) = (0..2).find(|&spin| held[spin] != electrons[spin]) {
            fail!(
                FERRY_ERROR_INVALID_ARGUMENT,
                "the occupied MOs hold {} {} electrons, but the file's count is {}; correct mo_occupation, or write \
                 determinant_list",
                held[spin],
                SPIN_NAMES[spin],
                electrons[spin]
            );
        }
        Ok(Self { mo_num: occupations.len(), bit_fields, coefficients: vec![1.0] })
    }

    pub(crate) fn len(&self) -> usize {
        self.coefficients.len()
    }

    /// The MOs that one determinant's electrons of one spin occupy, in increasing order.
    pub(crate) fn occupied(&self, determinant: usize, spin: usize) -> impl Iterator<Item = usize> {
        let words = Self::words_for_one_spin(self.mo_num);
        self.bit_fields[(2 * determinant + spin) * words..][..words].iter().enumerate().flat_map(|(word, &bits)| {
            let mut remaining = bits;
            (0..bits.count_ones()).map(move |_| {
                let lowest = remaining.trailing_zeros() as usize;
                remaining &= remaining - 1;
                64 * word + lowest
            })
        })
    }

    /// The mean number of electrons in each MO, if the MOs are orthonormal.
    pub(crate) fn mean_occupations(&self) -> Vec<f64> {
        // Coefficients are taken relative to the largest, so that no square overflows.
        let largest = self.coefficients.iter().fold(0f64, |largest, coefficient| largest.max(coefficient.abs()));
        let (mut occupations, mut total) = (vec![0.0; self.mo_num], 0.0);
        for (determinant, coefficient) in self.coefficients.iter().enumerate() {
            let weight = (coefficient / largest).powi(2);
            (0..2).flat_map(|spin| self.occupied(determinant, spin)).for_each(|mo| occupations[mo] += weight);
            total += weight;
        }
        occupations.iter_mut().for_each(|occupation| *occupation /= total);
        occupations
    }
}
