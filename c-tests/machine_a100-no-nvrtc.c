/* An NVIDIA driver without the toolkit's run-time compiler. */
#include "typical.h"

static void memory_and_built_in_kernels_work(void) {
  CHECK(has_backend(device, "cuda"));
  typical_program_works();
}

static void a_users_kernel_says_what_is_missing(void) {
  ferry_kernel kernel;
  CHECK_REFUSED(
      ferry_kernel_create("FERRY_KERNEL void uncached(ferry_index i, int *a) { a[i] = 0; }", "uncached", &kernel),
      FERRY_ERROR_NOT_INSTALLED, "NVRTC");
  CHECK_CONTAINS(ferry_last_error(), "ferry compile");
}

int main(void) {
  use_default_device();
  RUN(memory_and_built_in_kernels_work);
  RUN(a_users_kernel_says_what_is_missing);
  return finish();
}
