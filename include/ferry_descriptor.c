/* For Fortran compilers other than gfortran and LLVM flang: rewrites their array descriptors into
 * gfortran's layout, which the library reads. Build it against that compiler's own ISO_Fortran_binding.h,
 * and link it with ferry.F90. MIT or Apache-2.0. */
/* Generated from ferry's src/capi/declarations.rs and tests/bindings/templates: edit those. */
#include <ISO_Fortran_binding.h>

#include "ferry.h"

typedef struct {
  void *address;
  size_t element_size;
  int version;
  int8_t rank, attribute, type, kind;
  struct {
    ptrdiff_t lower_bound, extent, stride;
  } dim[CFI_MAX_RANK];
} gfortran_descriptor;

/* gfortran's type codes. */
enum { INTEGER = 1, LOGICAL, REAL, COMPLEX, CHARACTER, STRUCT, C_POINTER };

/* This cannot be a switch, because the standard lets codes be equal. */
static int8_t type_of(const CFI_cdesc_t *from) {
  const CFI_type_t t = from->type;
  if (t == CFI_type_int8_t || t == CFI_type_int16_t || t == CFI_type_int32_t || t == CFI_type_int64_t ||
      t == CFI_type_signed_char || t == CFI_type_short || t == CFI_type_int || t == CFI_type_long ||
      t == CFI_type_long_long)
    return INTEGER;
  if (t == CFI_type_float || t == CFI_type_double) return REAL;
  if (t == CFI_type_float_Complex || t == CFI_type_double_Complex) return COMPLEX;
  /* flang borrows the int_least codes for its wider logicals. An integer has matched above. */
  if (t == CFI_type_Bool || t == CFI_type_int_least16_t || t == CFI_type_int_least32_t || t == CFI_type_int_least64_t)
    return LOGICAL;
#ifdef CFI_type_Logical
  if ((t & CFI_type_mask) == CFI_type_Logical) return LOGICAL;
#endif
  if (t == CFI_type_char) return CHARACTER;
  return t == CFI_type_cptr ? C_POINTER : STRUCT;
}

static const ferry_descriptor *rewrite(const CFI_cdesc_t *from, gfortran_descriptor *to) {
  if (!from) return NULL;
  to->address = from->base_addr;
  to->element_size = from->elem_len;
  to->version = 1;
  to->rank = (int8_t)from->rank;
  to->attribute = to->kind = 0;
  to->type = type_of(from);
  for (int i = 0; i < from->rank; i++) {
    to->dim[i].lower_bound = from->dim[i].lower_bound;
    to->dim[i].extent = from->dim[i].extent;
    to->dim[i].stride = from->dim[i].sm;
  }
  return (const ferry_descriptor *)to;
}

/* The rewritten descriptor lasts until the calling function returns. */
#define REWRITE(name) rewrite(name, &(gfortran_descriptor){0})

int ferry_portable_map_enter(const CFI_cdesc_t *array, const CFI_cdesc_t *flags, const CFI_cdesc_t *device,
    const CFI_cdesc_t *count) {
  return ferry_fortran_map_enter(REWRITE(array), REWRITE(flags), REWRITE(device), REWRITE(count));
}

int ferry_portable_map_exit(const CFI_cdesc_t *array, const CFI_cdesc_t *flags, const CFI_cdesc_t *device,
    const CFI_cdesc_t *count) {
  return ferry_fortran_map_exit(REWRITE(array), REWRITE(flags), REWRITE(device), REWRITE(count));
}

int64_t ferry_portable_get_map_count(const CFI_cdesc_t *array, const CFI_cdesc_t *device) {
  return ferry_fortran_get_map_count(REWRITE(array), REWRITE(device));
}

int ferry_portable_update_to(const CFI_cdesc_t *array, const CFI_cdesc_t *device, const CFI_cdesc_t *stream,
    const CFI_cdesc_t *flags, const CFI_cdesc_t *count) {
  return ferry_fortran_update_to(REWRITE(array), REWRITE(device), REWRITE(stream), REWRITE(flags), REWRITE(count));
}

int ferry_portable_update_from(const CFI_cdesc_t *array, const CFI_cdesc_t *device, const CFI_cdesc_t *stream,
    const CFI_cdesc_t *flags, const CFI_cdesc_t *count) {
  return ferry_fortran_update_from(REWRITE(array), REWRITE(device), REWRITE(stream), REWRITE(flags), REWRITE(count));
}

int ferry_portable_target_is_present(const CFI_cdesc_t *array, const CFI_cdesc_t *device) {
  return ferry_fortran_target_is_present(REWRITE(array), REWRITE(device));
}

int ferry_portable_target_is_accessible(const CFI_cdesc_t *array, const CFI_cdesc_t *device) {
  return ferry_fortran_target_is_accessible(REWRITE(array), REWRITE(device));
}

void *ferry_portable_get_mapped_ptr(const CFI_cdesc_t *array, const CFI_cdesc_t *device) {
  return ferry_fortran_get_mapped_ptr(REWRITE(array), REWRITE(device));
}

int ferry_portable_target_associate_ptr(const CFI_cdesc_t *array, const void *device_ptr, const CFI_cdesc_t *device) {
  return ferry_fortran_target_associate_ptr(REWRITE(array), device_ptr, REWRITE(device));
}

int ferry_portable_target_disassociate_ptr(const CFI_cdesc_t *array, const CFI_cdesc_t *device) {
  return ferry_fortran_target_disassociate_ptr(REWRITE(array), REWRITE(device));
}

int ferry_portable_target_prefetch(const CFI_cdesc_t *array, const CFI_cdesc_t *device, const CFI_cdesc_t *stream) {
  return ferry_fortran_target_prefetch(REWRITE(array), REWRITE(device), REWRITE(stream));
}

int ferry_portable_copy_to_device(void *device_ptr, const CFI_cdesc_t *array, const CFI_cdesc_t *device,
    const CFI_cdesc_t *stream) {
  return ferry_fortran_copy_to_device(device_ptr, REWRITE(array), REWRITE(device), REWRITE(stream));
}

int ferry_portable_copy_from_device(const CFI_cdesc_t *array, const void *device_ptr, const CFI_cdesc_t *device,
    const CFI_cdesc_t *stream) {
  return ferry_fortran_copy_from_device(REWRITE(array), device_ptr, REWRITE(device), REWRITE(stream));
}

int ferry_portable_ao_value(ferry_basis basis, const CFI_cdesc_t *transp, const CFI_cdesc_t *point_num,
    const CFI_cdesc_t *coord, const CFI_cdesc_t *out, const CFI_cdesc_t *stream) {
  return ferry_fortran_ao_value(basis, REWRITE(transp), REWRITE(point_num), REWRITE(coord), REWRITE(out),
    REWRITE(stream));
}

int ferry_portable_ao_vgl(ferry_basis basis, const CFI_cdesc_t *transp, const CFI_cdesc_t *point_num,
    const CFI_cdesc_t *coord, const CFI_cdesc_t *out, const CFI_cdesc_t *stream) {
  return ferry_fortran_ao_vgl(basis, REWRITE(transp), REWRITE(point_num), REWRITE(coord), REWRITE(out),
    REWRITE(stream));
}

int ferry_portable_mo_value(ferry_basis basis, const CFI_cdesc_t *transp, const CFI_cdesc_t *point_num,
    const CFI_cdesc_t *coord, const CFI_cdesc_t *out, const CFI_cdesc_t *stream) {
  return ferry_fortran_mo_value(basis, REWRITE(transp), REWRITE(point_num), REWRITE(coord), REWRITE(out),
    REWRITE(stream));
}

int ferry_portable_mo_vgl(ferry_basis basis, const CFI_cdesc_t *transp, const CFI_cdesc_t *point_num,
    const CFI_cdesc_t *coord, const CFI_cdesc_t *out, const CFI_cdesc_t *stream) {
  return ferry_fortran_mo_vgl(basis, REWRITE(transp), REWRITE(point_num), REWRITE(coord), REWRITE(out),
    REWRITE(stream));
}

int ferry_portable_parallel_for(ferry_kernel kernel, const CFI_cdesc_t *extent, const CFI_cdesc_t *a1,
    const CFI_cdesc_t *a2, const CFI_cdesc_t *a3, const CFI_cdesc_t *a4, const CFI_cdesc_t *a5,
    const CFI_cdesc_t *a6, const CFI_cdesc_t *a7, const CFI_cdesc_t *a8, const CFI_cdesc_t *a9,
    const CFI_cdesc_t *a10, const CFI_cdesc_t *a11, const CFI_cdesc_t *a12, const CFI_cdesc_t *a13,
    const CFI_cdesc_t *a14, const CFI_cdesc_t *a15, const CFI_cdesc_t *a16, const CFI_cdesc_t *a17,
    const CFI_cdesc_t *a18, const CFI_cdesc_t *a19, const CFI_cdesc_t *a20, const CFI_cdesc_t *a21,
    const CFI_cdesc_t *a22, const CFI_cdesc_t *a23, const CFI_cdesc_t *a24, const CFI_cdesc_t *a25,
    const CFI_cdesc_t *a26, const CFI_cdesc_t *a27, const CFI_cdesc_t *a28, const CFI_cdesc_t *a29,
    const CFI_cdesc_t *a30, const CFI_cdesc_t *a31, const CFI_cdesc_t *a32, const CFI_cdesc_t *device,
    const CFI_cdesc_t *stream) {
  return ferry_fortran_parallel_for(kernel, REWRITE(extent), REWRITE(a1), REWRITE(a2), REWRITE(a3), REWRITE(a4),
    REWRITE(a5), REWRITE(a6), REWRITE(a7), REWRITE(a8), REWRITE(a9), REWRITE(a10), REWRITE(a11), REWRITE(a12),
    REWRITE(a13), REWRITE(a14), REWRITE(a15), REWRITE(a16), REWRITE(a17), REWRITE(a18), REWRITE(a19), REWRITE(a20),
    REWRITE(a21), REWRITE(a22), REWRITE(a23), REWRITE(a24), REWRITE(a25), REWRITE(a26), REWRITE(a27), REWRITE(a28),
    REWRITE(a29), REWRITE(a30), REWRITE(a31), REWRITE(a32), REWRITE(device), REWRITE(stream));
}

int ferry_portable_fill(const CFI_cdesc_t *array, const CFI_cdesc_t *value, const CFI_cdesc_t *device,
    const CFI_cdesc_t *stream, const CFI_cdesc_t *count) {
  return ferry_fortran_fill(REWRITE(array), REWRITE(value), REWRITE(device), REWRITE(stream), REWRITE(count));
}

int ferry_portable_prefix_sum(const CFI_cdesc_t *sums, const CFI_cdesc_t *terms, const CFI_cdesc_t *mode,
    const CFI_cdesc_t *device, const CFI_cdesc_t *stream, const CFI_cdesc_t *count) {
  return ferry_fortran_prefix_sum(REWRITE(sums), REWRITE(terms), REWRITE(mode), REWRITE(device), REWRITE(stream),
    REWRITE(count));
}

int ferry_portable_sort_by_key(const CFI_cdesc_t *keys, const CFI_cdesc_t *values, const CFI_cdesc_t *key_bits,
    const CFI_cdesc_t *device, const CFI_cdesc_t *stream, const CFI_cdesc_t *count) {
  return ferry_fortran_sort_by_key(REWRITE(keys), REWRITE(values), REWRITE(key_bits), REWRITE(device),
    REWRITE(stream), REWRITE(count));
}

int ferry_portable_attach(const CFI_cdesc_t *parent, const CFI_cdesc_t *component, const CFI_cdesc_t *device) {
  return ferry_fortran_attach(REWRITE(parent), REWRITE(component), REWRITE(device));
}

int ferry_portable_detach(const CFI_cdesc_t *parent, const CFI_cdesc_t *component, const CFI_cdesc_t *flags,
    const CFI_cdesc_t *device) {
  return ferry_fortran_detach(REWRITE(parent), REWRITE(component), REWRITE(flags), REWRITE(device));
}

int64_t ferry_portable_get_attach_count(const CFI_cdesc_t *parent, const CFI_cdesc_t *component,
    const CFI_cdesc_t *device) {
  return ferry_fortran_get_attach_count(REWRITE(parent), REWRITE(component), REWRITE(device));
}

int ferry_portable_map_enter_all(const CFI_cdesc_t *flags, const CFI_cdesc_t *a1, const CFI_cdesc_t *a2,
    const CFI_cdesc_t *a3, const CFI_cdesc_t *a4, const CFI_cdesc_t *a5, const CFI_cdesc_t *a6,
    const CFI_cdesc_t *a7, const CFI_cdesc_t *a8, const CFI_cdesc_t *a9, const CFI_cdesc_t *a10,
    const CFI_cdesc_t *a11, const CFI_cdesc_t *a12, const CFI_cdesc_t *a13, const CFI_cdesc_t *a14,
    const CFI_cdesc_t *a15, const CFI_cdesc_t *a16, const CFI_cdesc_t *device) {
  return ferry_fortran_map_enter_all(REWRITE(flags), REWRITE(a1), REWRITE(a2), REWRITE(a3), REWRITE(a4), REWRITE(a5),
    REWRITE(a6), REWRITE(a7), REWRITE(a8), REWRITE(a9), REWRITE(a10), REWRITE(a11), REWRITE(a12), REWRITE(a13),
    REWRITE(a14), REWRITE(a15), REWRITE(a16), REWRITE(device));
}

int ferry_portable_map_exit_all(const CFI_cdesc_t *flags, const CFI_cdesc_t *a1, const CFI_cdesc_t *a2,
    const CFI_cdesc_t *a3, const CFI_cdesc_t *a4, const CFI_cdesc_t *a5, const CFI_cdesc_t *a6,
    const CFI_cdesc_t *a7, const CFI_cdesc_t *a8, const CFI_cdesc_t *a9, const CFI_cdesc_t *a10,
    const CFI_cdesc_t *a11, const CFI_cdesc_t *a12, const CFI_cdesc_t *a13, const CFI_cdesc_t *a14,
    const CFI_cdesc_t *a15, const CFI_cdesc_t *a16, const CFI_cdesc_t *device) {
  return ferry_fortran_map_exit_all(REWRITE(flags), REWRITE(a1), REWRITE(a2), REWRITE(a3), REWRITE(a4), REWRITE(a5),
    REWRITE(a6), REWRITE(a7), REWRITE(a8), REWRITE(a9), REWRITE(a10), REWRITE(a11), REWRITE(a12), REWRITE(a13),
    REWRITE(a14), REWRITE(a15), REWRITE(a16), REWRITE(device));
}

int ferry_portable_walkers_set_coord(const CFI_cdesc_t *walkers, const CFI_cdesc_t *coord, const CFI_cdesc_t *stream) {
  return ferry_fortran_walkers_set_coord(REWRITE(walkers), REWRITE(coord), REWRITE(stream));
}

int ferry_portable_walkers_get_coord(const CFI_cdesc_t *walkers, const CFI_cdesc_t *coord, const CFI_cdesc_t *stream) {
  return ferry_fortran_walkers_get_coord(REWRITE(walkers), REWRITE(coord), REWRITE(stream));
}

int ferry_portable_walkers_log_psi(const CFI_cdesc_t *walkers, const CFI_cdesc_t *log_psi, const CFI_cdesc_t *sign,
    const CFI_cdesc_t *stream) {
  return ferry_fortran_walkers_log_psi(REWRITE(walkers), REWRITE(log_psi), REWRITE(sign), REWRITE(stream));
}

int ferry_portable_walkers_gl(const CFI_cdesc_t *walkers, const CFI_cdesc_t *gl, const CFI_cdesc_t *stream) {
  return ferry_fortran_walkers_gl(REWRITE(walkers), REWRITE(gl), REWRITE(stream));
}

int ferry_portable_walkers_gradient(const CFI_cdesc_t *walkers, const CFI_cdesc_t *electron,
    const CFI_cdesc_t *gradient, const CFI_cdesc_t *stream) {
  return ferry_fortran_walkers_gradient(REWRITE(walkers), REWRITE(electron), REWRITE(gradient), REWRITE(stream));
}

int ferry_portable_walkers_propose(const CFI_cdesc_t *walkers, const CFI_cdesc_t *electron, const CFI_cdesc_t *coord,
    const CFI_cdesc_t *ratio, const CFI_cdesc_t *gradient, const CFI_cdesc_t *stream) {
  return ferry_fortran_walkers_propose(REWRITE(walkers), REWRITE(electron), REWRITE(coord), REWRITE(ratio),
    REWRITE(gradient), REWRITE(stream));
}

int ferry_portable_walkers_accept(const CFI_cdesc_t *walkers, const CFI_cdesc_t *mask, const CFI_cdesc_t *stream) {
  return ferry_fortran_walkers_accept(REWRITE(walkers), REWRITE(mask), REWRITE(stream));
}

int ferry_portable_walkers_local_energy(const CFI_cdesc_t *walkers, const CFI_cdesc_t *rotation,
    const CFI_cdesc_t *energy, const CFI_cdesc_t *stream) {
  return ferry_fortran_walkers_local_energy(REWRITE(walkers), REWRITE(rotation), REWRITE(energy), REWRITE(stream));
}

int ferry_portable_walkers_copy(const CFI_cdesc_t *walkers, const CFI_cdesc_t *source, const CFI_cdesc_t *stream) {
  return ferry_fortran_walkers_copy(REWRITE(walkers), REWRITE(source), REWRITE(stream));
}

int ferry_portable_walkers_get_accepted(const CFI_cdesc_t *walkers, const CFI_cdesc_t *accepted,
    const CFI_cdesc_t *stream) {
  return ferry_fortran_walkers_get_accepted(REWRITE(walkers), REWRITE(accepted), REWRITE(stream));
}

int ferry_portable_walkers_jastrow(const CFI_cdesc_t *walkers, const CFI_cdesc_t *parts, const CFI_cdesc_t *value,
    const CFI_cdesc_t *stream) {
  return ferry_fortran_walkers_jastrow(REWRITE(walkers), REWRITE(parts), REWRITE(value), REWRITE(stream));
}

int ferry_portable_walkers_jastrow_gl(const CFI_cdesc_t *walkers, const CFI_cdesc_t *parts, const CFI_cdesc_t *gl,
    const CFI_cdesc_t *stream) {
  return ferry_fortran_walkers_jastrow_gl(REWRITE(walkers), REWRITE(parts), REWRITE(gl), REWRITE(stream));
}

int ferry_portable_walkers_jastrow_change(const CFI_cdesc_t *walkers, const CFI_cdesc_t *parts,
    const CFI_cdesc_t *electron, const CFI_cdesc_t *coord, const CFI_cdesc_t *value, const CFI_cdesc_t *gradient,
    const CFI_cdesc_t *gl, const CFI_cdesc_t *stream) {
  return ferry_fortran_walkers_jastrow_change(REWRITE(walkers), REWRITE(parts), REWRITE(electron), REWRITE(coord),
    REWRITE(value), REWRITE(gradient), REWRITE(gl), REWRITE(stream));
}
