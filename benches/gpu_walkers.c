/* Times a sweep and a local energy on the default GPU, beside its FP64 peak. On a stand-in it counts the launches too.
 *
 *   bench_gpu_walkers [--small] [--data FOLDER] [--large-data FOLDER]
 *
 * The folders are those of bench_walkers.
 */
#define _GNU_SOURCE
#include <dlfcn.h>

#include "molecules.h"

enum { CHAINS = 8, ROUNDS = 4096, MOST_LAUNCHES_A_MOVE = 4 };

/* Each chain tends to 1. This is the peak of the ordinary units; tensor cores may have twice as much. */
static const char peak_source[] =
    "FERRY_KERNEL void peak(ferry_index i, int rounds, double half, double *out) {\n"
    "  double a = i, b = i + 1, c = i + 2, d = i + 3, e = i + 4, f = i + 5, g = i + 6, h = i + 7;\n"
    "  for (int round = 0; round < rounds; round++) {\n"
    "    a = fma(a, half, half), b = fma(b, half, half), c = fma(c, half, half), d = fma(d, half, half);\n"
    "    e = fma(e, half, half), f = fma(f, half, half), g = fma(g, half, half), h = fma(h, half, half);\n"
    "  }\n"
    "  out[i] = a + b + c + d + e + f + g + h;\n"
    "}\n";

static ferry_kernel peak_kernel;
static int64_t peak_threads;
static double *peak_out;

static void peak(void) {
  const ferry_arg arguments[] = {ferry_arg_i32(ROUNDS), ferry_arg_f64(0.5), ferry_arg_ptr(peak_out)};
  MUST(ferry_parallel_for(peak_kernel, 1, &peak_threads, 3, arguments, batch.device, FERRY_SYNC));
}

static void time_steps(const molecule *of) {
  const double walkers = (double)batch.count;
  const int created = ferry_kernel_create(peak_source, "peak", &peak_kernel);
  if (created == FERRY_ERROR_NOT_INSTALLED) {
    printf("skipped the FP64 peak: %s\n", ferry_last_error());
    lone_row("a sweep and an energy", alone(step, 4) / walkers);
    return;
  }
  MUST(created);
  peak_threads = small ? 32 : 1 << 21;
  peak_out = device_alloc((size_t)peak_threads * sizeof *peak_out, batch.device);
  const times both = race(step, peak, 4);
  const double rate = 2.0 * CHAINS * ROUNDS * (double)peak_threads / both.theirs;
  double sum;
  MUST(ferry_target_memcpy(&sum, peak_out, sizeof sum, 0, 0, FERRY_HOST, batch.device));
  VERIFY(fabs(sum - CHAINS) < 1e-12);
  row("a sweep and an energy", "160 Mflop at the FP64 peak", (times){both.ours / walkers, ALZ_FLOPS / rate},
      strcmp(of->name, "alz_ecp") == 0 ? 4 : 0);
  printf("    %.0f walker-sweeps a second; the FP64 peak is %.1f Gflop/s\n", walkers / both.ours, 1e-9 * rate);
  MUST(ferry_target_free(peak_out, batch.device));
  MUST(ferry_kernel_destroy(peak_kernel));
}

static long long (*standin_calls)(const char *);

static double launches_so_far(void) {
  return (double)(standin_calls("cuLaunchKernel") + standin_calls("hipModuleLaunchKernel"));
}

static void print_launches(const char *name, double count, int target) {
  VERIFY(count > 0);
  printf("  %-38s %7.3f launches", name, count);
  if (target) printf("; target %d %s", target, count <= target ? "met" : "MISSED");
  printf("\n");
}

/* The stand-in driver counts them, so the figure does not rest on ferry's own word. */
static void count_launches(const molecule *of) {
  void *standin = dlopen("libstandin.so", RTLD_NOW | RTLD_NOLOAD);
  if (!standin) return;
  *(void **)&standin_calls = dlsym(standin, "standin_calls");
  VERIFY(standin_calls != NULL);
  const int sweeps = 2;
  double before = launches_so_far();
  MUST(ferry_walkers_sweep(batch.walkers, TIME_STEP, sweeps, FERRY_SYNC));
  print_launches("a move within a sweep", (launches_so_far() - before) / (double)(sweeps * of->electron_num),
                 MOST_LAUNCHES_A_MOVE);

  /* The first electron's proposal is the origin, and a mask of zeros rejects it. */
  const size_t bytes = 8 * sizeof(double) * (size_t)batch.count;
  double *coord = device_alloc(bytes, batch.device), *ratio = coord + 3 * batch.count, *gradient = ratio + batch.count;
  VERIFY(ferry_target_memset(coord, 0, bytes, batch.device) != NULL);
  before = launches_so_far();
  MUST(ferry_walkers_propose(batch.walkers, 0, coord, ratio, gradient, FERRY_SYNC));
  MUST(ferry_walkers_accept(batch.walkers, (const int32_t *)coord, FERRY_SYNC));
  print_launches("a move by propose and accept", launches_so_far() - before, MOST_LAUNCHES_A_MOVE);
  MUST(ferry_target_free(coord, batch.device));

  before = launches_so_far();
  energy();
  print_launches("a local energy", launches_so_far() - before, 0);
}

int main(int argc, char **argv) {
  if (read_folders(argc, argv, read_options(argc, argv)) < argc)
    return fputs("usage: bench_gpu_walkers [--small] [--data FOLDER] [--large-data FOLDER]\n", stderr), 2;
  const int gpu = ferry_get_default_device();
  ferry_device_info info = {.struct_size = sizeof info};
  must(gpu >= 0, "ferry_get_default_device", ferry_last_error);
  MUST(ferry_get_device_info(gpu, &info));
  if (!info.is_gpu) return puts("skipped: the default device is not a GPU"), SKIPPED;
  if (!small && strstr(info.name, "stand-in")) {
    puts("On a stand-in the cases are small, and the times only show that they run.");
    small = 1;
  }
  printf("%s (%s, %s, driver %s)\n", info.name, info.backend, info.architecture, info.driver);

  const molecule of = large_molecule(gpu);
  start_batch(&of, small ? 2 : 1024);
  char title[160];
  snprintf(title, sizeof title, "%s: %d electrons and %d nuclei, per walker in a batch of %d", of.name,
           (int)of.electron_num, (int)of.info.nucleus_num, (int)batch.count);
  heading(title);
  time_steps(&of);
  count_launches(&of);
  finish_batch();
  MUST(ferry_wavefunction_destroy(of.psi));
  return 0;
}
