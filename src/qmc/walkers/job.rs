//! One call on walkers, as the CPU's code and a GPU's both take it.

use macro_rules_attribute::apply;

use crate::launch::layout::{defined, shared_constants, shared_struct};

pub(super) const HEADER: &str = include_str!("job.h");

shared_constants!(pub(super) HEADER: ENERGY_TOTAL ENERGY_KINETIC ENERGY_EE ENERGY_EN ENERGY_NN ENERGY_LOCAL ENERGY_NON_LOCAL ENERGY_LEN);
shared_constants!(pub(super) HEADER: ROTATION_DRAW_BIT SPREAD_DRAW_BIT MAX_UPDATE_RATIO QUADRATURE_POINTS);
shared_constants!(pub(super) HEADER: PART_EE PART_EN PART_EEN PART_EXP PART_DETERMINANTS WHOLE_PSI);

#[derive(Clone, Copy, Default, PartialEq, Eq)]
#[repr(usize)]
pub(super) enum Operation {
    /// Starts new records with the heads and the coordinates of the records at `input`, or with zeros if that is 0.
    #[default]
    Adopt = defined(HEADER, "OPERATION_ADOPT"),
    SetCoord = defined(HEADER, "OPERATION_SET_COORD"),
    GetCoord = defined(HEADER, "OPERATION_GET_COORD"),
    GetAccepted = defined(HEADER, "OPERATION_GET_ACCEPTED"),
    Copy = defined(HEADER, "OPERATION_COPY"),
    LogPsi = defined(HEADER, "OPERATION_LOG_PSI"),
    Gl = defined(HEADER, "OPERATION_GL"),
    Energy = defined(HEADER, "OPERATION_ENERGY"),
    Gradient = defined(HEADER, "OPERATION_GRADIENT"),
    Propose = defined(HEADER, "OPERATION_PROPOSE"),
    Accept = defined(HEADER, "OPERATION_ACCEPT"),
    Sweep = defined(HEADER, "OPERATION_SWEEP"),
    Jastrow = defined(HEADER, "OPERATION_JASTROW"),
    JastrowGl = defined(HEADER, "OPERATION_JASTROW_GL"),
    JastrowChange = defined(HEADER, "OPERATION_JASTROW_CHANGE"),
}

#[apply(shared_struct!)]
#[derive(Clone, Copy, Default)]
pub(super) struct Job {
    /// The addresses of a GPU's copies of the wave function's tables.
    pub(super) model: usize,
    pub(super) reals: usize,
    pub(super) integers: usize,
    pub(super) records: usize,
    pub(super) walker_num: usize,
    /// The first walker's number in the whole population.
    pub(super) first_walker: u64,
    pub(super) seed: u64,
    pub(super) operation: Operation,
    /// The `PART_` bits. Only the calls on the Jastrow factor have other than `WHOLE_PSI`.
    pub(super) parts: usize,
    /// 1 if the records have only their coordinates, so that the rest must be evaluated first.
    pub(super) is_stale: usize,
    /// 1 to make the inverses and the sums afresh after the moves.
    pub(super) rebuilds: usize,
    pub(super) electron: usize,
    /// How many sweeps or energies came before this call. It numbers the random draws.
    pub(super) earlier: u64,
    pub(super) sweep_num: usize,
    /// The number of the first walker in a copy's sources.
    pub(super) index_base: usize,
    /// The length of the records that are adopted.
    pub(super) input_stride: usize,
    pub(super) time_step: f64,
    /// The call's arrays, in its order. One that is absent is 0.
    pub(super) input: usize,
    pub(super) output: usize,
    pub(super) second_output: usize,
    pub(super) third_output: usize,
}

impl Operation {
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Adopt => "ferry_walkers_create",
            Self::SetCoord => "ferry_walkers_set_coord",
            Self::GetCoord => "ferry_walkers_get_coord",
            Self::GetAccepted => "ferry_walkers_get_accepted",
            Self::Copy => "ferry_walkers_copy",
            Self::LogPsi => "ferry_walkers_log_psi",
            Self::Gl => "ferry_walkers_gl",
            Self::Energy => "ferry_walkers_local_energy",
            Self::Gradient => "ferry_walkers_gradient",
            Self::Propose => "ferry_walkers_propose",
            Self::Accept => "ferry_walkers_accept",
            Self::Sweep => "ferry_walkers_sweep",
            Self::Jastrow => "ferry_walkers_jastrow",
            Self::JastrowGl => "ferry_walkers_jastrow_gl",
            Self::JastrowChange => "ferry_walkers_jastrow_change",
        }
    }

    /// Whether it needs more of a record than the head and the coordinates.
    pub(super) fn uses_wave_function(self) -> bool {
        !matches!(self, Self::Adopt | Self::SetCoord | Self::GetCoord | Self::GetAccepted | Self::Copy)
    }
}

impl Job {
    /// Whether it reads what a refresh evaluates. The two-body parts need only the coordinates.
    pub(super) fn needs_fresh_records(&self) -> bool {
        self.operation.uses_wave_function() && self.parts & (PART_EEN | PART_DETERMINANTS) != 0
    }
}

/// The first of an electron's four random draws, in the sweep or the energy that has this number.
pub(super) fn first_draw(number: u64, electrons: usize, electron: usize) -> u64 {
    4 * (number * electrons as u64 + electron as u64)
}

#[test]
fn a_gpu_lays_out_the_job_as_rust_does() {
    crate::launch::layout::compare(&format!("struct Model;\n{HEADER}"), &[Job::layout("Job")]).unwrap();
}

#[test]
fn the_parts_are_the_public_ones() {
    use crate::base::types::*;
    let public = [FERRY_JASTROW_EE, FERRY_JASTROW_EN, FERRY_JASTROW_EEN, FERRY_JASTROW_EXP];
    assert_eq!(public.map(|part| part as usize), [PART_EE, PART_EN, PART_EEN, PART_EXP]);
    assert_eq!(WHOLE_PSI, FERRY_JASTROW_ALL as usize | PART_DETERMINANTS);
}
