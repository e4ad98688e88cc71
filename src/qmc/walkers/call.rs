//! The arguments of each call on walkers, and their checks.

use smallvec::SmallVec;

use super::job::{ENERGY_LEN, Job, Operation};
use crate::base::error::{Result, error, fail};
use crate::base::types::{FERRY_JASTROW_ALL, FERRY_JASTROW_EXP};
use crate::launch::Launch;
use crate::runtime::{Pointer, Span};

/// A call queues its launches before it returns, so a count that was never set must not keep it for ever.
const MAX_SWEEPS: usize = 1 << 30;

/// An array argument. Only Fortran gives its length, and its extents, which are in Fortran's order.
pub(crate) struct Array<'a> {
    pub(crate) pointer: Pointer,
    pub(crate) len: Option<usize>,
    pub(crate) shape: &'a [isize],
}

/// A call's arguments. Electrons and walkers count from `base`.
pub(crate) enum Call<'a> {
    SetCoord(Array<'a>),
    GetCoord(Array<'a>),
    GetAccepted(Array<'a>),
    Copy {
        source: Array<'a>,
        base: i64,
    },
    LogPsi {
        log_psi: Array<'a>,
        sign: Option<Array<'a>>,
    },
    Gl(Array<'a>),
    Energy {
        rotation: Option<Array<'a>>,
        energy: Array<'a>,
    },
    Gradient {
        electron: i64,
        base: i64,
        gradient: Array<'a>,
    },
    Propose {
        electron: i64,
        base: i64,
        coord: Array<'a>,
        ratio: Array<'a>,
        gradient: Option<Array<'a>>,
    },
    Accept(Array<'a>),
    Sweep {
        time_step: f64,
        sweep_num: usize,
    },
    Jastrow {
        parts: i32,
        value: Array<'a>,
    },
    JastrowGl {
        parts: i32,
        gl: Array<'a>,
    },
    /// `changes` are those of the value, the gradient and gl.
    JastrowChange {
        parts: i32,
        electron: i64,
        base: i64,
        coord: Array<'a>,
        changes: [Option<Array<'a>>; 3],
    },
}

impl Call<'_> {
    /// Adds the arguments to the fields that every job has, and the arrays to the launch.
    pub(super) fn checked_job(&self, common: Job, electrons: usize, launch: &mut Launch) -> Result<Job> {
        let (walkers, mut arrays) = (common.walker_num, Arrays { launch, seen: SmallVec::new() });
        let numbered = |electron: i64, base: i64| match usize::try_from(electron.saturating_sub(base)) {
            Ok(index) if index < electrons => Ok(index),
            _ => Err(error!(
                FERRY_ERROR_INVALID_ARGUMENT,
                "electron is {electron}; it must be from {base} to {}",
                electrons as i64 - 1 + base
            )),
        };
        let mut job = Job { operation: self.operation(), ..common };
        match self {
            Self::SetCoord(coord) => job.input = arrays.input::<f64>(coord, &[walkers, electrons, 3])?,
            Self::GetCoord(coord) => job.output = arrays.output(Some(coord), &[walkers, electrons, 3])?,
            Self::GetAccepted(accepted) => job.output = arrays.output(Some(accepted), &[walkers])?,
            Self::Copy { source, base } => {
                (job.input, job.index_base) = (arrays.input::<i32>(source, &[walkers])?, *base as usize)
            }
            Self::LogPsi { log_psi, sign } => {
                job.output = arrays.output(Some(log_psi), &[walkers])?;
                job.second_output = arrays.output(sign.as_ref(), &[walkers])?;
            }
            Self::Gl(gl) => job.output = arrays.output(Some(gl), &[walkers, 4, electrons])?,
            Self::Energy { rotation, energy } => {
                job.input = rotation.as_ref().map_or(Ok(0), |rotation| arrays.input::<f64>(rotation, &[3, 3]))?;
                job.output = arrays.output(Some(energy), &[walkers, ENERGY_LEN])?;
            }
            Self::Gradient { electron, base, gradient } => {
                job.electron = numbered(*electron, *base)?;
                job.output = arrays.output(Some(gradient), &[walkers, 3])?;
            }
            Self::Propose { electron, base, coord, ratio, gradient } => {
                job.electron = numbered(*electron, *base)?;
                job.input = arrays.input::<f64>(coord, &[walkers, 3])?;
                job.output = arrays.output(Some(ratio), &[walkers])?;
                job.second_output = arrays.output(gradient.as_ref(), &[walkers, 3])?;
            }
            Self::Accept(mask) => job.input = arrays.input::<i32>(mask, &[walkers])?,
            &Self::Sweep { time_step, sweep_num } => {
                if !(time_step > 0.0 && time_step.is_finite()) {
                    fail!(
                        FERRY_ERROR_INVALID_ARGUMENT,
                        "time_step is {time_step}; it must be positive and finite, such as 0.3 with pseudopotentials"
                    );
                }
                if sweep_num > MAX_SWEEPS {
                    fail!(
                        FERRY_ERROR_LIMIT,
                        "sweep_num is {sweep_num}, and one call takes at most {MAX_SWEEPS}; make several calls"
                    );
                }
                (job.time_step, job.sweep_num) = (time_step, sweep_num);
            }
            Self::Jastrow { parts, value } => {
                job.parts = checked_parts(*parts, FERRY_JASTROW_EXP)?;
                job.output = arrays.output(Some(value), &[walkers])?;
            }
            Self::JastrowGl { parts, gl } => {
                job.parts = checked_parts(*parts, FERRY_JASTROW_EXP)?;
                job.output = arrays.output(Some(gl), &[walkers, 4, electrons])?;
            }
            Self::JastrowChange { parts, electron, base, coord, changes: [value, gradient, gl] } => {
                (job.parts, job.electron) = (checked_parts(*parts, 0)?, numbered(*electron, *base)?);
                job.input = arrays.input::<f64>(coord, &[walkers, 3])?;
                job.output = arrays.output(value.as_ref(), &[walkers])?;
                job.second_output = arrays.output(gradient.as_ref(), &[walkers, 3])?;
                job.third_output = arrays.output(gl.as_ref(), &[walkers, 4, electrons])?;
            }
        }
        Ok(job)
    }

    pub(super) fn operation(&self) -> Operation {
        match self {
            Self::SetCoord(_) => Operation::SetCoord,
            Self::GetCoord(_) => Operation::GetCoord,
            Self::GetAccepted(_) => Operation::GetAccepted,
            Self::Copy { .. } => Operation::Copy,
            Self::LogPsi { .. } => Operation::LogPsi,
            Self::Gl(_) => Operation::Gl,
            Self::Energy { .. } => Operation::Energy,
            Self::Gradient { .. } => Operation::Gradient,
            Self::Propose { .. } => Operation::Propose,
            Self::Accept(_) => Operation::Accept,
            Self::Sweep { .. } => Operation::Sweep,
            Self::Jastrow { .. } => Operation::Jastrow,
            Self::JastrowGl { .. } => Operation::JastrowGl,
            Self::JastrowChange { .. } => Operation::JastrowChange,
        }
    }
}

/// `options` has the other bits that the call takes.
fn checked_parts(parts: i32, options: i32) -> Result<usize> {
    if parts & FERRY_JASTROW_ALL == 0 || parts & !(FERRY_JASTROW_ALL | options) != 0 {
        fail!(
            FERRY_ERROR_INVALID_ARGUMENT,
            "parts is {parts}; combine one or more of FERRY_JASTROW_EE, _EN and _EEN{}",
            if options == 0 { "" } else { ", and perhaps _EXP" }
        );
    }
    Ok(parts as usize)
}

/// A call's arrays, while they are checked. `extents` are in C's order.
struct Arrays<'a, 'b> {
    launch: &'a mut Launch<'b>,
    seen: SmallVec<[(&'static str, Span); 4]>,
}

impl Arrays<'_, '_> {
    fn input<T>(&mut self, array: &Array, extents: &[usize]) -> Result<usize> {
        self.add::<T>(array, extents, false)
    }

    /// Its elements have 8 bytes.
    fn output(&mut self, array: Option<&Array>, extents: &[usize]) -> Result<usize> {
        array.map_or(Ok(0), |array| self.add::<f64>(array, extents, true))
    }

    fn add<T>(&mut self, &Array { pointer, len, shape }: &Array, extents: &[usize], writes: bool) -> Result<usize> {
        let (name, needed, in_fortran) = (pointer.name, extents.iter().product(), || extents.iter().rev());
        let wanted = || in_fortran().map(usize::to_string).collect::<Vec<_>>().join(", ");
        // The last extent may be larger, and an array of another rank is taken as flat.
        let differs = |(given, wanted): (&isize, &usize)| *given != *wanted as isize;
        if shape.len() == extents.len() && shape.iter().zip(in_fortran()).take(shape.len() - 1).any(differs) {
            let given: Vec<_> = shape.iter().map(isize::to_string).collect();
            fail!(
                FERRY_ERROR_INVALID_ARGUMENT,
                "{name} has the shape ({}); declare it as {name}({})",
                given.join(", "),
                wanted()
            );
        }
        if let Some(len) = len.filter(|&len| len < needed) {
            fail!(
                FERRY_ERROR_OUT_OF_RANGE,
                "{name} has {len} elements, and needs {needed}; declare it as {name}({})",
                wanted()
            );
        }
        let span = Span::at(self.launch.array::<T>(pointer, needed, writes)?, needed * size_of::<T>());
        if let Some((other, _)) = self.seen.iter().find(|(_, other)| other.overlaps(span)) {
            fail!(FERRY_ERROR_OVERLAP, "{name} overlaps {other}; give each an array of its own");
        }
        self.seen.push((name, span));
        Ok(span.start)
    }
}
