/* QMCkl's interface to the Jastrow factor, against QMCkl's own records and the defining formulas. */
#include "qmckl_modes.h"

#define LIMIT 1e-9

static const struct {
  const char *name;
  int part;
  getter *value, *gl, *change, *change_of_gl;
} parts[] = {
#define PART(name, part)                                                                                              \
  {#name, part, qmckl_get_jastrow_champ_factor_##name, qmckl_get_jastrow_champ_factor_##name##_gl,                    \
   qmckl_get_jastrow_champ_single_##name, qmckl_get_jastrow_champ_single_##name##_gl}
    PART(ee, FERRY_JASTROW_EE), PART(en, FERRY_JASTROW_EN), PART(een, FERRY_JASTROW_EEN)};

/* Compares by ratio, since exp(J) may be tiny. */
static void expect_exponential(const qmc_system *s) {
  const int64_t row = 4 * s->electron_num;
  const double *exact = numbers_of(s, "qmckl_value"), *exact_gl = numbers_of(s, "qmckl_gl");
  double *value = got(GETTER_AS(get_jastrow_champ_value, get_jastrow_value), s->walker_num);
  double *gl = got(GETTER_AS(get_jastrow_champ_gl, get_jastrow_gl), s->walker_num * row),
         *scaled = keep((size_t)row, sizeof *scaled);
  for (int64_t w = 0; w < s->walker_num; w++) {
    for (int64_t i = 0; i < row; i++) gl[w * row + i] /= exact[w], scaled[i] = exact_gl[w * row + i] / exact[w];
    expect_close(text("%s, value / exact", s->name), (double[]){value[w] / exact[w]}, identity, 1, LIMIT);
    expect_close(text("%s, gl / value", s->name), gl + w * row, scaled, row, LIMIT);
  }
}

static void the_records_of_qmckl(void) {
  for (int i = 0; i < (scaled_down() ? 1 : LENGTH(qmc_systems)); i++) {
    const qmc_system s = load_system(qmc_systems[(i + 2) % LENGTH(qmc_systems)]);
    const int64_t walkers = s.walker_num, points = walkers * s.electron_num;
    FOR_EACH_MODE {
      new_context();
      STEP(read_into_context(s.path));
      set_jastrow(&s.jastrow, s.nucleus_num, mode == ON_DEVICE && i % 2 == 0);
      /* As in CHAMP, the walkers start anywhere, and the points then move them. */
      OK(CALL(set_electron_coord, context, 'N', walkers, GIVEN((double *)keep(3 * (size_t)points, 8), 3 * points)));
      got(GETTER_AS(get_jastrow_champ_value, get_jastrow_value), walkers);
      OK(CALL(set_point, context, 'N', points, GIVEN(s.coord, 3 * points)));
      expect_exponential(&s);
      for (int p = 0; p < 3 && mode != ON_DEVICE; p++) {
        const char *name = kept_text(text("j_%s", parts[p].name)), *of_gl = kept_text(text("%s_gl", name));
        expect_close(name, got(parts[p].value, walkers), numbers_of(&s, name), walkers, LIMIT);
        expect_close(of_gl, got(parts[p].gl, 4 * points), numbers_of(&s, of_gl), 4 * points, LIMIT);
      }
      if (mode != ON_DEVICE) {
        OK(qmckl_set_single_point(context, 'N', scalar_record(s.records, "move_electron"), numbers_of(&s, "move_coord"),
                                  3 * walkers));
        for (int p = 0; p < 3; p++)
          expect_close("move_dj", got(parts[p].change, walkers), column(numbers_of(&s, "move_dj") + p, walkers, 3),
                       walkers, LIMIT);
      }
      end_context();
    }
  }
}

/* Proposes a move in both walkers, compares its changes for the second, and then accepts it. */
static void check_move(const plain_psi *p, double *coord, int electron, uint64_t *seed) {
  const int n = p->electron_num;
  const double *to = draw_electrons(p, seed, 2), *before = kept_copy(coord + 3 * n, 24 * (size_t)n);
  OK(electron % 2 ? qmckl_set_single_point(context, 'N', electron, to, 6)
                  : qmckl_set_single_point_f(context, 'T', electron + 1, transposed(to, 2, 3), 6));
  for (int w = 0; w < 2; w++) memcpy(coord + 3 * (w * n + electron), to + 3 * w, 24);
  for (int i = 0; i < 3; i++) {
    const double *old = plain_jastrow(p, parts[i].part, before);
    double *change = plain_jastrow(p, parts[i].part, coord + 3 * n);
    for (int at = 0; at <= 4 * n; at++) change[at] -= old[at];
    const char *what = kept_text(text("seed %d, electron %d, single_%s", (int)p->is.seed, electron, parts[i].name));
    const bool is_three_body = parts[i].part == FERRY_JASTROW_EEN;
    expect_close(what, got(parts[i].change, 2) + 1, change + 4 * n, 1, LIMIT);
    expect_close(what, got(parts[i].change_of_gl, 8 * n) + 4 * n, is_three_body ? change : transposed(change, 4, n),
                 4 * n, LIMIT);
    if (!is_three_body) continue;
    for (int at = 0; at < 4 * n; at++) change[at] *= at % n == electron && at < 3 * n;
    expect_close(what, got(qmckl_get_jastrow_champ_single_een_g, 8 * n) + 4 * n, change, 4 * n, LIMIT);
  }
  OK(qmckl_get_jastrow_champ_single_accept(context));
}

static void check_tables(const plain_psi *p, const double *coord) {
  const int n = p->electron_num, powers = p->is.cord + 1;
  for (int with_nuclei = 0; with_nuclei < 2; with_nuclei++) {
    const int rows = with_nuclei ? p->is.nucleus_num : n, len = 2 * powers * rows * n;
    double *exact = keep((size_t)len, sizeof *exact);
    for (int at = 0; at < len; at++) {
      const int i = at % n, row = at / n % rows, power = at / n / rows % powers;
      const double *own = coord + at / n / rows / powers * 3 * n, *other = with_nuclei ? nucleus_of(p, row) : own + 3 * row;
      const double kappa = with_nuclei ? p->jastrow.kappa_en[p->jastrow.nucleus_type[row]] : p->jastrow.kappa_ee;
      exact[at] = !with_nuclei && i == row ? 0 : (double)expl(-power * kappa * distance(own + 3 * i, other));
    }
    getter *get = with_nuclei ? qmckl_get_jastrow_champ_een_rescaled_n : qmckl_get_jastrow_champ_een_rescaled_e;
    expect_close(with_nuclei ? "een_rescaled_n" : "een_rescaled_e", got(get, len), exact, len, 1e-14);
  }
}

static void check_values(const plain_psi *p, const double *coord) {
  const int n = p->electron_num;
  for (int i = 0; i < 3; i++) {
    const double *exact = plain_jastrow(p, parts[i].part, coord + 3 * n);
    expect_close(text("seed %d, factor_%s", (int)p->is.seed, parts[i].name), got(parts[i].value, 2) + 1, exact + 4 * n,
                 1, LIMIT);
    expect_close(text("seed %d, factor_%s_gl", (int)p->is.seed, parts[i].name), got(parts[i].gl, 8 * n) + 4 * n, exact,
                 4 * n, LIMIT);
  }
}

static void moves_in_factors_of_many_shapes(void) {
  static const psi_recipe recipes[] = {
      /* seed; nuclei, up, down; no determinants; types, aord, bord, cord, spin_independent; no ECPs */
      {1, 1, 1, 0, 0, 0, 1, 2, 2, 3, 0, 0, 0},  {2, 5, 2, 1, 0, 0, 2, 1, 1, 8, 1, 0, 0},
      {3, 3, 2, 2, 0, 0, 2, 3, 4, 0, 0, 0, 0},  {4, 2, 3, 2, 0, 0, 1, 0, 0, 2, 0, 0, 0},
      {5, 11, 6, 5, 0, 0, 3, 5, 5, 5, 0, 0, 0}, {6, 2, 2, 2, 0, 0, 1, 2, 2, 1, 0, 0, 0},
      {7, 3, 19, 17, 0, 0, 2, 4, 4, 4, 0, 0, 0}};
  for (int i = 0; i < (scaled_down() ? 4 : LENGTH(recipes)); i++) {
    plain_psi p = draw_psi(recipes[i]);
    const int n = p.electron_num;
    uint64_t seed = p.is.seed;
    FOR_EACH_HOST_MODE {
      double *coord = draw_electrons(&p, &seed, 2 * n);
      new_context();
      set_nuclei(p.is.nucleus_num, p.charge, nucleus_of(&p, 0));
      OK(qmckl_set_electron_num(context, p.is.up_num, p.is.dn_num));
      set_jastrow(&p.jastrow, p.is.nucleus_num, 0);
      OK(qmckl_set_electron_coord(context, 'N', 1, coord, 3 * n));
      got(qmckl_get_jastrow_champ_factor_een, 1);
      OK(qmckl_set_electron_coord(context, 'N', 2, coord, 6 * n));
      check_move(&p, coord, 0, &seed);
      check_move(&p, coord, n - 1, &seed);
      check_values(&p, coord);
      check_tables(&p, coord);

      p.orbitals.desc.nucleus_coord = random_array(&seed, 3 * p.is.nucleus_num, -1, 1);
      OK(qmckl_set_nucleus_coord(context, 'N', nucleus_of(&p, 0), 3 * p.is.nucleus_num));
      check_values(&p, coord);
      end_context();
    }
  }
}

int main(void) {
  RUN(the_records_of_qmckl);
  RUN(moves_in_factors_of_many_shapes);
  forget_all();
  return finish();
}
