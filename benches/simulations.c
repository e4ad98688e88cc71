/* Times the two simulations in examples/ against the same programs written with OpenMP, which are in peers/.
   Each of those programs prints "step N: QUANTITY VALUE, TIME ms a step" after every tenth step. */
#define _GNU_SOURCE
#include <unistd.h>

#include "bench.h"

/* What a run gives: the time of a step in its fastest ten, and the value after the first ten. */
typedef struct {
  double seconds, value;
} result;

static result run(const char *program) {
  char command[256], line[256];
  snprintf(command, sizeof command, "exec \"$SUITE/%s\"", program);
  FILE *output = popen(command, "r");
  VERIFY(output != NULL);
  result best = {HUGE_VAL, NAN};
  while (fgets(line, sizeof line, output)) {
    int step;
    double value, milliseconds;
    if (sscanf(line, "step %d: %*[a-z ] %lf, %lf", &step, &value, &milliseconds) != 3) continue;
    best.seconds = fmin(best.seconds, milliseconds / 1e3);
    if (step == 10) best.value = value;
  }
  must(pclose(output) == 0, program, NULL);
  return best;
}

static void compare(const char *title, const char *name, const char *language, const char *level) {
  char programs[3][64];
  snprintf(programs[0], sizeof programs[0], "example_%s_%s", name, language);
  snprintf(programs[1], sizeof programs[1], "peer_%s_%s", name, level);
  snprintf(programs[2], sizeof programs[2], "peer_%s_%s_fast", name, level);
  double best[3] = {HUGE_VAL, HUGE_VAL, HUGE_VAL}, ours = NAN;
  for (int round = 0; round < (small ? 1 : 2); round++) {
    for (int who = 0; who < 3; who++) {
      const result measured = run(programs[who]);
      if (who == 0) ours = measured.value;
      VERIFY(fabs(measured.value - ours) < 1e-8 * fabs(ours));
      best[who] = fmin(best[who], measured.seconds);
    }
  }
  row(title, "OpenMP", (times){best[0], best[1]}, 1.05);
  row("", "OpenMP, fast-math", (times){best[0], best[2]}, 1.05);
}

/* Counts the lines that hold more than blanks and comments. An OpenMP directive is code. */
static int lines_in(const char *path) {
  FILE *file = fopen(path, "r");
  must(file != NULL, path, NULL);
  int count = 0, in_comment = 0;
  for (char line[256]; fgets(line, sizeof line, file);) {
    const char *text = line + strspn(line, " ");
    in_comment |= strncmp(text, "/*", 2) == 0;
    count += !in_comment && *text != '\n' && (*text != '!' || text[1] == '$');
    if (strstr(text, "*/")) in_comment = 0;
  }
  fclose(file);
  return count;
}

static void compare_lines(const char *title, int ours, int theirs) {
  const double ratio = (double)ours / theirs;
  printf("  %-38s %4d lines   %-26s %4d lines %6.2f  1.3 %s\n", title, ours, "OpenMP", theirs, ratio,
         ratio <= 1.3 ? "met" : "MISSED");
}

int main(int argc, char **argv) {
  read_options(argc, argv);
  setenv("FERRY_BACKEND", "host", 1);
  if (small) setenv("TEST_SMALL", "1", 1);
  char *suite = realpath("/proc/self/exe", NULL), threads[16];
  VERIFY(suite != NULL && chdir(BENCHES_DIR) == 0);
  *strrchr(suite, '/') = 0;
  setenv("SUITE", suite, 1);
  free(suite);
  snprintf(threads, sizeof threads, "%d", ferry_get_num_threads());
  setenv("OMP_NUM_THREADS", threads, 1);
  const char *simd = getenv("FERRY_SIMD"), *level = simd && strcmp(simd, "avx2") == 0 ? "avx2" : "native";

  printf("each program has %s threads; OpenMP's code is %s\n", threads, level);
  heading("A step on the host");
  compare("Lennard-Jones, 100,000 atoms", "lennard_jones", "c", level);
  compare("conjugate gradients, 160 x 128 x 96", "conjugate_gradients", "fortran", level);
  puts("\nWhole programs, without blank lines and comments");
  compare_lines("Lennard-Jones",
                lines_in("../examples/lennard_jones.c") + lines_in("../examples/kernels/lennard_jones.c") +
                    lines_in("../examples/kernels/lennard_jones.h"),
                lines_in("peers/lennard_jones.c"));
  compare_lines("conjugate gradients",
                lines_in("../examples/conjugate_gradients.F90") + lines_in("../examples/kernels/conjugate_gradients.c"),
                lines_in("peers/conjugate_gradients.F90"));
  return 0;
}
