/* Fails each driver call of a typical program in turn. */
#include "subprocess.h"
#include "typical.h"
#include "vendor.h"

enum { UNREACHED = 3 };

/* A failed release leaves its object with the driver, and a failed pop its context. */
static int is_release(const char *call) {
  return strstr(call, "Free") || strstr(call, "Destroy") || strstr(call, "Unload") || strstr(call, "Pop");
}

static void run_with_one_failure(void) {
  NEED_STANDIN();
  const struct outcome outcome = run_typical_program();
  const char *call = standin.failed_call();
  if (!call) {
    CHECK(outcome.right_answers);
    exit(UNREACHED);
  }
  printf("%s %s: %s\n", call, outcome.status ? "reported" : "survived", outcome.message);
  if (outcome.status) {
    char stem[64];
    snprintf(stem, sizeof stem, "%s", call);
    stem[strcspn(stem, "_0")] = '\0';
    if (strstr(stem, "Properties")) strcpy(stem, "Properties");
    CHECK(outcome.status != FERRY_ERROR_INTERNAL);
    CHECK_CONTAINS(outcome.message, stem);
  } else {
    CHECK(outcome.right_answers);
  }
  const int allowed = is_release(call);
  CHECK(standin.live(STANDIN_ALLOCATIONS) + standin.live(STANDIN_EVENTS) + standin.live(STANDIN_PROGRAMS) <= allowed);
  CHECK(standin.context_depth() <= allowed);
  /* What lasts by design: a stream of ferry's own on each device, and the built-in kernels. */
  CHECK(standin.live(STANDIN_STREAMS) <= ferry_get_num_devices() + allowed);
  CHECK(standin.live(STANDIN_MODULES) <= 1 + allowed);
}

/* Whether the child's stderr names the call that starts its stdout. */
static int warns_of_call(void) {
  char call[64];
  return sscanf(child.out, "%63[^_ ]", call) == 1 && strstr(child.err, call);
}

static void each_failure_is_clear_and_leaks_nothing(void) {
  NEED_STANDIN();
  int failures = 0, call;
  /* With no usable cache every run compiles, so the compiler's calls are failed too. */
  for (call = 1;; ++call) {
    run_child("run_with_one_failure", "FERRY_BACKEND=gpu FERRY_CACHE_DIR=/dev/null STANDIN_FAIL_CALL=%d", call);
    if (child.status == UNREACHED) break;
    const int survived = strstr(child.out, " survived") != NULL;
    const int silent_release = survived && is_release(child.out) && !warns_of_call();
    if (child.status || silent_release || strstr(child.err, "panick")) {
      printf("with call %d failing, status %d:\n%s%s", call, child.status, child.out, child.err);
      CHECK(++failures < 10);
    }
  }
  CHECK(call > 30 && !failures);
}

int main(int argc, char **argv) {
  CHILD_CASE(run_with_one_failure);
  RUN(each_failure_is_clear_and_leaks_nothing);
  return finish();
}
