/* For Fortran compilers other than gfortran and LLVM flang: rewrites their array descriptors into
 * gfortran's layout, which the library reads. Build it against that compiler's own ISO_Fortran_binding.h,
 * and link it with ferry.F90. MIT or Apache-2.0. */
@notice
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
@forwarders
