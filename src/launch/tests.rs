//! The smallest built-in kernel, as a pattern for others. It runs on the default device, so `scripts/test` also runs it
//! on the stand-in drivers. It has a 3-D grid, dynamic shared memory, scratch memory and a result for the host.

use std::sync::Arc;

use macro_rules_attribute::apply;
use smallvec::{SmallVec, smallvec};

use super::gpu_code::{self, Builtin};
use super::layout::{self, shared_struct};
use super::{Code, CpuKernel, Function, GpuKernel, Grid, HostVariable, Launch, VendorStream, parameter};
use crate::base::error::Result;
use crate::base::status::FERRY_ERROR_LIMIT;
use crate::base::types::FERRY_SYNC;
use crate::runtime::pool::Buffer;
use crate::runtime::streams::{Destination, PendingWork, Stream};
use crate::runtime::{Pointer, runtime};

const HEADER: &str = "#define SIDE 4\nstruct Job { double *values, *first; unsigned long cubes, shared_bytes; };\n";
const SIDE: usize = layout::defined(HEADER, "SIDE");
const CUBE: usize = SIDE * SIDE * SIDE;

/// Reverses each cube of values, and gives the value that then comes first.
const REVERSE: Builtin = Builtin {
    source: r#"#include "job.h"
extern "C" __global__ void reverse(const Job job, double *scratch) {
  extern __shared__ double cube[];
  const unsigned last = SIDE * SIDE * SIDE - 1, at = (threadIdx.z * SIDE + threadIdx.y) * SIDE + threadIdx.x;
  double *values = job.values + blockIdx.z * (last + 1);
  cube[at] = values[at];
  __syncthreads();
  values[at] = cube[last - at];
  if (blockIdx.z == 0 && at == 0) *scratch = cube[last];
}"#,
    headers: &[("job.h", HEADER)],
    images: &[],
};

#[apply(shared_struct!)]
#[derive(Clone)]
struct Job {
    values: usize,
    first: usize,
    cubes: usize,
    shared_bytes: usize,
}

struct OnCpu;

impl CpuKernel<Job> for OnCpu {
    unsafe fn run(&self, job: &Job) -> Result<()> {
        // SAFETY: the caller vouches for the array and the variable.
        unsafe {
            let values = std::slice::from_raw_parts_mut(job.values as *mut f64, job.cubes * CUBE);
            values.chunks_mut(CUBE).for_each(<[f64]>::reverse);
            (job.first as *mut f64).write(values[0]);
        }
        Ok(())
    }
}

struct OnGpu(Function);

impl GpuKernel<Job> for OnGpu {
    fn scratch_bytes(&self, _: &Job) -> usize {
        8
    }

    fn results(&self, job: &Job) -> SmallVec<[HostVariable; 2]> {
        smallvec![HostVariable { address: job.first, bytes: 8, offset: 0, kind: None }]
    }

    unsafe fn enqueue(&self, job: &Job, stream: &VendorStream, scratch: usize) -> Result<()> {
        let grid = Grid { blocks: [1, 1, job.cubes as u32], threads: [SIDE as u32; 3], shared_bytes: job.shared_bytes };
        // SAFETY: these are the kernel's parameters, and the caller vouches for the memory.
        unsafe { stream.launch(&self.0, grid, &[parameter(job), parameter(&scratch)]) }
    }
}

/// The values 0, 1, 2 and so on in `cubes` reversed cubes, and the kernel's result.
fn reverse(cubes: usize, shared_bytes: usize, is_queued: bool) -> Result<(Vec<f64>, f64)> {
    let device = runtime()?.default_device()?;
    let code = match device.gpu {
        Some(gpu) => Code::Gpu(OnGpu(gpu_code::function(&REVERSE.load(device, gpu)?, "reverse", "reverse")?)),
        None => Code::Cpu(Arc::new(OnCpu)),
    };
    let (mut values, mut first) = ((0..cubes * CUBE).map(|at| at as f64).collect::<Vec<_>>(), f64::NAN);
    let (buffer, owner) = (Buffer::from_slice(device, &values)?, PendingWork::default());
    let destination = Destination::new(device, if is_queued { Stream::create(device)? } else { FERRY_SYNC })?;

    let mut launch = Launch::new("reverse", &destination);
    let job = Job {
        values: launch.array::<f64>(Pointer::new(buffer.address(), "values"), values.len(), true)?,
        first: launch.host_variable("first", Pointer::new(&raw mut first as usize, "first").span(0, 8)?)?.address,
        cubes,
        shared_bytes,
    };
    // SAFETY: the job uses the launch's arrays alone, and the wait comes before anything is dropped.
    unsafe { launch.submit(code.as_ref(), &job, &owner) }?;
    owner.wait();
    buffer.read(&mut values).map(|()| (values, first))
}

#[test]
fn a_built_in_kernel_runs_at_once_and_on_a_stream() {
    layout::compare(HEADER, &[Job::layout("Job")]).unwrap();
    let expected: Vec<_> = (0..3 * 64).map(|at| f64::from(at ^ 63)).collect();
    for is_queued in [false, true] {
        assert_eq!(reverse(3, 8 * CUBE, is_queued).unwrap(), (expected.clone(), 63.0));
    }
}

#[test]
fn shared_memory_is_given_up_to_the_limit_of_a_gpu() {
    let device = runtime().unwrap().default_device().unwrap();
    let limit = device.properties().max_shared_bytes;
    assert_eq!(limit >= 48 << 10, device.gpu.is_some());
    assert_eq!(reverse(1, limit, false).unwrap().1, 63.0);
    let status = reverse(1, limit + 1, false).err().map(|error| error.status());
    assert_eq!(status, device.gpu.map(|_| FERRY_ERROR_LIMIT));
}
