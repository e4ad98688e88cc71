/* Times the steps of quantum Monte Carlo on one CPU thread.
 *
 *   bench_walkers [--small] [--data FOLDER] [--large-data FOLDER] [GROUP...]
 *
 *   steps     a sweep and a local energy, beside the FMA peak
 *   jastrow   the Jastrow factor alone, beside QMCkl
 *   growth    memory and time as the electrons multiply
 *   program   `ferry vmc` on two threads
 *
 * --data names c-tests/data/qmc, and --large-data, or else TEST_LARGE_DATA, a folder with alz_ecp's two files.
 */
#define _GNU_SOURCE
#include <libgen.h>
#include <spawn.h>
#include <sys/wait.h>

#include "walkers_jastrow.h"

/* Each of these does PEAK_FLOPS in independent chains of multiply-adds, with one instruction set. */
#define PEAK_FLOPS 1e9
enum { CHAINS = 12 };
#define DEFINE_PEAK(name, vector, splat, multiply_add)                                            \
  static void name(void) {                                                                        \
    static volatile double half = 0.5;                                                            \
    const vector factor = splat(half);                                                            \
    vector sum[CHAINS];                                                                           \
    for (int chain = 0; chain < CHAINS; chain++) sum[chain] = splat(half + chain);                \
    for (long left = (long)(PEAK_FLOPS / (2 * CHAINS * sizeof factor / sizeof half)); left--;)    \
      _Pragma("GCC unroll 12") for (int chain = 0; chain < CHAINS; chain++) sum[chain] =          \
          multiply_add(sum[chain], factor, factor);                                               \
    double first;                                                                                 \
    for (int chain = 1; chain < CHAINS; chain++) sum[0] += sum[chain];                            \
    memcpy(&first, &sum[0], sizeof first);                                                        \
    VERIFY(first == CHAINS);                                                                      \
  }

#if defined(__x86_64__)
#include <immintrin.h>
#define MULTIPLY_THEN_ADD(a, b, c) ((a) * (b) + (c))
__attribute__((target("avx512f"))) DEFINE_PEAK(peak_avx512, __m512d, _mm512_set1_pd, _mm512_fmadd_pd)
__attribute__((target("avx2,fma"))) DEFINE_PEAK(peak_avx2, __m256d, _mm256_set1_pd, _mm256_fmadd_pd)
DEFINE_PEAK(peak_baseline, __m128d, _mm_set1_pd, MULTIPLY_THEN_ADD)
#elif defined(__aarch64__)
#include <arm_neon.h>
#define NEON_MULTIPLY_ADD(a, b, c) vfmaq_f64(c, a, b)
DEFINE_PEAK(peak_baseline, float64x2_t, vdupq_n_f64, NEON_MULTIPLY_ADD)
#else
DEFINE_PEAK(peak_baseline, double, (double), fma)
#endif

static ferry_device_info cpu = {.struct_size = sizeof cpu};

/* Uses the instruction set that ferry uses. */
static void peak(void) {
#if defined(__x86_64__)
  if (strcmp(cpu.architecture, "avx512") == 0) peak_avx512();
  else if (strcmp(cpu.architecture, "avx2") == 0) peak_avx2();
  else
#endif
    peak_baseline();
}

enum { WALKERS = 32 };

static void time_steps(const molecule of, long repeats) {
  char title[160];
  snprintf(title, sizeof title, "%s: %d electrons and %d nuclei, per walker in a batch of %d", of.name,
           (int)of.electron_num, (int)of.info.nucleus_num, WALKERS);
  heading(title);
  start_batch(&of, WALKERS);
  const times both = race(step, peak, repeats);
  if (strcmp(of.name, "alz_ecp") == 0)
    row("a sweep and an energy", "160 Mflop at the FMA peak",
        (times){both.ours / WALKERS, both.theirs * ALZ_FLOPS / PEAK_FLOPS}, 4);
  else
    lone_row("a sweep and an energy", both.ours / WALKERS);
  printf("    %.0f walker-sweeps a second; the FMA peak is %.1f Gflop/s\n", WALKERS / both.ours,
         1e-9 * PEAK_FLOPS / both.theirs);
  lone_row("the sweep alone", alone(sweep, repeats) / WALKERS);
  finish_batch();
  MUST(ferry_wavefunction_destroy(of.psi));
}

/* A turn has several steps, so that it pays its share of the periodic recomputing. */
static void steps(void) {
  time_steps(large_molecule(FERRY_HOST), 4);
  time_steps(waters(1, FERRY_HOST), 16);
}

static double resident_bytes(void) {
  FILE *file = fopen("/proc/self/statm", "r");
  long pages = 0;
  VERIFY(file && fscanf(file, "%*d %ld", &pages) == 1);
  fclose(file);
  return (double)pages * (double)sysconf(_SC_PAGESIZE);
}

/* The process's growth for each of many walkers, which checks the size that ferry states. */
static double measured_walker_bytes(const molecule *of) {
  const int64_t count = 8 * (1 + (small ? 1 << 16 : 8 << 20) / of->info.walker_bytes);
  double *log_psi = host_alloc(count, sizeof *log_psi);
  ferry_walkers walkers;
  MUST(ferry_pool_trim(FERRY_HOST));
  const double before = resident_bytes();
  MUST(ferry_walkers_create(of->psi, count, 1, &walkers));
  MUST(ferry_walkers_log_psi(walkers, log_psi, NULL, FERRY_SYNC));
  const double after = resident_bytes();
  MUST(ferry_walkers_destroy(walkers));
  free(log_psi);
  return (after - before) / (double)count;
}

/* Each power p is such that the figure grew as N^p since the line above. */
static void growth(void) {
  enum { FEW_WALKERS = 8 };
  const int sizes[] = {1, small ? 2 : 10, small ? 3 : 30};
  double last_bytes = 0, last_seconds = 0;
  printf("\nWater molecules, per walker in a batch of %d. Memory should grow at most as N^2, and time as N^3\n",
         FEW_WALKERS);
  printf("  %9s %12s %12s %6s %21s %6s\n", "electrons", "stated bytes", "resident", "power", "a sweep and an energy",
         "power");
  for (int at = 0; at < 3; at++) {
    const molecule of = waters(sizes[at], FERRY_HOST);
    const double bytes = (double)of.info.walker_bytes, resident = measured_walker_bytes(&of);
    start_batch(&of, FEW_WALKERS);
    const double seconds = alone(step, at < 2 ? 8 : 1) / FEW_WALKERS;
    finish_batch();
    const double factor = at ? log((double)sizes[at] / sizes[at - 1]) : 0;
    printf("  %9d %12.0f %12.0f ", (int)of.electron_num, bytes, resident);
    at ? printf("%6.2f%11s", log(bytes / last_bytes) / factor, "") : printf("%17s", "");
    print_time(seconds);
    at ? printf(" %6.2f\n", log(seconds / last_seconds) / factor) : printf("\n");
    last_bytes = bytes, last_seconds = seconds;
    MUST(ferry_wavefunction_destroy(of.psi));
  }
}

/* Runs the `ferry` of this build, which is in ../bin. */
static void program(void) {
  char own[4096] = "", ferry[4200];
  VERIFY(readlink("/proc/self/exe", own, sizeof own - 1) > 0);
  snprintf(ferry, sizeof ferry, "%s/../bin/ferry", dirname(own));
  char *arguments[] = {ferry, "vmc", (char *)path_in(small_data, "h2o_ecp.h5"), "--error", small ? "0.1" : "0.003", NULL};
  printf("\nferry vmc h2o_ecp.h5 --error %s, on two threads\n", arguments[4]);
  fflush(stdout);
  setenv("FERRY_NUM_THREADS", "2", 1);
  const double began = now();
  pid_t child;
  int status;
  VERIFY(posix_spawn(&child, ferry, NULL, NULL, arguments, environ) == 0);
  VERIFY(waitpid(child, &status, 0) == child && status == 0);
  lone_row("the whole run", now() - began);
}

int main(int argc, char **argv) {
  static const struct {
    const char *name;
    void (*run)(void);
  } groups[] = {{"steps", steps}, {"jastrow", jastrow_alone}, {"growth", growth}, {"program", program}};
  enum { GROUPS = sizeof groups / sizeof *groups };
  const int first = read_folders(argc, argv, read_options(argc, argv));
  int wanted[GROUPS] = {0}, known = 0;
  for (int at = first; at < argc; at++)
    for (int group = 0; group < GROUPS; group++)
      if (strcmp(argv[at], groups[group].name) == 0) wanted[group] = 1, known++;
  if (first + known < argc)
    return fputs(
               "usage: bench_walkers [--small] [--data FOLDER] [--large-data FOLDER] [steps] [jastrow] [growth] "
               "[program]\n",
               stderr),
           2;

  setenv("FERRY_BACKEND", "host", 1);
  MUST(ferry_set_num_threads(1));
  MUST(ferry_get_device_info(FERRY_HOST, &cpu));
  printf("%s (%s), one thread\n", cpu.name, cpu.architecture);
  for (int group = 0; group < GROUPS; group++)
    if (wanted[group] || !known) groups[group].run();
  return 0;
}
