//! The types and constants of the C API. Structures only ever grow at the end.
//!
//! The header and the Fortran module are generated from this file. Two marks on fields serve the module, and
//! `cfg_attr(false, ...)` hides them from the compiler: `logical` makes the component a Fortran logical, and
//! `initial(value)` gives its default value.
#![allow(non_camel_case_types, reason = "these are the C names")]

use std::ffi::{c_char, c_void};

/// A queue of work on one device, or `FERRY_SYNC`.
pub type ferry_stream = i64;
/// A point in a stream.
pub type ferry_event = i64;
/// A Gaussian basis set on one device, and perhaps its molecular orbitals.
pub type ferry_basis = i64;
/// A user's loop body, which can run on any device.
pub type ferry_kernel = i64;

/// In place of a stream: finish this call before returning.
pub const FERRY_SYNC: i64 = 0;
/// The host's device number. `ferry_get_initial_device()` gives another number for the host.
pub const FERRY_HOST: i32 = -1;
/// The largest rank of a rectangular copy or a strided update.
pub const FERRY_MAX_RANK: i32 = 32;
/// The largest angular momentum of a shell.
pub const FERRY_MAX_ANG_MOM: i32 = 10;
/// The most arguments that a kernel can take, after its indices.
pub const FERRY_MAX_ARGS: i32 = 32;

/// Orbitals in double precision: the default.
pub const FERRY_PRECISION_DOUBLE: i32 = 64;
/// Orbitals in single precision.
pub const FERRY_PRECISION_SINGLE: i32 = 32;

/// Map without copying.
pub const FERRY_MAP_ALLOC: u32 = 0;
/// Copy to the device when the map is made.
pub const FERRY_MAP_TO: u32 = 1;
/// Copy to the host when the map ends.
pub const FERRY_MAP_FROM: u32 = 2;
/// Both copies.
pub const FERRY_MAP_TOFROM: u32 = 3;
/// On exit: lower the count, and copy nothing.
pub const FERRY_MAP_RELEASE: u32 = 4;
/// On exit: end the map, whatever its count.
pub const FERRY_MAP_DELETE: u32 = 8;
/// Copy even if the map exists already, or will still exist afterwards.
pub const FERRY_MAP_ALWAYS: u32 = 16;
/// Fail if the range is not mapped.
pub const FERRY_MAP_PRESENT: u32 = 32;

/// `ferry_arg.kind`: `bits` is the number itself.
pub const FERRY_KIND_VALUE: i32 = 1;
/// `ferry_arg.kind`: `bits` is the address of an array, or of a reduction's result.
pub const FERRY_KIND_POINTER: i32 = 2;
/// `ferry_arg.kind`: `bits` is the address of a structure that is passed by value, and `bytes` is its size.
pub const FERRY_KIND_STRUCT: i32 = 3;
/// `ferry_arg.kind`: `bits` is the address of an array of structures, and `type` is the size of each.
pub const FERRY_KIND_STRUCT_ARRAY: i32 = 4;

/// `ferry_arg.type`: not known, and so not checked.
pub const FERRY_TYPE_UNKNOWN: i32 = 0;
/// An 8-bit integer, signed or not.
pub const FERRY_TYPE_I8: i32 = 1;
/// A 16-bit integer, signed or not.
pub const FERRY_TYPE_I16: i32 = 2;
/// A 32-bit integer, signed or not.
pub const FERRY_TYPE_I32: i32 = 3;
/// A 64-bit integer, signed or not.
pub const FERRY_TYPE_I64: i32 = 4;
/// `float`.
pub const FERRY_TYPE_F32: i32 = 5;
/// `double`.
pub const FERRY_TYPE_F64: i32 = 6;
/// An unsigned 32-bit integer. Only a sort tells it from `FERRY_TYPE_I32`, which it takes as signed.
pub const FERRY_TYPE_U32: i32 = 19;
/// An unsigned 64-bit integer. Only a sort tells it from `FERRY_TYPE_I64`, which it takes as signed.
pub const FERRY_TYPE_U64: i32 = 20;

/// A prefix sum in which each sum includes its own term.
pub const FERRY_INCLUSIVE: i32 = 0;
/// A prefix sum in which each sum stops before its own term, so that the first is 0.
pub const FERRY_EXCLUSIVE: i32 = 1;

/// The electron-electron part of the Jastrow exponent. Parts are combined with `|`.
pub const FERRY_JASTROW_EE: i32 = 1;
/// The electron-nucleus part.
pub const FERRY_JASTROW_EN: i32 = 2;
/// The electron-electron-nucleus part.
pub const FERRY_JASTROW_EEN: i32 = 4;
/// All three parts.
pub const FERRY_JASTROW_ALL: i32 = 7;
/// Combined with some parts, it asks for the exponential of their sum.
pub const FERRY_JASTROW_EXP: i32 = 8;

/// One argument of a kernel. The `ferry_arg_*` calls make them.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct ferry_arg {
    /// `FERRY_KIND_*`.
    pub kind: i32,
    /// `FERRY_TYPE_*`, of the value or of the array's elements.
    pub r#type: i32,
    /// The size of the array; 0 if unknown.
    pub bytes: u64,
    /// The value's bits, or the address.
    pub bits: u64,
}

/// One range of `ferry_map_enter_all` or `ferry_map_exit_all`.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct ferry_map_item {
    /// Its first address on the host.
    pub host: *const c_void,
    /// Its size.
    pub bytes: usize,
    /// `FERRY_MAP_*`, as for `ferry_map_enter` or `ferry_map_exit`.
    pub flags: u32,
}

/// The properties of a device.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct ferry_device_info {
    /// Set this to `sizeof(ferry_device_info)` before the call.
    pub struct_size: usize,
    /// The model, such as "NVIDIA A100-SXM4-40GB".
    pub name: [c_char; 256],
    /// "cuda", "hip", "cpu" or "host".
    pub backend: [c_char; 16],
    /// Such as "sm_80", "gfx1030" or "avx512".
    pub architecture: [c_char; 64],
    /// The CUDA or ROCm version of the driver; empty on the CPU.
    pub driver: [c_char; 16],
    /// Bytes of memory.
    pub memory: u64,
    /// Multiprocessors, or CPUs.
    pub compute_units: i32,
    /// Threads in a warp or wave; 1 on the CPU.
    pub wave_size: i32,
    /// 1 for a GPU, else 0.
    #[cfg_attr(false, logical)]
    pub is_gpu: i32,
    /// 1 if `ferry_target_alloc_managed` works.
    #[cfg_attr(false, logical)]
    pub managed_memory: i32,
    /// 1 if the host may touch managed memory while kernels run, and it can be prefetched.
    #[cfg_attr(false, logical)]
    pub concurrent_managed: i32,
    /// 1 if kernels can use plain `malloc` and stack memory.
    #[cfg_attr(false, logical)]
    pub pageable_access: i32,
}

/// The state of a device's memory, in bytes.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct ferry_memory_info {
    /// Set this to `sizeof(ferry_memory_info)` before the call.
    pub struct_size: usize,
    /// All of the device's memory.
    pub total: u64,
    /// What the driver could still allocate.
    pub free: u64,
    /// In live allocations and maps.
    pub in_use: u64,
    /// Freed, and kept by the pool for reuse.
    pub pooled: u64,
    /// The highest that `in_use` has been.
    pub peak: u64,
    /// How many allocations are live, those behind maps included.
    pub allocation_num: u64,
    /// How many maps and associations are live.
    pub map_num: u64,
}

/// A Gaussian basis set, in TREXIO's terms. The arrays are on the host, and are copied at creation.
///
/// With (x, y, z) measured from the nucleus of shell s, a Cartesian AO is
/// `ao_factor * x^a y^b z^c * shell_factor * sum(prim_factor * coefficient * exp(-exponent r^2))`.
/// AOs follow shell order; within a shell, xx xy xz yy yz zz, or m = 0, +1, -1, +2, -2.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct ferry_basis_desc {
    /// `sizeof(ferry_basis_desc)`.
    pub struct_size: usize,
    /// How many nuclei.
    pub nucleus_num: i64,
    /// How many shells.
    pub shell_num: i64,
    /// How many primitives.
    pub prim_num: i64,
    /// How many AOs; it must agree with the shells.
    pub ao_num: i64,
    /// 0 for Cartesian AOs, 1 for real solid harmonics.
    pub spherical: i32,
    /// What `shell_nucleus` and `prim_shell` count from: 0 or 1.
    pub index_base: i32,
    /// `[nucleus][3]`, in bohr.
    pub nucleus_coord: *const f64,
    /// `[shell]`: its nucleus, in any order.
    pub shell_nucleus: *const i32,
    /// `[shell]`: from 0 to `FERRY_MAX_ANG_MOM`.
    pub shell_ang_mom: *const i32,
    /// `[shell]`.
    pub shell_factor: *const f64,
    /// `[prim]`: its shell, in any order.
    pub prim_shell: *const i32,
    /// `[prim]`: positive and finite.
    pub exponent: *const f64,
    /// `[prim]`.
    pub coefficient: *const f64,
    /// `[prim]`.
    pub prim_factor: *const f64,
    /// `[ao]`.
    pub ao_factor: *const f64,
    /// Terms below it may be dropped. 0: the default, 1e-12. Negative: drop nothing.
    pub tolerance: f64,
}

/// The sizes of a basis.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct ferry_basis_info {
    /// Set this to `sizeof(ferry_basis_info)` before the call.
    pub struct_size: usize,
    /// How many nuclei.
    pub nucleus_num: i64,
    /// How many shells.
    pub shell_num: i64,
    /// How many primitives.
    pub prim_num: i64,
    /// How many AOs.
    pub ao_num: i64,
    /// How many MOs; 0 if there are none.
    pub mo_num: i64,
    /// Spin-up electrons, from a file; -1 if unknown.
    #[cfg_attr(false, initial(-1))]
    pub electron_up_num: i64,
    /// Spin-down electrons, from a file; -1 if unknown.
    #[cfg_attr(false, initial(-1))]
    pub electron_dn_num: i64,
    /// 1 for real solid harmonics, else 0.
    #[cfg_attr(false, logical)]
    pub spherical: i32,
    /// The largest angular momentum.
    pub max_ang_mom: i32,
    /// The device that it was created on.
    pub device: i32,
    /// 1 if `ferry_basis_get_occupations` can give the occupations.
    #[cfg_attr(false, logical)]
    pub has_occupations: i32,
    /// 1 if `ferry_basis_get_energies` can give the energies.
    #[cfg_attr(false, logical)]
    pub has_energies: i32,
    /// 1 if each spin has MOs of its own, which `ferry_basis_get_spins` tells apart.
    #[cfg_attr(false, logical)]
    pub unrestricted: i32,
    /// How many determinants; 0 if there are none to use, and `ferry_basis_get_determinants` then says why.
    pub determinant_num: i64,
    /// How many terms the pseudopotentials have; 0 for an all-electron molecule. It is -1 if the file's
    /// pseudopotentials are missing or incomplete, and `ferry_basis_get_ecp` then says why.
    pub ecp_num: i64,
    /// The number that a file gives its excited state; 0 for the ground state, or if the file does not say.
    pub state: i64,
}

/// One term of a pseudopotential: `coefficient * r^power * exp(-exponent * r^2)`.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct ferry_ecp_term {
    /// In atomic units.
    pub coefficient: f64,
    /// It is not negative.
    pub exponent: f64,
    /// The literal power of r. The tables of GAMESS and PySCF list it plus 2.
    pub power: i32,
    /// The term's channel. It is the local one if this equals the nucleus's `local_ang_mom`, and else non-local.
    pub ang_mom: i32,
    /// The nucleus that r is measured from.
    pub nucleus: i64,
}

/// What `ferry_basis_check_orthonormality` found.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct ferry_orthonormality {
    /// Set this to `sizeof(ferry_orthonormality)` before the call.
    pub struct_size: usize,
    /// The largest difference of the up MOs' overlap matrix from the identity.
    pub deviation_up: f64,
    /// The same for the down MOs. Unless the MOs are unrestricted, the two are equal.
    pub deviation_dn: f64,
    /// The likely cause of a deviation above 1e-3; "" if its pattern shows none.
    pub cause: [c_char; 1024],
}

/// The totals of one kind of work.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct ferry_counter {
    /// How often it ran.
    pub calls: u64,
    /// The bytes moved; for a kernel, the size of its arrays where that is known.
    pub bytes: u64,
    /// The time taken.
    pub seconds: f64,
}

/// What `FERRY_REPORT` prints, over all devices.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct ferry_counters {
    /// Set this to `sizeof(ferry_counters)` before the call.
    pub struct_size: usize,
    /// Copies from the host to a device.
    pub to_device: ferry_counter,
    /// Copies from a device to the host.
    pub from_device: ferry_counter,
    /// Copies within a device or between two.
    pub between_devices: ferry_counter,
    /// Copies from host to host.
    pub on_host: ferry_counter,
    /// Fills.
    pub memsets: ferry_counter,
    /// All kernels together.
    pub kernels: ferry_counter,
    /// The sum of the devices' peaks of memory in use.
    pub peak_bytes: u64,
    /// Bytes sent again although they had not changed.
    pub repeated_bytes: u64,
}

/// A Fortran compiler's C descriptor. Only the Fortran module passes these.
pub struct ferry_descriptor {
    _opaque: [u8; 0],
}

/// A wave function on one device: determinants, a Jastrow factor, and the pseudopotentials of its Hamiltonian.
pub type ferry_wavefunction = i64;
/// A batch of electron configurations, with their wave function's state.
pub type ferry_walkers = i64;

/// A Jastrow factor in CHAMP's form. docs/walkers.md has the formulas. The arrays are on the host, and are copied.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct ferry_jastrow_desc {
    /// Set this to `sizeof(ferry_jastrow_desc)`.
    pub struct_size: usize,
    /// How many types of nucleus.
    pub type_num: i64,
    /// The order of the electron-nucleus part, up to 32; 0 for none.
    pub aord: i64,
    /// The order of the electron-electron part, up to 32; 0 for none.
    pub bord: i64,
    /// The order of the electron-electron-nucleus part, up to 8; 0 or 1 for none.
    pub cord: i64,
    /// 1 to treat electrons of equal spin as those of opposite spin; 0 to halve their `b[0]`.
    pub spin_independent: i32,
    /// The number of the first type in `nucleus_type`: 0 or 1.
    pub index_base: i32,
    /// `[nucleus]`.
    pub nucleus_type: *const i32,
    /// The scaling of distances between electrons.
    pub kappa_ee: f64,
    /// `[type]`: the scaling of distances from a nucleus.
    pub kappa_en: *const f64,
    /// `[type][aord + 1]`.
    pub a: *const f64,
    /// `[bord + 1]`.
    pub b: *const f64,
    /// `[type][term]`, with 2, 6, 13, 23, 37, 55 or 78 terms for a `cord` of 2 to 8.
    pub c: *const f64,
}

/// The sizes of a wave function.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct ferry_wavefunction_info {
    /// Set this to `sizeof(ferry_wavefunction_info)` before the call.
    pub struct_size: usize,
    /// How many nuclei.
    pub nucleus_num: i64,
    /// How many electrons of spin up.
    pub electron_up_num: i64,
    /// How many electrons of spin down.
    pub electron_dn_num: i64,
    /// How many determinants; 0 for a Jastrow factor alone.
    pub determinant_num: i64,
    /// How many terms the pseudopotentials have.
    pub ecp_num: i64,
    /// The device memory that each walker takes, in bytes.
    pub walker_bytes: i64,
    /// 1 if it has a Jastrow factor.
    #[cfg_attr(false, logical)]
    pub has_jastrow: i32,
    /// Its device.
    pub device: i32,
}
