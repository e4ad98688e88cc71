/* An NVIDIA driver that lacks a symbol. */
#include "subprocess.h"
#include "typical.h"

static void probe_and_work(void) {
  CHECK_REFUSED(ferry_check_backend("cuda"), FERRY_ERROR_BACKEND_UNAVAILABLE, "cuLaunchKernel");
  CHECK(ferry_get_num_devices() == 1 && has_backend(0, "cpu"));
  typical_program_works();
}

static void the_cpu_serves_after_one_warning(void) {
  CHECK_CHILD(probe_and_work, "FERRY_BACKEND");
  CHECK_EQUAL(occurrences(child.err, "\n"), 1);
  CHECK_CONTAINS(child.err, "cuLaunchKernel");
}

static void device_zero_is_refused(void) {
  CHECK(!ferry_target_alloc(8, 0));
  CHECK_REFUSED(ferry_last_status(), FERRY_ERROR_BACKEND_UNAVAILABLE, "cuLaunchKernel");
}

static void asking_for_cuda_names_the_symbol(void) { CHECK_CHILD(device_zero_is_refused, "FERRY_BACKEND=cuda"); }

int main(int argc, char **argv) {
  CHILD_CASE(probe_and_work);
  CHILD_CASE(device_zero_is_refused);
  RUN(the_cpu_serves_after_one_warning);
  RUN(asking_for_cuda_names_the_symbol);
  return finish();
}
