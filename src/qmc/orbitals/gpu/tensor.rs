//! The MO kernels for tensor cores. A device uses them only after a trial in which they agree with the plain kernels.

use once_cell::sync::OnceCell;

use super::Tables;
use super::code::Evaluators;
use crate::backend::gpu::{Gpu, Queue};
use crate::base::error::{Result, print_line};
use crate::base::settings;
use crate::base::status::FERRY_ERROR_VERSION;
use crate::launch::{GpuKernel, gpu_code};
use crate::qmc::orbitals::accuracy::{Accuracy, Precision, Tolerance};
use crate::qmc::orbitals::{Job, screening};
use crate::qmc::system::basis_set::{BasisSet, Description};
use crate::runtime::Device;
use crate::runtime::device::PerDevice;
use crate::runtime::pool::Buffer;

const IMAGE: (&str, &[u8]) = ("compute_80", include_bytes!("device/tensor.ptx"));

// The trial fills a tile and a slab, and leaves the last tile, slab and step partly filled.
const TRIAL_ANG_MOMS: [i32; 4] = [0, 1, 2, 4];
const TRIAL_AOS: usize = 1 + 3 + 6 + 15;
const TRIAL_MOS: usize = 37;
const TRIAL_POINTS: usize = 35;
/// This is relative to max(1, the plain result). The two kinds of kernel differ only in rounding.
const TRIAL_TOLERANCE: f64 = 1e-12;

/// Returns `None` where the plain kernels are to be used. After a failed call, the next one tries again.
pub(super) fn kernels(device: &'static Device, gpu: &'static Gpu) -> Result<Option<&'static Evaluators>> {
    static CHOSEN: PerDevice<OnceCell<Option<&'static Evaluators>>> = PerDevice::new();
    if !settings::get()?.tensor_cores {
        return Ok(None);
    }
    CHOSEN.of(device).get_or_try_init(|| load_and_test(device, gpu)).copied()
}

fn load_and_test(device: &'static Device, gpu: &'static Gpu) -> Result<Option<&'static Evaluators>> {
    let decline = |why: &str| {
        print_line(format_args!(
            "warning: {device} ({}) {why}, so its MOs use the plain kernels, which are slower; FERRY_TENSOR_CORES=0 \
             chooses those without this warning",
            device.properties().name
        ));
        None
    };
    Ok(match gpu_code::load_best(gpu, [IMAGE]) {
        None => None,
        Some(Err(refused)) if refused.status() == FERRY_ERROR_VERSION => {
            decline("has a driver that will not compile the PTX for its tensor cores")
        }
        Some(module) => {
            let evaluators = Evaluators::find(&module?, true, "_tensor")?;
            if agrees_with_plain(device, gpu, &evaluators)? {
                Some(&*Box::leak(Box::new(evaluators)))
            } else {
                decline("gave wrong products on its tensor cores")
            }
        }
    })
}

fn agrees_with_plain(device: &'static Device, gpu: &'static Gpu, candidates: &Evaluators) -> Result<bool> {
    // The values all differ, so that one in the wrong place is noticed.
    let scattered = |count: usize| (1..=count).map(|at| ((at * at) as f64).sin()).collect::<Vec<_>>();
    let (basis, precision) = (trial_basis()?, Precision::Double);
    let primitives = screening::screen(&basis, Accuracy { precision, tolerance: Tolerance::DEFAULT }, |_| 1.0)?;
    let tables = Tables::new(device, gpu, &basis, &primitives, Some(&scattered(TRIAL_MOS * TRIAL_AOS)), precision)?;
    let coord = Buffer::from_slice(device, &scattered(3 * TRIAL_POINTS))?;

    let evaluate = |evaluators: &Evaluators, with_derivatives| -> Result<Vec<f64>> {
        // What a kernel fails to write stays NaN.
        let mut results = vec![f64::NAN; TRIAL_POINTS * tables.sizes.point_len(with_derivatives)];
        let buffer = Buffer::from_slice(device, &results)?;
        let (coord, out) = (coord.address(), buffer.address());
        let job = Job::packed(with_derivatives, TRIAL_POINTS, coord, out);
        // The trial bypasses `Launch`, so that it stays out of the user's profile.
        // SAFETY: the buffers have the job's sizes, and the launch ends before it returns.
        unsafe {
            Queue::immediate(gpu).launch(tables.scratch_bytes(&job), &[], |stream, scratch| {
                tables.enqueue_with(evaluators, &job, stream, scratch)
            })
        }?;
        buffer.read(&mut results).map(|()| results)
    };
    let is_close = |(plain, given): (&f64, &f64)| (given - plain).abs() <= TRIAL_TOLERANCE * plain.abs().max(1.0);
    for with_derivatives in [false, true] {
        let (plain, given) = (evaluate(tables.evaluators, with_derivatives)?, evaluate(candidates, with_derivatives)?);
        if !plain.iter().zip(&given).all(is_close) {
            return Ok(false);
        }
    }
    Ok(true)
}

/// Cartesian shells of one primitive each, on one nucleus.
fn trial_basis() -> Result<BasisSet> {
    let ones = [1.0; TRIAL_ANG_MOMS.len()];
    BasisSet::new(&Description {
        spherical: false,
        index_base: 0,
        nucleus_coord: &[[0.0; 3]],
        shell_nucleus: &[0; TRIAL_ANG_MOMS.len()],
        shell_ang_mom: &TRIAL_ANG_MOMS,
        shell_factor: &ones,
        prim_shell: &[0, 1, 2, 3],
        exponent: &ones,
        coefficient: &ones,
        prim_factor: &ones,
        ao_factor: &[1.0; TRIAL_AOS],
        tolerance: 0.0,
    })
}
