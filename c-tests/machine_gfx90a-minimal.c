/* A HIP runtime that lacks every optional symbol. */
#include "minimal_driver.h"

int main(void) {
  static const char *const symbols[] = {"hipMallocManaged",       "hipMemPrefetchAsync",       "hipStreamAddCallback",
                                        "hipDeviceCanAccessPeer", "hipDeviceEnablePeerAccess", "hipMemcpyPeerAsync",
                                        "hipMemcpy3DAsync",       "hsa_amd_pointer_info",      NULL};
  return test_minimal_driver("libamdhip64.so.6", symbols);
}
