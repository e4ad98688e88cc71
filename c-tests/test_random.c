/* Random numbers, on the host and in kernels. */
#include "kernels.h"

/* Counter, key and result, from the file kat_vectors of D. E. Shaw Research's Random123. */
static const uint32_t known[3][10] = {
    {0, 0, 0, 0, 0, 0, 0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8},
    {~0u, ~0u, ~0u, ~0u, ~0u, ~0u, 0x408f276d, 0x41c83b0e, 0xa20bc7c6, 0x6d5451fd},
    {0x243f6a88, 0x85a308d3, 0x13198a2e, 0x03707344, 0xa4093822, 0x299f31d0, 0xd16cfe09, 0x94fdcceb, 0x5001e420,
     0x24126ea1},
};

static const char source[] = SOURCE(
    FERRY_KERNEL void in_place(ferry_index i, uint32_t *rows) { ferry_philox(rows + 10 * i, rows + 10 * i + 4, rows + 10 * i); }

    FERRY_KERNEL void in_locals(ferry_index i, uint32_t *rows) {
      const uint32_t *row = rows + 10 * i, counter[4] = {row[0], row[1], row[2], row[3]}, key[2] = {row[4], row[5]};
      uint32_t out[4];
      ferry_philox(counter, key, out);
      for (int word = 0; word < 4; word++) rows[10 * i + word] = out[word];
    }

    FERRY_KERNEL void draw(ferry_index i, uint64_t seed, uint64_t first, uint64_t number, double *uniform, double *normal) {
      uniform[i] = ferry_uniform(seed, first + i, number + i % 3);
      normal[i] = ferry_normal(seed, first + i, number + i % 3);
    });

static uint64_t joined(const uint32_t *words) { return (uint64_t)words[1] << 32 | words[0]; }

static double fraction(const uint32_t *words) { return ldexp((double)(joined(words) >> 12) + 0.5, -52); }

static void the_host_gives_the_known_answers(void) {
  for (int row = 0; row < 3; row++) {
    const uint32_t *counter = known[row], *key = counter + 4, *answer = counter + 6;
    uint32_t out[4];
    CHECK_OK(ferry_philox(counter, key, out));
    CHECK(!memcmp(out, answer, sizeof out));
    memcpy(out, counter, sizeof out);
    CHECK_OK(ferry_philox(out, key, out));
    CHECK(!memcmp(out, answer, sizeof out));

    /* These are the manual's formulas. */
    const uint64_t seed = joined(key), item = joined(counter), draw = joined(counter + 2);
    CHECK(ferry_uniform(seed, item, draw) == fraction(answer));
    const double normal = sqrt(-2 * log(fraction(answer))) * sin(M_PI * (fraction(answer + 2) - 0.5));
    CHECK(fabs(ferry_normal(seed, item, draw + (UINT64_C(1) << 63)) - normal) <= 4 * DBL_EPSILON * fabs(normal));
  }
}

static void null_arrays_are_refused(void) {
  uint32_t out[4] = {0};
  CHECK_REFUSED(ferry_philox(NULL, known[0], out), FERRY_ERROR_INVALID_ARGUMENT, "counter is NULL");
  CHECK_REFUSED(ferry_philox(known[0], NULL, out), FERRY_ERROR_INVALID_ARGUMENT, "key is NULL");
  CHECK_REFUSED(ferry_philox(known[0], known[0], NULL), FERRY_ERROR_INVALID_ARGUMENT, "out is NULL");
  CHECK(all_bytes_are(0, out, sizeof out));
}

static void kernels_give_the_known_answers(void) {
  KERNEL(source, in_place);
  KERNEL(source, in_locals);
  enum { ROWS = 99 };
  for (int pass = 0; pass < 2; pass++) {
    uint32_t rows[ROWS][10];
    for (int row = 0; row < ROWS; row++) memcpy(rows[row], known[row % 3], sizeof *rows);
    void *copy = upload(rows, sizeof rows);
    CHECK_OK(LAUNCH(pass ? in_locals : in_place, OVER(ROWS), WITH(ferry_arg_ptr(copy))));
    download(rows, copy, sizeof rows), release(copy);
    for (int row = 0; row < ROWS; row++) CHECK(!memcmp(rows[row], known[row % 3] + 6, 16));
  }
}

static void kernels_draw_the_hosts_numbers_at_any_thread_count(void) {
  KERNEL(source, draw);
  enum { COUNT = 10007 };
  static double drawn[2][2][COUNT];
  /* The items and the draws cross 2^32 and 2^64. */
  const uint64_t cases[][3] = {{0, 0, 0}, {UINT64_C(0xfedcba9876543210), 0xfffff000, 0xffffffff}, {-1, -5000, -2}};
  double *out = device_filled(0, sizeof *drawn);
  for (int c = 0; c < LENGTH(cases); c++) {
    const uint64_t seed = cases[c][0], first = cases[c][1], number = cases[c][2];
    for (int run = 0; run < 2; run++) {
      CHECK_OK(ferry_set_num_threads(run ? 0 : 3));
      CHECK_OK(LAUNCH(draw, OVER(COUNT),
                      WITH(ferry_arg_i64((int64_t)seed), ferry_arg_i64((int64_t)first), ferry_arg_i64((int64_t)number),
                           ferry_arg_ptr(out), ferry_arg_ptr(out + COUNT))));
      download(drawn[run], out, sizeof *drawn);
    }
    CHECK(!memcmp(drawn[0], drawn[1], sizeof *drawn));
    for (int i = 0; i < COUNT; i++) {
      const double normal = ferry_normal(seed, first + i, number + i % 3);
      CHECK(drawn[0][0][i] == ferry_uniform(seed, first + i, number + i % 3));
      CHECK(fabs(drawn[0][1][i] - normal) <= 6 * DBL_EPSILON * fabs(normal));
    }
  }
  release(out);
}

/* A Metropolis step takes a normal and a uniform number, often with the same arguments. Through the normal
 * distribution function, the pairs must fill a square evenly. So must those of neighbouring items, draws and seeds. */
static void pairs_are_independent_and_have_the_right_distribution(void) {
  enum { SIDE = 16, PER_CELL = 100, FREEDOM = SIDE * SIDE - 1 };
  for (int pairing = 0; pairing < 4; pairing++) {
    int cells[SIDE][SIDE] = {{0}};
    for (int i = 0; i < SIDE * SIDE * PER_CELL; i++) {
      const uint64_t item = 2 * (i / 50), draw = 2 * (i % 50);
      const double first = ferry_uniform(7, item, draw);
      const double second = pairing == 0 ? erfc(ferry_normal(7, item, draw) / M_SQRT2) / 2
                                         : ferry_uniform(7 + (pairing == 1), item + (pairing == 2), draw + (pairing == 3));
      cells[(int)(SIDE * first)][(int)(SIDE * second)]++;
    }
    double chi_squared = 0;
    for (int cell = 0; cell < SIDE * SIDE; cell++) chi_squared += pow(cells[cell / SIDE][cell % SIDE] - PER_CELL, 2) / PER_CELL;
    if (fabs(chi_squared - FREEDOM) > 4 * sqrt(2 * FREEDOM)) FAIL("pairing %d has a chi squared of %g", pairing, chi_squared);
  }
}

static void a_sources_own_names_stay_its_own(void) {
  static const char *const sources[] = {
      SOURCE(static float ferry_uniform(int x) { return x + 40; }
             static const int ferry_normal[] = {2};
             typedef int ferry_philox;
             FERRY_KERNEL void own(ferry_index i, FERRY_SUM double *sum) {
               *sum += ferry_uniform((ferry_philox)i) + ferry_normal[i];
             }),
      /* This one also uses a function of ferry's, and has the names of two of its helpers. */
      SOURCE(static double ferry_normal(double x) { return 2 * x; }
             static int ferry_random_round(void) { return 21; }
             FERRY_KERNEL void own(ferry_index i, FERRY_SUM double *sum) {
               const int ferry_random_block = ferry_uniform(1, i, 0) < 1;
               *sum += ferry_normal(ferry_random_round()) * ferry_random_block;
             }),
      "#define ferry_uniform(x) (x + 42)\n"
      "FERRY_KERNEL void own(ferry_index i, FERRY_SUM double *sum) { *sum += ferry_uniform(i); }",
  };
  for (int s = 0; s < LENGTH(sources); s++) {
    KERNEL(sources[s], own);
    double sum = 0;
    CHECK_OK(LAUNCH(own, OVER(1), WITH(ferry_arg_ptr(&sum))));
    CHECK(sum == 42);
  }
}

int main(void) {
  start_kernels();
  RUN(the_host_gives_the_known_answers);
  RUN(null_arrays_are_refused);
  RUN(kernels_give_the_known_answers);
  RUN(kernels_draw_the_hosts_numbers_at_any_thread_count);
  RUN(pairs_are_independent_and_have_the_right_distribution);
  RUN(a_sources_own_names_stay_its_own);
  return finish_kernels();
}
