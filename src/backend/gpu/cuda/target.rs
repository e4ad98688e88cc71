//! What NVIDIA's code is compiled for.

use std::fmt;

/// Each holds a compute capability, such as 80 for 8.0.
#[derive(Clone, Copy)]
pub(super) enum Target {
    /// `sm_80` is machine code for that capability and later minor versions.
    Cubin(u32),
    /// `compute_80` is PTX, which the driver compiles for that capability or any later one.
    Ptx(u32),
}

impl Target {
    pub(super) fn named(name: &str) -> Option<Self> {
        let capability = |prefix| name.strip_prefix(prefix)?.parse().ok();
        capability("sm_").map(Self::Cubin).or(capability("compute_").map(Self::Ptx))
    }

    pub(super) fn capability(self) -> u32 {
        let (Self::Cubin(capability) | Self::Ptx(capability)) = self;
        capability
    }

    /// Machine code ranks above any PTX, and newer code above older.
    pub(super) fn rank(self, card: u32) -> Option<u32> {
        match self {
            Self::Cubin(code) => (code / 10 == card / 10 && code <= card).then_some(1000 + code),
            Self::Ptx(code) => (code <= card).then_some(code),
        }
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Cubin(capability) => write!(f, "sm_{capability}"),
            Self::Ptx(capability) => write!(f, "compute_{capability}"),
        }
    }
}
