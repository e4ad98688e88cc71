/* Draws wave functions from a seed, and evaluates them by the defining formulas in long double, with no updates, no
 * inverses and no tables. */
#ifndef FERRY_TESTS_PLAIN_WAVE_FUNCTION_H
#define FERRY_TESTS_PLAIN_WAVE_FUNCTION_H

#include "walkers.h"

enum { MOST_OF_A_SPIN = 40, MOST_POWERS = 9 };

typedef struct {
  uint64_t seed;
  int nucleus_num, up_num, dn_num;
  int determinant_num, empty_mo_num;
  int type_num, aord, bord, cord, spin_independent; /* no types means no Jastrow factor */
  int ecp_nucleus_num, channel_num;                 /* the last nuclei have pseudopotentials */
} psi_recipe;

typedef struct {
  psi_recipe is;
  int electron_num;
  molecule orbitals;
  double *charge, *coefficient;
  int32_t *occupied, *local_ang_mom;
  ferry_jastrow_desc jastrow;
  ferry_ecp_term *term;
  int term_num;
} plain_psi;

static const int terms_of_order[] = {0, 0, 2, 6, 13, 23, 37, 55, 78};

static inline const double *nucleus_of(const plain_psi *p, int nucleus) {
  return p->orbitals.desc.nucleus_coord + 3 * nucleus;
}

/* ---- Drawing ---- */

/* The first determinant has the first MOs. The others have any, so their excitations have every order. */
static inline void draw_determinants(plain_psi *p, uint64_t *seed) {
  p->coefficient = random_array(seed, p->is.determinant_num, -1, 1);
  int32_t *next = p->occupied = keep((size_t)(p->is.determinant_num * p->electron_num), sizeof *next);
  for (int string = 0; string < 2 * p->is.determinant_num; string++)
    for (int mo = 0, left = string % 2 ? p->is.dn_num : p->is.up_num; left > 0; mo++)
      if (string < 2 || random_below(seed, (int)p->orbitals.mo_num - mo) < left) *next++ = mo, left--;
}

static inline void draw_jastrow(plain_psi *p, uint64_t *seed) {
  const psi_recipe r = p->is;
  int32_t *type = keep((size_t)r.nucleus_num, sizeof *type);
  for (int at = 0; at < r.nucleus_num; at++) type[at] = random_below(seed, r.type_num);
  p->jastrow = (ferry_jastrow_desc){.struct_size = sizeof p->jastrow, .type_num = r.type_num, .aord = r.aord, .bord = r.bord,
                                    .cord = r.cord, .spin_independent = r.spin_independent, .nucleus_type = type};
  p->jastrow.kappa_ee = random_between(seed, 0.8, 1.2);
  p->jastrow.kappa_en = random_array(seed, r.type_num, 0.8, 1.2);
  p->jastrow.a = random_array(seed, r.type_num * (r.aord + 1), -0.1, 0.1);
  p->jastrow.b = random_array(seed, r.bord + 1, -0.1, 0.3);
  p->jastrow.c = random_array(seed, r.type_num * terms_of_order[r.cord], -0.3, 0.3);
}

static inline void draw_pseudopotentials(plain_psi *p, uint64_t *seed) {
  const psi_recipe r = p->is;
  p->local_ang_mom = keep((size_t)r.nucleus_num, sizeof *p->local_ang_mom);
  p->term = keep((size_t)(2 * r.ecp_nucleus_num * (r.channel_num + 1)), sizeof *p->term);
  for (int nucleus = r.nucleus_num - r.ecp_nucleus_num; nucleus < r.nucleus_num; nucleus++) {
    p->local_ang_mom[nucleus] = r.channel_num;
    for (int at = 0; at < 2 * (r.channel_num + 1); at++) {
      ferry_ecp_term *term = &p->term[p->term_num++];
      *term = (ferry_ecp_term){.nucleus = nucleus, .ang_mom = at / 2, .power = random_below(seed, 5) - 2};
      term->coefficient = random_between(seed, -1, 1);
      term->exponent = random_between(seed, 0.2, 2);
    }
  }
}

/* The shells are diffuse and many, so that the determinants are well conditioned. */
static inline plain_psi draw_psi(psi_recipe r) {
  const int most = r.up_num > r.dn_num ? r.up_num : r.dn_num, mo_num = most + r.empty_mo_num;
  plain_psi p = {.is = r, .electron_num = r.up_num + r.dn_num};
  p.orbitals = draw_molecule((recipe){.seed = r.seed, .nucleus_num = r.nucleus_num, .shell_num = 4 + mo_num + r.nucleus_num,
                                      .max_l = 2, .max_prims = 3, .spherical = (int)(r.seed % 2), .mo_num = mo_num});
  p.orbitals.desc.exponent = random_array(&r.seed, p.orbitals.desc.prim_num, 0.1, 0.6);
  p.orbitals.desc.prim_factor = random_array(&r.seed, p.orbitals.desc.prim_num, 0.3, 1);
  p.charge = random_array(&r.seed, r.nucleus_num, 1, 4);
  draw_determinants(&p, &r.seed);
  if (r.type_num) draw_jastrow(&p, &r.seed);
  draw_pseudopotentials(&p, &r.seed);
  return p;
}

static inline double *draw_electrons(const plain_psi *p, uint64_t *seed, int count) {
  double *coord = random_array(seed, 3 * count, -2, 2);
  for (int at = 0; at < count; at++) {
    const double *centre = nucleus_of(p, random_below(seed, p->is.nucleus_num));
    for (int k = 0; k < 3; k++) coord[3 * at + k] += centre[k];
  }
  return coord;
}

static inline void set_plain_orbitals(ferry_wavefunction psi, const plain_psi *p) {
  ferry_basis basis;
  CHECK_OK(ferry_basis_create(&p->orbitals.desc, FERRY_HOST, &basis));
  CHECK_OK(ferry_basis_set_mo(basis, p->orbitals.mo_num, p->orbitals.mo_coefficient));
  CHECK_OK_IF_INSTALLED(ferry_wavefunction_set_orbitals(psi, basis));
  CHECK_OK(ferry_basis_destroy(basis));
}

static inline int set_plain_determinants(ferry_wavefunction psi, const plain_psi *p) {
  const int count = p->is.determinant_num;
  return ferry_wavefunction_set_determinants(psi, p->coefficient, count, p->occupied, count * p->electron_num, 0);
}

static inline void create_psi(const plain_psi *p, int on, ferry_wavefunction *psi) {
  const psi_recipe r = p->is;
  CHECK_OK_IF_INSTALLED(ferry_wavefunction_create(r.nucleus_num, p->charge, nucleus_of(p, 0), r.up_num, r.dn_num, on, psi));
  STEP(set_plain_orbitals(*psi, p));
  CHECK_OK_IF_INSTALLED(set_plain_determinants(*psi, p));
  CHECK_OK(ferry_wavefunction_set_jastrow(*psi, r.type_num ? &p->jastrow : NULL));
  CHECK_OK(ferry_wavefunction_set_ecp(*psi, p->local_ang_mom, r.nucleus_num, p->term, p->term_num, 0));
  CHECK_OK(ferry_wavefunction_set_ecp_tolerance(*psi, 0));
}

/* ---- The Jastrow factor ---- */

/* f(a), from f and its first two derivatives at a's value. */
static inline jet chain(jet a, long double f, long double slope, long double curvature) {
  jet result = plus_scaled(constant(0), slope, a);
  result.d[0] = f;
  result.d[4] += curvature * (a.d[1] * a.d[1] + a.d[2] * a.d[2] + a.d[3] * a.d[3]);
  return result;
}

static inline long double distance(const double *a, const double *b) {
  long double square = 0;
  for (int k = 0; k < 3; k++) square += ((long double)a[k] - b[k]) * ((long double)a[k] - b[k]);
  return sqrtl(square);
}

/* g = exp(-kappa r), as a function of `point`. */
static inline jet decay(double kappa, const double *point, const double *other) {
  const long double r = distance(point, other), g = expl(-kappa * r);
  jet length = {{r, 0, 0, 0, 2 / r}};
  for (int k = 0; k < 3; k++) length.d[1 + k] = ((long double)point[k] - other[k]) / r;
  return chain(length, g, -kappa * g, kappa * (kappa * g));
}

static inline jet two_body(jet g, double kappa, const double *w, int64_t order, double s) {
  const jet f = plus_scaled(constant(1.0L / kappa), -1.0L / kappa, g);
  const long double q = 1 / (1 + w[1] * f.d[0]);
  jet u = plus_scaled(constant(0), s * w[0], chain(f, f.d[0] * q, q * q, -2 * w[1] * q * q * q));
  for (int p = 2; p <= order; p++) u = plus_scaled(u, w[p], power(f, p));
  return u;
}

static inline jet shifted_two_body(jet g, double kappa, const double *w, int64_t order, double s) {
  return order ? plus_scaled(two_body(g, kappa, w, order, s), -1, two_body(constant(0), kappa, w, order, s)) : constant(0);
}

static inline jet three_body(const double *c, int64_t order, jet g_ij, jet g_i, long double g_j) {
  jet sum = constant(0), ij[MOST_POWERS] = {constant(1)}, i[MOST_POWERS] = {constant(1)};
  long double j[MOST_POWERS] = {1};
  for (int p = 1; p <= order; p++) ij[p] = times(ij[p - 1], g_ij), i[p] = times(i[p - 1], g_i), j[p] = j[p - 1] * g_j;
  for (int p = 2; p <= order; p++)
    for (int k = p - 1; k >= 0; k--)
      for (int l = p - k, m = 0; l >= 0; l -= 2, m++)
        if (l != p) sum = plus_scaled(sum, *c++ * j[m], times(times(ij[k], i[m]), plus_scaled(i[l], j[l], constant(1))));
  return sum;
}

/* The terms of J that have electron i, and no other electron from `partner_num` on. */
static inline jet jastrow_terms(const plain_psi *p, const double *coord, int i, int partner_num) {
  const ferry_jastrow_desc *d = &p->jastrow;
  jet sum = constant(0);
  if (!p->is.type_num) return sum;
  for (int j = 0; j < partner_num; j++) {
    const double s = d->spin_independent || (i < p->is.up_num) != (j < p->is.up_num) ? 1 : 0.5;
    if (j != i)
      sum = plus_scaled(
          sum, 1, shifted_two_body(decay(d->kappa_ee, coord + 3 * i, coord + 3 * j), d->kappa_ee, d->b, d->bord, s));
  }
  for (int nucleus = 0; nucleus < p->is.nucleus_num; nucleus++) {
    const int type = d->nucleus_type[nucleus];
    const double kappa = d->kappa_en[type], *centre = nucleus_of(p, nucleus), *c = d->c + type * terms_of_order[d->cord];
    const jet g_i = decay(kappa, coord + 3 * i, centre);
    sum = plus_scaled(sum, 1, shifted_two_body(g_i, kappa, d->a + type * (d->aord + 1), d->aord, 1));
    for (int j = 0; j < partner_num && d->cord > 1; j++) {
      if (j == i) continue;
      const jet g_ij = decay(d->kappa_ee, coord + 3 * i, coord + 3 * j);
      sum = plus_scaled(sum, 1, three_body(c, d->cord, g_ij, g_i, decay(kappa, coord + 3 * j, centre).d[0]));
    }
  }
  return sum;
}

/* Returns gl[4][N] of the sum of some FERRY_JASTROW_ parts, followed by that sum. */
static inline double *plain_jastrow(const plain_psi *p, int parts, const double *coord) {
  plain_psi kept = *p;
  const int n = p->electron_num;
  double *result = keep(4 * (size_t)n + 1, sizeof *result);
  if (!(parts & FERRY_JASTROW_EE)) kept.jastrow.bord = 0;
  if (!(parts & FERRY_JASTROW_EN)) kept.jastrow.aord = 0;
  if (!(parts & FERRY_JASTROW_EEN)) kept.jastrow.cord = 0;
  for (int i = 0; i < n; i++) {
    const jet all = jastrow_terms(&kept, coord, i, n);
    for (int row = 0; row < 4; row++) result[row * n + i] = (double)all.d[1 + row];
    result[4 * n] += (double)jastrow_terms(&kept, coord, i, i).d[0];
  }
  return result;
}

/* ---- The determinants ---- */

static inline long double eliminate(long double a[MOST_OF_A_SPIN][MOST_OF_A_SPIN], int n) {
  long double product = 1;
  for (int k = 0; k < n; k++) {
    int pivot = k;
    for (int i = k + 1; i < n; i++)
      if (fabsl(a[i][k]) > fabsl(a[pivot][k])) pivot = i;
    for (int j = k; j < n && pivot != k; j++) {
      const long double first = a[k][j];
      a[k][j] = a[pivot][j], a[pivot][j] = first;
    }
    product *= pivot == k ? a[k][k] : -a[k][k];
    for (int i = k + 1; i < n && product != 0; i++) {
      const long double factor = a[i][k] / a[k][k];
      for (int j = k + 1; j < n; j++) a[i][j] -= factor * a[k][j];
    }
  }
  return product;
}

/* One walker. `mos` is [electron][5][mo]. */
typedef struct {
  const plain_psi *psi;
  double *coord, *mos;
} plain_walker;

static inline void place(plain_walker w, int electron, const double *point) {
  const molecule *m = &w.psi->orbitals;
  const int64_t ao_num = m->desc.ao_num;
  double *aos = zeroed(5 * (size_t)ao_num, sizeof *aos);
  memmove(w.coord + 3 * electron, point, 3 * sizeof *point);
  plain_ao_vgl(&m->desc, point, aos);
  for (int64_t at = 0; at < 5 * m->mo_num; at++) {
    long double sum = 0;
    for (int64_t ao = 0; ao < ao_num; ao++)
      sum += (long double)m->mo_coefficient[at % m->mo_num * ao_num + ao] * aos[at / m->mo_num * ao_num + ao];
    w.mos[electron * 5 * m->mo_num + at] = (double)sum;
  }
  free(aos);
}

static inline plain_walker plain_walker_at(const plain_psi *p, const double *coord) {
  const size_t n = (size_t)p->electron_num;
  const plain_walker w = {p, keep(3 * n, sizeof(double)), keep(5 * n * (size_t)p->orbitals.mo_num, sizeof(double))};
  for (int i = 0; i < p->electron_num; i++) place(w, i, coord + 3 * i);
  return w;
}

/* D is linear in each electron's row, so a derivative of that row gives the same derivative of D. */
static inline long double determinants(plain_walker w, int electron, int component) {
  const plain_psi *p = w.psi;
  long double sum = !p->is.determinant_num && !component, a[MOST_OF_A_SPIN][MOST_OF_A_SPIN];
  for (int at = 0; at < p->is.determinant_num; at++) {
    long double product = p->coefficient[at];
    for (int spin = 0; spin < 2; spin++) {
      const int first = spin ? p->is.up_num : 0, n = spin ? p->is.dn_num : p->is.up_num;
      for (int i = 0; i < n; i++) {
        const double *row = w.mos + (5 * (first + i) + (first + i == electron ? component : 0)) * p->orbitals.mo_num;
        for (int k = 0; k < n; k++) a[i][k] = row[p->occupied[at * p->electron_num + first + k]];
      }
      product *= eliminate(a, n);
    }
    sum += product;
  }
  return sum;
}

/* ---- The whole ---- */

static inline double plain_log(plain_walker w) {
  long double sum = logl(fabsl(determinants(w, 0, 0)));
  for (int i = 0; i < w.psi->electron_num; i++) sum += jastrow_terms(w.psi, w.coord, i, i).d[0];
  return (double)sum;
}

static inline double plain_sign(plain_walker w) { return determinants(w, 0, 0) > 0 ? 1 : -1; }

/* psi, without the factors that do not depend on this electron. */
static inline long double plain_factor(plain_walker w, int electron) {
  return determinants(w, 0, 0) * expl(jastrow_terms(w.psi, w.coord, electron, w.psi->electron_num).d[0]);
}

/* The derivatives of log|psi| for one electron. */
static inline jet plain_derivatives(plain_walker w, int electron) {
  jet d;
  for (int k = 0; k < 5; k++) d.d[k] = determinants(w, electron, k);
  const jet of_determinants = chain(d, 0, 1 / d.d[0], -1 / (d.d[0] * d.d[0]));
  return plus_scaled(of_determinants, 1, jastrow_terms(w.psi, w.coord, electron, w.psi->electron_num));
}

static inline long double channel(const plain_psi *p, int nucleus, int l, long double r) {
  long double sum = 0;
  for (const ferry_ecp_term *t = p->term; t < p->term + p->term_num; t++)
    if (t->nucleus == nucleus && t->ang_mom == l) sum += t->coefficient * powl(r, t->power) * expl(-t->exponent * r * r);
  return sum;
}

static inline long double legendre(int l, long double x) {
  return l < 2 ? (l ? x : 1) : ((2 * l - 1) * x * legendre(l - 1, x) - (l - 1) * legendre(l - 2, x)) / l;
}

static inline long double non_local_term(plain_walker w, int electron, int nucleus, const double *rotation) {
  const double *centre = nucleus_of(w.psi, nucleus), t = (1 + sqrt(5)) / 2;
  const double from[3] = {w.coord[3 * electron], w.coord[3 * electron + 1], w.coord[3 * electron + 2]};
  const long double r = distance(from, centre), before = plain_factor(w, electron);
  long double sum = 0;
  for (int corner = 0; corner < 12; corner++) {
    double u[3] = {0, 0, 0}, to[3];
    long double cosine = 0;
    u[(corner / 4 + 1) % 3] = (corner & 1 ? -1 : 1) / sqrt(1 + t * t);
    u[(corner / 4 + 2) % 3] = (corner & 2 ? -t : t) / sqrt(1 + t * t);
    for (int k = 0; k < 3; k++) {
      const double turned = rotation[3 * k] * u[0] + rotation[3 * k + 1] * u[1] + rotation[3 * k + 2] * u[2];
      to[k] = (double)(centre[k] + r * turned);
      cosine += turned * (from[k] - centre[k]) / r;
    }
    place(w, electron, to);
    const long double ratio = plain_factor(w, electron) / before;
    for (int l = 0; l < w.psi->local_ang_mom[nucleus]; l++)
      sum += (2 * l + 1) * channel(w.psi, nucleus, l, r) * legendre(l, cosine) * ratio / 12;
  }
  place(w, electron, from);
  return sum;
}

/* Fills gl[4][electron] and energy[PARTS], which start as 0. */
static inline void plain_energy(plain_walker w, const double *rotation, double *gl, double *energy) {
  const plain_psi *p = w.psi;
  for (int i = 0; i < p->electron_num; i++) {
    const jet d = plain_derivatives(w, i);
    for (int k = 0; k < 4; k++) gl[k * p->electron_num + i] = (double)d.d[1 + k];
    energy[KINETIC] -= (double)(d.d[4] + d.d[1] * d.d[1] + d.d[2] * d.d[2] + d.d[3] * d.d[3]) / 2;
    for (int j = 0; j < i; j++) energy[EE] += (double)(1 / distance(w.coord + 3 * i, w.coord + 3 * j));
    for (int nucleus = 0; nucleus < p->is.nucleus_num; nucleus++) {
      const long double r = distance(w.coord + 3 * i, nucleus_of(p, nucleus));
      energy[EN] -= (double)(p->charge[nucleus] / r);
      energy[LOCAL] += (double)channel(p, nucleus, p->local_ang_mom[nucleus], r);
      if (p->term_num && p->local_ang_mom[nucleus]) energy[NON_LOCAL] += (double)non_local_term(w, i, nucleus, rotation);
    }
  }
  for (int a = 0; a < p->is.nucleus_num; a++)
    for (int b = 0; b < a; b++)
      energy[NN] += (double)(p->charge[a] * p->charge[b] / distance(nucleus_of(p, a), nucleus_of(p, b)));
  for (int part = KINETIC; part < PARTS; part++) energy[TOTAL] += energy[part];
}

#endif
