//! The sizes of a wave function, and where everything lies, for the CPU's code and a GPU's alike.
//!
//! A wave function has one table of reals and one of integers. A walker has one record of doubles, so that copying a
//! walker is copying its record. Rows that the CPU reads as vectors are padded with zeros to whole cache lines.

use macro_rules_attribute::apply;

use crate::backend::cpu::simd::LINE;
use crate::base::error::Result;
use crate::base::headroom;
use crate::launch::layout::{shared_constants, shared_struct};

pub(crate) const HEADER: &str = include_str!("model.h");

shared_constants!(pub(crate) HEADER: PROPOSAL_POINT PROPOSAL_IS_VALID PROPOSAL_IS_LOST PROPOSAL_VALUES);
shared_constants!(pub(crate) HEADER: STATE_LOG STATE_SIGN STATE_HAS_WEIGHTS STATE_HAS_SLOPES STATE_TOTAL RECORD_HEAD MAX_EXCITATION);

/// The determinants of one spin. Its MOs are those of the reference determinant, and then the virtual ones that other
/// determinants use. A string is one distinct choice of occupied MOs.
#[apply(shared_struct!)]
#[derive(Clone, Copy, Default)]
pub(crate) struct SpinModel {
    /// The number of its first electron.
    pub(crate) first: usize,
    pub(crate) electrons: usize,
    pub(crate) virtuals: usize,
    /// The padded length of a row of all its MOs, and of a row of the reference's.
    pub(crate) row: usize,
    pub(crate) inverse_row: usize,
    pub(crate) strings: usize,

    /// In a record: the `STATE_` values.
    pub(crate) state: usize,
    /// `[electron][5][row]`: the MOs, with their gradients and Laplacians.
    pub(crate) values: usize,
    /// `[electron][inverse_row]`: the transposed inverse of the reference's matrix.
    pub(crate) inverse: usize,
    /// `[hole][virtual]`: that inverse times the virtual MOs.
    pub(crate) table: usize,
    /// `[hole][virtual]`: the derivative of log|D| by each entry of the table.
    pub(crate) slopes: usize,
    /// `[electron][row]`: the derivative of log|D| by each MO's value. For one determinant it is the inverse itself.
    pub(crate) effective: usize,
    /// `[string]`: its determinant over the reference's.
    pub(crate) ratios: usize,
    /// `[string]`: the sum, over its terms, of the coefficient times the other spin's ratio.
    pub(crate) weights: usize,
    /// `[string][particle][hole]`: the derivative of each ratio by the table's entries.
    pub(crate) cofactors: usize,

    /// In the integers: where each string's holes and particles start, and where the last one's end.
    pub(crate) excitation_starts: usize,
    pub(crate) holes: usize,
    pub(crate) particles: usize,
    pub(crate) cofactor_starts: usize,
    /// Where each string's terms start. A term has a coefficient, and as its partner a string of the other spin.
    pub(crate) term_starts: usize,
    pub(crate) partners: usize,
    /// For each of the slopes, where its entries start. An entry is a string and the place of a cofactor.
    pub(crate) slope_starts: usize,
    pub(crate) slope_entries: usize,

    /// In the reals. A coefficient includes the signs that put its strings' MOs in order.
    pub(crate) term_coefficients: usize,
    /// For a GPU's pseudopotentials: `[mo][ao]`, and the AOs and the cusps as `MoEvaluator` gives them.
    pub(crate) mo_coefficients: usize,
    pub(crate) aos: usize,
    pub(crate) cusps: usize,
}

/// g is exp(-kappa r), for an electron and a nucleus.
#[apply(shared_struct!)]
#[derive(Clone, Copy, Default)]
pub(crate) struct Model {
    pub(crate) electrons: usize,
    pub(crate) electron_row: usize,
    pub(crate) nuclei: usize,
    pub(crate) nucleus_row: usize,
    pub(crate) ao_num: usize,
    pub(crate) has_determinants: usize,
    pub(crate) has_jastrow: usize,
    /// Those of the two-body parts are at least 1. That of the three-body part is 0 if there is none.
    pub(crate) aord: usize,
    pub(crate) bord: usize,
    pub(crate) cord: usize,

    /// A record has its head and `[3][electron_row]` coordinates, and then what follows here.
    pub(crate) record_len: usize,
    /// g as `[nucleus][electron_row]`, and as `[electron][nucleus_row]`.
    pub(crate) powers: usize,
    pub(crate) powers_by_electron: usize,
    /// `[y][nucleus_row]`: the sum of g^y over the electrons.
    pub(crate) power_sums: usize,
    /// `[k][electron_row]`: the sum of `c[k][y][0]` g^y over y and the nuclei.
    pub(crate) own_sums: usize,
    /// The `PROPOSAL_` values.
    pub(crate) proposal: usize,
    /// `[3][work_row]`, for whichever step runs.
    pub(crate) work: usize,
    pub(crate) work_row: usize,

    /// In the reals: `[3][nucleus_row]`.
    pub(crate) centres: usize,
    pub(crate) charges: usize,
    pub(crate) kappa_en: usize,
    /// `[aord + 1][nucleus_row]`.
    pub(crate) a: usize,
    pub(crate) b: usize,
    /// `[k][y][x][nucleus_row]`: the coefficient of g_ij^k g_j^y g_i^x, among the terms that have electron i.
    pub(crate) c: usize,
    /// `[spin][electron_row]`: `b[0]` for an electron of that spin and each other one.
    pub(crate) same_spin: usize,
    /// Each electron's number, padded with NaN.
    pub(crate) indices: usize,
    /// In the integers: where each nucleus's terms start.
    pub(crate) ecp_starts: usize,
    /// In the reals: each term's coefficient, exponent, power and channel, which is -1 for the local one.
    pub(crate) ecp_terms: usize,
    /// `[nucleus][2]`: the distances from which the local and the non-local parts are skipped.
    pub(crate) ecp_cutoffs: usize,

    pub(crate) kappa_ee: f64,
    /// What the asymptotes add to the two-body parts of J.
    pub(crate) ee_constant: f64,
    pub(crate) en_constant: f64,
    pub(crate) nuclear_energy: f64,
    pub(crate) spins: [SpinModel; 2],
}

impl Model {
    pub(crate) fn record_bytes(&self) -> usize {
        self.record_len * size_of::<f64>()
    }

    /// The determinants that an electron is in, with its spin and its row in them.
    #[inline]
    pub(crate) fn spin_of(&self, electron: usize) -> (usize, usize) {
        let spin = usize::from(electron >= self.spins[1].first);
        (spin, electron - self.spins[spin].first)
    }
}

impl SpinModel {
    pub(crate) fn orbitals(&self) -> usize {
        self.electrons + self.virtuals
    }
}

pub(crate) fn padded(len: usize) -> usize {
    len.next_multiple_of(LINE)
}

/// A model and its tables, while they are filled. Each method returns the offset of what it adds.
#[derive(Default)]
pub(super) struct Builder {
    pub(super) model: Model,
    pub(super) reals: Vec<f64>,
    pub(super) integers: Vec<usize>,
}

impl Builder {
    pub(super) fn reserve_in_record(&mut self, len: usize) -> usize {
        let start = self.model.record_len;
        self.model.record_len += padded(len);
        start
    }

    pub(super) fn add_reals(&mut self, len: usize, value: impl Fn(usize) -> f64) -> Result<usize> {
        let start = self.reals.len();
        self.reals.try_reserve(padded(len)).map_err(|_| headroom::no_room("a wave function's tables"))?;
        self.reals.extend((0..padded(len)).map(|at| if at < len { value(at) } else { 0.0 }));
        Ok(start)
    }

    /// Adds `rows` rows with a value for each nucleus.
    pub(super) fn add_for_nuclei(
        &mut self,
        rows: usize,
        padding: f64,
        value: impl Fn(usize, usize) -> f64,
    ) -> Result<usize> {
        let Model { nuclei, nucleus_row, .. } = self.model;
        self.add_reals(rows * nucleus_row, |at| {
            if at % nucleus_row < nuclei { value(at / nucleus_row, at % nucleus_row) } else { padding }
        })
    }

    pub(super) fn add_integers(&mut self, values: &[usize]) -> Result<usize> {
        self.integers.try_reserve(values.len()).map_err(|_| headroom::no_room("a wave function's tables"))?;
        self.integers.extend(values);
        Ok(self.integers.len() - values.len())
    }

    /// Adds where each list starts, when they are put end to end, and where the last one ends.
    pub(super) fn add_starts(&mut self, lens: impl Iterator<Item = usize>) -> Result<usize> {
        let ends = lens.scan(0, |end, len| {
            *end += len;
            Some(*end)
        });
        self.add_integers(&[0].into_iter().chain(ends).collect::<Vec<_>>())
    }
}

#[test]
fn a_gpu_lays_out_the_model_as_rust_does() {
    crate::launch::layout::compare(HEADER, &[SpinModel::layout("SpinModel"), Model::layout("Model")]).unwrap();
}
