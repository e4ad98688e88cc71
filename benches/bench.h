/* Helpers for the benchmarks: options, interleaved timing and the table. Define _GNU_SOURCE before any header. */
#ifndef BENCH_H
#define BENCH_H

#include <ferry.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

/* The exit status of a benchmark whose baseline, the code that ferry is compared with, is not on this machine. */
enum { SKIPPED = 77 };

/* --small sets this. Every case then shrinks, and the figures only show that it runs. */
static int small;

#define MUST(call) must((call) == FERRY_SUCCESS, #call, ferry_last_error)

static inline void must(int holds, const char *what, const char *(*reason)(void)) {
  if (holds) return;
  fprintf(stderr, "%s: %s\n", what, reason ? reason() : "wrong result");
  exit(1);
}

/* A time means nothing unless the answer is right. */
#define VERIFY(condition) must(condition, #condition, NULL)

/* Takes --small from the front of the arguments, and returns the index of the first other one. */
static inline int read_options(int argc, char **argv) {
  small = argc > 1 && strcmp(argv[1], "--small") == 0;
  if (small) puts("These figures only show that the cases run.");
  return 1 + small;
}

static inline void *device_alloc(size_t bytes, int device) {
  void *memory = ferry_target_alloc(bytes, device);
  must(memory != NULL, "ferry_target_alloc", ferry_last_error);
  return memory;
}

static inline double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

typedef struct {
  double ours, theirs;
} times;

/* Set this if the baseline's threads spin after their work, and would take cores from ferry's next turn. */
static int rest_between_turns;

/* Returns each function's shortest time for one call, in seconds. The two take turns, `repeats` calls at a time, so
   that both see the same noise. This goes on for at least five rounds and two seconds. */
static inline times race(void (*ours)(void), void (*theirs)(void), long repeats) {
  void (*const contenders[2])(void) = {ours, theirs};
  double best[2] = {HUGE_VAL, HUGE_VAL};
  const double began = now();
  if (small) repeats = 1;
  for (int round = 0; small ? round < 1 : round < 5 || now() - began < 2; round++) {
    for (int who = 0; who < 2; who++) {
      if (rest_between_turns) nanosleep(&(struct timespec){0, 30000000}, NULL);
      const double start = now();
      for (long call = 0; call < repeats; call++) contenders[who]();
      best[who] = fmin(best[who], (now() - start) / (double)repeats);
    }
  }
  return (times){best[0], best[1]};
}

static inline void nothing(void) {}

/* Returns the shortest time for one call of a function that has no rival. */
static inline double alone(void (*ours)(void), long repeats) { return race(ours, nothing, repeats).ours; }

static inline void heading(const char *title) {
  printf("\n%s\n  %-38s %10s   %-26s %10s %6s  target\n", title, "case", "ferry", "against", "time", "ratio");
}

static inline void print_time(double seconds) {
  static const char *const units[] = {"s ", "ms", "us", "ns"};
  int unit = 0;
  for (; seconds < 1 && unit < 3; unit++) seconds *= 1000;
  printf(" %7.2f %s", seconds, units[unit]);
}

/* `target` is the largest ratio of our time to theirs that is good enough, or 0 if there is no target. */
static inline void row(const char *name, const char *against, times measured, double target) {
  const double ratio = measured.ours / measured.theirs;
  printf("  %-38s", name);
  print_time(measured.ours);
  printf("   %-26s", against);
  print_time(measured.theirs);
  printf(" %6.2f", ratio);
  if (target > 0) printf("  %.3g %s", target, ratio <= target ? "met" : "MISSED");
  printf("\n");
  fflush(stdout);
}

static inline void lone_row(const char *name, double seconds) {
  printf("  %-38s", name);
  print_time(seconds);
  printf("\n");
  fflush(stdout);
}

#endif
