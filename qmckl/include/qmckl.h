/* The interface of QMCkl 1.1.0, served by ferry. This library is independent of QMCkl's authors. ferry's docs/qmckl.md
 * lists how it differs.
 *
 * Arrays are on the host. `size_max` is the number of elements that an array has room for, and only those that are needed
 * are touched. `transp` is 'N' for coord[point][3] and 'T' for coord[3][point]. Coordinates, MO coefficients, cusp radii and
 * the precision may be set again; any other setter works once. One thread at a time may use a context. */
#ifndef FERRY_QMCKL_H
#define FERRY_QMCKL_H

#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>

typedef int64_t qmckl_context;
typedef int32_t qmckl_exit_code;

#define QMCKL_NULL_CONTEXT ((qmckl_context)0)
#define QMCKL_DEFAULT_PRECISION 53

#define QMCKL_SUCCESS ((qmckl_exit_code)0)
#define QMCKL_INVALID_ARG_1 ((qmckl_exit_code)1)
#define QMCKL_INVALID_ARG_2 ((qmckl_exit_code)2)
#define QMCKL_INVALID_ARG_3 ((qmckl_exit_code)3)
#define QMCKL_INVALID_ARG_4 ((qmckl_exit_code)4)
#define QMCKL_INVALID_ARG_5 ((qmckl_exit_code)5)
#define QMCKL_INVALID_ARG_6 ((qmckl_exit_code)6)
#define QMCKL_INVALID_ARG_7 ((qmckl_exit_code)7)
#define QMCKL_INVALID_ARG_8 ((qmckl_exit_code)8)
#define QMCKL_INVALID_ARG_9 ((qmckl_exit_code)9)
#define QMCKL_INVALID_ARG_10 ((qmckl_exit_code)10)
#define QMCKL_INVALID_ARG_11 ((qmckl_exit_code)11)
#define QMCKL_INVALID_ARG_12 ((qmckl_exit_code)12)
#define QMCKL_INVALID_ARG_13 ((qmckl_exit_code)13)
#define QMCKL_INVALID_ARG_14 ((qmckl_exit_code)14)
#define QMCKL_INVALID_ARG_15 ((qmckl_exit_code)15)
#define QMCKL_INVALID_ARG_16 ((qmckl_exit_code)16)
#define QMCKL_INVALID_ARG_17 ((qmckl_exit_code)17)
#define QMCKL_INVALID_ARG_18 ((qmckl_exit_code)18)
#define QMCKL_INVALID_ARG_19 ((qmckl_exit_code)19)
#define QMCKL_INVALID_ARG_20 ((qmckl_exit_code)20)
#define QMCKL_FAILURE ((qmckl_exit_code)101)
#define QMCKL_ERRNO ((qmckl_exit_code)102)
#define QMCKL_INVALID_CONTEXT ((qmckl_exit_code)103)
#define QMCKL_ALLOCATION_FAILED ((qmckl_exit_code)104)
#define QMCKL_DEALLOCATION_FAILED ((qmckl_exit_code)105)
#define QMCKL_NOT_PROVIDED ((qmckl_exit_code)106)
#define QMCKL_OUT_OF_BOUNDS ((qmckl_exit_code)107)
#define QMCKL_ALREADY_SET ((qmckl_exit_code)108)
#define QMCKL_INVALID_EXIT_CODE ((qmckl_exit_code)109)

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Contexts and errors ---- */

/* Gives QMCKL_NULL_CONTEXT on failure, and qmckl_last_error then says why. FERRY_QMCKL_DEVICE chooses the device. */
qmckl_context qmckl_context_create(void);
/* Gives the context if it is alive, and otherwise QMCKL_NULL_CONTEXT. */
qmckl_context qmckl_context_check(qmckl_context context);
qmckl_exit_code qmckl_context_destroy(qmckl_context context);
/* Forgets every cached result. */
qmckl_exit_code qmckl_context_touch(qmckl_context context);

/* Prints the last failure on stderr unless `rc` is QMCKL_SUCCESS, and returns `rc`. */
qmckl_exit_code qmckl_check(qmckl_context context, qmckl_exit_code rc);
/* Writes the last failure, in at most 256 bytes with the final NUL. */
qmckl_exit_code qmckl_last_error(qmckl_context context, char string[]);
const char *qmckl_string_of_error(qmckl_exit_code error);
/* Fortran's form, which fills 128 bytes. */
void qmckl_string_of_error_f(qmckl_exit_code error, char string[]);

/* From 2 to 53 bits. With 24 or fewer, the orbitals are computed in single precision. */
qmckl_exit_code qmckl_set_numprec_precision(qmckl_context context, int32_t precision);
int32_t qmckl_get_numprec_precision(qmckl_context context);
/* 2^(1 - precision). */
double qmckl_get_numprec_epsilon(qmckl_context context);

/* Sets the nuclei, the electron counts, the AOs and the MOs. The name ends at a NUL, or after `size_max` characters. */
qmckl_exit_code qmckl_trexio_read(qmckl_context context, const char file_name[], int64_t size_max);

/* ---- Nuclei, electrons and points ---- */

qmckl_exit_code qmckl_set_nucleus_num(qmckl_context context, int64_t num);
qmckl_exit_code qmckl_set_nucleus_charge(qmckl_context context, const double charge[], int64_t size_max);
qmckl_exit_code qmckl_set_nucleus_coord(qmckl_context context, char transp, const double coord[], int64_t size_max);
qmckl_exit_code qmckl_get_nucleus_num(qmckl_context context, int64_t *num);
qmckl_exit_code qmckl_get_nucleus_charge(qmckl_context context, double charge[], int64_t size_max);
qmckl_exit_code qmckl_get_nucleus_coord(qmckl_context context, char transp, double coord[], int64_t size_max);

qmckl_exit_code qmckl_set_electron_num(qmckl_context context, int64_t up_num, int64_t down_num);
qmckl_exit_code qmckl_get_electron_num(qmckl_context context, int64_t *num);
qmckl_exit_code qmckl_get_electron_walk_num(qmckl_context context, int64_t *num);
/* Places the walkers' electrons, which become the points too. */
qmckl_exit_code qmckl_set_electron_coord(qmckl_context context, char transp, int64_t walk_num, const double coord[],
                                         int64_t size_max);
qmckl_exit_code qmckl_get_electron_coord(qmckl_context context, char transp, double coord[], int64_t size_max);

/* Sets where the orbitals are evaluated. If `num` is the number of electrons in all walkers, they move there too. */
qmckl_exit_code qmckl_set_point(qmckl_context context, char transp, int64_t num, const double coord[],
                                int64_t size_max);
qmckl_exit_code qmckl_get_point_num(qmckl_context context, int64_t *num);
qmckl_exit_code qmckl_get_point(qmckl_context context, char transp, double coord[], int64_t size_max);

/* ---- Atomic orbitals ---- */

/* Only 'G', for Gaussians. */
qmckl_exit_code qmckl_set_ao_basis_type(qmckl_context context, char basis_type);
qmckl_exit_code qmckl_set_ao_basis_shell_num(qmckl_context context, int64_t num);
qmckl_exit_code qmckl_set_ao_basis_prim_num(qmckl_context context, int64_t num);
/* It tells whether the shells are Cartesian or spherical. */
qmckl_exit_code qmckl_set_ao_basis_ao_num(qmckl_context context, int64_t num);
qmckl_exit_code qmckl_set_ao_basis_nucleus_index(qmckl_context context, const int64_t nucleus_index[],
                                                 int64_t size_max);
qmckl_exit_code qmckl_set_ao_basis_nucleus_shell_num(qmckl_context context, const int64_t nucleus_shell_num[],
                                                     int64_t size_max);
qmckl_exit_code qmckl_set_ao_basis_shell_ang_mom(qmckl_context context, const int32_t shell_ang_mom[],
                                                 int64_t size_max);
qmckl_exit_code qmckl_set_ao_basis_shell_prim_num(qmckl_context context, const int64_t shell_prim_num[],
                                                  int64_t size_max);
qmckl_exit_code qmckl_set_ao_basis_shell_prim_index(qmckl_context context, const int64_t shell_prim_index[],
                                                    int64_t size_max);
qmckl_exit_code qmckl_set_ao_basis_shell_factor(qmckl_context context, const double shell_factor[], int64_t size_max);
qmckl_exit_code qmckl_set_ao_basis_exponent(qmckl_context context, const double exponent[], int64_t size_max);
qmckl_exit_code qmckl_set_ao_basis_coefficient(qmckl_context context, const double coefficient[], int64_t size_max);
qmckl_exit_code qmckl_set_ao_basis_prim_factor(qmckl_context context, const double prim_factor[], int64_t size_max);
qmckl_exit_code qmckl_set_ao_basis_ao_factor(qmckl_context context, const double ao_factor[], int64_t size_max);

qmckl_exit_code qmckl_get_ao_basis_type(qmckl_context context, char *basis_type);
qmckl_exit_code qmckl_get_ao_basis_shell_num(qmckl_context context, int64_t *num);
qmckl_exit_code qmckl_get_ao_basis_prim_num(qmckl_context context, int64_t *num);
qmckl_exit_code qmckl_get_ao_basis_ao_num(qmckl_context context, int64_t *num);
qmckl_exit_code qmckl_get_ao_basis_nucleus_index(qmckl_context context, int64_t nucleus_index[], int64_t size_max);
qmckl_exit_code qmckl_get_ao_basis_nucleus_shell_num(qmckl_context context, int64_t nucleus_shell_num[],
                                                     int64_t size_max);
qmckl_exit_code qmckl_get_ao_basis_shell_ang_mom(qmckl_context context, int32_t shell_ang_mom[], int64_t size_max);
qmckl_exit_code qmckl_get_ao_basis_shell_prim_num(qmckl_context context, int64_t shell_prim_num[], int64_t size_max);
qmckl_exit_code qmckl_get_ao_basis_shell_prim_index(qmckl_context context, int64_t shell_prim_index[],
                                                    int64_t size_max);
qmckl_exit_code qmckl_get_ao_basis_shell_factor(qmckl_context context, double shell_factor[], int64_t size_max);
qmckl_exit_code qmckl_get_ao_basis_exponent(qmckl_context context, double exponent[], int64_t size_max);
qmckl_exit_code qmckl_get_ao_basis_coefficient(qmckl_context context, double coefficient[], int64_t size_max);
qmckl_exit_code qmckl_get_ao_basis_prim_factor(qmckl_context context, double prim_factor[], int64_t size_max);
qmckl_exit_code qmckl_get_ao_basis_ao_factor(qmckl_context context, double ao_factor[], int64_t size_max);

/* Values are [point][ao]. vgl is [point][5][ao]: the value, the gradient and the Laplacian. */
qmckl_exit_code qmckl_get_ao_basis_ao_value(qmckl_context context, double ao_value[], int64_t size_max);
qmckl_exit_code qmckl_get_ao_basis_ao_value_inplace(qmckl_context context, double ao_value[], int64_t size_max);
qmckl_exit_code qmckl_get_ao_basis_ao_vgl(qmckl_context context, double ao_vgl[], int64_t size_max);
qmckl_exit_code qmckl_get_ao_basis_ao_vgl_inplace(qmckl_context context, double ao_vgl[], int64_t size_max);

/* ---- Molecular orbitals ---- */

qmckl_exit_code qmckl_set_mo_basis_mo_num(qmckl_context context, int64_t mo_num);
qmckl_exit_code qmckl_get_mo_basis_mo_num(qmckl_context context, int64_t *mo_num);
/* [mo][ao]. */
qmckl_exit_code qmckl_set_mo_basis_coefficient(qmckl_context context, const double coefficient[], int64_t size_max);
qmckl_exit_code qmckl_get_mo_basis_coefficient(qmckl_context context, double coefficient[], int64_t size_max);
/* Drops the MOs for which `keep` is 0. */
qmckl_exit_code qmckl_mo_basis_select_mo(qmckl_context context, const int32_t keep[], int64_t size_max);
/* Corrects the cusps within this radius of each nucleus. */
qmckl_exit_code qmckl_set_mo_basis_r_cusp(qmckl_context context, const double r_cusp[], int64_t size_max);

/* The layouts are those of the AOs. An `_inplace` form keeps no copy, and so always computes. */
qmckl_exit_code qmckl_get_mo_basis_mo_value(qmckl_context context, double mo_value[], int64_t size_max);
qmckl_exit_code qmckl_get_mo_basis_mo_value_inplace(qmckl_context context, double mo_value[], int64_t size_max);
qmckl_exit_code qmckl_get_mo_basis_mo_vgl(qmckl_context context, double mo_vgl[], int64_t size_max);
qmckl_exit_code qmckl_get_mo_basis_mo_vgl_inplace(qmckl_context context, double mo_vgl[], int64_t size_max);

/* ---- The Jastrow factor exp(J) ---- */

qmckl_exit_code qmckl_set_jastrow_champ_spin_independent(qmckl_context context, int32_t spin_independent);
qmckl_exit_code qmckl_set_jastrow_champ_aord_num(qmckl_context context, int64_t aord_num);
qmckl_exit_code qmckl_set_jastrow_champ_bord_num(qmckl_context context, int64_t bord_num);
qmckl_exit_code qmckl_set_jastrow_champ_cord_num(qmckl_context context, int64_t cord_num);
qmckl_exit_code qmckl_set_jastrow_champ_type_nucl_num(qmckl_context context, int64_t type_nucl_num);
/* Each nucleus's type, from 0. */
qmckl_exit_code qmckl_set_jastrow_champ_type_nucl_vector(qmckl_context context, const int64_t type_nucl_vector[],
                                                         int64_t size_max);
/* a is [type][aord + 1], b is [bord + 1] and c is [type][term]. With a cord of 0, c is not set. */
qmckl_exit_code qmckl_set_jastrow_champ_a_vector(qmckl_context context, const double a_vector[], int64_t size_max);
qmckl_exit_code qmckl_set_jastrow_champ_b_vector(qmckl_context context, const double b_vector[], int64_t size_max);
qmckl_exit_code qmckl_set_jastrow_champ_c_vector(qmckl_context context, const double c_vector[], int64_t size_max);
qmckl_exit_code qmckl_set_jastrow_champ_rescale_factor_ee(qmckl_context context, double kappa_ee);
qmckl_exit_code qmckl_set_jastrow_champ_rescale_factor_en(qmckl_context context, const double kappa_en[],
                                                          int64_t size_max);

/* The parts of J for each walker, and their gradients and Laplacians as [walker][4][electron]. */
qmckl_exit_code qmckl_get_jastrow_champ_factor_ee(qmckl_context context, double factor_ee[], int64_t size_max);
qmckl_exit_code qmckl_get_jastrow_champ_factor_en(qmckl_context context, double factor_en[], int64_t size_max);
qmckl_exit_code qmckl_get_jastrow_champ_factor_een(qmckl_context context, double factor_een[], int64_t size_max);
qmckl_exit_code qmckl_get_jastrow_champ_factor_ee_gl(qmckl_context context, double factor_ee_gl[], int64_t size_max);
qmckl_exit_code qmckl_get_jastrow_champ_factor_en_gl(qmckl_context context, double factor_en_gl[], int64_t size_max);
qmckl_exit_code qmckl_get_jastrow_champ_factor_een_gl(qmckl_context context, double factor_een_gl[], int64_t size_max);
/* The same for exp(J). */
qmckl_exit_code qmckl_get_jastrow_champ_value(qmckl_context context, double value[], int64_t size_max);
qmckl_exit_code qmckl_get_jastrow_champ_gl(qmckl_context context, double gl[], int64_t size_max);
/* exp(-kappa r) to each power from 0 to cord, as [walker][power][electron][electron] with a diagonal of 0, and as
 * [walker][power][nucleus][electron]. */
qmckl_exit_code qmckl_get_jastrow_champ_een_rescaled_e(qmckl_context context, double een_rescaled_e[],
                                                       int64_t size_max);
qmckl_exit_code qmckl_get_jastrow_champ_een_rescaled_n(qmckl_context context, double een_rescaled_n[],
                                                       int64_t size_max);

/* ---- Moves of one electron ---- */

/* Proposes a place in each walker for the electron `num`, which counts from 0. */
qmckl_exit_code qmckl_set_single_point(qmckl_context context, char transp, int64_t num, const double coord[],
                                       int64_t size_max);
/* Fortran's form, in which it counts from 1. */
qmckl_exit_code qmckl_set_single_point_f(qmckl_context context, char transp, int64_t num, const double coord[],
                                         int64_t size_max);
/* What the move would add to each part of J, for each walker. */
qmckl_exit_code qmckl_get_jastrow_champ_single_ee(qmckl_context context, double delta_ee[], int64_t size_max);
qmckl_exit_code qmckl_get_jastrow_champ_single_en(qmckl_context context, double delta_en[], int64_t size_max);
qmckl_exit_code qmckl_get_jastrow_champ_single_een(qmckl_context context, double delta_een[], int64_t size_max);
/* What it would add to the gradients and Laplacians, as [walker][electron][4]. */
qmckl_exit_code qmckl_get_jastrow_champ_single_ee_gl(qmckl_context context, double delta_ee_gl[], int64_t size_max);
qmckl_exit_code qmckl_get_jastrow_champ_single_en_gl(qmckl_context context, double delta_en_gl[], int64_t size_max);
/* The same, but as [walker][4][electron]. The second has only the moved electron's gradient, and 0 elsewhere. */
qmckl_exit_code qmckl_get_jastrow_champ_single_een_gl(qmckl_context context, double delta_een_gl[], int64_t size_max);
qmckl_exit_code qmckl_get_jastrow_champ_single_een_g(qmckl_context context, double delta_een_g[], int64_t size_max);
/* Makes the move in every walker. */
qmckl_exit_code qmckl_get_jastrow_champ_single_accept(qmckl_context context);

/* ---- Matrices, on the host and stored by columns ---- */

/* C = alpha op(A) op(B) + beta C. */
qmckl_exit_code qmckl_dgemm(qmckl_context context, char TransA, char TransB, int64_t m, int64_t n, int64_t k,
                            double alpha, const double A[], int64_t lda, const double B[], int64_t ldb, double beta,
                            double C[], int64_t ldc);
/* B becomes the adjugate of A, which may be singular, and `det_l` its determinant. */
qmckl_exit_code qmckl_adjugate(qmckl_context context, int64_t n, const double A[], int64_t lda, double B[], int64_t ldb,
                               double *det_l);

/* ---- Forces and derivatives by the parameters. They exist so that programs link, and give QMCKL_NOT_PROVIDED. ---- */

qmckl_exit_code qmckl_get_forces_jastrow_en(qmckl_context context, double forces[], int64_t size_max);
qmckl_exit_code qmckl_get_forces_jastrow_en_g(qmckl_context context, double forces[], int64_t size_max);
qmckl_exit_code qmckl_get_forces_jastrow_en_l(qmckl_context context, double forces[], int64_t size_max);
qmckl_exit_code qmckl_get_forces_jastrow_een(qmckl_context context, double forces[], int64_t size_max);
qmckl_exit_code qmckl_get_forces_jastrow_een_g(qmckl_context context, double forces[], int64_t size_max);
qmckl_exit_code qmckl_get_forces_jastrow_een_l(qmckl_context context, double forces[], int64_t size_max);
qmckl_exit_code qmckl_get_forces_jastrow_single_en(qmckl_context context, double forces[], int64_t size_max);
qmckl_exit_code qmckl_get_forces_jastrow_single_een(qmckl_context context, double forces[], int64_t size_max);
qmckl_exit_code qmckl_get_forces_mo_value(qmckl_context context, double forces[], int64_t size_max);
qmckl_exit_code qmckl_get_forces_mo_value_inplace(qmckl_context context, double forces[], int64_t size_max);
qmckl_exit_code qmckl_get_forces_mo_g(qmckl_context context, double forces[], int64_t size_max);
qmckl_exit_code qmckl_get_forces_mo_g_inplace(qmckl_context context, double forces[], int64_t size_max);
qmckl_exit_code qmckl_get_forces_mo_l(qmckl_context context, double forces[], int64_t size_max);
qmckl_exit_code qmckl_get_jastrow_champ_factor_ee_pderiv(qmckl_context context, double pderiv[], int64_t size_max);
qmckl_exit_code qmckl_get_jastrow_champ_factor_en_pderiv(qmckl_context context, double pderiv[], int64_t size_max);
qmckl_exit_code qmckl_get_jastrow_champ_factor_een_pderiv(qmckl_context context, double pderiv[], int64_t size_max);
qmckl_exit_code qmckl_get_jastrow_champ_factor_ee_gl_pderiv(qmckl_context context, double pderiv[], int64_t size_max);
qmckl_exit_code qmckl_get_jastrow_champ_factor_en_gl_pderiv(qmckl_context context, double pderiv[], int64_t size_max);
qmckl_exit_code qmckl_get_jastrow_champ_factor_een_gl_pderiv(qmckl_context context, double pderiv[], int64_t size_max);
qmckl_exit_code qmckl_get_jastrow_champ_single_ee_pderiv(qmckl_context context, double pderiv[], int64_t size_max);
qmckl_exit_code qmckl_get_jastrow_champ_single_en_pderiv(qmckl_context context, double pderiv[], int64_t size_max);
qmckl_exit_code qmckl_get_jastrow_champ_single_een_pderiv(qmckl_context context, double pderiv[], int64_t size_max);

#ifdef __cplusplus
}
#endif

#endif
