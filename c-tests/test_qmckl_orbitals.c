/* QMCkl's interface to the orbitals, against the reference values in data/. */
#include "qmckl_modes.h"

/* Checks the AO and MO getters at the molecule's points, which must be set. */
static void check_getters(const molecule *m, double limit) {
  getter *const getters[][2] = {{GETTER(get_ao_basis_ao_value), GETTER(get_ao_basis_ao_value_inplace)},
                                {GETTER(get_ao_basis_ao_vgl), GETTER(get_ao_basis_ao_vgl_inplace)},
                                {GETTER(get_mo_basis_mo_value), GETTER(get_mo_basis_mo_value_inplace)},
                                {GETTER(get_mo_basis_mo_vgl), GETTER(get_mo_basis_mo_vgl_inplace)}};
  FOR_EACH_EVALUATOR(e)
    for (int form = 0; form < 2; form++)
      compare(m, e, m->point_num, got(getters[e - evaluators][form], output_len(m, e, m->point_num)), limit);
}

static molecule few_points_of(const char *name) {
  molecule m = load_molecule("data", name);
  m.point_num = 3;
  return m;
}

static void set_own_points(const molecule *m) {
  OK(CALL(set_point, context, 'N', m->point_num, GIVEN(m->points, 3 * m->point_num)));
}

static void cartesian_and_spherical_bases_from_arrays(void) {
  for (int spherical = 0; spherical < 2; spherical++) {
    const molecule m = few_points_of(spherical ? "h2o_ccpvtz_sph" : "h2o_ccpvdz");
    FOR_EACH_MODE {
      new_context();
      set_molecule(&m);
      OK(CALL(set_point, context, 'T', m.point_num, GIVEN(transposed(m.points, m.point_num, 3), 3 * m.point_num)));
      check_getters(&m, ACCURACY);
      end_context();
    }
  }
}

#define EXPECT_ARRAY(name, expected, len)                                                          \
  do {                                                                                             \
    void *out_ = keep((size_t)(len), sizeof *(expected));                                          \
    OK(qmckl_get_##name(context, out_, len));                                                      \
    CHECK(memcmp(out_, expected, (size_t)(len) * sizeof *(expected)) == 0);                        \
  } while (0)

#define EXPECT_NUMBER(call, expected)  \
  do {                                 \
    int64_t number = -1;               \
    OK(call);                          \
    CHECK(number == (expected));       \
  } while (0)

static void check_inputs(const molecule *m) {
  const ferry_basis_desc *d = &m->desc;
  const runs shells = runs_of(d->shell_nucleus, d->shell_num, d->nucleus_num),
             prims = runs_of(d->prim_shell, d->prim_num, d->shell_num);
  char type = 0;
  OK(qmckl_get_ao_basis_type(context, &type));
  CHECK(type == 'G');
  EXPECT_NUMBER(CALL(get_nucleus_num, context, &number), d->nucleus_num);
  EXPECT_NUMBER(qmckl_get_ao_basis_shell_num(context, &number), d->shell_num);
  EXPECT_NUMBER(qmckl_get_ao_basis_prim_num(context, &number), d->prim_num);
  EXPECT_NUMBER(CALL(get_ao_basis_ao_num, context, &number), d->ao_num);
  EXPECT_NUMBER(CALL(get_mo_basis_mo_num, context, &number), m->mo_num);
  EXPECT_NUMBER(qmckl_get_electron_num(context, &number), 10);
  EXPECT_ARRAY(ao_basis_nucleus_index, shells.first, d->nucleus_num);
  EXPECT_ARRAY(ao_basis_nucleus_shell_num, shells.count, d->nucleus_num);
  EXPECT_ARRAY(ao_basis_shell_ang_mom, d->shell_ang_mom, d->shell_num);
  EXPECT_ARRAY(ao_basis_shell_prim_num, prims.count, d->shell_num);
  EXPECT_ARRAY(ao_basis_shell_prim_index, prims.first, d->shell_num);
  EXPECT_ARRAY(ao_basis_shell_factor, d->shell_factor, d->shell_num);
  EXPECT_ARRAY(ao_basis_exponent, d->exponent, d->prim_num);
  EXPECT_ARRAY(ao_basis_coefficient, d->coefficient, d->prim_num);
  EXPECT_ARRAY(ao_basis_prim_factor, d->prim_factor, d->prim_num);
  EXPECT_ARRAY(ao_basis_ao_factor, d->ao_factor, d->ao_num);
  EXPECT_ARRAY(mo_basis_coefficient, m->mo_coefficient, m->mo_num * d->ao_num);
  expect_close("the charges", got(GETTER(get_nucleus_charge), d->nucleus_num), m->charge, d->nucleus_num, 0);
  double *coord = room(3 * d->nucleus_num);
  OK(CALL(get_nucleus_coord, context, 'T', coord, 3 * d->nucleus_num));
  expect_close("the nuclei", fetched(coord, 3 * d->nucleus_num), transposed(d->nucleus_coord, d->nucleus_num, 3),
               3 * d->nucleus_num, 0);
}

static void a_file_gives_every_input(void) {
  const molecule m = few_points_of("h2o_ccpvdz");
  FOR_EACH_MODE {
    new_context();
    STEP(read_into_context("data/h2o_ccpvdz.h5"));
    STEP(check_inputs(&m));
    set_own_points(&m);
    check_getters(&m, ACCURACY);
    end_context();
  }
}

/* QMCkl's arrays cannot describe these, and test_trexio.c checks ferry's own values for them. */
static void files_with_powers_of_r_or_shuffled_aos(void) {
  static const double point[] = {0.3, -0.2, 0.5};
  mode = ON_HOST;
  for (int i = 0; i < 2; i++) {
    const char *path = i ? "data/variants/r_power.h5" : "data/variants/aos_out_of_order.h5";
    ferry_basis basis;
    int64_t ao_num = 0;
    new_context();
    STEP(read_into_context(path));
    OK(qmckl_get_ao_basis_ao_num(context, &ao_num));
    OK(qmckl_set_point(context, 'N', 1, point, 3));
    double *expected = keep(5 * (size_t)ao_num, sizeof *expected);
    CHECK_OK(ferry_basis_read_trexio(path, FERRY_HOST, &basis));
    CHECK_OK(ferry_ao_vgl(basis, 'N', 1, point, expected, 5 * ao_num, FERRY_SYNC));
    expect_close(path, got(qmckl_get_ao_basis_ao_vgl, 5 * ao_num), expected, 5 * ao_num, 0);
    CHECK_OK(ferry_basis_destroy(basis));
    end_context();
  }
}

/* Two nuclei whose shells are listed in the other order, and share their one primitive. */
static void shells_may_share_primitives(void) {
  static const double ones[] = {1, 1}, coord[] = {0, 0, 0, 0, 0, 2}, factor[] = {3, 5}, point[] = {0, 0, 0.5};
  static const int64_t first_shell[] = {1, 0}, one_each[] = {1, 1}, zeros[] = {0, 0};
  mode = ON_HOST;
  new_context();
  set_nuclei(2, ones, coord);
  OK(qmckl_set_ao_basis_type(context, 'G') || qmckl_set_ao_basis_shell_num(context, 2) ||
     qmckl_set_ao_basis_prim_num(context, 2));
  OK(qmckl_set_ao_basis_nucleus_index(context, first_shell, 2) ||
     qmckl_set_ao_basis_nucleus_shell_num(context, one_each, 2));
  OK(qmckl_set_ao_basis_shell_prim_index(context, zeros, 2) || qmckl_set_ao_basis_shell_prim_num(context, one_each, 2));
  OK(qmckl_set_ao_basis_shell_ang_mom(context, (int32_t[]){0, 0}, 2) || qmckl_set_ao_basis_shell_factor(context, factor, 2));
  OK(qmckl_set_ao_basis_exponent(context, factor, 2) || qmckl_set_ao_basis_coefficient(context, ones, 2));
  OK(qmckl_set_ao_basis_prim_factor(context, ones, 2) || qmckl_set_ao_basis_ao_num(context, 2));
  OK(qmckl_set_ao_basis_ao_factor(context, ones, 2) || qmckl_set_point(context, 'N', 1, point, 3));
  expect_close("the AOs", got(qmckl_get_ao_basis_ao_value, 2), (double[]){5 * exp(-3 * 0.25), 3 * exp(-3 * 2.25)}, 2, 1e-13);
  end_context();
}

static void points_and_walkers_are_given_back(void) {
  uint64_t seed = 1;
  const double *electrons = random_array(&seed, 18, -1, 1), *points = random_array(&seed, 60, -1, 1);
  FOR_EACH_MODE {
    new_context();
    OK(CALL(set_electron_num, context, 2, 1));
    OK(CALL(set_electron_coord, context, 'T', 2, GIVEN(transposed(electrons, 6, 3), 18)));
    EXPECT_NUMBER(qmckl_get_electron_walk_num(context, &number), 2);
    /* Only as many points as there are electrons move the walkers. */
    for (int64_t count = 20; count >= 6; count -= 14) {
      double *as_points = room(3 * count), *as_walkers = room(18);
      OK(CALL(set_point, context, 'N', count, GIVEN(points, 3 * count)));
      EXPECT_NUMBER(qmckl_get_point_num(context, &number), count);
      OK(CALL(get_point, context, 'T', as_points, 3 * count));
      OK(CALL(get_electron_coord, context, 'N', as_walkers, 18));
      expect_close("the points", fetched(as_points, 3 * count), transposed(points, count, 3), 3 * count, 0);
      expect_close("the walkers", fetched(as_walkers, 18), count == 6 ? points : electrons, 18, 0);
    }
    end_context();
  }
}

static void results_follow_each_change(void) {
  FOR_EACH_MODE {
    molecule m = few_points_of("h2o_ccpvdz");
    const int64_t ao_num = m.desc.ao_num;
    new_context();
    set_molecule(&m);
    set_own_points(&m);
    got(GETTER(get_mo_basis_mo_vgl), output_len(&m, MO_VGL, m.point_num));

    m.points += 3;
    solve_aos(&m), solve_mos(&m);
    set_own_points(&m);
    compare(&m, MO_VGL, m.point_num, got(GETTER(get_mo_basis_mo_vgl), output_len(&m, MO_VGL, m.point_num)), ACCURACY);

    draw_mos(&m, 5, m.mo_num);
    OK(qmckl_set_mo_basis_coefficient(context, m.mo_coefficient, m.mo_num * ao_num));
    compare(&m, MO_VGL, m.point_num, got(GETTER(get_mo_basis_mo_vgl), output_len(&m, MO_VGL, m.point_num)), ACCURACY);

    int32_t *keeps = keep((size_t)m.mo_num, sizeof *keeps);
    keeps[2] = 1, keeps[3] = -1;
    OK(CALL(mo_basis_select_mo, context, keeps, m.mo_num));
    m.mo_num = 2, m.mo_coefficient += 2 * ao_num;
    solve_mos(&m);
    compare(&m, MO_VGL, m.point_num, got(GETTER(get_mo_basis_mo_vgl), output_len(&m, MO_VGL, m.point_num)), ACCURACY);

    ((double *)m.desc.nucleus_coord)[4] += 0.25;
    OK(CALL(set_nucleus_coord, context, 'N', GIVEN(m.desc.nucleus_coord, 9)));
    solve_aos(&m), solve_mos(&m);
    check_getters(&m, ACCURACY);
    end_context();
  }
}

static void mos_are_cached_until_a_touch(void) {
  const molecule m = few_points_of("h2o_ccpvdz");
  const int64_t len = output_len(&m, MO_VALUE, m.point_num);
  if (!getenv("STANDIN_PROFILE")) SKIP("it needs a stand-in driver");
  mode = ON_DEVICE;
  new_context();
  set_molecule(&m);
  set_own_points(&m);
  got(qmckl_get_mo_basis_mo_value_device, len);
  const long long launches = driver_launches();
  compare(&m, MO_VALUE, m.point_num, got(qmckl_get_mo_basis_mo_value_device, len), ACCURACY);
  CHECK(driver_launches() == launches);
  OK(qmckl_context_touch_device(context));
  got(qmckl_get_mo_basis_mo_value_device, len);
  CHECK(driver_launches() > launches);
  end_context();
}

/* The two precisions differ in their last bits. */
static void expect_ferrys_values(const molecule *m, int precision) {
  const int64_t len = output_len(m, AO_VALUE, m->point_num);
  double *expected = keep((size_t)len, sizeof *expected);
  ferry_basis basis;
  CHECK_OK(ferry_basis_create(&m->desc, FERRY_HOST, &basis));
  CHECK_OK(ferry_basis_set_precision(basis, precision));
  CHECK_OK(ferry_basis_set_tolerance(basis, fmax(1e-12, qmckl_get_numprec_epsilon(context))));
  CHECK_OK(ferry_ao_value(basis, 'N', m->point_num, m->points, expected, len, FERRY_SYNC));
  CHECK_OK(ferry_basis_destroy(basis));
  expect_close("the AOs", got(qmckl_get_ao_basis_ao_value, len), expected, len, 0);
}

static void few_bits_select_single_precision(void) {
  const molecule m = few_points_of("h2o_ccpvdz");
  FOR_EACH_HOST_MODE {
    new_context();
    set_molecule(&m);
    set_own_points(&m);
    CHECK(qmckl_get_numprec_precision(context) == 53 && qmckl_get_numprec_epsilon(context) == 0x1p-52);
    for (int bits = 24; bits <= 53; bits += 29) {
      OK(qmckl_set_numprec_precision(context, bits));
      CHECK(qmckl_get_numprec_precision(context) == bits && qmckl_get_numprec_epsilon(context) == ldexp(2, -bits));
      if (mode == ON_HOST) STEP(expect_ferrys_values(&m, bits == 24 ? FERRY_PRECISION_SINGLE : FERRY_PRECISION_DOUBLE));
      check_getters(&m, bits == 24 ? 1e-3 : ACCURACY);
    }
    end_context();
  }
}

static void corrected_mos_are_those_of_qmckl(void) {
  char *records = kept_file("data/qmc/h2o_ae.cusp.txt");
  const double *exact = record(records, "mo_vgl");
  FOR_EACH_HOST_MODE {
    new_context();
    STEP(read_into_context("data/qmc/h2o_ae.h5"));
    OK(qmckl_set_point(context, 'N', 8, record(records, "point_coord"), 24));
    OK(qmckl_set_mo_basis_r_cusp(context, (double[]){0.5, 0.5, 0}, 3));
    got(qmckl_get_mo_basis_mo_vgl, 8 * 5 * 25);
    OK(qmckl_set_mo_basis_r_cusp(context, record(records, "r_cusp"), 3));
    GIVES(qmckl_set_mo_basis_r_cusp(context, (double[]){-1, 0, 0}, 3), QMCKL_FAILURE, "r_cusp[0]");
    expect_close("the MOs", got(qmckl_get_mo_basis_mo_vgl, 8 * 5 * 25), exact, 8 * 5 * 25, 1e-9);

    /* The correction outlasts a selection and a new precision. */
    OK(qmckl_mo_basis_select_mo(context, (int32_t[25]){1}, 25));
    OK(qmckl_set_numprec_precision(context, 52));
    expect_close("the first MO", got(qmckl_get_mo_basis_mo_vgl, 8 * 5), column(exact, 8 * 5, 25), 8 * 5, 1e-9);
    end_context();
  }
}

static void device_calls_take_ferrys_memory_and_the_hosts(void) {
  const molecule m = few_points_of("h2o_ccpvdz");
  const int64_t len = output_len(&m, AO_VGL, m.point_num), bytes = 8 * len;
  mode = ON_DEVICE;
  new_context();
  set_molecule(&m);
  double *points = upload(m.points, 24 * (size_t)m.point_num), *out = device_filled(0, (size_t)bytes), *second = room(len);
  double *host = qmckl_malloc_host(context, (qmckl_memory_info_struct_device){(size_t)bytes, NULL});
  OK(qmckl_set_point_device(context, 'N', m.point_num, points, 3 * m.point_num));
  OK(qmckl_get_ao_basis_ao_vgl_device(context, out, len));
  OK(qmckl_memcpy_D2D(context, second, out, bytes));
  compare(&m, AO_VGL, m.point_num, fetched(second, len), ACCURACY);
  GIVES(qmckl_get_ao_basis_ao_vgl_device(context, out + 1, len), QMCKL_INVALID_ARG_2, "allocation");

  OK(qmckl_set_point_device(context, 'N', m.point_num, m.points, 3 * m.point_num));
  OK(qmckl_get_ao_basis_ao_vgl_device(context, host, len));
  compare(&m, AO_VGL, m.point_num, host, ACCURACY);
  OK(qmckl_free_host(context, host));
  release(points), release(out);
  end_context();
}

int main(void) {
  RUN(cartesian_and_spherical_bases_from_arrays);
  RUN(a_file_gives_every_input);
  RUN(files_with_powers_of_r_or_shuffled_aos);
  RUN(shells_may_share_primitives);
  RUN(points_and_walkers_are_given_back);
  RUN(results_follow_each_change);
  RUN(mos_are_cached_until_a_touch);
  RUN(few_bits_select_single_precision);
  RUN(corrected_mos_are_those_of_qmckl);
  RUN(device_calls_take_ferrys_memory_and_the_hosts);
  forget_all();
  return finish();
}
