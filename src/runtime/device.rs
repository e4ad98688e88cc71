//! The devices of this process.

use std::ffi::CString;
use std::fmt;
use std::sync::OnceLock;

use crate::backend::gpu::Gpu;
use crate::backend::{Backend, Properties, Queue};

static DEVICES: OnceLock<Box<[Device]>> = OnceLock::new();

pub(crate) struct Device {
    pub(crate) number: i32,
    pub(crate) is_host: bool,
    pub(crate) uid: CString,
    pub(crate) backend: Backend,
    pub(crate) gpu: Option<&'static Gpu>,
    /// The queue for work that has no stream.
    pub(crate) immediate: Queue,
    /// Whether `FERRY_CHECK` is on.
    pub(crate) checking: bool,
}

/// Numbers the devices in this order. The last is the host.
pub(super) fn install(backends: Vec<Backend>, checking: bool) {
    let host = backends.len() - 1;
    let devices = backends.into_iter().enumerate().map(|(number, backend)| Device {
        number: number as i32,
        is_host: number == host,
        uid: CString::new(backend.properties().uid.as_str()).unwrap_or_default(),
        backend,
        gpu: backend.gpu(),
        immediate: backend.immediate_queue(),
        checking,
    });
    DEVICES.get_or_init(|| devices.collect());
}

/// Returns every device, and then the host. The list is empty until the runtime has started.
#[inline]
pub(crate) fn all() -> &'static [Device] {
    DEVICES.get().map_or(&[], |devices| devices)
}

/// The runtime must have started, as it has wherever there is a [`Device`].
#[inline]
pub(crate) fn host() -> &'static Device {
    all().last().expect("the runtime has started")
}

impl Device {
    pub(crate) fn properties(&self) -> &'static Properties {
        self.backend.properties()
    }

    pub(crate) fn is_lost(&self) -> bool {
        self.gpu.is_some_and(Gpu::is_lost)
    }

    pub(crate) fn is(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}

impl fmt::Display for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_host { f.write_str("the host") } else { write!(f, "device {}", self.number) }
    }
}

/// One value for each device, to be kept in a static. Each starts as the default.
pub(crate) struct PerDevice<T>(OnceLock<Box<[T]>>);

impl<T: Default> PerDevice<T> {
    pub(crate) const fn new() -> Self {
        Self(OnceLock::new())
    }

    #[inline]
    pub(crate) fn of(&self, device: &Device) -> &T {
        &self.0.get_or_init(|| all().iter().map(|_| T::default()).collect())[device.number as usize]
    }
}
