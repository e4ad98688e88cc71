/* ferry: keep data on a GPU and run kernels on it, from C and Fortran. MIT or Apache-2.0.
 *
 * Conventions, for every call:
 * - An `int` result is a status unless the call says otherwise: FERRY_SUCCESS, or an error from -100 down.
 *   Calls that give a pointer, a count or a truth value give NULL or 0 on error.
 *   ferry_last_error() then has the cause and the remedy.
 * - A refused call changes nothing. After FERRY_ERROR_DEVICE_FAULT, outputs are undefined.
 * - Devices are 0 to n - 1. The host is n, and also FERRY_HOST.
 * - With a stream, a call returns once its work is queued, and its memory must stay valid until a wait on
 *   that stream. With FERRY_SYNC, the work is finished on return.
 * - An array given to a kernel is a mapped host address, memory that ferry allocated on that device,
 *   registered memory, or memory that the driver says the device can access. Anything else is refused.
 * - Every call is thread-safe. None aborts, exits or throws.
 */

#ifndef FERRY_H
#define FERRY_H

/* Generated from ferry's src/capi/declarations.rs and src/base: edit those. */

#include <stddef.h>
#include <stdint.h>

/**
 * In place of a stream: finish this call before returning.
 */
#define FERRY_SYNC 0

/**
 * The host's device number. `ferry_get_initial_device()` gives another number for the host.
 */
#define FERRY_HOST -1

/**
 * The largest rank of a rectangular copy or a strided update.
 */
#define FERRY_MAX_RANK 32

/**
 * The largest angular momentum of a shell.
 */
#define FERRY_MAX_ANG_MOM 10

/**
 * The most arguments that a kernel can take, after its indices.
 */
#define FERRY_MAX_ARGS 32

/**
 * Orbitals in double precision: the default.
 */
#define FERRY_PRECISION_DOUBLE 64

/**
 * Orbitals in single precision.
 */
#define FERRY_PRECISION_SINGLE 32

/**
 * Map without copying.
 */
#define FERRY_MAP_ALLOC 0

/**
 * Copy to the device when the map is made.
 */
#define FERRY_MAP_TO 1

/**
 * Copy to the host when the map ends.
 */
#define FERRY_MAP_FROM 2

/**
 * Both copies.
 */
#define FERRY_MAP_TOFROM 3

/**
 * On exit: lower the count, and copy nothing.
 */
#define FERRY_MAP_RELEASE 4

/**
 * On exit: end the map, whatever its count.
 */
#define FERRY_MAP_DELETE 8

/**
 * Copy even if the map exists already, or will still exist afterwards.
 */
#define FERRY_MAP_ALWAYS 16

/**
 * Fail if the range is not mapped.
 */
#define FERRY_MAP_PRESENT 32

/**
 * `ferry_arg.kind`: `bits` is the number itself.
 */
#define FERRY_KIND_VALUE 1

/**
 * `ferry_arg.kind`: `bits` is the address of an array, or of a reduction's result.
 */
#define FERRY_KIND_POINTER 2

/**
 * `ferry_arg.kind`: `bits` is the address of a structure that is passed by value, and `bytes` is its size.
 */
#define FERRY_KIND_STRUCT 3

/**
 * `ferry_arg.kind`: `bits` is the address of an array of structures, and `type` is the size of each.
 */
#define FERRY_KIND_STRUCT_ARRAY 4

/**
 * `ferry_arg.type`: not known, and so not checked.
 */
#define FERRY_TYPE_UNKNOWN 0

/**
 * An 8-bit integer, signed or not.
 */
#define FERRY_TYPE_I8 1

/**
 * A 16-bit integer, signed or not.
 */
#define FERRY_TYPE_I16 2

/**
 * A 32-bit integer, signed or not.
 */
#define FERRY_TYPE_I32 3

/**
 * A 64-bit integer, signed or not.
 */
#define FERRY_TYPE_I64 4

/**
 * `float`.
 */
#define FERRY_TYPE_F32 5

/**
 * `double`.
 */
#define FERRY_TYPE_F64 6

/**
 * An unsigned 32-bit integer. Only a sort tells it from `FERRY_TYPE_I32`, which it takes as signed.
 */
#define FERRY_TYPE_U32 19

/**
 * An unsigned 64-bit integer. Only a sort tells it from `FERRY_TYPE_I64`, which it takes as signed.
 */
#define FERRY_TYPE_U64 20

/**
 * A prefix sum in which each sum includes its own term.
 */
#define FERRY_INCLUSIVE 0

/**
 * A prefix sum in which each sum stops before its own term, so that the first is 0.
 */
#define FERRY_EXCLUSIVE 1

/**
 * The electron-electron part of the Jastrow exponent. Parts are combined with `|`.
 */
#define FERRY_JASTROW_EE 1

/**
 * The electron-nucleus part.
 */
#define FERRY_JASTROW_EN 2

/**
 * The electron-electron-nucleus part.
 */
#define FERRY_JASTROW_EEN 4

/**
 * All three parts.
 */
#define FERRY_JASTROW_ALL 7

/**
 * Combined with some parts, it asks for the exponential of their sum.
 */
#define FERRY_JASTROW_EXP 8

/**
 * The call did what was asked.
 */
#define FERRY_SUCCESS 0

/**
 * An argument is NULL, negative, too large or inconsistent with another.
 */
#define FERRY_ERROR_INVALID_ARGUMENT -100

/**
 * No device has that number.
 */
#define FERRY_ERROR_INVALID_DEVICE -101

/**
 * The handle was destroyed, was never created, or is of another kind.
 */
#define FERRY_ERROR_INVALID_HANDLE -102

/**
 * The pointer is freed, or is not memory that the device in question can use.
 */
#define FERRY_ERROR_INVALID_POINTER -103

/**
 * The range runs past the end of its allocation, map or array.
 */
#define FERRY_ERROR_OUT_OF_RANGE -104

/**
 * The memory could not be allocated, even after the pool was emptied.
 */
#define FERRY_ERROR_OUT_OF_MEMORY -105

/**
 * The back end that was asked for cannot be used on this machine.
 */
#define FERRY_ERROR_BACKEND_UNAVAILABLE -106

/**
 * The vendor's driver, or the operating system, refused a call.
 */
#define FERRY_ERROR_DRIVER -107

/**
 * A kernel or a copy faulted. The device is lost until the process ends.
 */
#define FERRY_ERROR_DEVICE_FAULT -108

/**
 * This process was forked after ferry's first use.
 */
#define FERRY_ERROR_FORKED -109

/**
 * A file, or another copy of ferry in this process, has an incompatible version.
 */
#define FERRY_ERROR_VERSION -110

/**
 * A bug in ferry.
 */
#define FERRY_ERROR_INTERNAL -111

/**
 * The request is valid, but ferry or the device does not support it.
 */
#define FERRY_ERROR_UNSUPPORTED -112

/**
 * An environment variable has a value that ferry does not accept.
 */
#define FERRY_ERROR_ENVIRONMENT -113

/**
 * The host range is not mapped on the device.
 */
#define FERRY_ERROR_NOT_PRESENT -114

/**
 * The range overlaps another that it must contain, lie inside or avoid.
 */
#define FERRY_ERROR_OVERLAP -115

/**
 * The call would write to read-only host memory.
 */
#define FERRY_ERROR_READ_ONLY -116

/**
 * A Fortran array section has gaps, where contiguous memory is needed.
 */
#define FERRY_ERROR_NOT_CONTIGUOUS -117

/**
 * A kernel's source does not compile.
 */
#define FERRY_ERROR_COMPILE -118

/**
 * A compiler or a library that this call needs is not installed.
 */
#define FERRY_ERROR_NOT_INSTALLED -119

/**
 * A file is missing, unreadable, damaged or of the wrong kind.
 */
#define FERRY_ERROR_FILE -120

/**
 * The request is past one of ferry's stated limits.
 */
#define FERRY_ERROR_LIMIT -121

/**
 * Under `FERRY_CHECK=1`: something wrote just outside an allocation.
 */
#define FERRY_ERROR_CORRUPTION -122

/**
 * The compiled code is for another architecture than the device's.
 */
#define FERRY_ERROR_WRONG_TARGET -123

/**
 * A Fortran compiler's C descriptor. Only the Fortran module passes these.
 */
typedef struct ferry_descriptor ferry_descriptor;

/**
 * The properties of a device.
 */
typedef struct ferry_device_info {
  /**
   * Set this to `sizeof(ferry_device_info)` before the call.
   */
  size_t struct_size;
  /**
   * The model, such as "NVIDIA A100-SXM4-40GB".
   */
  char name[256];
  /**
   * "cuda", "hip", "cpu" or "host".
   */
  char backend[16];
  /**
   * Such as "sm_80", "gfx1030" or "avx512".
   */
  char architecture[64];
  /**
   * The CUDA or ROCm version of the driver; empty on the CPU.
   */
  char driver[16];
  /**
   * Bytes of memory.
   */
  uint64_t memory;
  /**
   * Multiprocessors, or CPUs.
   */
  int32_t compute_units;
  /**
   * Threads in a warp or wave; 1 on the CPU.
   */
  int32_t wave_size;
  /**
   * 1 for a GPU, else 0.
   */
  int32_t is_gpu;
  /**
   * 1 if `ferry_target_alloc_managed` works.
   */
  int32_t managed_memory;
  /**
   * 1 if the host may touch managed memory while kernels run, and it can be prefetched.
   */
  int32_t concurrent_managed;
  /**
   * 1 if kernels can use plain `malloc` and stack memory.
   */
  int32_t pageable_access;
} ferry_device_info;

/**
 * A queue of work on one device, or `FERRY_SYNC`.
 */
typedef int64_t ferry_stream;

/**
 * The state of a device's memory, in bytes.
 */
typedef struct ferry_memory_info {
  /**
   * Set this to `sizeof(ferry_memory_info)` before the call.
   */
  size_t struct_size;
  /**
   * All of the device's memory.
   */
  uint64_t total;
  /**
   * What the driver could still allocate.
   */
  uint64_t free;
  /**
   * In live allocations and maps.
   */
  uint64_t in_use;
  /**
   * Freed, and kept by the pool for reuse.
   */
  uint64_t pooled;
  /**
   * The highest that `in_use` has been.
   */
  uint64_t peak;
  /**
   * How many allocations are live, those behind maps included.
   */
  uint64_t allocation_num;
  /**
   * How many maps and associations are live.
   */
  uint64_t map_num;
} ferry_memory_info;

/**
 * A point in a stream.
 */
typedef int64_t ferry_event;

/**
 * A Gaussian basis set, in TREXIO's terms. The arrays are on the host, and are copied at creation.
 *
 * With (x, y, z) measured from the nucleus of shell s, a Cartesian AO is
 * `ao_factor * x^a y^b z^c * shell_factor * sum(prim_factor * coefficient * exp(-exponent r^2))`.
 * AOs follow shell order; within a shell, xx xy xz yy yz zz, or m = 0, +1, -1, +2, -2.
 */
typedef struct ferry_basis_desc {
  /**
   * `sizeof(ferry_basis_desc)`.
   */
  size_t struct_size;
  /**
   * How many nuclei.
   */
  int64_t nucleus_num;
  /**
   * How many shells.
   */
  int64_t shell_num;
  /**
   * How many primitives.
   */
  int64_t prim_num;
  /**
   * How many AOs; it must agree with the shells.
   */
  int64_t ao_num;
  /**
   * 0 for Cartesian AOs, 1 for real solid harmonics.
   */
  int32_t spherical;
  /**
   * What `shell_nucleus` and `prim_shell` count from: 0 or 1.
   */
  int32_t index_base;
  /**
   * `[nucleus][3]`, in bohr.
   */
  const double *nucleus_coord;
  /**
   * `[shell]`: its nucleus, in any order.
   */
  const int32_t *shell_nucleus;
  /**
   * `[shell]`: from 0 to `FERRY_MAX_ANG_MOM`.
   */
  const int32_t *shell_ang_mom;
  /**
   * `[shell]`.
   */
  const double *shell_factor;
  /**
   * `[prim]`: its shell, in any order.
   */
  const int32_t *prim_shell;
  /**
   * `[prim]`: positive and finite.
   */
  const double *exponent;
  /**
   * `[prim]`.
   */
  const double *coefficient;
  /**
   * `[prim]`.
   */
  const double *prim_factor;
  /**
   * `[ao]`.
   */
  const double *ao_factor;
  /**
   * Terms below it may be dropped. 0: the default, 1e-12. Negative: drop nothing.
   */
  double tolerance;
} ferry_basis_desc;

/**
 * A Gaussian basis set on one device, and perhaps its molecular orbitals.
 */
typedef int64_t ferry_basis;

/**
 * The sizes of a basis.
 */
typedef struct ferry_basis_info {
  /**
   * Set this to `sizeof(ferry_basis_info)` before the call.
   */
  size_t struct_size;
  /**
   * How many nuclei.
   */
  int64_t nucleus_num;
  /**
   * How many shells.
   */
  int64_t shell_num;
  /**
   * How many primitives.
   */
  int64_t prim_num;
  /**
   * How many AOs.
   */
  int64_t ao_num;
  /**
   * How many MOs; 0 if there are none.
   */
  int64_t mo_num;
  /**
   * Spin-up electrons, from a file; -1 if unknown.
   */
  int64_t electron_up_num;
  /**
   * Spin-down electrons, from a file; -1 if unknown.
   */
  int64_t electron_dn_num;
  /**
   * 1 for real solid harmonics, else 0.
   */
  int32_t spherical;
  /**
   * The largest angular momentum.
   */
  int32_t max_ang_mom;
  /**
   * The device that it was created on.
   */
  int32_t device;
  /**
   * 1 if `ferry_basis_get_occupations` can give the occupations.
   */
  int32_t has_occupations;
  /**
   * 1 if `ferry_basis_get_energies` can give the energies.
   */
  int32_t has_energies;
  /**
   * 1 if each spin has MOs of its own, which `ferry_basis_get_spins` tells apart.
   */
  int32_t unrestricted;
  /**
   * How many determinants; 0 if there are none to use, and `ferry_basis_get_determinants` then says why.
   */
  int64_t determinant_num;
  /**
   * How many terms the pseudopotentials have; 0 for an all-electron molecule. It is -1 if the file's
   * pseudopotentials are missing or incomplete, and `ferry_basis_get_ecp` then says why.
   */
  int64_t ecp_num;
  /**
   * The number that a file gives its excited state; 0 for the ground state, or if the file does not say.
   */
  int64_t state;
} ferry_basis_info;

/**
 * A user's loop body, which can run on any device.
 */
typedef int64_t ferry_kernel;

/**
 * One argument of a kernel. The `ferry_arg_*` calls make them.
 */
typedef struct ferry_arg {
  /**
   * `FERRY_KIND_*`.
   */
  int32_t kind;
  /**
   * `FERRY_TYPE_*`, of the value or of the array's elements.
   */
  int32_t type;
  /**
   * The size of the array; 0 if unknown.
   */
  uint64_t bytes;
  /**
   * The value's bits, or the address.
   */
  uint64_t bits;
} ferry_arg;

/**
 * The totals of one kind of work.
 */
typedef struct ferry_counter {
  /**
   * How often it ran.
   */
  uint64_t calls;
  /**
   * The bytes moved; for a kernel, the size of its arrays where that is known.
   */
  uint64_t bytes;
  /**
   * The time taken.
   */
  double seconds;
} ferry_counter;

/**
 * What `FERRY_REPORT` prints, over all devices.
 */
typedef struct ferry_counters {
  /**
   * Set this to `sizeof(ferry_counters)` before the call.
   */
  size_t struct_size;
  /**
   * Copies from the host to a device.
   */
  struct ferry_counter to_device;
  /**
   * Copies from a device to the host.
   */
  struct ferry_counter from_device;
  /**
   * Copies within a device or between two.
   */
  struct ferry_counter between_devices;
  /**
   * Copies from host to host.
   */
  struct ferry_counter on_host;
  /**
   * Fills.
   */
  struct ferry_counter memsets;
  /**
   * All kernels together.
   */
  struct ferry_counter kernels;
  /**
   * The sum of the devices' peaks of memory in use.
   */
  uint64_t peak_bytes;
  /**
   * Bytes sent again although they had not changed.
   */
  uint64_t repeated_bytes;
} ferry_counters;

/**
 * One term of a pseudopotential: `coefficient * r^power * exp(-exponent * r^2)`.
 */
typedef struct ferry_ecp_term {
  /**
   * In atomic units.
   */
  double coefficient;
  /**
   * It is not negative.
   */
  double exponent;
  /**
   * The literal power of r. The tables of GAMESS and PySCF list it plus 2.
   */
  int32_t power;
  /**
   * The term's channel. It is the local one if this equals the nucleus's `local_ang_mom`, and else non-local.
   */
  int32_t ang_mom;
  /**
   * The nucleus that r is measured from.
   */
  int64_t nucleus;
} ferry_ecp_term;

/**
 * What `ferry_basis_check_orthonormality` found.
 */
typedef struct ferry_orthonormality {
  /**
   * Set this to `sizeof(ferry_orthonormality)` before the call.
   */
  size_t struct_size;
  /**
   * The largest difference of the up MOs' overlap matrix from the identity.
   */
  double deviation_up;
  /**
   * The same for the down MOs. Unless the MOs are unrestricted, the two are equal.
   */
  double deviation_dn;
  /**
   * The likely cause of a deviation above 1e-3; "" if its pattern shows none.
   */
  char cause[1024];
} ferry_orthonormality;

/**
 * One range of `ferry_map_enter_all` or `ferry_map_exit_all`.
 */
typedef struct ferry_map_item {
  /**
   * Its first address on the host.
   */
  const void *host;
  /**
   * Its size.
   */
  size_t bytes;
  /**
   * `FERRY_MAP_*`, as for `ferry_map_enter` or `ferry_map_exit`.
   */
  uint32_t flags;
} ferry_map_item;

/**
 * A wave function on one device: determinants, a Jastrow factor, and the pseudopotentials of its Hamiltonian.
 */
typedef int64_t ferry_wavefunction;

/**
 * The sizes of a wave function.
 */
typedef struct ferry_wavefunction_info {
  /**
   * Set this to `sizeof(ferry_wavefunction_info)` before the call.
   */
  size_t struct_size;
  /**
   * How many nuclei.
   */
  int64_t nucleus_num;
  /**
   * How many electrons of spin up.
   */
  int64_t electron_up_num;
  /**
   * How many electrons of spin down.
   */
  int64_t electron_dn_num;
  /**
   * How many determinants; 0 for a Jastrow factor alone.
   */
  int64_t determinant_num;
  /**
   * How many terms the pseudopotentials have.
   */
  int64_t ecp_num;
  /**
   * The device memory that each walker takes, in bytes.
   */
  int64_t walker_bytes;
  /**
   * 1 if it has a Jastrow factor.
   */
  int32_t has_jastrow;
  /**
   * Its device.
   */
  int32_t device;
} ferry_wavefunction_info;

/**
 * A Jastrow factor in CHAMP's form. docs/walkers.md has the formulas. The arrays are on the host, and are copied.
 */
typedef struct ferry_jastrow_desc {
  /**
   * Set this to `sizeof(ferry_jastrow_desc)`.
   */
  size_t struct_size;
  /**
   * How many types of nucleus.
   */
  int64_t type_num;
  /**
   * The order of the electron-nucleus part, up to 32; 0 for none.
   */
  int64_t aord;
  /**
   * The order of the electron-electron part, up to 32; 0 for none.
   */
  int64_t bord;
  /**
   * The order of the electron-electron-nucleus part, up to 8; 0 or 1 for none.
   */
  int64_t cord;
  /**
   * 1 to treat electrons of equal spin as those of opposite spin; 0 to halve their `b[0]`.
   */
  int32_t spin_independent;
  /**
   * The number of the first type in `nucleus_type`: 0 or 1.
   */
  int32_t index_base;
  /**
   * `[nucleus]`.
   */
  const int32_t *nucleus_type;
  /**
   * The scaling of distances between electrons.
   */
  double kappa_ee;
  /**
   * `[type]`: the scaling of distances from a nucleus.
   */
  const double *kappa_en;
  /**
   * `[type][aord + 1]`.
   */
  const double *a;
  /**
   * `[bord + 1]`.
   */
  const double *b;
  /**
   * `[type][term]`, with 2, 6, 13, 23, 37, 55 or 78 terms for a `cord` of 2 to 8.
   */
  const double *c;
} ferry_jastrow_desc;

/**
 * A batch of electron configurations, with their wave function's state.
 */
typedef int64_t ferry_walkers;

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

/**
 * The message of this thread's last failure, with its cause and remedy; "" if there was none.
 * The text belongs to ferry and lasts until the thread's next failure. Success does not clear it.
 */
extern const char *ferry_last_error(void);

/**
 * The status of this thread's last failure; `FERRY_SUCCESS` if there was none.
 */
extern int ferry_last_status(void);

/**
 * The name of a status, such as "FERRY_ERROR_OVERLAP".
 */
extern const char *ferry_status_name(int status);

/**
 * The version of the copy of ferry that serves this process, such as "0.1.0".
 */
extern const char *ferry_version(void);

/**
 * A number that is equal in every copy of ferry in this process, however each was linked.
 */
extern uint64_t ferry_runtime_id(void);

/**
 * How many devices there are. They are numbered from 0. Gives 0 on error.
 */
extern int ferry_get_num_devices(void);

/**
 * The host's number, which equals the number of devices; or a status.
 */
extern int ferry_get_initial_device(void);

/**
 * The default device, or a status. It is the first of: `ferry_set_default_device`,
 * `FERRY_DEFAULT_DEVICE`, `OMP_DEFAULT_DEVICE`, the MPI local rank modulo the number of devices, 0.
 */
extern int ferry_get_default_device(void);

/**
 * Sets the default device, for all threads.
 */
extern int ferry_set_default_device(int device);

/**
 * Describes a device.
 */
extern int ferry_get_device_info(int device, struct ferry_device_info *info);

/**
 * Whether the back end "cuda", "hip" or "cpu" can be used here, whatever `FERRY_BACKEND` says.
 * If not, `ferry_last_error` says why and what to do.
 */
extern int ferry_check_backend(const char *name);

/**
 * A text that names the device whatever its number is, such as "cuda-0000:07:00.0".
 */
extern const char *ferry_get_uid_from_device(int device);

/**
 * The number of the device with that text, or a status.
 */
extern int ferry_get_device_from_uid(const char *uid);

/**
 * Sets how many threads CPU kernels use. 0 restores the default: `FERRY_NUM_THREADS`, else
 * `OMP_NUM_THREADS`, else this process's share of the CPUs.
 */
extern int ferry_set_num_threads(int count);

/**
 * How many threads CPU kernels use. Gives 0 on error.
 */
extern int ferry_get_num_threads(void);

/**
 * Allocates memory on a device, or on the host. Gives NULL on error, and for 0 bytes.
 */
extern void *ferry_target_alloc(size_t bytes, int device);

/**
 * Allocates memory that both the host and the device can use, and that migrates between them.
 */
extern void *ferry_target_alloc_managed(size_t bytes, int device);

/**
 * Allocates page-locked host memory, which copies to and from the device faster and in the background.
 */
extern void *ferry_target_alloc_pinned(size_t bytes, int device);

/**
 * Frees what any `ferry_target_alloc*` call gave for this device, after queued work on it. NULL is allowed.
 */
extern int ferry_target_free(void *ptr, int device);

/**
 * Non-zero if the host address is inside a map on the device. Any address but NULL is present on the host.
 */
extern int ferry_target_is_present(const void *ptr, int device);

/**
 * Non-zero if a kernel on the device can use the whole range as it is, with no map.
 */
extern int ferry_target_is_accessible(const void *ptr, size_t bytes, int device);

/**
 * Copies between any two devices, the host included, and waits. Offsets are in bytes.
 */
extern int ferry_target_memcpy(void *dst,
                               const void *src,
                               size_t bytes,
                               size_t dst_offset,
                               size_t src_offset,
                               int dst_device,
                               int src_device);

/**
 * `ferry_target_memcpy` on a stream of either device.
 */
extern int ferry_target_memcpy_async(void *dst,
                                     const void *src,
                                     size_t bytes,
                                     size_t dst_offset,
                                     size_t src_offset,
                                     int dst_device,
                                     int src_device,
                                     ferry_stream stream);

/**
 * Copies a block between two arrays of `num_dims` dimensions, and waits. The five lists count elements,
 * in C order: the last dimension is the fastest. With `dst` and `src` both NULL, it gives `FERRY_MAX_RANK`.
 */
extern int ferry_target_memcpy_rect(void *dst,
                                    const void *src,
                                    size_t element_size,
                                    int num_dims,
                                    const size_t *volume,
                                    const size_t *dst_offsets,
                                    const size_t *src_offsets,
                                    const size_t *dst_dimensions,
                                    const size_t *src_dimensions,
                                    int dst_device,
                                    int src_device);

/**
 * `ferry_target_memcpy_rect` on a stream of either device.
 */
extern int ferry_target_memcpy_rect_async(void *dst,
                                          const void *src,
                                          size_t element_size,
                                          int num_dims,
                                          const size_t *volume,
                                          const size_t *dst_offsets,
                                          const size_t *src_offsets,
                                          const size_t *dst_dimensions,
                                          const size_t *src_dimensions,
                                          int dst_device,
                                          int src_device,
                                          ferry_stream stream);

/**
 * Fills `count` bytes with `(unsigned char)value`, and waits. Gives `ptr`, or NULL on error.
 */
extern void *ferry_target_memset(void *ptr, int value, size_t count, int device);

/**
 * `ferry_target_memset` on a stream.
 */
extern void *ferry_target_memset_async(void *ptr, int value, size_t count, int device, ferry_stream stream);

/**
 * Maps a host range onto device memory of the caller's, with an infinite count. It copies nothing.
 */
extern int ferry_target_associate_ptr(const void *host,
                                      const void *device_ptr,
                                      size_t bytes,
                                      size_t device_offset,
                                      int device);

/**
 * Ends the association that starts at `host`. It frees nothing.
 */
extern int ferry_target_disassociate_ptr(const void *host, int device);

/**
 * The device address of a mapped host address; NULL if it is not mapped. On the host it gives `ptr`.
 */
extern void *ferry_get_mapped_ptr(const void *ptr, int device);

/**
 * Registers device memory that ferry did not allocate, so that copies and kernels accept it.
 */
extern int ferry_target_register(void *ptr, size_t bytes, int device);

/**
 * Ends the registration of memory, after queued work on it. It frees nothing.
 */
extern int ferry_target_unregister(void *ptr, int device);

/**
 * Moves managed memory to `device`, which may be the host. It is a hint, and does nothing where
 * `concurrent_managed` is 0.
 */
extern int ferry_target_prefetch(const void *ptr, size_t bytes, int device, ferry_stream stream);

/**
 * Tells how much memory a device has, and how much of it ferry holds.
 */
extern int ferry_get_memory_info(int device, struct ferry_memory_info *info);

/**
 * Returns the freed memory in the pool to the driver, for other libraries to use.
 */
extern int ferry_pool_trim(int device);

/**
 * Maps a host range, as `target enter data` does: a new range gets device memory and a count of 1, and
 * a range inside a map raises its count. `flags` is `FERRY_MAP_ALLOC`, `_TO`, `_FROM` or `_TOFROM`,
 * or-ed with `_ALWAYS` and `_PRESENT`.
 */
extern int ferry_map_enter(const void *host, size_t bytes, uint32_t flags, int device);

/**
 * Lowers the count of a map, as `target exit data` does. At 0 the map ends, after a copy back if `flags`
 * has `FERRY_MAP_FROM`. It also takes `_RELEASE` and `_DELETE`. A range that is not mapped is left alone.
 */
extern int ferry_map_exit(void *host, size_t bytes, uint32_t flags, int device);

/**
 * The count of the map that holds `host`: 0 if there is none, and `INT64_MAX` for an association.
 */
extern int64_t ferry_get_map_count(const void *host, int device);

/**
 * Copies a mapped range to the device. A range that is not mapped is left alone, as in OpenMP.
 */
extern int ferry_update_to(const void *host, size_t bytes, int device, ferry_stream stream);

/**
 * Copies a mapped range to the host. A range that is not mapped is left alone, as in OpenMP.
 */
extern int ferry_update_from(void *host, size_t bytes, int device, ferry_stream stream);

/**
 * Copies to the device the elements at `host + i0 * stride[0] + i1 * stride[1] + ...`, where each index runs
 * below its `extent`. Strides are in bytes, and may be negative. `flags` is 0 or `FERRY_MAP_PRESENT`.
 */
extern int ferry_update_strided_to(const void *host,
                                   size_t element_size,
                                   int rank,
                                   const int64_t *extent,
                                   const int64_t *stride,
                                   uint32_t flags,
                                   int device,
                                   ferry_stream stream);

/**
 * `ferry_update_strided_to`, towards the host.
 */
extern int ferry_update_strided_from(void *host,
                                     size_t element_size,
                                     int rank,
                                     const int64_t *extent,
                                     const int64_t *stride,
                                     uint32_t flags,
                                     int device,
                                     ferry_stream stream);

/**
 * Creates a stream: work on it runs in order, and in the background, on the CPU too.
 */
extern int ferry_stream_create(int device, ferry_stream *stream);

/**
 * Wraps a `cudaStream_t` or `hipStream_t` of that device as a stream. The caller still destroys the native one.
 */
extern int ferry_stream_from_native(void *native, int device, ferry_stream *stream);

/**
 * Gives the `cudaStream_t` or `hipStream_t` behind a GPU's stream, for cuBLAS or rocBLAS to share.
 */
extern int ferry_stream_get_native(ferry_stream stream, void **native);

/**
 * The device of a stream, or a status. For `FERRY_SYNC` it gives the default device.
 */
extern int ferry_stream_get_device(ferry_stream stream);

/**
 * Waits for a stream's work, and destroys it.
 */
extern int ferry_stream_destroy(ferry_stream stream);

/**
 * Waits for all the work on a stream. A fault in that work is reported here.
 */
extern int ferry_stream_wait(ferry_stream stream);

/**
 * Sets `*done` to 1 if all the work on a stream has finished, else to 0.
 */
extern int ferry_stream_query(ferry_stream stream, int *done);

/**
 * Makes a stream's later work wait until the event, as last recorded, has completed. It may be on any device.
 */
extern int ferry_stream_wait_event(ferry_stream stream, ferry_event event);

/**
 * Waits for all the streams of a device.
 */
extern int ferry_device_wait(int device);

/**
 * Creates an event. Until it is recorded, it counts as completed.
 */
extern int ferry_event_create(ferry_event *event);

/**
 * Destroys an event.
 */
extern int ferry_event_destroy(ferry_event event);

/**
 * Records the event: it completes when the work that is now on the stream has finished.
 * With `FERRY_SYNC` it records the host's time.
 */
extern int ferry_event_record(ferry_event event, ferry_stream stream);

/**
 * Waits until the event has completed.
 */
extern int ferry_event_wait(ferry_event event);

/**
 * Sets `*done` to 1 if the event has completed, else to 0.
 */
extern int ferry_event_query(ferry_event event, int *done);

/**
 * Waits for two events that were recorded on one device, and gives the seconds between them.
 */
extern int ferry_event_elapsed(ferry_event start, ferry_event end, double *seconds);

/**
 * Creates a basis set on a device.
 */
extern int ferry_basis_create(const struct ferry_basis_desc *desc, int device, ferry_basis *basis);

/**
 * Reads a basis, and its MOs if it has any, from a TREXIO HDF5 file or text directory.
 * An HDF5 file needs the TREXIO library at run time, unless the program has HDF5 already.
 */
extern int ferry_basis_read_trexio(const char *path, int device, ferry_basis *basis);

/**
 * Destroys a basis, after queued work that uses it.
 */
extern int ferry_basis_destroy(ferry_basis basis);

/**
 * Gives the sizes of a basis.
 */
extern int ferry_basis_get_info(ferry_basis basis, struct ferry_basis_info *info);

/**
 * Copies out `coord[nucleus][3]` and `charge[nucleus]`, each with room for `nucleus_num` nuclei. Either may
 * be NULL. Charges are 0 unless the basis came from a file.
 */
extern int ferry_basis_get_nuclei(ferry_basis basis, int64_t nucleus_num, double *coord, double *charge);

/**
 * Copies out each nucleus's atomic number: that of the element which its label names, or else its charge plus
 * the electrons that a pseudopotential replaces.
 * `atomic_number` has room for `len` values. They are 0 unless the basis came from a file.
 */
extern int ferry_basis_get_atomic_numbers(ferry_basis basis, int32_t *atomic_number, int64_t len);

/**
 * Sets or replaces the MOs from the host array `coefficient[mo][ao]`, after queued work that uses the
 * basis. With `mo_num` 0 it removes them.
 */
extern int ferry_basis_set_mo(ferry_basis basis, int64_t mo_num, const double *coefficient);

/**
 * Copies out `coefficient[mo][ao]`, which has room for `len` doubles.
 */
extern int ferry_basis_get_mo(ferry_basis basis, double *coefficient, int64_t len);

/**
 * Keeps only the MOs listed in `index`, in that order. Indices count from `index_base`, 0 or 1.
 */
extern int ferry_basis_select_mo(ferry_basis basis, int64_t mo_num, const int64_t *index, int index_base);

/**
 * Copies out the occupation of each MO, which has room for `len` doubles. They come from the file's
 * `mo_occupation`, else from its determinants, else from its electron counts, filling the MOs in order.
 * They last until `ferry_basis_set_mo` changes the number of MOs.
 */
extern int ferry_basis_get_occupations(ferry_basis basis, double *occupation, int64_t len);

/**
 * Evaluates every AO at every point, into `out[point][ao]`. The arguments are those of `ferry_ao_vgl`.
 */
extern int ferry_ao_value(ferry_basis basis,
                          char transp,
                          int64_t point_num,
                          const double *coord,
                          double *out,
                          int64_t out_len,
                          ferry_stream stream);

/**
 * Evaluates the value, d/dx, d/dy, d/dz and Laplacian of every AO at every point, into `out[point][5][ao]`,
 * which has room for `out_len` doubles. `transp` is 'N' for `coord[point][3]`, and 'T' for `coord[3][point]`.
 * The basis's device must have access to both arrays. A point that is not finite gives NaN.
 */
extern int ferry_ao_vgl(ferry_basis basis,
                        char transp,
                        int64_t point_num,
                        const double *coord,
                        double *out,
                        int64_t out_len,
                        ferry_stream stream);

/**
 * Evaluates every MO at every point, into `out[point][mo]`. The arguments are those of `ferry_ao_vgl`.
 */
extern int ferry_mo_value(ferry_basis basis,
                          char transp,
                          int64_t point_num,
                          const double *coord,
                          double *out,
                          int64_t out_len,
                          ferry_stream stream);

/**
 * `ferry_ao_vgl` for the MOs, into `out[point][5][mo]`.
 */
extern int ferry_mo_vgl(ferry_basis basis,
                        char transp,
                        int64_t point_num,
                        const double *coord,
                        double *out,
                        int64_t out_len,
                        ferry_stream stream);

/**
 * Creates a kernel from the `FERRY_KERNEL` function `name` in the C text `source`. It is compiled now for the
 * default device, and for any other at its first launch there.
 */
extern int ferry_kernel_create(const char *source, const char *name, ferry_kernel *kernel);

/**
 * `ferry_kernel_create` from a file: C source, or the output of `ferry compile`, which needs no compiler.
 */
extern int ferry_kernel_create_from_file(const char *path, const char *name, ferry_kernel *kernel);

/**
 * `ferry_kernel_create_from_file` from that file's bytes, which are copied.
 */
extern int ferry_kernel_create_from_memory(const void *data, size_t bytes, const char *name, ferry_kernel *kernel);

/**
 * Destroys a kernel, after its queued launches.
 */
extern int ferry_kernel_destroy(ferry_kernel kernel);

/**
 * Runs a kernel once for each index below `extent[0..rank]`, the first being the fastest. `argv` holds the
 * parameters after the indices. For a reduction it holds a pointer to the result, which is overwritten: a host
 * variable, or device memory or a mapped variable, whose result stays on the device.
 */
extern int ferry_parallel_for(ferry_kernel kernel,
                              int rank,
                              const int64_t *extent,
                              int argc,
                              const struct ferry_arg *argv,
                              int device,
                              ferry_stream stream);

/**
 * An array, or the place for a reduction's result.
 */
extern struct ferry_arg ferry_arg_ptr(const void *ptr);

/**
 * An array whose size and `FERRY_TYPE_*` are to be checked too.
 */
extern struct ferry_arg ferry_arg_array(const void *ptr, size_t bytes, int32_t element_type);

/**
 * A `double`.
 */
extern struct ferry_arg ferry_arg_f64(double value);

/**
 * A `float`.
 */
extern struct ferry_arg ferry_arg_f32(float value);

/**
 * A 64-bit integer: `long`, `int64_t`, `size_t` or `ferry_index`.
 */
extern struct ferry_arg ferry_arg_i64(int64_t value);

/**
 * An `int`, or any narrower integer.
 */
extern struct ferry_arg ferry_arg_i32(int32_t value);

/**
 * Starts (non-zero) or stops (0) counting. `FERRY_REPORT` and `FERRY_TRACE` start it at the first call.
 */
extern int ferry_set_profiling(int on);

/**
 * Gives the totals of the work that finished while counting was on.
 */
extern int ferry_get_counters(struct ferry_counters *counters);

/**
 * Gives the totals of the kernels called `name`, such as "ferry_ao_vgl"; zeros if none has run.
 */
extern int ferry_get_kernel_counter(const char *name, struct ferry_counter *counter);

/**
 * For the Fortran module: `ferry_map_enter`. In these calls, a NULL descriptor is an absent optional argument.
 */
extern int ferry_fortran_map_enter(const struct ferry_descriptor *array,
                                   const struct ferry_descriptor *flags,
                                   const struct ferry_descriptor *device,
                                   const struct ferry_descriptor *count);

/**
 * For the Fortran module: `ferry_map_exit`.
 */
extern int ferry_fortran_map_exit(const struct ferry_descriptor *array,
                                  const struct ferry_descriptor *flags,
                                  const struct ferry_descriptor *device,
                                  const struct ferry_descriptor *count);

/**
 * For the Fortran module: `ferry_get_map_count`.
 */
extern int64_t ferry_fortran_get_map_count(const struct ferry_descriptor *array, const struct ferry_descriptor *device);

/**
 * For the Fortran module: `ferry_update_to`, on any section.
 */
extern int ferry_fortran_update_to(const struct ferry_descriptor *array,
                                   const struct ferry_descriptor *device,
                                   const struct ferry_descriptor *stream,
                                   const struct ferry_descriptor *flags,
                                   const struct ferry_descriptor *count);

/**
 * For the Fortran module: `ferry_update_from`, on any section.
 */
extern int ferry_fortran_update_from(const struct ferry_descriptor *array,
                                     const struct ferry_descriptor *device,
                                     const struct ferry_descriptor *stream,
                                     const struct ferry_descriptor *flags,
                                     const struct ferry_descriptor *count);

/**
 * For the Fortran module: `ferry_target_is_present`, for the whole array.
 */
extern int ferry_fortran_target_is_present(const struct ferry_descriptor *array, const struct ferry_descriptor *device);

/**
 * For the Fortran module: `ferry_target_is_accessible`.
 */
extern int ferry_fortran_target_is_accessible(const struct ferry_descriptor *array,
                                              const struct ferry_descriptor *device);

/**
 * For the Fortran module: `ferry_get_mapped_ptr`.
 */
extern void *ferry_fortran_get_mapped_ptr(const struct ferry_descriptor *array, const struct ferry_descriptor *device);

/**
 * For the Fortran module: `ferry_target_associate_ptr`.
 */
extern int ferry_fortran_target_associate_ptr(const struct ferry_descriptor *array,
                                              const void *device_ptr,
                                              const struct ferry_descriptor *device);

/**
 * For the Fortran module: `ferry_target_disassociate_ptr`.
 */
extern int ferry_fortran_target_disassociate_ptr(const struct ferry_descriptor *array,
                                                 const struct ferry_descriptor *device);

/**
 * For the Fortran module: `ferry_target_prefetch`.
 */
extern int ferry_fortran_target_prefetch(const struct ferry_descriptor *array,
                                         const struct ferry_descriptor *device,
                                         const struct ferry_descriptor *stream);

/**
 * For the Fortran module: copies a whole array to device memory.
 */
extern int ferry_fortran_copy_to_device(void *device_ptr,
                                        const struct ferry_descriptor *array,
                                        const struct ferry_descriptor *device,
                                        const struct ferry_descriptor *stream);

/**
 * For the Fortran module: fills a whole array from device memory.
 */
extern int ferry_fortran_copy_from_device(const struct ferry_descriptor *array,
                                          const void *device_ptr,
                                          const struct ferry_descriptor *device,
                                          const struct ferry_descriptor *stream);

/**
 * For the Fortran module: `ferry_ao_value`.
 */
extern int ferry_fortran_ao_value(ferry_basis basis,
                                  const struct ferry_descriptor *transp,
                                  const struct ferry_descriptor *point_num,
                                  const struct ferry_descriptor *coord,
                                  const struct ferry_descriptor *out,
                                  const struct ferry_descriptor *stream);

/**
 * For the Fortran module: `ferry_ao_vgl`.
 */
extern int ferry_fortran_ao_vgl(ferry_basis basis,
                                const struct ferry_descriptor *transp,
                                const struct ferry_descriptor *point_num,
                                const struct ferry_descriptor *coord,
                                const struct ferry_descriptor *out,
                                const struct ferry_descriptor *stream);

/**
 * For the Fortran module: `ferry_mo_value`.
 */
extern int ferry_fortran_mo_value(ferry_basis basis,
                                  const struct ferry_descriptor *transp,
                                  const struct ferry_descriptor *point_num,
                                  const struct ferry_descriptor *coord,
                                  const struct ferry_descriptor *out,
                                  const struct ferry_descriptor *stream);

/**
 * For the Fortran module: `ferry_mo_vgl`.
 */
extern int ferry_fortran_mo_vgl(ferry_basis basis,
                                const struct ferry_descriptor *transp,
                                const struct ferry_descriptor *point_num,
                                const struct ferry_descriptor *coord,
                                const struct ferry_descriptor *out,
                                const struct ferry_descriptor *stream);

/**
 * For the Fortran module: `ferry_parallel_for`.
 */
extern int ferry_fortran_parallel_for(ferry_kernel kernel,
                                      const struct ferry_descriptor *extent,
                                      const struct ferry_descriptor *a1,
                                      const struct ferry_descriptor *a2,
                                      const struct ferry_descriptor *a3,
                                      const struct ferry_descriptor *a4,
                                      const struct ferry_descriptor *a5,
                                      const struct ferry_descriptor *a6,
                                      const struct ferry_descriptor *a7,
                                      const struct ferry_descriptor *a8,
                                      const struct ferry_descriptor *a9,
                                      const struct ferry_descriptor *a10,
                                      const struct ferry_descriptor *a11,
                                      const struct ferry_descriptor *a12,
                                      const struct ferry_descriptor *a13,
                                      const struct ferry_descriptor *a14,
                                      const struct ferry_descriptor *a15,
                                      const struct ferry_descriptor *a16,
                                      const struct ferry_descriptor *a17,
                                      const struct ferry_descriptor *a18,
                                      const struct ferry_descriptor *a19,
                                      const struct ferry_descriptor *a20,
                                      const struct ferry_descriptor *a21,
                                      const struct ferry_descriptor *a22,
                                      const struct ferry_descriptor *a23,
                                      const struct ferry_descriptor *a24,
                                      const struct ferry_descriptor *a25,
                                      const struct ferry_descriptor *a26,
                                      const struct ferry_descriptor *a27,
                                      const struct ferry_descriptor *a28,
                                      const struct ferry_descriptor *a29,
                                      const struct ferry_descriptor *a30,
                                      const struct ferry_descriptor *a31,
                                      const struct ferry_descriptor *a32,
                                      const struct ferry_descriptor *device,
                                      const struct ferry_descriptor *stream);

/**
 * For the Fortran module: records an error that the module found as this thread's last failure.
 * It returns `status`.
 */
extern int ferry_fortran_refuse(int status, const char *message);

/**
 * Chooses the arithmetic of a basis's kernels: `FERRY_PRECISION_DOUBLE`, the default, or `FERRY_PRECISION_SINGLE`.
 * The caller's arrays hold doubles either way. Work that is already queued keeps its precision.
 */
extern int ferry_basis_set_precision(ferry_basis basis, int precision);

/**
 * Sets the size below which terms may be dropped, as `ferry_basis_desc.tolerance` does.
 * Work that is already queued keeps its tolerance.
 */
extern int ferry_basis_set_tolerance(ferry_basis basis, double tolerance);

/**
 * Philox4x32-10: turns the 4 words of `counter` and the 2 of `key` into 4 random words. `out` may be `counter`.
 * Kernels have this function too, and the next two.
 */
extern int ferry_philox(const uint32_t *counter, const uint32_t *key, uint32_t *out);

/**
 * A uniform random number strictly between 0 and 1. It depends on the arguments alone, and has the same bits on
 * every device. Give each walker or particle its own `item`, and each of its numbers its own `draw`.
 */
extern double ferry_uniform(uint64_t seed, uint64_t item, uint64_t draw);

/**
 * A normal random number with mean 0 and variance 1, on which all devices agree to rounding. It is independent of
 * the uniform number with the same arguments.
 */
extern double ferry_normal(uint64_t seed, uint64_t item, uint64_t draw);

/**
 * Sets `count` elements of a device or mapped array to the host's `value`, which is read before the call returns.
 * An element may be anything of up to 256 bytes.
 */
extern int ferry_fill(void *array,
                      int64_t count,
                      const void *value,
                      size_t element_size,
                      int device,
                      ferry_stream stream);

/**
 * Sets each of `sums` to the sum of `terms` up to it. `mode` is `FERRY_INCLUSIVE` or `FERRY_EXCLUSIVE`, and
 * `element_type` is a `FERRY_TYPE_*` of 32 or 64 bits. The two arrays may be the same. Integers wrap around, and
 * floating-point sums repeat bit for bit on a device.
 */
extern int ferry_prefix_sum(void *sums,
                            const void *terms,
                            int64_t count,
                            int32_t element_type,
                            int mode,
                            int device,
                            ferry_stream stream);

/**
 * Sorts `keys` into rising order, in place, and moves `values` with them. Equal keys keep their order, and NaNs go
 * last. `key_type` is a `FERRY_TYPE_*` of 32 or 64 bits. `value_size` is 4 or 8, or 0 with `values` NULL.
 * `key_bits` is 0, or fewer bits than an integer key has: then only those lowest bits count, which is faster.
 */
extern int ferry_sort_by_key(void *keys,
                             void *values,
                             int64_t count,
                             int32_t key_type,
                             size_t value_size,
                             int key_bits,
                             int device,
                             ferry_stream stream);

/**
 * For the Fortran module: `ferry_fill`.
 */
extern int ferry_fortran_fill(const struct ferry_descriptor *array,
                              const struct ferry_descriptor *value,
                              const struct ferry_descriptor *device,
                              const struct ferry_descriptor *stream,
                              const struct ferry_descriptor *count);

/**
 * For the Fortran module: `ferry_prefix_sum`.
 */
extern int ferry_fortran_prefix_sum(const struct ferry_descriptor *sums,
                                    const struct ferry_descriptor *terms,
                                    const struct ferry_descriptor *mode,
                                    const struct ferry_descriptor *device,
                                    const struct ferry_descriptor *stream,
                                    const struct ferry_descriptor *count);

/**
 * For the Fortran module: `ferry_sort_by_key`.
 */
extern int ferry_fortran_sort_by_key(const struct ferry_descriptor *keys,
                                     const struct ferry_descriptor *values,
                                     const struct ferry_descriptor *key_bits,
                                     const struct ferry_descriptor *device,
                                     const struct ferry_descriptor *stream,
                                     const struct ferry_descriptor *count);

/**
 * `ferry_kernel_create` with a compiler's options: `-I FOLDER` and `-D NAME=VALUE`, split and quoted as in a shell.
 */
extern int ferry_kernel_create_with_options(const char *source,
                                            const char *name,
                                            const char *options,
                                            ferry_kernel *kernel);

/**
 * `ferry_kernel_create_from_file` with the options of `ferry_kernel_create_with_options`.
 */
extern int ferry_kernel_create_from_file_with_options(const char *path,
                                                      const char *name,
                                                      const char *options,
                                                      ferry_kernel *kernel);

/**
 * A structure or a complex number, by value. It is copied by the launch, which checks its size and translates the
 * mapped pointers in it.
 */
extern struct ferry_arg ferry_arg_struct(const void *value, size_t bytes);

/**
 * An array of `count` structures. The launch refuses it unless the kernel's structure has `element_bytes` too.
 */
extern struct ferry_arg ferry_arg_struct_array(const void *ptr, size_t count, size_t element_bytes);

/**
 * Copies out the spin of each MO: 0 for up and 1 for down. Unless the MOs are unrestricted, all are 0, and each
 * MO serves both spins. `spin` has room for `len` values. They last as the occupations do.
 */
extern int ferry_basis_get_spins(ferry_basis basis, int32_t *spin, int64_t len);

/**
 * Copies out the energy of each MO, in hartree, as the file has it. `energy` has room for `len` doubles.
 * They last as the occupations do.
 */
extern int ferry_basis_get_energies(ferry_basis basis, double *energy, int64_t len);

/**
 * Copies out a file's determinants: `coefficient[determinant]`, and `occupied[determinant][electron]`, which
 * may be NULL. That has the MOs of the up electrons in increasing order, and then those of the down electrons.
 * MOs count from `index_base`, 0 or 1, in the file's order, whatever `ferry_basis_select_mo` has kept.
 * A file without a list has the one determinant that its occupations describe.
 */
extern int ferry_basis_get_determinants(ferry_basis basis,
                                        double *coefficient,
                                        int64_t coefficient_len,
                                        int32_t *occupied,
                                        int64_t occupied_len,
                                        int index_base);

/**
 * Copies out, for each nucleus, the electrons that its pseudopotential replaces, and the `ang_mom` that marks
 * its local channel (TREXIO's `ecp_max_ang_mom_plus_1`). For an all-electron molecule, all are 0.
 */
extern int ferry_basis_get_ecp(ferry_basis basis,
                               int32_t *z_core,
                               int64_t z_core_len,
                               int32_t *local_ang_mom,
                               int64_t local_ang_mom_len);

/**
 * Copies out the terms of the pseudopotentials, in the file's order. `term` has room for `len` of them.
 * Nuclei count from `index_base`, 0 or 1.
 */
extern int ferry_basis_get_ecp_terms(ferry_basis basis, struct ferry_ecp_term *term, int64_t len, int index_base);

/**
 * Computes the AOs' overlap integrals on the host, into `overlap[ao][ao]`, which has room for `len` doubles.
 * The limits are 32768 AOs and 262144 primitives.
 */
extern int ferry_basis_get_overlap(ferry_basis basis, double *overlap, int64_t len);

/**
 * Measures how far the MOs of each spin are from orthonormal, which shows a converter's wrong normalisation or
 * order of components. It runs on the host, in a time that grows as `mo_num * ao_num^2`, within the
 * limits of `ferry_basis_get_overlap`.
 */
extern int ferry_basis_check_orthonormality(ferry_basis basis, struct ferry_orthonormality *result);

/**
 * Attaches a pointer inside a map, as `acc_attach` does: its copy on the device then points to the device's copy of
 * its target, which must be mapped too. `pointer` is the pointer's own address, such as `&s.x`. Attaching again
 * raises a count. Updates and exits copy an attached pointer in neither direction.
 */
extern int ferry_attach(const void *pointer, int device);

/**
 * Lowers the count of an attached pointer. At 0 its copy on the device gets the host's value. `flags` is
 * `FERRY_MAP_RELEASE` or `_DELETE`, or-ed with `_PRESENT`. The end of either map detaches the pointer too.
 */
extern int ferry_detach(const void *pointer, uint32_t flags, int device);

/**
 * The count of the attached pointer at this address: 0 if it is not attached, and `INT64_MAX` on the host.
 */
extern int64_t ferry_get_attach_count(const void *pointer, int device);

/**
 * `ferry_map_enter` for each item in turn. If one fails, every map and count is left as it was.
 */
extern int ferry_map_enter_all(int64_t count, const struct ferry_map_item *items, int device);

/**
 * `ferry_map_exit` for each item in turn. If one is refused or its copy fails, no map ends and no count changes.
 */
extern int ferry_map_exit_all(int64_t count, const struct ferry_map_item *items, int device);

/**
 * For the Fortran module: `ferry_attach`, for the pointers in `parent` that point to `component`.
 */
extern int ferry_fortran_attach(const struct ferry_descriptor *parent,
                                const struct ferry_descriptor *component,
                                const struct ferry_descriptor *device);

/**
 * For the Fortran module: `ferry_detach`.
 */
extern int ferry_fortran_detach(const struct ferry_descriptor *parent,
                                const struct ferry_descriptor *component,
                                const struct ferry_descriptor *flags,
                                const struct ferry_descriptor *device);

/**
 * For the Fortran module: `ferry_get_attach_count`.
 */
extern int64_t ferry_fortran_get_attach_count(const struct ferry_descriptor *parent,
                                              const struct ferry_descriptor *component,
                                              const struct ferry_descriptor *device);

/**
 * For the Fortran module: `ferry_map_enter_all`.
 */
extern int ferry_fortran_map_enter_all(const struct ferry_descriptor *flags,
                                       const struct ferry_descriptor *a1,
                                       const struct ferry_descriptor *a2,
                                       const struct ferry_descriptor *a3,
                                       const struct ferry_descriptor *a4,
                                       const struct ferry_descriptor *a5,
                                       const struct ferry_descriptor *a6,
                                       const struct ferry_descriptor *a7,
                                       const struct ferry_descriptor *a8,
                                       const struct ferry_descriptor *a9,
                                       const struct ferry_descriptor *a10,
                                       const struct ferry_descriptor *a11,
                                       const struct ferry_descriptor *a12,
                                       const struct ferry_descriptor *a13,
                                       const struct ferry_descriptor *a14,
                                       const struct ferry_descriptor *a15,
                                       const struct ferry_descriptor *a16,
                                       const struct ferry_descriptor *device);

/**
 * For the Fortran module: `ferry_map_exit_all`.
 */
extern int ferry_fortran_map_exit_all(const struct ferry_descriptor *flags,
                                      const struct ferry_descriptor *a1,
                                      const struct ferry_descriptor *a2,
                                      const struct ferry_descriptor *a3,
                                      const struct ferry_descriptor *a4,
                                      const struct ferry_descriptor *a5,
                                      const struct ferry_descriptor *a6,
                                      const struct ferry_descriptor *a7,
                                      const struct ferry_descriptor *a8,
                                      const struct ferry_descriptor *a9,
                                      const struct ferry_descriptor *a10,
                                      const struct ferry_descriptor *a11,
                                      const struct ferry_descriptor *a12,
                                      const struct ferry_descriptor *a13,
                                      const struct ferry_descriptor *a14,
                                      const struct ferry_descriptor *a15,
                                      const struct ferry_descriptor *a16,
                                      const struct ferry_descriptor *device);

/**
 * Reads a wave function from a TREXIO file: its orbitals, determinants and pseudopotentials, and its Jastrow
 * factor if it has one.
 */
extern int ferry_wavefunction_read_trexio(const char *path, int device, ferry_wavefunction *psi);

/**
 * Creates the wave function 1 for these nuclei and electrons, to which the calls below add parts. Without
 * determinants, it is the Jastrow factor alone. `coord` is `[nucleus][3]`. A charge leaves out the electrons that a
 * pseudopotential replaces.
 */
extern int ferry_wavefunction_create(int64_t nucleus_num,
                                     const double *charge,
                                     const double *coord,
                                     int64_t electron_up_num,
                                     int64_t electron_dn_num,
                                     int device,
                                     ferry_wavefunction *psi);

/**
 * Destroys the handle. Its walkers stay usable.
 */
extern int ferry_wavefunction_destroy(ferry_wavefunction psi);

/**
 * Gives the sizes of a wave function.
 */
extern int ferry_wavefunction_get_info(ferry_wavefunction psi, struct ferry_wavefunction_info *info);

/**
 * Replaces the Jastrow factor; NULL removes it. After this call or any of the setters below, walkers keep their
 * coordinates, lose a pending proposal, and are evaluated afresh at their next call.
 */
extern int ferry_wavefunction_set_jastrow(ferry_wavefunction psi, const struct ferry_jastrow_desc *desc);

/**
 * Replaces the orbitals with a copy of the AOs and MOs that `basis` has now. It must have the same nuclei. It may be
 * on any device.
 */
extern int ferry_wavefunction_set_orbitals(ferry_wavefunction psi, ferry_basis basis);

/**
 * Replaces the determinants, which are given as by `ferry_basis_get_determinants`. The orbitals must be there.
 * With an `occupied_len` of 0, only the coefficients change. With no coefficients, the determinants are removed.
 */
extern int ferry_wavefunction_set_determinants(ferry_wavefunction psi,
                                               const double *coefficient,
                                               int64_t determinant_num,
                                               const int32_t *occupied,
                                               int64_t occupied_len,
                                               int index_base);

/**
 * Replaces the pseudopotentials, which are given as by `ferry_basis_get_ecp` and `ferry_basis_get_ecp_terms`.
 */
extern int ferry_wavefunction_set_ecp(ferry_wavefunction psi,
                                      const int32_t *local_ang_mom,
                                      int64_t nucleus_num,
                                      const struct ferry_ecp_term *term,
                                      int64_t term_num,
                                      int index_base);

/**
 * Skips an electron's non-local term at a nucleus where its potential is below `tolerance`, in hartree.
 * The default is 1e-5, and 0 skips none.
 */
extern int ferry_wavefunction_set_ecp_tolerance(ferry_wavefunction psi, double tolerance);

/**
 * Corrects the MOs' cusps within `r_cusp[nucleus]` of each nucleus, as `ferry_basis_set_cusp` does.
 */
extern int ferry_wavefunction_set_cusp(ferry_wavefunction psi, const double *r_cusp, int64_t nucleus_num);

/**
 * `ferry_basis_set_precision`, for the wave function's orbitals. All else stays in double precision.
 */
extern int ferry_wavefunction_set_precision(ferry_wavefunction psi, int precision);

/**
 * `ferry_basis_set_tolerance`, for the wave function's orbitals.
 */
extern int ferry_wavefunction_set_tolerance(ferry_wavefunction psi, double tolerance);

/**
 * Gives the MOs their cusps at the nuclei. Within `r_cusp[nucleus]` bohr, a cubic replaces the part that comes from
 * that nucleus's s shells. A radius of 0 leaves a nucleus alone, as one with a pseudopotential must be.
 * `charge` may be NULL for a basis that was read from a file.
 */
extern int ferry_basis_set_cusp(ferry_basis basis, const double *r_cusp, int64_t nucleus_num, const double *charge);

/**
 * Creates walkers on the wave function's device, with their electrons spread around the nuclei. Each has N
 * electrons, those of spin up first. A walker's random numbers depend on the seed and its own number alone.
 */
extern int ferry_walkers_create(ferry_wavefunction psi, int64_t walker_num, uint64_t seed, ferry_walkers *walkers);

/**
 * `ferry_walkers_create` for a part of a population, which has `preceding_num` walkers before these.
 */
extern int ferry_walkers_create_part(ferry_wavefunction psi,
                                     int64_t preceding_num,
                                     int64_t walker_num,
                                     uint64_t seed,
                                     ferry_walkers *walkers);

/**
 * Destroys walkers, after their queued work.
 */
extern int ferry_walkers_destroy(ferry_walkers walkers);

/**
 * Puts the electrons at `coord[walker][N][3]`. In every call on walkers that takes a stream, the arrays are on the
 * device or mapped.
 */
extern int ferry_walkers_set_coord(ferry_walkers walkers, const double *coord, ferry_stream stream);

/**
 * For the Fortran module: `ferry_walkers_set_coord`.
 */
extern int ferry_fortran_walkers_set_coord(const struct ferry_descriptor *walkers,
                                           const struct ferry_descriptor *coord,
                                           const struct ferry_descriptor *stream);

/**
 * Gives `coord[walker][N][3]`.
 */
extern int ferry_walkers_get_coord(ferry_walkers walkers, double *coord, ferry_stream stream);

/**
 * For the Fortran module: `ferry_walkers_get_coord`.
 */
extern int ferry_fortran_walkers_get_coord(const struct ferry_descriptor *walkers,
                                           const struct ferry_descriptor *coord,
                                           const struct ferry_descriptor *stream);

/**
 * Gives log|psi| and the sign of psi, for each walker. On a node they are -infinity and 0. `sign` may be NULL.
 */
extern int ferry_walkers_log_psi(ferry_walkers walkers, double *log_psi, double *sign, ferry_stream stream);

/**
 * For the Fortran module: `ferry_walkers_log_psi`.
 */
extern int ferry_fortran_walkers_log_psi(const struct ferry_descriptor *walkers,
                                         const struct ferry_descriptor *log_psi,
                                         const struct ferry_descriptor *sign,
                                         const struct ferry_descriptor *stream);

/**
 * Gives `gl[walker][4][N]`: the gradient and the Laplacian of log|psi| for each electron.
 */
extern int ferry_walkers_gl(ferry_walkers walkers, double *gl, ferry_stream stream);

/**
 * For the Fortran module: `ferry_walkers_gl`.
 */
extern int ferry_fortran_walkers_gl(const struct ferry_descriptor *walkers,
                                    const struct ferry_descriptor *gl,
                                    const struct ferry_descriptor *stream);

/**
 * Gives `gradient[walker][3]`, of log|psi| for one electron where it is now. It costs about as much as a proposal.
 */
extern int ferry_walkers_gradient(ferry_walkers walkers, int64_t electron, double *gradient, ferry_stream stream);

/**
 * For the Fortran module: `ferry_walkers_gradient`.
 */
extern int ferry_fortran_walkers_gradient(const struct ferry_descriptor *walkers,
                                          const struct ferry_descriptor *electron,
                                          const struct ferry_descriptor *gradient,
                                          const struct ferry_descriptor *stream);

/**
 * Proposes `coord[walker][3]` for one electron, in place of any earlier proposal. It gives the signed
 * psi(new) / psi(old) for each walker, and `gradient[walker][3]` of log|psi| at the proposal, which may be NULL.
 * `electron` counts from 0, and with Fortran's arrays from 1.
 */
extern int ferry_walkers_propose(ferry_walkers walkers,
                                 int64_t electron,
                                 const double *coord,
                                 double *ratio,
                                 double *gradient,
                                 ferry_stream stream);

/**
 * For the Fortran module: `ferry_walkers_propose`.
 */
extern int ferry_fortran_walkers_propose(const struct ferry_descriptor *walkers,
                                         const struct ferry_descriptor *electron,
                                         const struct ferry_descriptor *coord,
                                         const struct ferry_descriptor *ratio,
                                         const struct ferry_descriptor *gradient,
                                         const struct ferry_descriptor *stream);

/**
 * Ends the proposal, and makes the move in each walker whose `mask` is not 0. A move to a node is never made.
 */
extern int ferry_walkers_accept(ferry_walkers walkers, const int32_t *mask, ferry_stream stream);

/**
 * For the Fortran module: `ferry_walkers_accept`.
 */
extern int ferry_fortran_walkers_accept(const struct ferry_descriptor *walkers,
                                        const struct ferry_descriptor *mask,
                                        const struct ferry_descriptor *stream);

/**
 * Gives `energy[walker][7]`: the local energy, and then its kinetic, electron-electron, electron-nucleus,
 * nucleus-nucleus, local and non-local parts. Each direction u of the non-local quadrature becomes
 * `rotation[3][3]` times u. With NULL, each electron gets a fresh random rotation, as sampling needs.
 */
extern int ferry_walkers_local_energy(ferry_walkers walkers,
                                      const double *rotation,
                                      double *energy,
                                      ferry_stream stream);

/**
 * For the Fortran module: `ferry_walkers_local_energy`.
 */
extern int ferry_fortran_walkers_local_energy(const struct ferry_descriptor *walkers,
                                              const struct ferry_descriptor *rotation,
                                              const struct ferry_descriptor *energy,
                                              const struct ferry_descriptor *stream);

/**
 * Samples |psi|^2. In each sweep, each electron in turn drifts, diffuses, and is accepted or not by Metropolis's rule.
 */
extern int ferry_walkers_sweep(ferry_walkers walkers, double time_step, int64_t sweep_num, ferry_stream stream);

/**
 * Makes each walker a copy of the walker that `source[walker]` names, all at once. Each keeps its own random numbers.
 * Walkers count from 0, and with Fortran's arrays from 1. A number that is out of range is refused under
 * `FERRY_SYNC`. On a stream it cannot be, and that walker becomes NaN.
 */
extern int ferry_walkers_copy(ferry_walkers walkers, const int32_t *source, ferry_stream stream);

/**
 * For the Fortran module: `ferry_walkers_copy`.
 */
extern int ferry_fortran_walkers_copy(const struct ferry_descriptor *walkers,
                                      const struct ferry_descriptor *source,
                                      const struct ferry_descriptor *stream);

/**
 * Gives how many moves each walker has made since it was created.
 */
extern int ferry_walkers_get_accepted(ferry_walkers walkers, int64_t *accepted, ferry_stream stream);

/**
 * For the Fortran module: `ferry_walkers_get_accepted`.
 */
extern int ferry_fortran_walkers_get_accepted(const struct ferry_descriptor *walkers,
                                              const struct ferry_descriptor *accepted,
                                              const struct ferry_descriptor *stream);

/**
 * Gives the sum of some parts of the Jastrow exponent J, for each walker. `parts` combines `FERRY_JASTROW_EE`, `_EN`
 * and `_EEN`. With `FERRY_JASTROW_EXP` too, it gives the exponential of that sum.
 */
extern int ferry_walkers_jastrow(ferry_walkers walkers, int parts, double *value, ferry_stream stream);

/**
 * For the Fortran module: `ferry_walkers_jastrow`.
 */
extern int ferry_fortran_walkers_jastrow(const struct ferry_descriptor *walkers,
                                         const struct ferry_descriptor *parts,
                                         const struct ferry_descriptor *value,
                                         const struct ferry_descriptor *stream);

/**
 * Gives `gl[walker][4][N]`: each electron's gradient and Laplacian of what `ferry_walkers_jastrow` gives.
 */
extern int ferry_walkers_jastrow_gl(ferry_walkers walkers, int parts, double *gl, ferry_stream stream);

/**
 * For the Fortran module: `ferry_walkers_jastrow_gl`.
 */
extern int ferry_fortran_walkers_jastrow_gl(const struct ferry_descriptor *walkers,
                                            const struct ferry_descriptor *parts,
                                            const struct ferry_descriptor *gl,
                                            const struct ferry_descriptor *stream);

/**
 * Gives what moving one electron to `coord[walker][3]` would add to the sum of some parts of J, to that electron's
 * `gradient[walker][3]` of the sum, and to every electron's `gl[walker][4][N]`. Any of the three may be NULL. It
 * makes no proposal, and ends none. `electron` counts from 0, and with Fortran's arrays from 1.
 */
extern int ferry_walkers_jastrow_change(ferry_walkers walkers,
                                        int parts,
                                        int64_t electron,
                                        const double *coord,
                                        double *value,
                                        double *gradient,
                                        double *gl,
                                        ferry_stream stream);

/**
 * For the Fortran module: `ferry_walkers_jastrow_change`.
 */
extern int ferry_fortran_walkers_jastrow_change(const struct ferry_descriptor *walkers,
                                                const struct ferry_descriptor *parts,
                                                const struct ferry_descriptor *electron,
                                                const struct ferry_descriptor *coord,
                                                const struct ferry_descriptor *value,
                                                const struct ferry_descriptor *gradient,
                                                const struct ferry_descriptor *gl,
                                                const struct ferry_descriptor *stream);

/**
 * `ferry_basis_create`, with the two things that a TREXIO file may add. The radial part of a shell gets the factor
 * r^`r_power[shell]`. `ao_shell[ao]` orders the AOs: those that name one shell are its components in turn, and
 * `ao_factor` is in this order too. Shells count from the description's `index_base`.
 */
extern int ferry_basis_create_general(const struct ferry_basis_desc *desc,
                                      const int32_t *r_power,
                                      int64_t r_power_len,
                                      const int32_t *ao_shell,
                                      int64_t ao_shell_len,
                                      int device,
                                      ferry_basis *basis);

/**
 * Copies out one of the real arrays that define a basis, as it was given. `name` is "shell_factor", "exponent",
 * "coefficient", "prim_factor" or "ao_factor". `values` has room for `len` doubles.
 */
extern int ferry_basis_get_reals(ferry_basis basis, const char *name, double *values, int64_t len);

/**
 * `ferry_basis_get_reals` for "shell_nucleus", "shell_ang_mom", "r_power", "prim_shell" and "ao_shell". Nuclei and
 * shells count from `index_base`, 0 or 1.
 */
extern int ferry_basis_get_integers(ferry_basis basis, const char *name, int32_t *values, int64_t len, int index_base);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* FERRY_H */
