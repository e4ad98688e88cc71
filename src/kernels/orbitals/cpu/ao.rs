//! AOs for many points: written in place if they fit in the cache, and streamed if not.

use once_cell::sync::Lazy;

use super::stream::{Background, Idle, Streamer};
use super::{Job, Tables, share};
use crate::backend::cpu::simd::{Vector, Vectorised};
use crate::backend::cpu::threads::{self, Tasks};
use crate::error::Result;

/// A task's size in output values: from a few microseconds of work, to where its two ragged ends no longer matter.
const TASK_VALUES: std::ops::RangeInclusive<usize> = 4 << 10..=128 << 10;
/// Small rows are staged together, up to this many values.
const BATCH_VALUES: usize = 512;

/// Output beyond this would only push itself out of the cache.
static STREAM_ABOVE_BYTES: Lazy<usize> = Lazy::new(|| {
    // SAFETY: `sysconf` has no preconditions.
    let last_level = unsafe { libc::sysconf(libc::_SC_LEVEL3_CACHE_SIZE) }.max(0) as usize;
    // The whole chip's figure overstates what one core gets.
    last_level.clamp(8 << 20, 32 << 20) / 2
});

struct Work<'a, 'b, const VGL: bool> {
    tables: &'a Tables,
    job: Job,
    task_points: usize,
    /// Points staged at a time; 0 to write in place.
    batch_points: usize,
    tasks: &'a mut Tasks<'b>,
    scratch: &'a mut [f64],
}

/// # Safety
/// As for [`Tables::evaluate`].
#[inline]
pub(super) unsafe fn evaluate<const VGL: bool>(tables: &Tables, job: Job) -> Result<()> {
    let row = row_len::<VGL>(tables);
    let values = row * job.points;
    let (task_points, tasks) = if values <= *TASK_VALUES.start() {
        (job.points, 1)
    } else {
        let task_points =
            (values / (8 * threads::count())).clamp(*TASK_VALUES.start(), *TASK_VALUES.end()).div_ceil(row);
        (task_points, job.points.div_ceil(task_points))
    };
    let batch_points = if 8 * values > *STREAM_ABOVE_BYTES { (BATCH_VALUES / row).max(1) } else { 0 };
    let scratch_len = 3 * tables.radial_stride() + Streamer::staging_len(batch_points * row);
    share(tasks, scratch_len, |tasks, scratch| {
        tables.level.run(Work::<VGL> { tables, job, task_points, batch_points, tasks, scratch })
    })
}

#[inline(always)]
fn row_len<const VGL: bool>(tables: &Tables) -> usize {
    tables.ao_num * if VGL { 5 } else { 1 }
}

impl<const VGL: bool> Vectorised for Work<'_, '_, VGL> {
    type Output = ();

    #[inline(always)]
    fn run<V: Vector>(self) {
        let Self { tables, job, task_points, batch_points, tasks, scratch } = self;
        let (radial, staging) = scratch.split_at_mut(3 * tables.radial_stride());
        let (radial, out, row) = (radial.as_mut_ptr(), job.out as *mut f64, row_len::<VGL>(tables));
        // SAFETY: the promise made to `evaluate`, which also sized the scratch. Each task has rows of its own.
        unsafe {
            if batch_points == 0 {
                for task in tasks {
                    for point in task * task_points..job.points.min((task + 1) * task_points) {
                        write_row::<V, VGL>(tables, job.point(point), radial, out.add(point * row), &mut Idle);
                    }
                }
                return;
            }
            let steps = batch_points * (tables.radial.pack_count() + tables.angular.group_count());
            let mut streamer = Streamer::new(staging, steps);
            for task in tasks {
                let end = job.points.min((task + 1) * task_points);
                for first in (task * task_points..end).step_by(batch_points) {
                    let (staged, count) = (streamer.begin(out.add(first * row)), batch_points.min(end - first));
                    for at in 0..count {
                        write_row::<V, VGL>(
                            tables,
                            job.point(first + at),
                            radial,
                            staged.add(at * row),
                            &mut streamer.trickle,
                        );
                    }
                    streamer.end::<V>(count * row);
                }
            }
            streamer.finish::<V>();
        }
    }
}

/// # Safety
/// As for [`Tables::evaluate_point`], with a whole row at `out`.
#[inline(always)]
unsafe fn write_row<V: Vector, const VGL: bool>(
    tables: &Tables,
    point: Option<[f64; 3]>,
    radial: *mut f64,
    out: *mut f64,
    background: &mut impl Background,
) {
    // SAFETY: the caller's promise.
    unsafe {
        match point {
            Some(point) => tables.evaluate_point::<V, VGL>(point, radial, (out, tables.ao_num), background),
            None => std::slice::from_raw_parts_mut(out, row_len::<VGL>(tables)).fill(f64::NAN),
        }
    }
}
