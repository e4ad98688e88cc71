//! The entry points of the orbital kernels.

use std::sync::Arc;

use once_cell::race::OnceBox;

use crate::backend::gpu::{Gpu, Module};
use crate::base::error::Result;
use crate::launch::Function;
use crate::launch::gpu_code::{Builtin, function};
use crate::qmc::orbitals::Quantity;
use crate::qmc::orbitals::accuracy::Precision;
use crate::runtime::Device;
use crate::runtime::device::PerDevice;

const ORBITALS: Builtin = Builtin {
    source: include_str!("device/orbitals.cu"),
    headers: &[
        ("job.h", include_str!("device/job.h")),
        ("piece.h", include_str!("device/piece.h")),
        ("ao.h", include_str!("device/ao.h")),
        ("live.h", include_str!("device/live.h")),
        ("mo.h", include_str!("device/mo.h")),
        ("plain_product.h", include_str!("device/plain_product.h")),
        ("sort.h", include_str!("device/sort.h")),
    ],
    images: &[("compute_60", include_bytes!("device/orbitals.ptx"))],
};

/// The kernels for one kind of orbital.
pub(super) struct Evaluators {
    pub(super) value: Function,
    pub(super) vgl: Function,
}

pub(super) struct Kernels {
    /// The kernels for AOs and for MOs, each in double and in single precision.
    evaluators: [[Evaluators; 2]; 2],
    pub(super) sort_points: Function,
    pub(super) add_splits: Function,
}

impl Evaluators {
    /// Finds the kernels, whose names are those of the C calls followed by `suffix`.
    pub(super) fn find(module: &Arc<Module>, is_molecular: bool, suffix: &str) -> Result<Self> {
        let quantities =
            if is_molecular { [Quantity::MoValue, Quantity::MoVgl] } else { [Quantity::AoValue, Quantity::AoVgl] };
        let [value, vgl] = quantities.map(Quantity::name);
        let find = |name| function(module, &format!("{name}{suffix}"), name);
        Ok(Self { value: find(value)?, vgl: find(vgl)? })
    }
}

impl Kernels {
    pub(super) fn evaluators(&self, is_molecular: bool, precision: Precision) -> &Evaluators {
        &self.evaluators[usize::from(is_molecular)][usize::from(precision == Precision::Single)]
    }
}

/// The kernels are loaded once for each device, and never unloaded.
pub(super) fn kernels(device: &Device, gpu: &'static Gpu) -> Result<&'static Kernels> {
    static LOADED: PerDevice<OnceBox<Kernels>> = PerDevice::new();
    LOADED.of(device).get_or_try_init(|| {
        let module = ORBITALS.load(device, gpu)?;
        let both_precisions = |is_molecular| -> Result<_> {
            Ok([Evaluators::find(&module, is_molecular, "")?, Evaluators::find(&module, is_molecular, "_single")?])
        };
        let helper = |name| function(&module, name, name);
        Ok(Box::new(Kernels {
            evaluators: [both_precisions(false)?, both_precisions(true)?],
            sort_points: helper("ferry_sort_points")?,
            add_splits: helper("ferry_add_splits")?,
        }))
    })
}
