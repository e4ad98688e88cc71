/* The interface of qmckl_gpu, served by ferry on any of its devices. This library is independent of QMCkl's authors.
 *
 * Each call does what its namesake in qmckl.h does, and a context serves the calls of both headers. An array is memory of
 * the context's device, from qmckl_malloc_device or ferry_target_alloc. A host array works too, at the cost of a copy.
 * Counts and file names are on the host. A call returns when its work has finished. */
#ifndef FERRY_QMCKL_GPU_H
#define FERRY_QMCKL_GPU_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef int64_t qmckl_context_device;
typedef int32_t qmckl_exit_code_device;

/* Only the size is read. */
typedef struct qmckl_memory_info_struct {
  size_t size;
  void *pointer;
} qmckl_memory_info_struct_device;

static const qmckl_memory_info_struct_device qmckl_memory_info_struct_zero_device = {0, NULL};

#define QMCKL_NULL_CONTEXT_DEVICE ((qmckl_context_device)0)

#define QMCKL_SUCCESS_DEVICE ((qmckl_exit_code_device)0)
#define QMCKL_INVALID_ARG_1_DEVICE ((qmckl_exit_code_device)1)
#define QMCKL_INVALID_ARG_2_DEVICE ((qmckl_exit_code_device)2)
#define QMCKL_INVALID_ARG_3_DEVICE ((qmckl_exit_code_device)3)
#define QMCKL_INVALID_ARG_4_DEVICE ((qmckl_exit_code_device)4)
#define QMCKL_INVALID_ARG_5_DEVICE ((qmckl_exit_code_device)5)
#define QMCKL_INVALID_ARG_6_DEVICE ((qmckl_exit_code_device)6)
#define QMCKL_INVALID_ARG_7_DEVICE ((qmckl_exit_code_device)7)
#define QMCKL_INVALID_ARG_8_DEVICE ((qmckl_exit_code_device)8)
#define QMCKL_INVALID_ARG_9_DEVICE ((qmckl_exit_code_device)9)
#define QMCKL_INVALID_ARG_10_DEVICE ((qmckl_exit_code_device)10)
#define QMCKL_INVALID_ARG_11_DEVICE ((qmckl_exit_code_device)11)
#define QMCKL_INVALID_ARG_12_DEVICE ((qmckl_exit_code_device)12)
#define QMCKL_INVALID_ARG_13_DEVICE ((qmckl_exit_code_device)13)
#define QMCKL_INVALID_ARG_14_DEVICE ((qmckl_exit_code_device)14)
#define QMCKL_INVALID_ARG_15_DEVICE ((qmckl_exit_code_device)15)
#define QMCKL_INVALID_ARG_16_DEVICE ((qmckl_exit_code_device)16)
#define QMCKL_INVALID_ARG_17_DEVICE ((qmckl_exit_code_device)17)
#define QMCKL_INVALID_ARG_18_DEVICE ((qmckl_exit_code_device)18)
#define QMCKL_INVALID_ARG_19_DEVICE ((qmckl_exit_code_device)19)
#define QMCKL_INVALID_ARG_20_DEVICE ((qmckl_exit_code_device)20)
#define QMCKL_FAILURE_DEVICE ((qmckl_exit_code_device)101)
#define QMCKL_ERRNO_DEVICE ((qmckl_exit_code_device)102)
#define QMCKL_INVALID_CONTEXT_DEVICE ((qmckl_exit_code_device)103)
#define QMCKL_ALLOCATION_FAILED_DEVICE ((qmckl_exit_code_device)104)
#define QMCKL_DEALLOCATION_FAILED_DEVICE ((qmckl_exit_code_device)105)
#define QMCKL_NOT_PROVIDED_DEVICE ((qmckl_exit_code_device)106)
#define QMCKL_OUT_OF_BOUNDS_DEVICE ((qmckl_exit_code_device)107)
#define QMCKL_ALREADY_SET_DEVICE ((qmckl_exit_code_device)108)
#define QMCKL_INVALID_EXIT_CODE_DEVICE ((qmckl_exit_code_device)109)

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Contexts and memory ---- */

/* `device_id` is ferry's number of the device. */
qmckl_context_device qmckl_context_create_device(int32_t device_id);
qmckl_exit_code_device qmckl_context_destroy_device(qmckl_context_device context);
qmckl_exit_code_device qmckl_context_touch_device(qmckl_context_device context);
qmckl_exit_code_device qmckl_trexio_read_device(qmckl_context_device context, const char *file_name, int64_t size_max);

/* Sizes are in bytes. The memory lasts until it is freed, or until the context is destroyed. A failure gives NULL. */
void *qmckl_malloc_device(qmckl_context_device context, int64_t size);
void *qmckl_malloc_host(qmckl_context_device context, qmckl_memory_info_struct_device size);
qmckl_exit_code_device qmckl_free_device(qmckl_context_device context, void *ptr);
qmckl_exit_code_device qmckl_free_host(qmckl_context_device context, void *ptr);
qmckl_exit_code_device qmckl_memcpy_H2D(qmckl_context_device context, void *dest, const void *src, int64_t size);
qmckl_exit_code_device qmckl_memcpy_D2H(qmckl_context_device context, void *dest, const void *src, int64_t size);
qmckl_exit_code_device qmckl_memcpy_D2D(qmckl_context_device context, void *dest, const void *src, int64_t size);

/* ---- Nuclei, electrons and points ---- */

qmckl_exit_code_device qmckl_set_nucleus_num_device(qmckl_context_device context, int64_t num);
qmckl_exit_code_device qmckl_set_nucleus_charge_device(qmckl_context_device context, const double *charge,
                                                       int64_t size_max);
qmckl_exit_code_device qmckl_set_nucleus_coord_device(qmckl_context_device context, char transp, const double *coord,
                                                      int64_t size_max);
qmckl_exit_code_device qmckl_get_nucleus_num_device(qmckl_context_device context, int64_t *num);
qmckl_exit_code_device qmckl_get_nucleus_charge_device(qmckl_context_device context, double *charge, int64_t size_max);
qmckl_exit_code_device qmckl_get_nucleus_coord_device(qmckl_context_device context, char transp, double *coord,
                                                      int64_t size_max);

qmckl_exit_code_device qmckl_set_electron_num_device(qmckl_context_device context, int64_t up_num, int64_t down_num);
qmckl_exit_code_device qmckl_set_electron_coord_device(qmckl_context_device context, char transp, int64_t walk_num,
                                                       const double *coord, int64_t size_max);
qmckl_exit_code_device qmckl_get_electron_coord_device(qmckl_context_device context, char transp, double *coord,
                                                       int64_t size_max);
qmckl_exit_code_device qmckl_set_point_device(qmckl_context_device context, char transp, int64_t num,
                                              const double *coord, int64_t size_max);
qmckl_exit_code_device qmckl_get_point_device(qmckl_context_device context, char transp, double *coord,
                                              int64_t size_max);

/* ---- Orbitals ---- */

qmckl_exit_code_device qmckl_set_ao_basis_type_device(qmckl_context_device context, char basis_type);
qmckl_exit_code_device qmckl_set_ao_basis_shell_num_device(qmckl_context_device context, int64_t num);
qmckl_exit_code_device qmckl_set_ao_basis_prim_num_device(qmckl_context_device context, int64_t num);
qmckl_exit_code_device qmckl_set_ao_basis_ao_num_device(qmckl_context_device context, int64_t num);
qmckl_exit_code_device qmckl_set_ao_basis_nucleus_index_device(qmckl_context_device context,
                                                               const int64_t *nucleus_index, int64_t size_max);
qmckl_exit_code_device qmckl_set_ao_basis_nucleus_shell_num_device(qmckl_context_device context,
                                                                   const int64_t *nucleus_shell_num, int64_t size_max);
qmckl_exit_code_device qmckl_set_ao_basis_shell_ang_mom_device(qmckl_context_device context,
                                                               const int32_t *shell_ang_mom, int64_t size_max);
qmckl_exit_code_device qmckl_set_ao_basis_shell_prim_num_device(qmckl_context_device context,
                                                                const int64_t *shell_prim_num, int64_t size_max);
qmckl_exit_code_device qmckl_set_ao_basis_shell_prim_index_device(qmckl_context_device context,
                                                                  const int64_t *shell_prim_index, int64_t size_max);
qmckl_exit_code_device qmckl_set_ao_basis_shell_factor_device(qmckl_context_device context, const double *shell_factor,
                                                              int64_t size_max);
qmckl_exit_code_device qmckl_set_ao_basis_exponent_device(qmckl_context_device context, const double *exponent,
                                                          int64_t size_max);
qmckl_exit_code_device qmckl_set_ao_basis_coefficient_device(qmckl_context_device context, const double *coefficient,
                                                             int64_t size_max);
qmckl_exit_code_device qmckl_set_ao_basis_prim_factor_device(qmckl_context_device context, const double *prim_factor,
                                                             int64_t size_max);
qmckl_exit_code_device qmckl_set_ao_basis_ao_factor_device(qmckl_context_device context, const double *ao_factor,
                                                           int64_t size_max);

qmckl_exit_code_device qmckl_get_ao_basis_ao_num_device(qmckl_context_device context, int64_t *num);
qmckl_exit_code_device qmckl_get_ao_basis_ao_value_device(qmckl_context_device context, double *ao_value,
                                                          int64_t size_max);
qmckl_exit_code_device qmckl_get_ao_basis_ao_value_inplace_device(qmckl_context_device context, double *ao_value,
                                                                  int64_t size_max);
qmckl_exit_code_device qmckl_get_ao_basis_ao_vgl_device(qmckl_context_device context, double *ao_vgl, int64_t size_max);
qmckl_exit_code_device qmckl_get_ao_basis_ao_vgl_inplace_device(qmckl_context_device context, double *ao_vgl,
                                                                int64_t size_max);

qmckl_exit_code_device qmckl_set_mo_basis_mo_num_device(qmckl_context_device context, int64_t mo_num);
qmckl_exit_code_device qmckl_set_mo_basis_coefficient_device(qmckl_context_device context, const double *coefficient);
qmckl_exit_code_device qmckl_mo_basis_select_mo_device(qmckl_context_device context, const int32_t keep[],
                                                       int64_t size_max);
qmckl_exit_code_device qmckl_get_mo_basis_mo_num_device(qmckl_context_device context, int64_t *num);
qmckl_exit_code_device qmckl_get_mo_basis_mo_value_device(qmckl_context_device context, double *mo_value,
                                                          int64_t size_max);
qmckl_exit_code_device qmckl_get_mo_basis_mo_value_inplace_device(qmckl_context_device context, double *mo_value,
                                                                  int64_t size_max);
qmckl_exit_code_device qmckl_get_mo_basis_mo_vgl_device(qmckl_context_device context, double *mo_vgl, int64_t size_max);
qmckl_exit_code_device qmckl_get_mo_basis_mo_vgl_inplace_device(qmckl_context_device context, double *mo_vgl,
                                                                int64_t size_max);

/* ---- The Jastrow factor, which here depends on the spins unless qmckl.h's setter says otherwise ---- */

qmckl_exit_code_device qmckl_set_jastrow_aord_num_device(qmckl_context_device context, int64_t aord_num);
qmckl_exit_code_device qmckl_set_jastrow_bord_num_device(qmckl_context_device context, int64_t bord_num);
qmckl_exit_code_device qmckl_set_jastrow_cord_num_device(qmckl_context_device context, int64_t cord_num);
qmckl_exit_code_device qmckl_set_jastrow_type_nucl_num_device(qmckl_context_device context, int64_t type_nucl_num);
/* Types count from 0. If none is 0 and one equals their number, they count from 1, as older programs have it. */
qmckl_exit_code_device qmckl_set_jastrow_type_nucl_vector_device(qmckl_context_device context,
                                                                 const int64_t *type_nucl_vector, int64_t size_max);
qmckl_exit_code_device qmckl_set_jastrow_a_vector_device(qmckl_context_device context, const double *a_vector,
                                                         int64_t size_max);
qmckl_exit_code_device qmckl_set_jastrow_b_vector_device(qmckl_context_device context, const double *b_vector,
                                                         int64_t size_max);
qmckl_exit_code_device qmckl_set_jastrow_c_vector_device(qmckl_context_device context, const double *c_vector,
                                                         int64_t size_max);
qmckl_exit_code_device qmckl_set_jastrow_rescale_factor_ee_device(qmckl_context_device context, double kappa_ee);
qmckl_exit_code_device qmckl_set_jastrow_rescale_factor_en_device(qmckl_context_device context, const double *kappa_en,
                                                                  int64_t size_max);
qmckl_exit_code_device qmckl_get_jastrow_value_device(qmckl_context_device context, double *value, int64_t size_max);
qmckl_exit_code_device qmckl_get_jastrow_gl_device(qmckl_context_device context, double *gl, int64_t size_max);

#ifdef __cplusplus
}
#endif

#endif
