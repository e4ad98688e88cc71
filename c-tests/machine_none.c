/* A machine with no GPU driver. */
#include "subprocess.h"
#include "typical.h"

static void probe_and_work(void) {
  CHECK_REFUSED(ferry_check_backend("cuda"), FERRY_ERROR_BACKEND_UNAVAILABLE, "libcuda.so.1");
  CHECK_REFUSED(ferry_check_backend("hip"), FERRY_ERROR_BACKEND_UNAVAILABLE, "libamdhip64");
  CHECK(ferry_get_num_devices() == 1 && has_backend(0, "cpu"));
  typical_program_works();
}

static void the_cpu_serves_in_silence(void) {
  CHECK_CHILD(probe_and_work, "FERRY_BACKEND");
  if (*child.err) FAIL("it printed: %s", child.err);
}

static void device_zero_is_refused(void) {
  CHECK_EQUAL(ferry_get_num_devices(), 0);
  CHECK(!ferry_target_alloc(8, 0));
  CHECK_REFUSED(ferry_last_status(), FERRY_ERROR_BACKEND_UNAVAILABLE, expected());
}

static void a_required_gpu_is_never_the_cpu(void) {
  CHECK_CHILD(device_zero_is_refused, "FERRY_BACKEND=gpu EXPECT=libcuda.so.1");
  CHECK_CHILD(device_zero_is_refused, "FERRY_BACKEND=cpu,hip EXPECT=libamdhip64");
  CHECK_CHILD(device_zero_is_refused, "FERRY_BACKEND OMP_TARGET_OFFLOAD=MANDATORY EXPECT=OMP_TARGET_OFFLOAD");
  if (*child.err) FAIL("it printed: %s", child.err);
}

int main(int argc, char **argv) {
  CHILD_CASE(probe_and_work);
  CHILD_CASE(device_zero_is_refused);
  RUN(the_cpu_serves_in_silence);
  RUN(a_required_gpu_is_never_the_cpu);
  return finish();
}
