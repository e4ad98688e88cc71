/* What a file says beyond its orbitals, the AOs' overlap, and the check of orthonormality. The numbers expected of the
 * files in data/ were read from them with h5py. */
#include "trexio_files.h"

static int near(double a, double b, double tolerance) { return fabs(a - b) <= tolerance; }

#define EQUALS(array, ...) (memcmp(array, (int32_t[]){__VA_ARGS__}, sizeof((int32_t[]){__VA_ARGS__})) == 0)

/* The basis that the current case has read last. */
static ferry_basis basis;
static ferry_basis_info info;

static void open_file(const char *path) {
  if (basis) CHECK_OK(ferry_basis_destroy(basis));
  basis = 0;
  STEP(read_basis(path, &basis, &info));
}

static molecule put_water(const char *name) {
  const molecule m = load_molecule("data", name);
  put_molecule(&m);
  return m;
}

static void an_element_comes_from_the_label_and_else_from_the_charge(void) {
  int32_t element[3];
  STEP(open_file("data/cp2k_water.h5")); /* oxygen has the charge 6, and there is no ecp group */
  CHECK_OK(ferry_basis_get_atomic_numbers(basis, element, 3));
  CHECK(EQUALS(element, 8, 1, 1) && info.ecp_num == -1);
  CHECK_REFUSED(ferry_basis_get_ecp_terms(basis, NULL, 0, 0), FERRY_ERROR_FILE, "lacks its pseudopotential");

  put_water("h2o_ccpvdz");
  put("nucleus_charge", 3, 0, "6 7 1");
  put("nucleus_label", 3, 0, "O1 CL h");
  STEP(open_file(save()));
  CHECK_OK(ferry_basis_get_atomic_numbers(basis, element, 3));
  CHECK(EQUALS(element, 8, 17, 1));
  put("nucleus_label", 3, 0, "X Bq 1");
  put("ecp_z_core", 3, 0, "2 28 0");
  STEP(open_file(save()));
  CHECK_OK(ferry_basis_get_atomic_numbers(basis, element, 3));
  CHECK(EQUALS(element, 8, 35, 1));
}

static void an_unrestricted_file_has_spins_and_energies(void) {
  int32_t spin[46], occupied[6];
  double energy[46], coefficient;
  STEP(open_file("data/ch2_uhf.h5"));
  CHECK(info.unrestricted && info.has_energies && info.mo_num == 46 && info.determinant_num == 1 && info.state == 0);
  CHECK(info.electron_up_num == 4 && info.electron_dn_num == 2);
  CHECK_OK(ferry_basis_get_spins(basis, spin, 46));
  for (int j = 0; j < 46; j++) CHECK(spin[j] == (j >= 23));
  CHECK_OK(ferry_basis_get_determinants(basis, &coefficient, 1, occupied, 6, 0));
  CHECK(coefficient == 1 && EQUALS(occupied, 0, 1, 2, 3, 23, 24));
  CHECK_REFUSED(ferry_basis_get_spins(basis, spin, 45), FERRY_ERROR_OUT_OF_RANGE, "spin");
  CHECK_REFUSED(ferry_basis_get_energies(basis, NULL, 46), FERRY_ERROR_INVALID_ARGUMENT, "energy");

  CHECK_OK(ferry_basis_select_mo(basis, 2, (int64_t[]){24, 3}, 0));
  CHECK_OK(ferry_basis_get_spins(basis, spin, 2));
  CHECK_OK(ferry_basis_get_energies(basis, energy, 2));
  CHECK(EQUALS(spin, 1, 0) && near(energy[0], -0.586737513972, 1e-12) && near(energy[1], -0.409249326815, 1e-12));

  STEP(open_file("data/h2o_ccpvdz.dir"));
  CHECK(!info.unrestricted && !info.has_energies && info.ecp_num == 0);
  CHECK_REFUSED(ferry_basis_get_energies(basis, energy, 46), FERRY_ERROR_INVALID_ARGUMENT, "mo_energy");
}

static void a_list_of_determinants_is_read(void) {
  double coefficient[112];
  int32_t occupied[112][12] = {{77}};
  STEP(open_file("data/h2co_cas.h5"));
  CHECK(info.determinant_num == 112);
  CHECK_REFUSED(ferry_basis_get_determinants(basis, coefficient, 111, *occupied, 112 * 12, 0), FERRY_ERROR_OUT_OF_RANGE,
                "coefficient");
  CHECK_REFUSED(ferry_basis_get_determinants(basis, coefficient, 112, *occupied, 12, 0), FERRY_ERROR_OUT_OF_RANGE,
                "occupied");
  CHECK_REFUSED(ferry_basis_get_determinants(basis, coefficient, 112, NULL, 0, 2), FERRY_ERROR_INVALID_ARGUMENT,
                "index_base");
  CHECK(occupied[0][0] == 77);
  CHECK_OK(ferry_basis_get_determinants(basis, coefficient, 112, *occupied, 112 * 12, 1));
  CHECK(near(coefficient[0], -0.9761686398654, 1e-12) && near(coefficient[111], 5.305789664542e-6, 1e-17));
  CHECK(EQUALS(occupied[1], 1, 2, 3, 4, 5, 7, 1, 2, 3, 4, 5, 7));
  CHECK(EQUALS(occupied[111], 1, 2, 3, 4, 7, 9, 1, 2, 3, 4, 6, 9));

  STEP(open_file("data/variants/excited.dir"));
  CHECK_OK(ferry_basis_get_determinants(basis, coefficient, 2, *occupied, 4, 0));
  CHECK(info.state == 1 && coefficient[1] == -0.8 && EQUALS(*occupied, 0, 0, 1, 0));
}

/* A draft with 70 MOs, and one determinant: up in MOs 63 and 69, and down in MO 0. */
static void put_determinant(void) {
  const molecule m = draw_molecule((recipe){1, .nucleus_num = 1, .shell_num = 1, .max_prims = 1, .mo_num = 70});
  put_molecule(&m);
  put_size("electron_up_num", 2);
  put_size("electron_dn_num", 1);
  put_size("determinant_num", 1);
  put("determinant_list", 4, 0, "-9223372036854775808 32 1 0");
  put("determinant_coefficient", 1, 0, "0.5");
}

static void check_unusable_determinants(int status, const char *words) {
  double coefficient;
  STEP(open_file(save()));
  CHECK(info.determinant_num == 0);
  CHECK_REFUSED(ferry_basis_get_determinants(basis, &coefficient, 1, NULL, 0, 0), status, words);
}

static void determinants_are_checked(void) {
  double coefficient, occupation[70];
  int32_t occupied[3], spins[70] = {[69] = 1};
  put_determinant();
  STEP(open_file(save()));
  CHECK_OK(ferry_basis_get_determinants(basis, &coefficient, 1, occupied, 3, 0));
  CHECK_OK(ferry_basis_get_occupations(basis, occupation, 70));
  CHECK(coefficient == 0.5 && EQUALS(occupied, 63, 69, 0) && occupation[69] == 1 && occupation[1] == 0);

  put("determinant_list", 4, 0, "1 64 1 0");
  STEP(check_file_refused(save(), FERRY_ERROR_FILE, "determinant_list[0] occupies an mo past mo_num"));
  put("determinant_list", 3, 0, "3 0 1");
  STEP(check_file_refused(save(), FERRY_ERROR_FILE, "determinant_list"));
  put_size("determinant_num", INT64_C(1) << 40);
  STEP(check_file_refused(save(), FERRY_ERROR_LIMIT, "determinant_num"));
  put_determinant();
  put("determinant_coefficient", 1, 0, "nan");
  STEP(check_file_refused(save(), FERRY_ERROR_FILE, "determinant_coefficient"));

  put_determinant();
  put_size("electron_dn_num", 2);
  STEP(check_unusable_determinants(FERRY_ERROR_FILE, "has 1 down electrons"));
  put_determinant();
  put_integers("mo_spin", 70, spins);
  STEP(check_unusable_determinants(FERRY_ERROR_UNSUPPORTED, "mo_spin"));
  put_determinant();
  drop("determinant_list");
  put_reals("mo_occupation", 70, 0, (double[70]){1.5, 1.5});
  STEP(check_unusable_determinants(FERRY_ERROR_INVALID_ARGUMENT, "mo_occupation[0] is 1.5"));
}

static void pseudopotentials_are_read(void) {
  int32_t z_core[2], local[2];
  ferry_ecp_term term[14];
  STEP(open_file("data/hbr_ecp.h5"));
  CHECK(info.ecp_num == 14);
  CHECK_OK(ferry_basis_get_ecp(basis, z_core, 2, local, 2));
  CHECK(EQUALS(z_core, 28, 0) && EQUALS(local, 3, 1));
  CHECK_REFUSED(ferry_basis_get_ecp(basis, z_core, 2, local, 1), FERRY_ERROR_OUT_OF_RANGE, "local_ang_mom");
  CHECK_REFUSED(ferry_basis_get_ecp_terms(basis, term, 13, 0), FERRY_ERROR_OUT_OF_RANGE, "term");
  CHECK_OK(ferry_basis_get_ecp_terms(basis, term, 14, 0));
  CHECK(term[0].nucleus == 0 && term[0].ang_mom == 3 && term[0].power == -1 && term[0].coefficient == 7);
  CHECK(term[12].nucleus == 1 && term[12].ang_mom == 1 && term[12].power == 1);
  CHECK(near(term[8].exponent, 3.412863477886, 1e-12) && near(term[8].coefficient, 26.410409857821, 1e-12));
}

static void pseudopotentials_are_checked(void) {
  put_water("h2o_ccpvdz");
  put_size("ecp_num", 1);
  put("ecp_z_core", 3, 0, "2 0 0");
  put("ecp_max_ang_mom_plus_1", 3, 0, "1 0 0");
  put("ecp_nucleus_index", 1, 0, "0");
  put("ecp_ang_mom", 1, 0, "2");
  put("ecp_exponent", 1, 0, "1");
  put("ecp_coefficient", 1, 0, "1");
  STEP(open_file(save()));
  CHECK_REFUSED(ferry_basis_get_ecp_terms(basis, NULL, 0, 0), FERRY_ERROR_FILE, "lack ecp_power");
  put("ecp_power", 1, 0, "0");
  STEP(open_file(save()));
  CHECK(info.ecp_num == -1);
  CHECK_REFUSED(ferry_basis_get_ecp_terms(basis, NULL, 0, 0), FERRY_ERROR_FILE, "ecp_ang_mom[0] is 2");
  put("ecp_nucleus_index", 1, 0, "3");
  STEP(check_file_refused(save(), FERRY_ERROR_FILE, "ecp_nucleus_index[0]"));
}

/* The file has r^2 exp(-r^2), and x, y and z times r exp(-r^2 / 2). Their norms are gamma functions. */
static void the_overlap_on_one_nucleus_follows_the_formula(void) {
  const double pi = acos(-1), norms[] = {2 * pi * tgamma(3.5) / pow(2, 3.5), 2 * pi / 3 * tgamma(3.5)};
  double overlap[4][4];
  STEP(open_file("data/variants/r_power.dir"));
  CHECK_REFUSED(ferry_basis_get_overlap(basis, *overlap, 15), FERRY_ERROR_OUT_OF_RANGE, "overlap");
  CHECK_OK(ferry_basis_get_overlap(basis, *overlap, 16));
  for (int i = 0; i < 4; i++)
    for (int j = 0; j < 4; j++) CHECK(near(overlap[i][j], i == j ? norms[i > 0] : 0, 1e-8));
}

static ferry_orthonormality found;

static void measure(const char *path) {
  STEP(open_file(path));
  found.struct_size = sizeof found;
  CHECK_OK(ferry_basis_check_orthonormality(basis, &found));
}

static void sound_files_are_orthonormal(void) {
  static const char *const names[] = {"h2o_ccpvdz", "hf_ccpvqz", "bare_nuclei", "h2o_ccpvtz_sph",
                                      "ch2_uhf",    "h2co_cas",  "hbr_ecp",     "cp2k_water"};
  for (int i = 0; i < LENGTH(names); i++) {
    STEP(measure(text("data/%s.h5", names[i])));
    CHECK(found.deviation_up < 1e-11 && found.deviation_dn < 1e-11 && !*found.cause);
  }
  STEP(open_file("data/auh_anorcc.h5"));
  CHECK_REFUSED(ferry_basis_check_orthonormality(basis, &found), FERRY_ERROR_INVALID_ARGUMENT, "no MOs");
}

static void each_spin_is_measured_by_itself(void) {
  STEP(open_file("data/ch2_uhf.h5"));
  double mos[46][23];
  CHECK_OK(ferry_basis_get_mo(basis, *mos, 46 * 23));
  for (int i = 0; i < 23; i++) mos[30][i] *= 1.1;
  CHECK_OK(ferry_basis_set_mo(basis, 46, *mos));
  found.struct_size = sizeof found;
  CHECK_OK(ferry_basis_check_orthonormality(basis, &found));
  CHECK(found.deviation_up < 1e-11 && near(found.deviation_dn, 0.21, 1e-11) && !*found.cause);
}

static void check_cause(const molecule *m, const char *words) {
  put_molecule(m);
  STEP(measure(save()));
  if (found.deviation_up <= 1e-3 || !strstr(found.cause, words))
    FAIL("the deviation is %g, for \"%s\"; expected \"%s\"", found.deviation_up, found.cause, words);
}

/* Multiplies the shells of one angular momentum, or all of them for -1. */
static molecule scaled(const char *name, int l, double factor) {
  const molecule m = load_molecule("data", name);
  for (int64_t s = 0; s < m.desc.shell_num; s++)
    if (l < 0 || m.desc.shell_ang_mom[s] == l) ((double *)m.desc.shell_factor)[s] *= factor;
  return m;
}

/* Gives component i of each shell of one angular momentum the coefficients of component from[i]. */
static molecule reordered(const char *name, int l, const int *from) {
  const molecule m = load_molecule("data", name);
  for (int64_t mo = 0, ao = 0; mo < m.mo_num; mo++)
    for (int64_t s = 0; s < m.desc.shell_num; s++) {
      const int own = m.desc.shell_ang_mom[s], width = m.desc.spherical ? 2 * own + 1 : (own + 1) * (own + 2) / 2;
      double old[15];
      memcpy(old, m.mo_coefficient + ao, (size_t)width * sizeof *old);
      for (int i = 0; i < width; i++) m.mo_coefficient[ao++] = old[own == l ? from[i] : i];
    }
  return m;
}

static void the_cause_of_a_deviation_is_named(void) {
  molecule m = scaled("h2o_ccpvdz", -1, sqrt(4 * acos(-1)));
  STEP(check_cause(&m, "a constant factor: the square of every MO integrates to 12.56637 (4 pi)"));
  CHECK(near(found.deviation_up, 4 * acos(-1) - 1, 1e-10) && found.deviation_dn == found.deviation_up);
  m = scaled("h2o_ccpvdz", 2, 0.8);
  STEP(check_cause(&m, "one angular momentum: d shells (l = 2) lack a factor of 1.2500"));
  if (getenv("TEST_SMALL")) return;
  m = reordered("h2o_ccpvdz", 2, (int[]){0, 3, 5, 1, 2, 4});
  STEP(check_cause(&m, "the order of components: d shells seem to be stored as xx yy zz xy xz yz"));
  m = load_molecule("data", "h2o_ccpvdz");
  ((double *)m.desc.shell_factor)[6] *= 2;
  STEP(check_cause(&m, "the MOs need AOs of norm 1"));
  m = load_molecule("data", "h2o_ccpvdz");
  for (int mo = 0; mo < 25; mo++) m.mo_coefficient[25 * mo + 15] *= 2;
  STEP(check_cause(&m, "1 of the shells: the first, shell 6 (l = 0, counted from 0), lacks a factor of 0.5000"));
  m = reordered("h2o_ccpvtz_sph", 2, (int[]){0, 1, 3, 2, 4});
  STEP(check_cause(&m, "d shells seem to be stored as m=0 m=+1 m=+2 m=-1 m=-2"));
  m = reordered("h2o_ccpvtz_sph", 1, (int[]){1, 2, 0});
  STEP(check_cause(&m, "p shells seem to be stored as m=+1 m=-1 m=0"));
}

int main(void) {
  RUN(an_element_comes_from_the_label_and_else_from_the_charge);
  RUN(an_unrestricted_file_has_spins_and_energies);
  RUN(a_list_of_determinants_is_read);
  RUN(determinants_are_checked);
  RUN(pseudopotentials_are_read);
  RUN(pseudopotentials_are_checked);
  RUN(the_overlap_on_one_nucleus_follows_the_formula);
  RUN(sound_files_are_orthonormal);
  RUN(each_spin_is_measured_by_itself);
  RUN(the_cause_of_a_deviation_is_named);
  if (basis) ferry_basis_destroy(basis);
  forget_all();
  return finish();
}
