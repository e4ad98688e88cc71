//! The parts of a quantum Monte Carlo wave function. Each built-in kernel has a folder.

pub(crate) mod orbitals;
pub(crate) mod system;
pub(crate) mod trexio;
pub(crate) mod walkers;
pub(crate) mod wavefunction;
