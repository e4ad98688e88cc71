//! Starts the runtime at first use, and handles a fork and the process's exit.

use std::sync::atomic::{AtomicBool, AtomicI32, Ordering::*};

use once_cell::sync::OnceCell;

use super::streams::STREAMS;
use super::{Device, backends, device, profile, report};
use crate::backend::cpu::threads;
use crate::base::error::{Result, error, fail, print_line};
use crate::base::headroom;
use crate::base::settings::Settings;
use crate::base::types::FERRY_HOST;

static RUNTIME: OnceCell<Result<Runtime>> = OnceCell::new();
static STARTED: AtomicBool = AtomicBool::new(false);
static FORKED: AtomicBool = AtomicBool::new(false);
static LOGGING: AtomicBool = AtomicBool::new(false);

/// The default device's number while no call has set one.
const UNSET: i32 = i32::MIN;

/// The started runtime, which turns callers' numbers into devices.
pub(crate) struct Runtime {
    pub(crate) settings: &'static Settings,
    devices: &'static [Device],
    default_device: AtomicI32,
}

impl Runtime {
    /// Every device, and then the host.
    pub(crate) fn all(&self) -> &'static [Device] {
        self.devices
    }

    #[inline]
    pub(crate) fn host(&self) -> &'static Device {
        &self.devices[self.devices.len() - 1]
    }

    /// `name` is what the message calls the number.
    #[inline]
    pub(crate) fn device(&self, number: i32, name: &str) -> Result<&'static Device> {
        if number == FERRY_HOST {
            return Ok(self.host());
        }
        self.devices.get(number as usize).ok_or_else(|| {
            let devices = match self.host().number {
                0 => "there are no devices".into(),
                1 => "the only device is 0".into(),
                count => format!("the devices are 0 to {}", count - 1),
            };
            let host = self.host().number;
            error!(
                FERRY_ERROR_INVALID_DEVICE,
                "{name} is {number}, but {devices}, and the host is {host} or -1; `ferry info` lists them"
            )
        })
    }

    #[inline]
    pub(crate) fn default_device(&self) -> Result<&'static Device> {
        match (self.default_device.load(Relaxed), self.settings.default_device) {
            (UNSET, Some((number, variable))) => self.device(number, variable),
            (UNSET, None) => {
                Ok(&self.devices[self.settings.local_rank.unwrap_or(0) % self.host().number.max(1) as usize])
            }
            (number, _) => self.device(number, "the default device"),
        }
    }

    pub(crate) fn set_default_device(&self, device: &Device) {
        self.default_device.store(device.number, Relaxed);
    }
}

/// Runs in the copy of ferry that will serve the process. It starts no driver and no thread.
pub(crate) extern "C" fn init() {
    // A child of a started runtime is refused before any lock, so no lock has to be held across the fork.
    extern "C" fn in_child() {
        FORKED.store(STARTED.load(SeqCst), SeqCst);
    }
    // SAFETY: the handler only touches atomics, and this copy is never unloaded.
    unsafe { libc::pthread_atfork(None, None, Some(in_child)) };
}

/// Refuses a forked child. It must come before any lock, driver call or thread.
#[inline]
pub(crate) fn begin() -> Result<()> {
    if FORKED.load(Relaxed) {
        fail!(
            FERRY_ERROR_FORKED,
            "this process was forked after ferry's first use, and drivers and threads do not survive that; fork before \
             the first call, or exec in the child"
        );
    }
    if !STARTED.load(Relaxed) {
        STARTED.store(true, SeqCst);
    }
    Ok(())
}

/// Returns the runtime, and starts it at first use. If it cannot start, every call gets the reason.
#[inline]
pub(crate) fn runtime() -> Result<&'static Runtime> {
    begin()?;
    RUNTIME.get().unwrap_or_else(start_once).as_ref().map_err(Clone::clone)
}

/// A thread that waits here may be in a library's constructor, and so hold the loader's lock. The one that it waits
/// for must not need that lock.
#[cold]
fn start_once() -> &'static Result<Runtime> {
    if let Ok(settings) = crate::base::settings::get() {
        backends::load_libraries(settings);
    }
    RUNTIME.get_or_init(start)
}

#[inline]
pub(crate) fn is_logging() -> bool {
    LOGGING.load(Relaxed)
}

#[cold]
fn start() -> Result<Runtime> {
    let settings = crate::base::settings::get()?;
    LOGGING.store(settings.log, Relaxed);
    threads::set_count(None, settings);
    device::install(backends::select(settings)?, settings.check);
    // These tables are made now, since later the program may have used up the host's memory.
    let host = device::host();
    let _ = (host.pool(), host.maps(), host.registry());
    profile::start(settings)?;
    headroom::set_reclaimer(|| device::all().iter().for_each(Device::trim));
    // This takes the reserve, while there is room for it.
    headroom::has_room(0);
    // This is registered after the drivers' own handlers, so that it runs before them.
    // SAFETY: this copy is never unloaded.
    unsafe { libc::atexit(at_exit) };
    Ok(Runtime { settings, devices: device::all(), default_device: AtomicI32::new(UNSET) })
}

/// This only waits and reports. Memory and drivers are left to the system, since other handlers may still call ferry.
extern "C" fn at_exit() {
    if let Ok(runtime) = runtime() {
        headroom::release_reserve_if_low();
        // A bug here must not change the program's exit status.
        let _ = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| {
            // A process that leaves work queued in a shared context can hang or corrupt the others.
            let is_shared = |device: &Device| device.gpu.is_some_and(|gpu| gpu.has_shared_context());
            for stream in STREAMS.all() {
                if is_shared(stream.device) {
                    stream.drain();
                }
                if let Err(error) = stream.queue.take_failure() {
                    print_line(format_args!("warning: work on a stream failed, and no call waited for it: {error}"));
                }
            }
            report::finish(runtime.settings);
            if runtime.settings.check {
                report::list_leaks();
            }
        }));
    }
}
