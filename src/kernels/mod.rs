//! The built-in kernels, a folder each.

pub(crate) mod orbitals;
