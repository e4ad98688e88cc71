//! Walkers.

use std::ffi::c_int;
use std::sync::Arc;

use super::wave_functions::find_psi;
use crate::base::error::Result;
use crate::base::types::*;
use crate::capi::array_form::ArrayArgument;
use crate::capi::convert::{self, Out};
use crate::qmc::walkers::{Array, Call, WALKERS, Walkers};
use crate::runtime::runtime;

type Reals = ArrayArgument<f64>;

fn array<T>(argument: &ArrayArgument<T>) -> Array<'_> {
    Array { pointer: argument.pointer, len: argument.len, shape: &argument.shape }
}

unsafe fn call(walkers: ferry_walkers, call: Call, stream: ferry_stream) -> Result<()> {
    runtime().and_then(|_| WALKERS.get(walkers))?.call(&call, stream)
}

pub(crate) fn ferry_walkers_create(
    psi: ferry_wavefunction,
    walker_num: i64,
    seed: u64,
    walkers: Out<ferry_walkers>,
) -> Result<()> {
    ferry_walkers_create_part(psi, 0, walker_num, seed, walkers)
}

pub(crate) fn ferry_walkers_create_part(
    psi: ferry_wavefunction,
    preceding_num: i64,
    walker_num: i64,
    seed: u64,
    walkers: Out<ferry_walkers>,
) -> Result<()> {
    let (psi, first, count) =
        (find_psi(psi)?, convert::count(preceding_num, "preceding_num")?, convert::count(walker_num, "walker_num")?);
    walkers.set(|| Ok(WALKERS.insert(Arc::new(Walkers::new(psi, first, count, seed)?))))
}

pub(crate) fn ferry_walkers_destroy(walkers: ferry_walkers) -> Result<()> {
    runtime().and_then(|_| WALKERS.remove(walkers)).map(drop)
}

pub(crate) unsafe fn ferry_walkers_set_coord(walkers: ferry_walkers, coord: Reals, stream: ferry_stream) -> Result<()> {
    call(walkers, Call::SetCoord(array(&coord)), stream)
}

pub(crate) unsafe fn ferry_walkers_get_coord(walkers: ferry_walkers, coord: Reals, stream: ferry_stream) -> Result<()> {
    call(walkers, Call::GetCoord(array(&coord)), stream)
}

pub(crate) unsafe fn ferry_walkers_log_psi(
    walkers: ferry_walkers,
    log_psi: Reals,
    sign: Option<Reals>,
    stream: ferry_stream,
) -> Result<()> {
    call(walkers, Call::LogPsi { log_psi: array(&log_psi), sign: sign.as_ref().map(array) }, stream)
}

pub(crate) unsafe fn ferry_walkers_gl(walkers: ferry_walkers, gl: Reals, stream: ferry_stream) -> Result<()> {
    call(walkers, Call::Gl(array(&gl)), stream)
}

pub(crate) unsafe fn ferry_walkers_gradient(
    walkers: ferry_walkers,
    electron: i64,
    gradient: Reals,
    stream: ferry_stream,
) -> Result<()> {
    call(walkers, Call::Gradient { electron, base: gradient.index_base, gradient: array(&gradient) }, stream)
}

pub(crate) unsafe fn ferry_walkers_propose(
    walkers: ferry_walkers,
    electron: i64,
    coord: Reals,
    ratio: Reals,
    gradient: Option<Reals>,
    stream: ferry_stream,
) -> Result<()> {
    let (base, coord, ratio, gradient) = (coord.index_base, array(&coord), array(&ratio), gradient.as_ref().map(array));
    call(walkers, Call::Propose { electron, base, coord, ratio, gradient }, stream)
}

pub(crate) unsafe fn ferry_walkers_accept(
    walkers: ferry_walkers,
    mask: ArrayArgument<i32>,
    stream: ferry_stream,
) -> Result<()> {
    call(walkers, Call::Accept(array(&mask)), stream)
}

pub(crate) unsafe fn ferry_walkers_local_energy(
    walkers: ferry_walkers,
    rotation: Option<Reals>,
    energy: Reals,
    stream: ferry_stream,
) -> Result<()> {
    call(walkers, Call::Energy { rotation: rotation.as_ref().map(array), energy: array(&energy) }, stream)
}

pub(crate) unsafe fn ferry_walkers_sweep(
    walkers: ferry_walkers,
    time_step: f64,
    sweep_num: i64,
    stream: ferry_stream,
) -> Result<()> {
    call(walkers, Call::Sweep { time_step, sweep_num: convert::count(sweep_num, "sweep_num")? }, stream)
}

pub(crate) unsafe fn ferry_walkers_copy(
    walkers: ferry_walkers,
    source: ArrayArgument<i32>,
    stream: ferry_stream,
) -> Result<()> {
    call(walkers, Call::Copy { source: array(&source), base: source.index_base }, stream)
}

pub(crate) unsafe fn ferry_walkers_get_accepted(
    walkers: ferry_walkers,
    accepted: ArrayArgument<i64>,
    stream: ferry_stream,
) -> Result<()> {
    call(walkers, Call::GetAccepted(array(&accepted)), stream)
}

pub(crate) unsafe fn ferry_walkers_jastrow(
    walkers: ferry_walkers,
    parts: c_int,
    value: Reals,
    stream: ferry_stream,
) -> Result<()> {
    call(walkers, Call::Jastrow { parts, value: array(&value) }, stream)
}

pub(crate) unsafe fn ferry_walkers_jastrow_gl(
    walkers: ferry_walkers,
    parts: c_int,
    gl: Reals,
    stream: ferry_stream,
) -> Result<()> {
    call(walkers, Call::JastrowGl { parts, gl: array(&gl) }, stream)
}

#[allow(clippy::too_many_arguments, reason = "they are those of the C call")]
pub(crate) unsafe fn ferry_walkers_jastrow_change(
    walkers: ferry_walkers,
    parts: c_int,
    electron: i64,
    coord: Reals,
    value: Option<Reals>,
    gradient: Option<Reals>,
    gl: Option<Reals>,
    stream: ferry_stream,
) -> Result<()> {
    let (base, changes) = (coord.index_base, [&value, &gradient, &gl].map(|change| change.as_ref().map(array)));
    call(walkers, Call::JastrowChange { parts, electron, base, coord: array(&coord), changes }, stream)
}
