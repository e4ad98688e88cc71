//! Every entry point, declared once. The order is the table's, so add at the end only.
//!
//! `entry_points!` makes the table, the guards and the exports from this block. `FERRY_BLESS=1 cargo test --test
//! bindings` makes the files in include/ from it. The `///` comments become the header's, which users read.
//!
//! A call's Fortran form follows from its parameters. Integers may have any kind, text is a Fortran string, and
//! `struct_size` is set for the caller. `device` and `stream` are optional, and optional arguments move to the end.
//! Marks tell the generator what the types cannot:
//!
//! | On a parameter | Meaning |
//! |---|---|
//! | `#[array]` | A device or mapped array. It is a `type(c_ptr)`, except in an array form. |
//! | `#[host_array]` | An array that the host reads or writes before the call returns. |
//! | `#[len_of(x)]` | The length of the host array `x`. Fortran callers do not pass it. |
//! | `#[logical]` | An `int` that Fortran callers see as a logical. |
//! | `#[optional]`, `#[optional(1)]` | Fortran callers may leave it out. It is then 0 or NULL, or the value given. |
//! | `#[required]` | A `device` or `stream` that Fortran callers must give. |
//!
//! | On a call | Meaning |
//! |---|---|
//! | `#[array_form(ferry_fortran_X)]` | `ferry_X` takes Fortran arrays, by a second entry point with this name. |
//! | `#[fortran_name(name)]` | Its name in Fortran, where the usual one does not fit. |
//!
//! An array form shares the call's implementation and keeps C's order of arguments. The form that takes
//! `type(c_ptr)` is then named `ferry_X_ptr`. The array forms that are declared in full below differ from their C
//! calls, and have their own implementations. A wrapper that follows no rule goes in tests/bindings/templates.

use std::ffi::{c_char, c_int, c_void};

use macro_rules_attribute::apply;

use super::export::entry_points;
use crate::base::types::*;

#[apply(entry_points!)]
unsafe extern "C" {
    /// The message of this thread's last failure, with its cause and remedy; "" if there was none.
    /// The text belongs to ferry and lasts until the thread's next failure. Success does not clear it.
    pub fn ferry_last_error() -> *const c_char;

    /// The status of this thread's last failure; `FERRY_SUCCESS` if there was none.
    pub fn ferry_last_status() -> c_int;

    /// The name of a status, such as "FERRY_ERROR_OVERLAP".
    pub fn ferry_status_name(status: c_int) -> *const c_char;

    /// The version of the copy of ferry that serves this process, such as "0.1.0".
    pub fn ferry_version() -> *const c_char;

    /// A number that is equal in every copy of ferry in this process, however each was linked.
    pub fn ferry_runtime_id() -> u64;

    /// How many devices there are. They are numbered from 0. Gives 0 on error.
    pub fn ferry_get_num_devices() -> c_int;

    /// The host's number, which equals the number of devices; or a status.
    pub fn ferry_get_initial_device() -> c_int;

    /// The default device, or a status. It is the first of: `ferry_set_default_device`,
    /// `FERRY_DEFAULT_DEVICE`, `OMP_DEFAULT_DEVICE`, the MPI local rank modulo the number of devices, 0.
    pub fn ferry_get_default_device() -> c_int;

    /// Sets the default device, for all threads.
    pub fn ferry_set_default_device(#[required] device: c_int) -> c_int;

    /// Describes a device.
    pub fn ferry_get_device_info(device: c_int, info: *mut ferry_device_info) -> c_int;

    /// Whether the back end "cuda", "hip" or "cpu" can be used here, whatever `FERRY_BACKEND` says.
    /// If not, `ferry_last_error` says why and what to do.
    pub fn ferry_check_backend(name: *const c_char) -> c_int;

    /// A text that names the device whatever its number is, such as "cuda-0000:07:00.0".
    pub fn ferry_get_uid_from_device(device: c_int) -> *const c_char;

    /// The number of the device with that text, or a status.
    pub fn ferry_get_device_from_uid(uid: *const c_char) -> c_int;

    /// Sets how many threads CPU kernels use. 0 restores the default: `FERRY_NUM_THREADS`, else
    /// `OMP_NUM_THREADS`, else this process's share of the CPUs.
    pub fn ferry_set_num_threads(count: c_int) -> c_int;

    /// How many threads CPU kernels use. Gives 0 on error.
    pub fn ferry_get_num_threads() -> c_int;

    /// Allocates memory on a device, or on the host. Gives NULL on error, and for 0 bytes.
    pub fn ferry_target_alloc(bytes: usize, device: c_int) -> *mut c_void;

    /// Allocates memory that both the host and the device can use, and that migrates between them.
    pub fn ferry_target_alloc_managed(bytes: usize, device: c_int) -> *mut c_void;

    /// Allocates page-locked host memory, which copies to and from the device faster and in the background.
    pub fn ferry_target_alloc_pinned(bytes: usize, device: c_int) -> *mut c_void;

    /// Frees what any `ferry_target_alloc*` call gave for this device, after queued work on it. NULL is allowed.
    pub fn ferry_target_free(ptr: *mut c_void, device: c_int) -> c_int;

    /// Non-zero if the host address is inside a map on the device. Any address but NULL is present on the host.
    pub fn ferry_target_is_present(ptr: *const c_void, device: c_int) -> c_int;

    /// Non-zero if a kernel on the device can use the whole range as it is, with no map.
    pub fn ferry_target_is_accessible(ptr: *const c_void, bytes: usize, device: c_int) -> c_int;

    /// Copies between any two devices, the host included, and waits. Offsets are in bytes.
    pub fn ferry_target_memcpy(
        dst: *mut c_void,
        src: *const c_void,
        bytes: usize,
        dst_offset: usize,
        src_offset: usize,
        dst_device: c_int,
        src_device: c_int,
    ) -> c_int;

    /// `ferry_target_memcpy` on a stream of either device.
    pub fn ferry_target_memcpy_async(
        dst: *mut c_void,
        src: *const c_void,
        bytes: usize,
        dst_offset: usize,
        src_offset: usize,
        dst_device: c_int,
        src_device: c_int,
        stream: ferry_stream,
    ) -> c_int;

    /// Copies a block between two arrays of `num_dims` dimensions, and waits. The five lists count elements,
    /// in C order: the last dimension is the fastest. With `dst` and `src` both NULL, it gives `FERRY_MAX_RANK`.
    pub fn ferry_target_memcpy_rect(
        dst: *mut c_void,
        src: *const c_void,
        element_size: usize,
        num_dims: c_int,
        #[host_array] volume: *const usize,
        #[host_array] dst_offsets: *const usize,
        #[host_array] src_offsets: *const usize,
        #[host_array] dst_dimensions: *const usize,
        #[host_array] src_dimensions: *const usize,
        dst_device: c_int,
        src_device: c_int,
    ) -> c_int;

    /// `ferry_target_memcpy_rect` on a stream of either device.
    pub fn ferry_target_memcpy_rect_async(
        dst: *mut c_void,
        src: *const c_void,
        element_size: usize,
        num_dims: c_int,
        #[host_array] volume: *const usize,
        #[host_array] dst_offsets: *const usize,
        #[host_array] src_offsets: *const usize,
        #[host_array] dst_dimensions: *const usize,
        #[host_array] src_dimensions: *const usize,
        dst_device: c_int,
        src_device: c_int,
        stream: ferry_stream,
    ) -> c_int;

    /// Fills `count` bytes with `(unsigned char)value`, and waits. Gives `ptr`, or NULL on error.
    pub fn ferry_target_memset(ptr: *mut c_void, value: c_int, count: usize, device: c_int) -> *mut c_void;

    /// `ferry_target_memset` on a stream.
    pub fn ferry_target_memset_async(
        ptr: *mut c_void,
        value: c_int,
        count: usize,
        device: c_int,
        stream: ferry_stream,
    ) -> *mut c_void;

    /// Maps a host range onto device memory of the caller's, with an infinite count. It copies nothing.
    pub fn ferry_target_associate_ptr(
        host: *const c_void,
        device_ptr: *const c_void,
        bytes: usize,
        #[optional] device_offset: usize,
        device: c_int,
    ) -> c_int;

    /// Ends the association that starts at `host`. It frees nothing.
    pub fn ferry_target_disassociate_ptr(host: *const c_void, device: c_int) -> c_int;

    /// The device address of a mapped host address; NULL if it is not mapped. On the host it gives `ptr`.
    pub fn ferry_get_mapped_ptr(ptr: *const c_void, device: c_int) -> *mut c_void;

    /// Registers device memory that ferry did not allocate, so that copies and kernels accept it.
    pub fn ferry_target_register(ptr: *mut c_void, bytes: usize, device: c_int) -> c_int;

    /// Ends the registration of memory, after queued work on it. It frees nothing.
    pub fn ferry_target_unregister(ptr: *mut c_void, device: c_int) -> c_int;

    /// Moves managed memory to `device`, which may be the host. It is a hint, and does nothing where
    /// `concurrent_managed` is 0.
    pub fn ferry_target_prefetch(ptr: *const c_void, bytes: usize, device: c_int, stream: ferry_stream) -> c_int;

    /// Tells how much memory a device has, and how much of it ferry holds.
    pub fn ferry_get_memory_info(device: c_int, info: *mut ferry_memory_info) -> c_int;

    /// Returns the freed memory in the pool to the driver, for other libraries to use.
    pub fn ferry_pool_trim(device: c_int) -> c_int;

    /// Maps a host range, as `target enter data` does: a new range gets device memory and a count of 1, and
    /// a range inside a map raises its count. `flags` is `FERRY_MAP_ALLOC`, `_TO`, `_FROM` or `_TOFROM`,
    /// or-ed with `_ALWAYS` and `_PRESENT`.
    pub fn ferry_map_enter(host: *const c_void, bytes: usize, flags: u32, device: c_int) -> c_int;

    /// Lowers the count of a map, as `target exit data` does. At 0 the map ends, after a copy back if `flags`
    /// has `FERRY_MAP_FROM`. It also takes `_RELEASE` and `_DELETE`. A range that is not mapped is left alone.
    pub fn ferry_map_exit(host: *mut c_void, bytes: usize, flags: u32, device: c_int) -> c_int;

    /// The count of the map that holds `host`: 0 if there is none, and `INT64_MAX` for an association.
    pub fn ferry_get_map_count(host: *const c_void, device: c_int) -> i64;

    /// Copies a mapped range to the device. A range that is not mapped is left alone, as in OpenMP.
    pub fn ferry_update_to(host: *const c_void, bytes: usize, device: c_int, stream: ferry_stream) -> c_int;

    /// Copies a mapped range to the host. A range that is not mapped is left alone, as in OpenMP.
    pub fn ferry_update_from(host: *mut c_void, bytes: usize, device: c_int, stream: ferry_stream) -> c_int;

    /// Copies to the device the elements at `host + i0 * stride[0] + i1 * stride[1] + ...`, where each index runs
    /// below its `extent`. Strides are in bytes, and may be negative. `flags` is 0 or `FERRY_MAP_PRESENT`.
    pub fn ferry_update_strided_to(
        host: *const c_void,
        element_size: usize,
        rank: c_int,
        #[host_array] extent: *const i64,
        #[host_array] stride: *const i64,
        flags: u32,
        device: c_int,
        stream: ferry_stream,
    ) -> c_int;

    /// `ferry_update_strided_to`, towards the host.
    pub fn ferry_update_strided_from(
        host: *mut c_void,
        element_size: usize,
        rank: c_int,
        #[host_array] extent: *const i64,
        #[host_array] stride: *const i64,
        flags: u32,
        device: c_int,
        stream: ferry_stream,
    ) -> c_int;

    /// Creates a stream: work on it runs in order, and in the background, on the CPU too.
    pub fn ferry_stream_create(device: c_int, stream: *mut ferry_stream) -> c_int;

    /// Wraps a `cudaStream_t` or `hipStream_t` of that device as a stream. The caller still destroys the native one.
    pub fn ferry_stream_from_native(native: *mut c_void, device: c_int, stream: *mut ferry_stream) -> c_int;

    /// Gives the `cudaStream_t` or `hipStream_t` behind a GPU's stream, for cuBLAS or rocBLAS to share.
    pub fn ferry_stream_get_native(stream: ferry_stream, native: *mut *mut c_void) -> c_int;

    /// The device of a stream, or a status. For `FERRY_SYNC` it gives the default device.
    pub fn ferry_stream_get_device(stream: ferry_stream) -> c_int;

    /// Waits for a stream's work, and destroys it.
    pub fn ferry_stream_destroy(stream: ferry_stream) -> c_int;

    /// Waits for all the work on a stream. A fault in that work is reported here.
    pub fn ferry_stream_wait(stream: ferry_stream) -> c_int;

    /// Sets `*done` to 1 if all the work on a stream has finished, else to 0.
    pub fn ferry_stream_query(stream: ferry_stream, #[logical] done: *mut c_int) -> c_int;

    /// Makes a stream's later work wait until the event, as last recorded, has completed. It may be on any device.
    pub fn ferry_stream_wait_event(stream: ferry_stream, event: ferry_event) -> c_int;

    /// Waits for all the streams of a device.
    pub fn ferry_device_wait(device: c_int) -> c_int;

    /// Creates an event. Until it is recorded, it counts as completed.
    pub fn ferry_event_create(event: *mut ferry_event) -> c_int;

    /// Destroys an event.
    pub fn ferry_event_destroy(event: ferry_event) -> c_int;

    /// Records the event: it completes when the work that is now on the stream has finished.
    /// With `FERRY_SYNC` it records the host's time.
    pub fn ferry_event_record(event: ferry_event, stream: ferry_stream) -> c_int;

    /// Waits until the event has completed.
    pub fn ferry_event_wait(event: ferry_event) -> c_int;

    /// Sets `*done` to 1 if the event has completed, else to 0.
    pub fn ferry_event_query(event: ferry_event, #[logical] done: *mut c_int) -> c_int;

    /// Waits for two events that were recorded on one device, and gives the seconds between them.
    pub fn ferry_event_elapsed(start: ferry_event, end: ferry_event, seconds: *mut f64) -> c_int;

    /// Creates a basis set on a device.
    pub fn ferry_basis_create(desc: *const ferry_basis_desc, device: c_int, basis: *mut ferry_basis) -> c_int;

    /// Reads a basis, and its MOs if it has any, from a TREXIO HDF5 file or text directory.
    /// An HDF5 file needs the TREXIO library at run time, unless the program has HDF5 already.
    pub fn ferry_basis_read_trexio(path: *const c_char, device: c_int, basis: *mut ferry_basis) -> c_int;

    /// Destroys a basis, after queued work that uses it.
    pub fn ferry_basis_destroy(basis: ferry_basis) -> c_int;

    /// Gives the sizes of a basis.
    pub fn ferry_basis_get_info(basis: ferry_basis, info: *mut ferry_basis_info) -> c_int;

    /// Copies out `coord[nucleus][3]` and `charge[nucleus]`, each with room for `nucleus_num` nuclei. Either may
    /// be NULL. Charges are 0 unless the basis came from a file.
    pub fn ferry_basis_get_nuclei(
        basis: ferry_basis,
        nucleus_num: i64,
        #[host_array]
        #[optional]
        coord: *mut f64,
        #[host_array]
        #[optional]
        charge: *mut f64,
    ) -> c_int;

    /// Copies out each nucleus's atomic number: that of the element which its label names, or else its charge plus
    /// the electrons that a pseudopotential replaces.
    /// `atomic_number` has room for `len` values. They are 0 unless the basis came from a file.
    pub fn ferry_basis_get_atomic_numbers(
        basis: ferry_basis,
        #[host_array] atomic_number: *mut i32,
        #[len_of(atomic_number)] len: i64,
    ) -> c_int;

    /// Sets or replaces the MOs from the host array `coefficient[mo][ao]`, after queued work that uses the
    /// basis. With `mo_num` 0 it removes them.
    pub fn ferry_basis_set_mo(basis: ferry_basis, mo_num: i64, #[host_array] coefficient: *const f64) -> c_int;

    /// Copies out `coefficient[mo][ao]`, which has room for `len` doubles.
    pub fn ferry_basis_get_mo(basis: ferry_basis, #[host_array] coefficient: *mut f64, len: i64) -> c_int;

    /// Keeps only the MOs listed in `index`, in that order. Indices count from `index_base`, 0 or 1.
    pub fn ferry_basis_select_mo(
        basis: ferry_basis,
        #[len_of(index)] mo_num: i64,
        #[host_array] index: *const i64,
        #[optional(1)] index_base: c_int,
    ) -> c_int;

    /// Copies out the occupation of each MO, which has room for `len` doubles. They come from the file's
    /// `mo_occupation`, else from its determinants, else from its electron counts, filling the MOs in order.
    /// They last until `ferry_basis_set_mo` changes the number of MOs.
    pub fn ferry_basis_get_occupations(
        basis: ferry_basis,
        #[host_array] occupation: *mut f64,
        #[len_of(occupation)] len: i64,
    ) -> c_int;

    /// Evaluates every AO at every point, into `out[point][ao]`. The arguments are those of `ferry_ao_vgl`.
    pub fn ferry_ao_value(
        basis: ferry_basis,
        transp: c_char,
        point_num: i64,
        #[array] coord: *const f64,
        #[array] out: *mut f64,
        out_len: i64,
        stream: ferry_stream,
    ) -> c_int;

    /// Evaluates the value, d/dx, d/dy, d/dz and Laplacian of every AO at every point, into `out[point][5][ao]`,
    /// which has room for `out_len` doubles. `transp` is 'N' for `coord[point][3]`, and 'T' for `coord[3][point]`.
    /// The basis's device must have access to both arrays. A point that is not finite gives NaN.
    pub fn ferry_ao_vgl(
        basis: ferry_basis,
        transp: c_char,
        point_num: i64,
        #[array] coord: *const f64,
        #[array] out: *mut f64,
        out_len: i64,
        stream: ferry_stream,
    ) -> c_int;

    /// Evaluates every MO at every point, into `out[point][mo]`. The arguments are those of `ferry_ao_vgl`.
    pub fn ferry_mo_value(
        basis: ferry_basis,
        transp: c_char,
        point_num: i64,
        #[array] coord: *const f64,
        #[array] out: *mut f64,
        out_len: i64,
        stream: ferry_stream,
    ) -> c_int;

    /// `ferry_ao_vgl` for the MOs, into `out[point][5][mo]`.
    pub fn ferry_mo_vgl(
        basis: ferry_basis,
        transp: c_char,
        point_num: i64,
        #[array] coord: *const f64,
        #[array] out: *mut f64,
        out_len: i64,
        stream: ferry_stream,
    ) -> c_int;

    /// Creates a kernel from the `FERRY_KERNEL` function `name` in the C text `source`. It is compiled now for the
    /// default device, and for any other at its first launch there.
    pub fn ferry_kernel_create(source: *const c_char, name: *const c_char, kernel: *mut ferry_kernel) -> c_int;

    /// `ferry_kernel_create` from a file: C source, or the output of `ferry compile`, which needs no compiler.
    pub fn ferry_kernel_create_from_file(path: *const c_char, name: *const c_char, kernel: *mut ferry_kernel) -> c_int;

    /// `ferry_kernel_create_from_file` from that file's bytes, which are copied.
    pub fn ferry_kernel_create_from_memory(
        #[host_array] data: *const c_void,
        bytes: usize,
        name: *const c_char,
        kernel: *mut ferry_kernel,
    ) -> c_int;

    /// Destroys a kernel, after its queued launches.
    pub fn ferry_kernel_destroy(kernel: ferry_kernel) -> c_int;

    /// Runs a kernel once for each index below `extent[0..rank]`, the first being the fastest. `argv` holds the
    /// parameters after the indices. For a reduction it holds a pointer to the result, which is overwritten: a host
    /// variable, or device memory or a mapped variable, whose result stays on the device.
    #[fortran_name(ferry_parallel_for_args)]
    pub fn ferry_parallel_for(
        kernel: ferry_kernel,
        rank: c_int,
        #[host_array] extent: *const i64,
        argc: c_int,
        #[host_array] argv: *const ferry_arg,
        device: c_int,
        stream: ferry_stream,
    ) -> c_int;

    /// An array, or the place for a reduction's result.
    pub fn ferry_arg_ptr(ptr: *const c_void) -> ferry_arg;

    /// An array whose size and `FERRY_TYPE_*` are to be checked too.
    pub fn ferry_arg_array(ptr: *const c_void, bytes: usize, element_type: i32) -> ferry_arg;

    /// A `double`.
    pub fn ferry_arg_f64(value: f64) -> ferry_arg;

    /// A `float`.
    pub fn ferry_arg_f32(value: f32) -> ferry_arg;

    /// A 64-bit integer: `long`, `int64_t`, `size_t` or `ferry_index`.
    pub fn ferry_arg_i64(value: i64) -> ferry_arg;

    /// An `int`, or any narrower integer.
    pub fn ferry_arg_i32(value: i32) -> ferry_arg;

    /// Starts (non-zero) or stops (0) counting. `FERRY_REPORT` and `FERRY_TRACE` start it at the first call.
    pub fn ferry_set_profiling(#[logical] on: c_int) -> c_int;

    /// Gives the totals of the work that finished while counting was on.
    pub fn ferry_get_counters(counters: *mut ferry_counters) -> c_int;

    /// Gives the totals of the kernels called `name`, such as "ferry_ao_vgl"; zeros if none has run.
    pub fn ferry_get_kernel_counter(name: *const c_char, counter: *mut ferry_counter) -> c_int;

    /// For the Fortran module: `ferry_map_enter`. In these calls, a NULL descriptor is an absent optional argument.
    pub fn ferry_fortran_map_enter(
        #[array] array: *const ferry_descriptor,
        flags: *const ferry_descriptor,
        device: *const ferry_descriptor,
        #[optional] count: *const ferry_descriptor,
    ) -> c_int;

    /// For the Fortran module: `ferry_map_exit`.
    pub fn ferry_fortran_map_exit(
        #[array] array: *const ferry_descriptor,
        flags: *const ferry_descriptor,
        device: *const ferry_descriptor,
        #[optional] count: *const ferry_descriptor,
    ) -> c_int;

    /// For the Fortran module: `ferry_get_map_count`.
    pub fn ferry_fortran_get_map_count(#[array] array: *const ferry_descriptor, device: *const ferry_descriptor)
    -> i64;

    /// For the Fortran module: `ferry_update_to`, on any section.
    pub fn ferry_fortran_update_to(
        #[array] array: *const ferry_descriptor,
        device: *const ferry_descriptor,
        stream: *const ferry_descriptor,
        #[optional] flags: *const ferry_descriptor,
        #[optional] count: *const ferry_descriptor,
    ) -> c_int;

    /// For the Fortran module: `ferry_update_from`, on any section.
    pub fn ferry_fortran_update_from(
        #[array] array: *const ferry_descriptor,
        device: *const ferry_descriptor,
        stream: *const ferry_descriptor,
        #[optional] flags: *const ferry_descriptor,
        #[optional] count: *const ferry_descriptor,
    ) -> c_int;

    /// For the Fortran module: `ferry_target_is_present`, for the whole array.
    pub fn ferry_fortran_target_is_present(
        #[array] array: *const ferry_descriptor,
        device: *const ferry_descriptor,
    ) -> c_int;

    /// For the Fortran module: `ferry_target_is_accessible`.
    pub fn ferry_fortran_target_is_accessible(
        #[array] array: *const ferry_descriptor,
        device: *const ferry_descriptor,
    ) -> c_int;

    /// For the Fortran module: `ferry_get_mapped_ptr`.
    pub fn ferry_fortran_get_mapped_ptr(
        #[array] array: *const ferry_descriptor,
        device: *const ferry_descriptor,
    ) -> *mut c_void;

    /// For the Fortran module: `ferry_target_associate_ptr`.
    pub fn ferry_fortran_target_associate_ptr(
        #[array] array: *const ferry_descriptor,
        device_ptr: *const c_void,
        device: *const ferry_descriptor,
    ) -> c_int;

    /// For the Fortran module: `ferry_target_disassociate_ptr`.
    pub fn ferry_fortran_target_disassociate_ptr(
        #[array] array: *const ferry_descriptor,
        device: *const ferry_descriptor,
    ) -> c_int;

    /// For the Fortran module: `ferry_target_prefetch`.
    pub fn ferry_fortran_target_prefetch(
        #[array] array: *const ferry_descriptor,
        device: *const ferry_descriptor,
        stream: *const ferry_descriptor,
    ) -> c_int;

    /// For the Fortran module: copies a whole array to device memory.
    pub fn ferry_fortran_copy_to_device(
        device_ptr: *mut c_void,
        #[array] array: *const ferry_descriptor,
        device: *const ferry_descriptor,
        stream: *const ferry_descriptor,
    ) -> c_int;

    /// For the Fortran module: fills a whole array from device memory.
    pub fn ferry_fortran_copy_from_device(
        #[array] array: *const ferry_descriptor,
        device_ptr: *const c_void,
        device: *const ferry_descriptor,
        stream: *const ferry_descriptor,
    ) -> c_int;

    /// For the Fortran module: `ferry_ao_value`.
    pub fn ferry_fortran_ao_value(
        basis: ferry_basis,
        transp: *const ferry_descriptor,
        point_num: *const ferry_descriptor,
        #[array] coord: *const ferry_descriptor,
        #[array] out: *const ferry_descriptor,
        stream: *const ferry_descriptor,
    ) -> c_int;

    /// For the Fortran module: `ferry_ao_vgl`.
    pub fn ferry_fortran_ao_vgl(
        basis: ferry_basis,
        transp: *const ferry_descriptor,
        point_num: *const ferry_descriptor,
        #[array] coord: *const ferry_descriptor,
        #[array] out: *const ferry_descriptor,
        stream: *const ferry_descriptor,
    ) -> c_int;

    /// For the Fortran module: `ferry_mo_value`.
    pub fn ferry_fortran_mo_value(
        basis: ferry_basis,
        transp: *const ferry_descriptor,
        point_num: *const ferry_descriptor,
        #[array] coord: *const ferry_descriptor,
        #[array] out: *const ferry_descriptor,
        stream: *const ferry_descriptor,
    ) -> c_int;

    /// For the Fortran module: `ferry_mo_vgl`.
    pub fn ferry_fortran_mo_vgl(
        basis: ferry_basis,
        transp: *const ferry_descriptor,
        point_num: *const ferry_descriptor,
        #[array] coord: *const ferry_descriptor,
        #[array] out: *const ferry_descriptor,
        stream: *const ferry_descriptor,
    ) -> c_int;

    /// For the Fortran module: `ferry_parallel_for`.
    pub fn ferry_fortran_parallel_for(
        kernel: ferry_kernel,
        extent: *const ferry_descriptor,
        #[array]
        #[optional]
        a1: *const ferry_descriptor,
        #[array]
        #[optional]
        a2: *const ferry_descriptor,
        #[array]
        #[optional]
        a3: *const ferry_descriptor,
        #[array]
        #[optional]
        a4: *const ferry_descriptor,
        #[array]
        #[optional]
        a5: *const ferry_descriptor,
        #[array]
        #[optional]
        a6: *const ferry_descriptor,
        #[array]
        #[optional]
        a7: *const ferry_descriptor,
        #[array]
        #[optional]
        a8: *const ferry_descriptor,
        #[array]
        #[optional]
        a9: *const ferry_descriptor,
        #[array]
        #[optional]
        a10: *const ferry_descriptor,
        #[array]
        #[optional]
        a11: *const ferry_descriptor,
        #[array]
        #[optional]
        a12: *const ferry_descriptor,
        #[array]
        #[optional]
        a13: *const ferry_descriptor,
        #[array]
        #[optional]
        a14: *const ferry_descriptor,
        #[array]
        #[optional]
        a15: *const ferry_descriptor,
        #[array]
        #[optional]
        a16: *const ferry_descriptor,
        #[array]
        #[optional]
        a17: *const ferry_descriptor,
        #[array]
        #[optional]
        a18: *const ferry_descriptor,
        #[array]
        #[optional]
        a19: *const ferry_descriptor,
        #[array]
        #[optional]
        a20: *const ferry_descriptor,
        #[array]
        #[optional]
        a21: *const ferry_descriptor,
        #[array]
        #[optional]
        a22: *const ferry_descriptor,
        #[array]
        #[optional]
        a23: *const ferry_descriptor,
        #[array]
        #[optional]
        a24: *const ferry_descriptor,
        #[array]
        #[optional]
        a25: *const ferry_descriptor,
        #[array]
        #[optional]
        a26: *const ferry_descriptor,
        #[array]
        #[optional]
        a27: *const ferry_descriptor,
        #[array]
        #[optional]
        a28: *const ferry_descriptor,
        #[array]
        #[optional]
        a29: *const ferry_descriptor,
        #[array]
        #[optional]
        a30: *const ferry_descriptor,
        #[array]
        #[optional]
        a31: *const ferry_descriptor,
        #[array]
        #[optional]
        a32: *const ferry_descriptor,
        device: *const ferry_descriptor,
        stream: *const ferry_descriptor,
    ) -> c_int;

    /// For the Fortran module: records an error that the module found as this thread's last failure.
    /// It returns `status`.
    pub fn ferry_fortran_refuse(status: c_int, message: *const c_char) -> c_int;

    /// Chooses the arithmetic of a basis's kernels: `FERRY_PRECISION_DOUBLE`, the default, or `FERRY_PRECISION_SINGLE`.
    /// The caller's arrays hold doubles either way. Work that is already queued keeps its precision.
    pub fn ferry_basis_set_precision(basis: ferry_basis, precision: c_int) -> c_int;

    /// Sets the size below which terms may be dropped, as `ferry_basis_desc.tolerance` does.
    /// Work that is already queued keeps its tolerance.
    pub fn ferry_basis_set_tolerance(basis: ferry_basis, tolerance: f64) -> c_int;

    /// Philox4x32-10: turns the 4 words of `counter` and the 2 of `key` into 4 random words. `out` may be `counter`.
    /// Kernels have this function too, and the next two.
    pub fn ferry_philox(
        #[host_array] counter: *const u32,
        #[host_array] key: *const u32,
        #[host_array] out: *mut u32,
    ) -> c_int;

    /// A uniform random number strictly between 0 and 1. It depends on the arguments alone, and has the same bits on
    /// every device. Give each walker or particle its own `item`, and each of its numbers its own `draw`.
    pub fn ferry_uniform(seed: u64, item: u64, draw: u64) -> f64;

    /// A normal random number with mean 0 and variance 1, on which all devices agree to rounding. It is independent of
    /// the uniform number with the same arguments.
    pub fn ferry_normal(seed: u64, item: u64, draw: u64) -> f64;

    /// Sets `count` elements of a device or mapped array to the host's `value`, which is read before the call returns.
    /// An element may be anything of up to 256 bytes.
    pub fn ferry_fill(
        #[array] array: *mut c_void,
        count: i64,
        value: *const c_void,
        element_size: usize,
        device: c_int,
        stream: ferry_stream,
    ) -> c_int;

    /// Sets each of `sums` to the sum of `terms` up to it. `mode` is `FERRY_INCLUSIVE` or `FERRY_EXCLUSIVE`, and
    /// `element_type` is a `FERRY_TYPE_*` of 32 or 64 bits. The two arrays may be the same. Integers wrap around, and
    /// floating-point sums repeat bit for bit on a device.
    pub fn ferry_prefix_sum(
        #[array] sums: *mut c_void,
        #[array] terms: *const c_void,
        count: i64,
        element_type: i32,
        mode: c_int,
        device: c_int,
        stream: ferry_stream,
    ) -> c_int;

    /// Sorts `keys` into rising order, in place, and moves `values` with them. Equal keys keep their order, and NaNs go
    /// last. `key_type` is a `FERRY_TYPE_*` of 32 or 64 bits. `value_size` is 4 or 8, or 0 with `values` NULL.
    /// `key_bits` is 0, or fewer bits than an integer key has: then only those lowest bits count, which is faster.
    pub fn ferry_sort_by_key(
        #[array] keys: *mut c_void,
        #[array] values: *mut c_void,
        count: i64,
        key_type: i32,
        value_size: usize,
        #[optional] key_bits: c_int,
        device: c_int,
        stream: ferry_stream,
    ) -> c_int;

    /// For the Fortran module: `ferry_fill`.
    pub fn ferry_fortran_fill(
        #[array] array: *const ferry_descriptor,
        value: *const ferry_descriptor,
        device: *const ferry_descriptor,
        stream: *const ferry_descriptor,
        #[optional] count: *const ferry_descriptor,
    ) -> c_int;

    /// For the Fortran module: `ferry_prefix_sum`.
    pub fn ferry_fortran_prefix_sum(
        #[array] sums: *const ferry_descriptor,
        #[array] terms: *const ferry_descriptor,
        mode: *const ferry_descriptor,
        device: *const ferry_descriptor,
        stream: *const ferry_descriptor,
        #[optional] count: *const ferry_descriptor,
    ) -> c_int;

    /// For the Fortran module: `ferry_sort_by_key`.
    pub fn ferry_fortran_sort_by_key(
        #[array] keys: *const ferry_descriptor,
        #[array]
        #[optional]
        values: *const ferry_descriptor,
        #[optional] key_bits: *const ferry_descriptor,
        device: *const ferry_descriptor,
        stream: *const ferry_descriptor,
        #[optional] count: *const ferry_descriptor,
    ) -> c_int;

    /// `ferry_kernel_create` with a compiler's options: `-I FOLDER` and `-D NAME=VALUE`, split and quoted as in a shell.
    pub fn ferry_kernel_create_with_options(
        source: *const c_char,
        name: *const c_char,
        options: *const c_char,
        kernel: *mut ferry_kernel,
    ) -> c_int;

    /// `ferry_kernel_create_from_file` with the options of `ferry_kernel_create_with_options`.
    pub fn ferry_kernel_create_from_file_with_options(
        path: *const c_char,
        name: *const c_char,
        options: *const c_char,
        kernel: *mut ferry_kernel,
    ) -> c_int;

    /// A structure or a complex number, by value. It is copied by the launch, which checks its size and translates the
    /// mapped pointers in it.
    pub fn ferry_arg_struct(value: *const c_void, bytes: usize) -> ferry_arg;

    /// An array of `count` structures. The launch refuses it unless the kernel's structure has `element_bytes` too.
    pub fn ferry_arg_struct_array(ptr: *const c_void, count: usize, element_bytes: usize) -> ferry_arg;

    /// Copies out the spin of each MO: 0 for up and 1 for down. Unless the MOs are unrestricted, all are 0, and each
    /// MO serves both spins. `spin` has room for `len` values. They last as the occupations do.
    pub fn ferry_basis_get_spins(basis: ferry_basis, #[host_array] spin: *mut i32, #[len_of(spin)] len: i64) -> c_int;

    /// Copies out the energy of each MO, in hartree, as the file has it. `energy` has room for `len` doubles.
    /// They last as the occupations do.
    pub fn ferry_basis_get_energies(
        basis: ferry_basis,
        #[host_array] energy: *mut f64,
        #[len_of(energy)] len: i64,
    ) -> c_int;

    /// Copies out a file's determinants: `coefficient[determinant]`, and `occupied[determinant][electron]`, which
    /// may be NULL. That has the MOs of the up electrons in increasing order, and then those of the down electrons.
    /// MOs count from `index_base`, 0 or 1, in the file's order, whatever `ferry_basis_select_mo` has kept.
    /// A file without a list has the one determinant that its occupations describe.
    pub fn ferry_basis_get_determinants(
        basis: ferry_basis,
        #[host_array] coefficient: *mut f64,
        coefficient_len: i64,
        #[host_array] occupied: *mut i32,
        occupied_len: i64,
        index_base: c_int,
    ) -> c_int;

    /// Copies out, for each nucleus, the electrons that its pseudopotential replaces, and the `ang_mom` that marks
    /// its local channel (TREXIO's `ecp_max_ang_mom_plus_1`). For an all-electron molecule, all are 0.
    pub fn ferry_basis_get_ecp(
        basis: ferry_basis,
        #[host_array] z_core: *mut i32,
        #[len_of(z_core)] z_core_len: i64,
        #[host_array] local_ang_mom: *mut i32,
        #[len_of(local_ang_mom)] local_ang_mom_len: i64,
    ) -> c_int;

    /// Copies out the terms of the pseudopotentials, in the file's order. `term` has room for `len` of them.
    /// Nuclei count from `index_base`, 0 or 1.
    pub fn ferry_basis_get_ecp_terms(
        basis: ferry_basis,
        #[host_array] term: *mut ferry_ecp_term,
        #[len_of(term)] len: i64,
        #[optional(1)] index_base: c_int,
    ) -> c_int;

    /// Computes the AOs' overlap integrals on the host, into `overlap[ao][ao]`, which has room for `len` doubles.
    /// The limits are 32768 AOs and 262144 primitives.
    pub fn ferry_basis_get_overlap(basis: ferry_basis, #[host_array] overlap: *mut f64, len: i64) -> c_int;

    /// Measures how far the MOs of each spin are from orthonormal, which shows a converter's wrong normalisation or
    /// order of components. It runs on the host, in a time that grows as `mo_num * ao_num^2`, within the
    /// limits of `ferry_basis_get_overlap`.
    pub fn ferry_basis_check_orthonormality(basis: ferry_basis, result: *mut ferry_orthonormality) -> c_int;

    /// Attaches a pointer inside a map, as `acc_attach` does: its copy on the device then points to the device's copy of
    /// its target, which must be mapped too. `pointer` is the pointer's own address, such as `&s.x`. Attaching again
    /// raises a count. Updates and exits copy an attached pointer in neither direction.
    pub fn ferry_attach(pointer: *const c_void, device: c_int) -> c_int;

    /// Lowers the count of an attached pointer. At 0 its copy on the device gets the host's value. `flags` is
    /// `FERRY_MAP_RELEASE` or `_DELETE`, or-ed with `_PRESENT`. The end of either map detaches the pointer too.
    pub fn ferry_detach(pointer: *const c_void, #[optional] flags: u32, device: c_int) -> c_int;

    /// The count of the attached pointer at this address: 0 if it is not attached, and `INT64_MAX` on the host.
    pub fn ferry_get_attach_count(pointer: *const c_void, device: c_int) -> i64;

    /// `ferry_map_enter` for each item in turn. If one fails, every map and count is left as it was.
    pub fn ferry_map_enter_all(
        #[len_of(items)] count: i64,
        #[host_array] items: *const ferry_map_item,
        device: c_int,
    ) -> c_int;

    /// `ferry_map_exit` for each item in turn. If one is refused or its copy fails, no map ends and no count changes.
    pub fn ferry_map_exit_all(
        #[len_of(items)] count: i64,
        #[host_array] items: *const ferry_map_item,
        device: c_int,
    ) -> c_int;

    /// For the Fortran module: `ferry_attach`, for the pointers in `parent` that point to `component`.
    pub fn ferry_fortran_attach(
        #[array] parent: *const ferry_descriptor,
        #[array] component: *const ferry_descriptor,
        device: *const ferry_descriptor,
    ) -> c_int;

    /// For the Fortran module: `ferry_detach`.
    pub fn ferry_fortran_detach(
        #[array] parent: *const ferry_descriptor,
        #[array] component: *const ferry_descriptor,
        #[optional] flags: *const ferry_descriptor,
        device: *const ferry_descriptor,
    ) -> c_int;

    /// For the Fortran module: `ferry_get_attach_count`.
    pub fn ferry_fortran_get_attach_count(
        #[array] parent: *const ferry_descriptor,
        #[array] component: *const ferry_descriptor,
        device: *const ferry_descriptor,
    ) -> i64;

    /// For the Fortran module: `ferry_map_enter_all`.
    pub fn ferry_fortran_map_enter_all(
        flags: *const ferry_descriptor,
        #[array]
        #[optional]
        a1: *const ferry_descriptor,
        #[array]
        #[optional]
        a2: *const ferry_descriptor,
        #[array]
        #[optional]
        a3: *const ferry_descriptor,
        #[array]
        #[optional]
        a4: *const ferry_descriptor,
        #[array]
        #[optional]
        a5: *const ferry_descriptor,
        #[array]
        #[optional]
        a6: *const ferry_descriptor,
        #[array]
        #[optional]
        a7: *const ferry_descriptor,
        #[array]
        #[optional]
        a8: *const ferry_descriptor,
        #[array]
        #[optional]
        a9: *const ferry_descriptor,
        #[array]
        #[optional]
        a10: *const ferry_descriptor,
        #[array]
        #[optional]
        a11: *const ferry_descriptor,
        #[array]
        #[optional]
        a12: *const ferry_descriptor,
        #[array]
        #[optional]
        a13: *const ferry_descriptor,
        #[array]
        #[optional]
        a14: *const ferry_descriptor,
        #[array]
        #[optional]
        a15: *const ferry_descriptor,
        #[array]
        #[optional]
        a16: *const ferry_descriptor,
        device: *const ferry_descriptor,
    ) -> c_int;

    /// For the Fortran module: `ferry_map_exit_all`.
    pub fn ferry_fortran_map_exit_all(
        flags: *const ferry_descriptor,
        #[array]
        #[optional]
        a1: *const ferry_descriptor,
        #[array]
        #[optional]
        a2: *const ferry_descriptor,
        #[array]
        #[optional]
        a3: *const ferry_descriptor,
        #[array]
        #[optional]
        a4: *const ferry_descriptor,
        #[array]
        #[optional]
        a5: *const ferry_descriptor,
        #[array]
        #[optional]
        a6: *const ferry_descriptor,
        #[array]
        #[optional]
        a7: *const ferry_descriptor,
        #[array]
        #[optional]
        a8: *const ferry_descriptor,
        #[array]
        #[optional]
        a9: *const ferry_descriptor,
        #[array]
        #[optional]
        a10: *const ferry_descriptor,
        #[array]
        #[optional]
        a11: *const ferry_descriptor,
        #[array]
        #[optional]
        a12: *const ferry_descriptor,
        #[array]
        #[optional]
        a13: *const ferry_descriptor,
        #[array]
        #[optional]
        a14: *const ferry_descriptor,
        #[array]
        #[optional]
        a15: *const ferry_descriptor,
        #[array]
        #[optional]
        a16: *const ferry_descriptor,
        device: *const ferry_descriptor,
    ) -> c_int;

    /// Reads a wave function from a TREXIO file: its orbitals, determinants and pseudopotentials, and its Jastrow
    /// factor if it has one.
    pub fn ferry_wavefunction_read_trexio(path: *const c_char, device: c_int, psi: *mut ferry_wavefunction) -> c_int;

    /// Creates the wave function 1 for these nuclei and electrons, to which the calls below add parts. Without
    /// determinants, it is the Jastrow factor alone. `coord` is `[nucleus][3]`. A charge leaves out the electrons that a
    /// pseudopotential replaces.
    pub fn ferry_wavefunction_create(
        #[len_of(charge)] nucleus_num: i64,
        #[host_array] charge: *const f64,
        #[host_array] coord: *const f64,
        electron_up_num: i64,
        electron_dn_num: i64,
        device: c_int,
        psi: *mut ferry_wavefunction,
    ) -> c_int;

    /// Destroys the handle. Its walkers stay usable.
    pub fn ferry_wavefunction_destroy(psi: ferry_wavefunction) -> c_int;

    /// Gives the sizes of a wave function.
    pub fn ferry_wavefunction_get_info(psi: ferry_wavefunction, info: *mut ferry_wavefunction_info) -> c_int;

    /// Replaces the Jastrow factor; NULL removes it. After this call or any of the setters below, walkers keep their
    /// coordinates, lose a pending proposal, and are evaluated afresh at their next call.
    pub fn ferry_wavefunction_set_jastrow(
        psi: ferry_wavefunction,
        #[optional] desc: *const ferry_jastrow_desc,
    ) -> c_int;

    /// Replaces the orbitals with a copy of the AOs and MOs that `basis` has now. It must have the same nuclei. It may be
    /// on any device.
    pub fn ferry_wavefunction_set_orbitals(psi: ferry_wavefunction, basis: ferry_basis) -> c_int;

    /// Replaces the determinants, which are given as by `ferry_basis_get_determinants`. The orbitals must be there.
    /// With an `occupied_len` of 0, only the coefficients change. With no coefficients, the determinants are removed.
    pub fn ferry_wavefunction_set_determinants(
        psi: ferry_wavefunction,
        #[host_array] coefficient: *const f64,
        #[len_of(coefficient)] determinant_num: i64,
        #[host_array] occupied: *const i32,
        occupied_len: i64,
        #[optional(1)] index_base: c_int,
    ) -> c_int;

    /// Replaces the pseudopotentials, which are given as by `ferry_basis_get_ecp` and `ferry_basis_get_ecp_terms`.
    pub fn ferry_wavefunction_set_ecp(
        psi: ferry_wavefunction,
        #[host_array] local_ang_mom: *const i32,
        #[len_of(local_ang_mom)] nucleus_num: i64,
        #[host_array] term: *const ferry_ecp_term,
        #[len_of(term)] term_num: i64,
        #[optional(1)] index_base: c_int,
    ) -> c_int;

    /// Skips an electron's non-local term at a nucleus where its potential is below `tolerance`, in hartree.
    /// The default is 1e-5, and 0 skips none.
    pub fn ferry_wavefunction_set_ecp_tolerance(psi: ferry_wavefunction, tolerance: f64) -> c_int;

    /// Corrects the MOs' cusps within `r_cusp[nucleus]` of each nucleus, as `ferry_basis_set_cusp` does.
    pub fn ferry_wavefunction_set_cusp(
        psi: ferry_wavefunction,
        #[host_array] r_cusp: *const f64,
        #[len_of(r_cusp)] nucleus_num: i64,
    ) -> c_int;

    /// `ferry_basis_set_precision`, for the wave function's orbitals. All else stays in double precision.
    pub fn ferry_wavefunction_set_precision(psi: ferry_wavefunction, precision: c_int) -> c_int;

    /// `ferry_basis_set_tolerance`, for the wave function's orbitals.
    pub fn ferry_wavefunction_set_tolerance(psi: ferry_wavefunction, tolerance: f64) -> c_int;

    /// Gives the MOs their cusps at the nuclei. Within `r_cusp[nucleus]` bohr, a cubic replaces the part that comes from
    /// that nucleus's s shells. A radius of 0 leaves a nucleus alone, as one with a pseudopotential must be.
    /// `charge` may be NULL for a basis that was read from a file.
    pub fn ferry_basis_set_cusp(
        basis: ferry_basis,
        #[host_array] r_cusp: *const f64,
        #[len_of(r_cusp)] nucleus_num: i64,
        #[host_array]
        #[optional]
        charge: *const f64,
    ) -> c_int;

    /// Creates walkers on the wave function's device, with their electrons spread around the nuclei. Each has N
    /// electrons, those of spin up first. A walker's random numbers depend on the seed and its own number alone.
    pub fn ferry_walkers_create(
        psi: ferry_wavefunction,
        walker_num: i64,
        seed: u64,
        walkers: *mut ferry_walkers,
    ) -> c_int;

    /// `ferry_walkers_create` for a part of a population, which has `preceding_num` walkers before these.
    pub fn ferry_walkers_create_part(
        psi: ferry_wavefunction,
        preceding_num: i64,
        walker_num: i64,
        seed: u64,
        walkers: *mut ferry_walkers,
    ) -> c_int;

    /// Destroys walkers, after their queued work.
    pub fn ferry_walkers_destroy(walkers: ferry_walkers) -> c_int;

    /// Puts the electrons at `coord[walker][N][3]`. In every call on walkers that takes a stream, the arrays are on the
    /// device or mapped.
    #[array_form(ferry_fortran_walkers_set_coord)]
    pub fn ferry_walkers_set_coord(walkers: ferry_walkers, #[array] coord: *const f64, stream: ferry_stream) -> c_int;

    /// Gives `coord[walker][N][3]`.
    #[array_form(ferry_fortran_walkers_get_coord)]
    pub fn ferry_walkers_get_coord(walkers: ferry_walkers, #[array] coord: *mut f64, stream: ferry_stream) -> c_int;

    /// Gives log|psi| and the sign of psi, for each walker. On a node they are -infinity and 0. `sign` may be NULL.
    #[array_form(ferry_fortran_walkers_log_psi)]
    pub fn ferry_walkers_log_psi(
        walkers: ferry_walkers,
        #[array] log_psi: *mut f64,
        #[array]
        #[optional]
        sign: *mut f64,
        stream: ferry_stream,
    ) -> c_int;

    /// Gives `gl[walker][4][N]`: the gradient and the Laplacian of log|psi| for each electron.
    #[array_form(ferry_fortran_walkers_gl)]
    pub fn ferry_walkers_gl(walkers: ferry_walkers, #[array] gl: *mut f64, stream: ferry_stream) -> c_int;

    /// Gives `gradient[walker][3]`, of log|psi| for one electron where it is now. It costs about as much as a proposal.
    #[array_form(ferry_fortran_walkers_gradient)]
    pub fn ferry_walkers_gradient(
        walkers: ferry_walkers,
        electron: i64,
        #[array] gradient: *mut f64,
        stream: ferry_stream,
    ) -> c_int;

    /// Proposes `coord[walker][3]` for one electron, in place of any earlier proposal. It gives the signed
    /// psi(new) / psi(old) for each walker, and `gradient[walker][3]` of log|psi| at the proposal, which may be NULL.
    /// `electron` counts from 0, and with Fortran's arrays from 1.
    #[array_form(ferry_fortran_walkers_propose)]
    pub fn ferry_walkers_propose(
        walkers: ferry_walkers,
        electron: i64,
        #[array] coord: *const f64,
        #[array] ratio: *mut f64,
        #[array]
        #[optional]
        gradient: *mut f64,
        stream: ferry_stream,
    ) -> c_int;

    /// Ends the proposal, and makes the move in each walker whose `mask` is not 0. A move to a node is never made.
    #[array_form(ferry_fortran_walkers_accept)]
    pub fn ferry_walkers_accept(walkers: ferry_walkers, #[array] mask: *const i32, stream: ferry_stream) -> c_int;

    /// Gives `energy[walker][7]`: the local energy, and then its kinetic, electron-electron, electron-nucleus,
    /// nucleus-nucleus, local and non-local parts. Each direction u of the non-local quadrature becomes
    /// `rotation[3][3]` times u. With NULL, each electron gets a fresh random rotation, as sampling needs.
    #[array_form(ferry_fortran_walkers_local_energy)]
    pub fn ferry_walkers_local_energy(
        walkers: ferry_walkers,
        #[array]
        #[optional]
        rotation: *const f64,
        #[array] energy: *mut f64,
        stream: ferry_stream,
    ) -> c_int;

    /// Samples |psi|^2. In each sweep, each electron in turn drifts, diffuses, and is accepted or not by Metropolis's rule.
    pub fn ferry_walkers_sweep(walkers: ferry_walkers, time_step: f64, sweep_num: i64, stream: ferry_stream) -> c_int;

    /// Makes each walker a copy of the walker that `source[walker]` names, all at once. Each keeps its own random numbers.
    /// Walkers count from 0, and with Fortran's arrays from 1. A number that is out of range is refused under
    /// `FERRY_SYNC`. On a stream it cannot be, and that walker becomes NaN.
    #[array_form(ferry_fortran_walkers_copy)]
    pub fn ferry_walkers_copy(walkers: ferry_walkers, #[array] source: *const i32, stream: ferry_stream) -> c_int;

    /// Gives how many moves each walker has made since it was created.
    #[array_form(ferry_fortran_walkers_get_accepted)]
    pub fn ferry_walkers_get_accepted(
        walkers: ferry_walkers,
        #[array] accepted: *mut i64,
        stream: ferry_stream,
    ) -> c_int;

    /// Gives the sum of some parts of the Jastrow exponent J, for each walker. `parts` combines `FERRY_JASTROW_EE`, `_EN`
    /// and `_EEN`. With `FERRY_JASTROW_EXP` too, it gives the exponential of that sum.
    #[array_form(ferry_fortran_walkers_jastrow)]
    pub fn ferry_walkers_jastrow(
        walkers: ferry_walkers,
        parts: c_int,
        #[array] value: *mut f64,
        stream: ferry_stream,
    ) -> c_int;

    /// Gives `gl[walker][4][N]`: each electron's gradient and Laplacian of what `ferry_walkers_jastrow` gives.
    #[array_form(ferry_fortran_walkers_jastrow_gl)]
    pub fn ferry_walkers_jastrow_gl(
        walkers: ferry_walkers,
        parts: c_int,
        #[array] gl: *mut f64,
        stream: ferry_stream,
    ) -> c_int;

    /// Gives what moving one electron to `coord[walker][3]` would add to the sum of some parts of J, to that electron's
    /// `gradient[walker][3]` of the sum, and to every electron's `gl[walker][4][N]`. Any of the three may be NULL. It
    /// makes no proposal, and ends none. `electron` counts from 0, and with Fortran's arrays from 1.
    #[array_form(ferry_fortran_walkers_jastrow_change)]
    pub fn ferry_walkers_jastrow_change(
        walkers: ferry_walkers,
        parts: c_int,
        electron: i64,
        #[array] coord: *const f64,
        #[array]
        #[optional]
        value: *mut f64,
        #[array]
        #[optional]
        gradient: *mut f64,
        #[array]
        #[optional]
        gl: *mut f64,
        stream: ferry_stream,
    ) -> c_int;

    /// `ferry_basis_create`, with the two things that a TREXIO file may add. The radial part of a shell gets the factor
    /// r^`r_power[shell]`. `ao_shell[ao]` orders the AOs: those that name one shell are its components in turn, and
    /// `ao_factor` is in this order too. Shells count from the description's `index_base`.
    pub fn ferry_basis_create_general(
        desc: *const ferry_basis_desc,
        #[host_array] r_power: *const i32,
        #[len_of(r_power)] r_power_len: i64,
        #[host_array] ao_shell: *const i32,
        #[len_of(ao_shell)] ao_shell_len: i64,
        device: c_int,
        basis: *mut ferry_basis,
    ) -> c_int;

    /// Copies out one of the real arrays that define a basis, as it was given. `name` is "shell_factor", "exponent",
    /// "coefficient", "prim_factor" or "ao_factor". `values` has room for `len` doubles.
    pub fn ferry_basis_get_reals(
        basis: ferry_basis,
        name: *const c_char,
        #[host_array] values: *mut f64,
        #[len_of(values)] len: i64,
    ) -> c_int;

    /// `ferry_basis_get_reals` for "shell_nucleus", "shell_ang_mom", "r_power", "prim_shell" and "ao_shell". Nuclei and
    /// shells count from `index_base`, 0 or 1.
    pub fn ferry_basis_get_integers(
        basis: ferry_basis,
        name: *const c_char,
        #[host_array] values: *mut i32,
        #[len_of(values)] len: i64,
        #[optional(1)] index_base: c_int,
    ) -> c_int;
}
