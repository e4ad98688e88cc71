//! The walkers' kernels, and what they share with the host.

use macro_rules_attribute::apply;
use once_cell::race::OnceBox;

use crate::backend::gpu::Gpu;
use crate::base::error::Result;
use crate::launch::gpu_code::{Builtin, function};
use crate::launch::layout::{defined, shared_struct};
use crate::launch::{Function, random};
use crate::qmc::orbitals::CUSP_HEADER;
use crate::qmc::walkers::job;
use crate::qmc::wavefunction::model;
use crate::runtime::Device;
use crate::runtime::device::PerDevice;

const HEADER: &str = include_str!("device/step.h");
const SOURCE: Builtin = Builtin {
    source: include_str!("device/walkers.cu"),
    headers: &[
        ("../../../../launch/random.h", random::HEADER),
        ("../../../orbitals/gpu/device/cusp.h", CUSP_HEADER),
        ("../../../wavefunction/model.h", model::HEADER),
        ("../../job.h", job::HEADER),
        ("step.h", HEADER),
        ("block.h", include_str!("device/block.h")),
        ("matrices.h", include_str!("device/matrices.h")),
        ("data.h", include_str!("device/data.h")),
        ("determinants.h", include_str!("device/determinants.h")),
        ("jastrow.h", include_str!("device/jastrow.h")),
        ("jastrow_change.h", include_str!("device/jastrow_change.h")),
        ("moves.h", include_str!("device/moves.h")),
        ("energy.h", include_str!("device/energy.h")),
    ],
    images: &[("compute_60", include_bytes!("device/walkers.ptx"))],
};

pub(super) const MAX_THREADS: usize = defined(HEADER, "MAX_THREADS");
pub(super) const MAX_SUMS: usize = defined(HEADER, "MAX_SUMS");

#[derive(Clone, Copy, Default)]
#[repr(usize)]
pub(super) enum Stage {
    /// The job's own operation.
    #[default]
    Operation = defined(HEADER, "STAGE_OPERATION"),
    SaveSlice = defined(HEADER, "STAGE_SAVE_SLICE"),
    RestoreSlice = defined(HEADER, "STAGE_RESTORE_SLICE"),
    GatherPoints = defined(HEADER, "STAGE_GATHER_POINTS"),
    StoreMos = defined(HEADER, "STAGE_STORE_MOS"),
}

/// What differs between the launches of one call.
#[apply(shared_struct!)]
#[derive(Clone, Copy, Default)]
pub(super) struct Step {
    /// Scratch memory: the points at which MOs are evaluated.
    pub(super) points: usize,
    /// Scratch memory: those MOs, or each electron's parts of a sum, or slices of the records.
    pub(super) values: usize,
    /// The doubles of dynamic shared memory.
    pub(super) shared_len: usize,
    pub(super) stage: Stage,
    /// The electrons, or the slice of a record.
    pub(super) first: usize,
    pub(super) count: usize,
    /// The sweep's number.
    pub(super) sweep: u64,
}

macro_rules! kernels {
    ($($field:ident = $entry:literal),* $(,)?) => {
        /// Each takes a job and a step.
        pub(in crate::qmc::walkers) struct Kernels {
            $(pub(super) $field: Function),*
        }

        impl Kernels {
            /// They are loaded once for each device, and stay.
            pub(in crate::qmc::walkers) fn of(device: &Device, gpu: &'static Gpu) -> Result<&'static Self> {
                static LOADED: PerDevice<OnceBox<Kernels>> = PerDevice::new();
                LOADED.of(device).get_or_try_init(|| {
                    let module = SOURCE.load(device, gpu)?;
                    Ok(Box::new(Self { $($field: function(&module, $entry, $entry)?),* }))
                })
            }
        }
    };
}
kernels! {
    data = "ferry_walkers_data",
    rebuild = "ferry_walkers_rebuild",
    next_move = "ferry_walkers_move",
    proposal = "ferry_walkers_proposal",
    acceptance = "ferry_walkers_acceptance",
    slopes = "ferry_walkers_slopes",
    derivatives = "ferry_walkers_derivatives",
    energy_parts = "ferry_walkers_energy_parts",
    energy_total = "ferry_walkers_energy_total",
    log_parts = "ferry_walkers_log_parts",
    log_total = "ferry_walkers_log_total",
    jastrow_change = "ferry_walkers_jastrow_change",
}

#[test]
fn a_gpu_lays_out_a_step_as_rust_does() {
    crate::launch::layout::compare(HEADER, &[Step::layout("Step")]).unwrap();
}

#[test]
fn a_gpu_reads_the_aos_as_they_are_written() {
    assert_eq!(defined(include_str!("device/energy.h"), "AO_HEAD"), crate::qmc::orbitals::evaluator::AO_HEAD);
}
