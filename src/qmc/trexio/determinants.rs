//! Reads the Slater determinants: TREXIO's group `determinant`, or else the one that the occupations describe.

use super::fields::Fields;
use super::storage::damaged;
use crate::base::error::{Result, error, fail};
use crate::base::headroom;
use crate::qmc::system::determinants::{Determinants, MAX_DETERMINANT_WORDS};
use crate::qmc::system::mos::{MoProperties, SPIN_NAMES};

/// The outer error is for a damaged file, and the inner one says why a whole file gives no determinants.
/// MOs that have no occupations get them here, from the determinants or from the electron counts.
pub(super) fn read(
    file: &Fields,
    mo_num: usize,
    mos: &mut MoProperties,
    electrons: Option<[usize; 2]>,
) -> Result<Result<Determinants>> {
    headroom::ensure(64 * mo_num, "the occupations")?;
    if !file.has("determinant_list")? {
        mos.occupations = mos.occupations.take().or_else(|| Some(mos.lowest_filled(mo_num, electrons?)));
        return Ok(Determinants::of_occupations(mos, electrons));
    }
    let determinants = read_list(file, mo_num)?.and_then(|list| check_electrons(list, mos, electrons));
    mos.occupations = mos.occupations.take().or_else(|| match &determinants {
        Ok(determinants) => Some(determinants.mean_occupations()),
        Err(_) => Some(mos.lowest_filled(mo_num, electrons?)),
    });
    Ok(determinants)
}

fn read_list(file: &Fields, mo_num: usize) -> Result<Result<Determinants>> {
    let words = Determinants::words_for_one_spin(mo_num);
    let count = file.size("determinant_num", MAX_DETERMINANT_WORDS / (2 * words))?;
    let bit_fields = file.bit_fields("determinant_list", count * 2 * words)?;
    let unused_bits = !(u64::MAX >> (64 * words - mo_num));
    if let Some(index) = bit_fields.chunks(words).position(|bits| bits[words - 1] & unused_bits != 0) {
        return Err(damaged!("determinant_list[{}] occupies an MO past mo_num, which is {mo_num}", index / 2));
    }
    let coefficients = file.optional("determinant_coefficient", |field| file.reals(field, &[count]))?;
    Ok(match coefficients.or_else(|| (count == 1).then(|| vec![1.0])) {
        Some(coefficients) if coefficients.iter().any(|&coefficient| coefficient != 0.0) => {
            Ok(Determinants { mo_num, bit_fields, coefficients })
        }
        _ => Err(error!(
            FERRY_ERROR_FILE,
            "the file lists {count} determinants, but determinant_coefficient is missing or all 0; write it"
        )),
    })
}

fn check_electrons(list: Determinants, mos: &MoProperties, electrons: Option<[usize; 2]>) -> Result<Determinants> {
    if mos.spins.is_some() {
        fail!(
            FERRY_ERROR_UNSUPPORTED,
            "the file has determinant_list and MOs of two spins (mo_spin), and writers disagree on how the down MOs \
             are then numbered; write it with one set of MOs, or without the list"
        );
    }
    let Some(electrons) = electrons else {
        fail!(
            FERRY_ERROR_FILE,
            "the file has determinant_list, but no electron_up_num and electron_dn_num; write them"
        );
    };
    for (index, spin) in (0..list.len()).flat_map(|index| [(index, 0), (index, 1)]) {
        let held = list.occupied(index, spin).count();
        if held != electrons[spin] {
            fail!(
                FERRY_ERROR_FILE,
                "determinant_list[{index}] has {held} {} electrons, but the file's count is {}; write the list again, \
                 with the core MOs",
                SPIN_NAMES[spin],
                electrons[spin]
            );
        }
    }
    Ok(list)
}
