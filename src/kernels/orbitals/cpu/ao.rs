//! AOs for many points: written in place if they fit in the cache, and streamed if not.

use once_cell::sync::Lazy;

use super::angular::Rows;
use super::stream::Streamer;
use super::{Job, Tables, share};
use crate::backend::cpu::simd::{LINE, Vector, Vectorised, finish_streaming};
use crate::backend::cpu::threads::{self, Tasks};
use crate::error::Result;

/// A task's size in output values: from a few microseconds of work, to where its two ragged ends no longer matter.
const TASK_VALUES: std::ops::RangeInclusive<usize> = 4 << 10..=128 << 10;

/// Output beyond this would only push itself out of the cache.
static STREAM_ABOVE_BYTES: Lazy<usize> = Lazy::new(|| {
    // SAFETY: `sysconf` has no preconditions.
    let last_level = unsafe { libc::sysconf(libc::_SC_LEVEL3_CACHE_SIZE) }.max(0) as usize;
    // The whole chip's figure overstates what one core gets.
    last_level.clamp(8 << 20, 32 << 20) / 2
});

/// A point has `ROWS` rows: five with `VGL`, else one.
struct Work<'a, 'b, const VGL: bool, const ROWS: usize, const STREAMED: bool> {
    tables: &'a Tables,
    job: &'a Job,
    task_points: usize,
    tasks: &'a mut Tasks<'b>,
    scratch: &'a mut [f64],
}

/// # Safety
/// As for [`Tables::evaluate`].
#[inline]
pub(super) unsafe fn evaluate<const VGL: bool, const ROWS: usize>(tables: &Tables, job: &Job) -> Result<()> {
    let point_len = ROWS * tables.ao_num;
    let values = point_len * job.points;
    let (task_points, tasks) = if job.points == 1 || values <= *TASK_VALUES.start() {
        (job.points, 1)
    } else {
        let task_points =
            (values / (8 * threads::count())).clamp(*TASK_VALUES.start(), *TASK_VALUES.end()).div_ceil(point_len);
        (task_points, job.points.div_ceil(task_points))
    };
    if 8 * values <= *STREAM_ABOVE_BYTES || tables.ao_num < LINE {
        return share(tasks, 3 * tables.radial_stride, |tasks, scratch| {
            tables.level.run(Work::<VGL, ROWS, false> { tables, job, task_points, tasks, scratch })
        });
    }
    share(tasks, 3 * tables.radial_stride + Streamer::staging_len(point_len), |tasks, scratch| {
        tables.level.run(Work::<VGL, ROWS, true> { tables, job, task_points, tasks, scratch });
        finish_streaming();
    })
}

impl<const VGL: bool, const ROWS: usize, const STREAMED: bool> Vectorised for Work<'_, '_, VGL, ROWS, STREAMED> {
    type Output = ();

    #[inline(always)]
    fn run<V: Vector>(self) {
        let Self { tables, job, task_points, tasks, scratch } = self;
        let (radial, staging) = scratch.split_at_mut(3 * tables.radial_stride);
        let (radial, point_len) = (radial.as_mut_ptr(), ROWS * tables.ao_num);
        let place = |point: usize| (job.out as *mut f64).wrapping_add(point * point_len);
        for task in tasks {
            let points = task * task_points..job.points.min((task + 1) * task_points);
            // SAFETY: the promise made to `evaluate`, which also sized the scratch. Each task has points of its own.
            unsafe {
                if STREAMED {
                    let mut streamer =
                        Streamer::new(staging, point_len, tables.radial.pack_count(), place(points.start));
                    for point in points {
                        stream_point::<V, VGL, ROWS>(tables, job.point(point), radial, &mut streamer);
                    }
                    streamer.finish::<V>();
                    continue;
                }
                for point in points {
                    let out = Rows { start: place(point), stride: tables.ao_num };
                    match job.point(point) {
                        Some(position) => tables.evaluate_point::<V, VGL>(position, radial, out),
                        None => std::slice::from_raw_parts_mut(out.start, point_len).fill(f64::NAN),
                    }
                }
            }
        }
    }
}

/// # Safety
/// As for [`Tables::evaluate_point`] and [`Streamer::send_burst`].
#[inline(always)]
unsafe fn stream_point<V: Vector, const VGL: bool, const ROWS: usize>(
    tables: &Tables,
    position: Option<[f64; 3]>,
    radial: *mut f64,
    streamer: &mut Streamer,
) {
    // SAFETY: the caller's promise.
    unsafe {
        if let Some(position) = position {
            let (point, radial) = tables.begin_point::<V, VGL>(position, radial, Some(streamer));
            let out = Rows { start: streamer.place::<V>(), stride: tables.ao_num };
            tables.angular.evaluate::<V, VGL>(point, radial, out);
        } else {
            std::slice::from_raw_parts_mut(streamer.place::<V>(), ROWS * tables.ao_num).fill(f64::NAN);
        }
        streamer.staged();
    }
}
