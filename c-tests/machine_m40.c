/* A card that is too old for the built-in kernels. */
#include "typical.h"

static void orbitals_are_refused_with_the_remedy(void) {
  ferry_basis basis = 0;
  CHECK_REFUSED(create_one_gaussian(device, &basis), FERRY_ERROR_UNSUPPORTED,
                "is sm_52, and the built-in kernels need sm_60 or later; use FERRY_BACKEND=cpu");
  CHECK_EQUAL(memory_of(device).in_use, 0);
}

int main(void) {
  use_default_device();
  RUN(orbitals_are_refused_with_the_remedy);
  return finish();
}
