# scripts/with-standin runs this in the build folder, where src is a link to this folder.
# CUDA names the folder with NVIDIA's headers.

CXX := $(shell command -v g++)
CXXFLAGS := -std=c++17 -O1 -fPIC -fno-semantic-interposition -fcf-protection=none -Wall -Wextra -Werror
VENDOR_HEADERS = -isystem "$(CUDA)/nvidia/cuda_runtime/include" -isystem "$(CUDA)/nvidia/cuda_nvrtc/include" -D__HIP_PLATFORM_AMD__
HEADERS := $(wildcard src/core/*.h src/vendor/*.h) src/kernel/abi.h src/standin.h src/Makefile
CORE := $(patsubst src/%.cpp,obj/%.o,$(wildcard src/core/*.cpp))
RUNPATH = -Wl,-rpath,'$$ORIGIN'
LINK = mkdir -p $(@D) && $(CXX) -shared -o $@ $(filter %.o %.so,$^) -Wl,-soname,$(@F) $(RUNPATH) \
       -Wl,-Bsymbolic-functions,--no-undefined,-z,nodelete $(addprefix -Xlinker --version-script=,$(filter %.map,$^))

.DELETE_ON_ERROR:

ready: src/make-views lib/libcuda.so.1 lib/no-launch/libcuda.so.1 lib/libnvrtc.so.11.2 lib/libnvrtc.so.12 \
       lib/libamdhip64.so.5 lib/libamdhip64.so.6 lib/libhiprtc.so.6 lib/no-uuid/libcuda.so.1 \
       lib/minimal/libcuda.so.1 lib/minimal/libamdhip64.so.6 \
       toolkit/lib64/libnvrtc.so.13 toolkit/lib64/libnvrtc-builtins.so.13.0
	src/make-views
	mkdir -p kernels
	touch $@

obj/core/access.o obj/core/grid.o: CXXFLAGS += -O2
obj/core/compile.o: CXXFLAGS += -DSTANDIN_CXX='"$(CXX)"'

obj/%.o: src/%.cpp $(HEADERS)
	mkdir -p $(@D) && $(CXX) $(CXXFLAGS) $(VENDOR_HEADERS) -c $< -o $@
obj/vendor/hip-%.o: src/vendor/hip.cpp $(HEADERS)
	mkdir -p $(@D) && $(CXX) $(CXXFLAGS) $(VENDOR_HEADERS) -DROCM=$* -c $< -o $@
.PRECIOUS: obj/vendor/hip-%.o
obj/vendor/nvrtc13.o: src/vendor/nvrtc.cpp $(HEADERS)
	mkdir -p $(@D) && $(CXX) $(CXXFLAGS) $(VENDOR_HEADERS) -DBUILTINS='"libnvrtc-builtins.so.13.0"' -c $< -o $@
.SECONDARY: obj/vendor/hsa.o

lib/libstandin.so: $(CORE)
	$(LINK) -ldl -pthread
lib/libcuda.so.1: obj/vendor/cuda.o lib/libstandin.so
	$(LINK)
lib/%/libcuda.so.1: obj/vendor/cuda.o lib/libstandin.so src/vendor/%.map
	$(LINK)
lib/libnvrtc.so.11.2 lib/libnvrtc.so.12: obj/vendor/nvrtc.o lib/libstandin.so
	$(LINK)
toolkit/lib64/libnvrtc.so.13: private RUNPATH =
toolkit/lib64/libnvrtc.so.13: obj/vendor/nvrtc13.o lib/libstandin.so
	$(LINK) -ldl
toolkit/lib64/libnvrtc-builtins.so.13.0:
	$(LINK) -x c++ /dev/null
lib/libamdhip64.so.%: obj/vendor/hip-%.o obj/vendor/hiprtc.o obj/vendor/hsa.o lib/libstandin.so src/vendor/hip.map
	$(LINK)
lib/minimal/libamdhip64.so.6: obj/vendor/hip-6.o obj/vendor/hiprtc.o lib/libstandin.so src/vendor/hip-minimal.map
	$(LINK)
lib/libhiprtc.so.6: obj/vendor/hiprtc.o lib/libstandin.so
	$(LINK)

# The self-test links directly. Its common sources are built once for each vendor's headers.
COMMON_TESTS := $(addprefix src/selftest/,check.cpp memory.cpp streams.cpp kernels.cpp)
TEST = $(CXX) $(CXXFLAGS) -O0 $(VENDOR_HEADERS) -o $@ $(filter %.cpp %.o,$^) -ldl -pthread -Llink

.PHONY: selftest
selftest: selftest-cuda selftest-hip selftest-view
# NVRTC goes in as an object, because its soname differs between profiles.
selftest-cuda: $(COMMON_TESTS) src/selftest/cuda.cpp src/selftest/check.h $(HEADERS) obj/vendor/nvrtc.o
	$(TEST) -lcuda -lstandin
selftest-hip: $(COMMON_TESTS) src/selftest/hip.cpp src/selftest/check.h $(HEADERS)
	$(TEST) -lamdhip64 -lstandin -DTEST_HIP
selftest-view: src/selftest/view.cpp
	$(TEST)
