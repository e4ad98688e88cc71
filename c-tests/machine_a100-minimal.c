/* An NVIDIA driver that lacks every optional symbol. */
#include "minimal_driver.h"

int main(void) {
  static const char *const symbols[] = {
      "cuMemAllocManaged", "cuMemPrefetchAsync", "cuStreamAddCallback", "cuDeviceCanAccessPeer", "cuCtxEnablePeerAccess",
      "cuMemcpyPeerAsync", "cuMemcpy3DAsync_v2", "cuDeviceGetUuid",     "cuDeviceGetUuid_v2",    NULL};
  return test_minimal_driver("libcuda.so.1", symbols);
}
