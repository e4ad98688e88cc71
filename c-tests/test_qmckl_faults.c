/* Misuse of QMCkl's interface gets QMCkl's code and a message, and changes nothing. */
#include "qmckl_modes.h"

static double numbers[1000] = {1, 1, 1};

static void contexts_that_are_null_destroyed_or_garbage(void) {
  FOR_EACH_MODE {
    new_context();
    const qmckl_context destroyed = context;
    CHECK(qmckl_context_check(destroyed) == destroyed);
    end_context();
    new_context();
    const qmckl_context alive = context, bad[] = {QMCKL_NULL_CONTEXT,     destroyed, 12345, -1, (qmckl_context)numbers,
                                                  alive & ~0xffffffff0000};
    for (int i = 0; i < LENGTH(bad); i++) {
      const char *words = i ? "destroyed" : "null";
      context = bad[i];
      CHECK(qmckl_context_check(context) == QMCKL_NULL_CONTEXT);
      GIVES(CALL(context_touch, context), QMCKL_INVALID_CONTEXT, words);
      GIVES(CALL(set_point, context, 'N', 1, numbers, 3), QMCKL_INVALID_CONTEXT, words);
      GIVES(CALL(get_mo_basis_mo_vgl, context, numbers, 1000), QMCKL_INVALID_CONTEXT, words);
      GIVES(CALL(trexio_read, context, "data/h2o_ccpvdz.h5", 255), QMCKL_INVALID_CONTEXT, words);
      GIVES(qmckl_memcpy_H2D(context, numbers, numbers + 1, 8), QMCKL_INVALID_CONTEXT, words);
      GIVES(qmckl_adjugate(context, 1, numbers, 1, numbers, 1, numbers), QMCKL_INVALID_CONTEXT, words);
      GIVES(CALL(context_destroy, context), QMCKL_INVALID_CONTEXT, words);
      CHECK(qmckl_malloc_device(context, 8) == NULL);
    }
    context = alive;
    end_context();
  }
}

static void a_device_that_is_not_there(void) {
  static const char *const values[][2] = {{"banana", "use cpu, gpu or"}, {"99", "99"}, {"0x", "FERRY_QMCKL_DEVICE"}};
  for (int i = 0; i < LENGTH(values); i++) {
    setenv("FERRY_QMCKL_DEVICE", values[i][0], 1);
    CHECK((context = qmckl_context_create()) == QMCKL_NULL_CONTEXT);
    /* The cause outlasts the next call, which is the first that most programs check. */
    GIVES(qmckl_set_nucleus_num(context, 1), QMCKL_INVALID_CONTEXT, values[i][1]);
  }
  setenv("FERRY_QMCKL_DEVICE", "gpu", 1);
  context = qmckl_context_create();
  unsetenv("FERRY_QMCKL_DEVICE");
  GIVES(qmckl_context_destroy(context), device_info().is_gpu ? QMCKL_SUCCESS : QMCKL_INVALID_CONTEXT,
        device_info().is_gpu ? "" : "not a GPU");
  CHECK(qmckl_context_create_device(99) == QMCKL_NULL_CONTEXT && strstr(last_error_of(QMCKL_NULL_CONTEXT), "99"));
}

static void calls_that_come_too_early(void) {
  int64_t number;
  FOR_EACH_MODE {
    new_context();
    GIVES(CALL(get_nucleus_num, context, &number), QMCKL_NOT_PROVIDED, "nucleus_num is not set");
    GIVES(CALL(get_ao_basis_ao_num, context, &number), QMCKL_NOT_PROVIDED, "ao_num");
    GIVES(CALL(get_ao_basis_ao_vgl, context, numbers, 1000), QMCKL_NOT_PROVIDED, "not set");
    GIVES(CALL(get_mo_basis_mo_value_inplace, context, numbers, 1000), QMCKL_NOT_PROVIDED, "mo_num");
    GIVES(CALL(mo_basis_select_mo, context, (int32_t[]){1}, 1), QMCKL_NOT_PROVIDED, "mo_num");
    GIVES(CALL(get_point, context, 'N', numbers, 1000), QMCKL_NOT_PROVIDED, "qmckl_set_point");
    GIVES(CALL_AS(get_jastrow_champ_gl, get_jastrow_gl, context, numbers, 1000), QMCKL_NOT_PROVIDED, "not set");
    GIVES(CALL(set_nucleus_charge, context, numbers, 3), QMCKL_NOT_PROVIDED, "nucleus_num");
    GIVES(CALL(set_ao_basis_prim_num, context, 3), QMCKL_FAILURE, "shell_num");
    GIVES(CALL(set_ao_basis_exponent, context, numbers, 3), QMCKL_FAILURE, "prim_num");
    GIVES(CALL(set_electron_coord, context, 'N', 1, numbers, 1000), QMCKL_FAILURE, "electron_num");
    GIVES(qmckl_set_jastrow_champ_b_vector(context, numbers, 3), QMCKL_NOT_PROVIDED, "bord_num");
    GIVES(qmckl_set_mo_basis_r_cusp(context, numbers, 3), QMCKL_NOT_PROVIDED, "not set");
    GIVES(qmckl_set_single_point(context, 'N', 0, numbers, 3), QMCKL_NOT_PROVIDED, "qmckl_set_electron_coord");

    const qmc_system s = load_system("h2o_ecp");
    STEP(read_into_context(s.path));
    set_jastrow(&s.jastrow, s.nucleus_num, 0);
    GIVES(CALL(get_ao_basis_ao_vgl, context, numbers, 1000), QMCKL_NOT_PROVIDED, "no points");
    GIVES(CALL_AS(get_jastrow_champ_value, get_jastrow_value, context, numbers, 1000), QMCKL_NOT_PROVIDED, "no walkers");
    OK(CALL(set_electron_coord, context, 'N', 1, s.coord, 24));
    if (mode != ON_DEVICE) {
      GIVES(qmckl_get_jastrow_champ_single_ee(context, numbers, 1), QMCKL_NOT_PROVIDED, "no proposal");
      GIVES(qmckl_get_jastrow_champ_single_accept(context), QMCKL_NOT_PROVIDED, "no proposal");
      GIVES(qmckl_set_single_point(context, 'N', 8, numbers, 3), QMCKL_INVALID_ARG_3, "from 0 to 7");
      GIVES(qmckl_set_single_point_f(context, 'N', 0, numbers, 3), QMCKL_INVALID_ARG_3, "from 1 to 8");
    }
    end_context();
  }
}

static void bad_values_leave_the_setter_usable(void) {
  FOR_EACH_MODE {
    new_context();
    GIVES(CALL(set_nucleus_num, context, 0), QMCKL_INVALID_ARG_2, "from 1");
    GIVES(CALL(set_nucleus_num, context, INT64_MAX), QMCKL_INVALID_ARG_2, "from 1");
    OK(CALL(set_nucleus_num, context, 2));
    GIVES(CALL(set_nucleus_num, context, 2), QMCKL_ALREADY_SET, "set already");
    GIVES(CALL(set_nucleus_charge, context, NULL, 2), QMCKL_INVALID_ARG_2, "NULL");
    GIVES(CALL(set_nucleus_charge, context, numbers, 1), QMCKL_INVALID_ARG_3, "needs 2");
    GIVES(CALL(set_nucleus_charge, context, (double[]){1, NAN}, 2), QMCKL_INVALID_ARG_2, "[1] is nan");
    OK(CALL(set_nucleus_charge, context, numbers, 2));
    GIVES(CALL(set_nucleus_charge, context, numbers, 2), QMCKL_ALREADY_SET, "set already");
    GIVES(CALL(set_nucleus_coord, context, 'N', numbers, 5), QMCKL_INVALID_ARG_4, "needs 6");
    GIVES(CALL(set_electron_num, context, 1, -1), QMCKL_INVALID_ARG_3, "from 0");
    OK(CALL(set_electron_num, context, 1, 0));
    GIVES(CALL(set_electron_coord, context, 'N', INT64_MAX, numbers, INT64_MAX), QMCKL_INVALID_ARG_3, "walk_num");
    GIVES(CALL(set_point, context, 'X', 1, numbers, 3), QMCKL_INVALID_ARG_2, "transp");
    GIVES(CALL(set_point, context, 'N', 0, numbers, 3), QMCKL_INVALID_ARG_3, "num is 0");
    GIVES(CALL(set_point, context, 'N', 2, numbers, 5), QMCKL_INVALID_ARG_4, "needs 6");
    GIVES(CALL(set_ao_basis_type, context, 'S'), QMCKL_INVALID_ARG_2, "only Gaussian");
    GIVES(qmckl_set_numprec_precision(context, 54), QMCKL_INVALID_ARG_2, "from 2 to 53");
    GIVES(qmckl_set_jastrow_champ_cord_num(context, 9), QMCKL_INVALID_ARG_2, "from 0 to 8");
    GIVES(qmckl_set_jastrow_champ_rescale_factor_ee(context, 0), QMCKL_INVALID_ARG_2, "from 1e-06");
    OK(qmckl_set_jastrow_champ_type_nucl_num(context, 1));
    GIVES(qmckl_set_jastrow_champ_type_nucl_vector(context, (int64_t[]){1, 1}, 2), QMCKL_INVALID_ARG_2, "from 0 to 0");
    GIVES(qmckl_set_jastrow_champ_type_nucl_vector(context, (int64_t[]){0}, 1), QMCKL_INVALID_ARG_3, "needs 2");
    OK(qmckl_set_jastrow_champ_type_nucl_vector(context, (int64_t[]){0, 0}, 2));
    end_context();
  }
}

static void arrays_that_disagree_are_named(void) {
  molecule m = load_molecule("data", "h2o_ccpvdz");
  mode = ON_HOST;
  m.desc.ao_num -= 2;
  new_context();
  set_nuclei(m.desc.nucleus_num, m.charge, m.desc.nucleus_coord);
  set_aos(&m.desc);
  OK(qmckl_set_point(context, 'N', 1, numbers, 3));
  GIVES(qmckl_get_ao_basis_ao_value(context, numbers, 1000), QMCKL_FAILURE, "25 Cartesian AOs or 24 spherical");
  end_context();
}

static void file_names_as_programs_pass_them(void) {
  int64_t number;
  mode = ON_HOST;
  new_context();
  GIVES(qmckl_trexio_read(context, "data/missing.h5", 255), QMCKL_INVALID_ARG_2, "missing.h5");
  GIVES(qmckl_trexio_read(context, NULL, 255), QMCKL_INVALID_ARG_2, "NULL");
  GIVES(qmckl_trexio_read(context, "data", -1), QMCKL_INVALID_ARG_2, "0 characters");
  GIVES(qmckl_get_nucleus_num(context, &number), QMCKL_NOT_PROVIDED, "not set");
  /* Fortran's has blanks, and no NUL. */
  OK(qmckl_trexio_read(context, kept_copy("data/h2o_ccpvdz.dir  ", 21), 21));
  GIVES(qmckl_trexio_read(context, "data/h2o_ccpvdz.dir", 255), QMCKL_ALREADY_SET, "set already");
  GIVES(qmckl_mo_basis_select_mo(context, (int32_t[25]){0}, 25), QMCKL_INVALID_ARG_2, "at least one");
  end_context();
}

static void memory_belongs_to_its_context(void) {
  ferry_memory_info before = {.struct_size = sizeof before}, after = before;
  CHECK_OK(ferry_get_memory_info(device(), &before));
  mode = ON_DEVICE;
  new_context();
  void *freed = qmckl_malloc_device(context, 64);
  for (int i = 0; i < 5; i++) CHECK(qmckl_malloc_device(context, 64) != NULL);
  OK(qmckl_free_device(context, freed));
  GIVES(qmckl_free_device(context, freed), QMCKL_FAILURE, "freed already");
  GIVES(qmckl_free_host(context, numbers), QMCKL_FAILURE, "qmckl_malloc_host");
  GIVES(qmckl_memcpy_D2H(context, numbers, NULL, 8), QMCKL_INVALID_ARG_3, "NULL");
  CHECK(!qmckl_malloc_device(context, (int64_t)1 << 60) && strstr(last_error_of(context), "Allocation failed"));
  CHECK(!qmckl_malloc_device(context, -8) && strstr(last_error_of(context), "positive"));
  end_context();
  CHECK_OK(ferry_get_memory_info(device(), &after));
  CHECK(after.in_use == before.in_use);
}

static void forces_and_parameter_derivatives_are_not_provided(void) {
#define FORCES(name) qmckl_get_forces_##name
#define PDERIV(name) qmckl_get_jastrow_champ_##name##_pderiv
  getter *const absent[] = {
      FORCES(jastrow_en),    FORCES(jastrow_en_g),     FORCES(jastrow_en_l),  FORCES(jastrow_single_en),
      FORCES(jastrow_een),   FORCES(jastrow_een_g),    FORCES(jastrow_een_l), FORCES(jastrow_single_een),
      FORCES(mo_value),      FORCES(mo_value_inplace), FORCES(mo_g),          FORCES(mo_g_inplace),
      FORCES(mo_l),          PDERIV(factor_ee),        PDERIV(factor_ee_gl),  PDERIV(single_ee),
      PDERIV(factor_en),     PDERIV(factor_en_gl),     PDERIV(single_en),     PDERIV(factor_een),
      PDERIV(factor_een_gl), PDERIV(single_een)};
  mode = ON_HOST;
  new_context();
  for (int i = 0; i < LENGTH(absent); i++) GIVES(absent[i](context, numbers, 1000), QMCKL_NOT_PROVIDED, "ferry computes no");
  end_context();
}

static void messages_fit_their_buffers(void) {
  char message[300], *path = memset(keep(1000, 1), 'x', 999);
  mode = ON_HOST;
  new_context();
  memset(message, 1, sizeof message);
  CHECK(qmckl_trexio_read(context, path, 1000) == QMCKL_INVALID_ARG_2);
  OK(qmckl_last_error(context, message));
  CHECK(strlen(message) == 255 && message[256] == 1 &&
        strstr(message, "Error -- Invalid argument 2 -- in qmckl_trexio_read\n"));
  memset(message, 1, sizeof message);
  qmckl_string_of_error_f(QMCKL_ALREADY_SET, message);
  CHECK(strcmp(message, "Already set") == 0 && message[127] == 0 && message[128] == 1);
  CHECK(strcmp(qmckl_string_of_error(QMCKL_INVALID_ARG_20), "Invalid argument 20") == 0);
  CHECK(strcmp(qmckl_string_of_error(-5), "Unknown error") == 0);
  CHECK(qmckl_check(context, QMCKL_SUCCESS) == QMCKL_SUCCESS);
  CHECK(qmckl_check(context, qmckl_set_nucleus_num(context, 0)) == QMCKL_INVALID_ARG_2);
  end_context();
}

int main(void) {
  RUN(contexts_that_are_null_destroyed_or_garbage);
  RUN(a_device_that_is_not_there);
  RUN(calls_that_come_too_early);
  RUN(bad_values_leave_the_setter_usable);
  RUN(arrays_that_disagree_are_named);
  RUN(file_names_as_programs_pass_them);
  RUN(memory_belongs_to_its_context);
  RUN(forces_and_parameter_derivatives_are_not_provided);
  RUN(messages_fit_their_buffers);
  forget_all();
  return finish();
}
