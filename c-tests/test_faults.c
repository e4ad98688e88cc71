/* What goes wrong between a kernel and a device: unreachable memory, faults, huge launches and unfit code. */
#include "subprocess.h"
#include "typical.h"
#include "vendor.h"

#include <signal.h>

static void a_stack_array_is_refused_before_the_launch(void) {
  if (describe(device).pageable_access) SKIP("the device can reach the stack");
  ferry_kernel add;
  NEED_KERNEL(add, "add");
  double a[2] = {1, 2}, total = -1;
  const int counted = getenv("STANDIN_PROFILE") && find_standin();
  const long long launches = counted ? vendor_launches() : 0;
  CHECK_REFUSED(launch_add(add, a, 2, 1, &total, device, FERRY_SYNC), FERRY_ERROR_INVALID_POINTER, "ferry_map_enter");
  CHECK(total == -1 && (!counted || vendor_launches() == launches));
  CHECK_OK(ferry_map_enter(a, sizeof a, FERRY_MAP_TO, device));
  CHECK_OK(launch_add(add, a, 2, 1, &total, device, FERRY_SYNC));
  CHECK(total == 5);
  CHECK_OK(ferry_map_exit(a, sizeof a, FERRY_MAP_RELEASE, device) || ferry_kernel_destroy(add));
}

static void fault_and_clean_up(void) {
  const int fault = FERRY_ERROR_DEVICE_FAULT;
  use_default_device();
  ferry_kernel poke;
  ferry_stream stream;
  ferry_event event;
  ferry_basis basis;
  NEED_KERNEL(poke, "poke");
  double table[4] = {0}, *block = ferry_target_alloc(32, device), *pinned = ferry_target_alloc_pinned(32, device);
  CHECK_OK(ferry_map_enter(table, sizeof table, FERRY_MAP_TO, device) || create_one_gaussian(device, &basis));
  CHECK_OK(ferry_stream_create(device, &stream) || ferry_event_create(&event) || ferry_event_record(event, stream));

  const int queued = !strcmp(expected(), "queued");
  int status = launch_once(poke, block, (int64_t)1 << 42, device, queued ? stream : FERRY_SYNC);
  if (!status && queued) status = ferry_stream_wait(stream);
  CHECK_REFUSED(status, fault, "poke");
  const size_t full_length = strlen(ferry_last_error());
  CHECK_REFUSED(download(table, block, 8, device), fault, "");
  CHECK(strlen(ferry_last_error()) < full_length);
  CHECK_REFUSED(launch_once(poke, block, 0, device, stream), fault, "");
  CHECK_GIVES_NOTHING(ferry_target_alloc(32, device), fault, "");

  CHECK_OK(ferry_target_free(block, device));
  CHECK_OK(ferry_target_free(pinned, device));
  CHECK_OK(ferry_map_exit(table, sizeof table, FERRY_MAP_DELETE, device));
  CHECK_OK(ferry_stream_destroy(stream));
  CHECK_OK(ferry_event_destroy(event));
  CHECK_OK(ferry_kernel_destroy(poke));
  CHECK_OK(ferry_basis_destroy(basis));
  CHECK_OK(ferry_pool_trim(device));
  if (getenv("STANDIN_PROFILE") && ferry_get_num_devices() > 1) {
    CHECK(block = ferry_target_alloc(8, 1 - device));
    CHECK(ferry_target_memset(block, 0, 8, 1 - device) && peek(block, 1 - device) == 0);
  }
}

static void a_fault_is_reported_once(void) {
  NEED_GPU();
  const int may_abort = has_backend(device, "hip") && !getenv("STANDIN_PROFILE");
  for (int queued = 0; queued < 2; ++queued) {
    run_child("fault_and_clean_up", "EXPECT=%s", queued ? "queued" : "at-once");
    if (child.status == 77) SKIP(child.out);
    if (may_abort && child.status == 128 + SIGABRT) continue;
    if (child.status || (*child.err && !may_abort)) FAIL("status %d:\n%s%s", child.status, child.out, child.err);
  }
}

/* On a stand-in the launch is only checked, and not run. */
static void a_launch_can_pass_four_billion_items(void) {
  NEED_GPU();
  static const char source[] =
      "FERRY_KERNEL void fill(ferry_index i, signed char *a, FERRY_SUM long *found) { *found += a[i]; a[i] = 1; }";
  const int64_t n = ((int64_t)1 << 32) + 1024;
  if (memory_of(device).free < (uint64_t)n + 512 * MIB) SKIP("the device has too little free memory");
  ferry_kernel fill;
  const int made = ferry_kernel_create(source, "fill", &fill), dry = getenv("STANDIN_PROFILE") && find_standin();
  if (made == FERRY_ERROR_NOT_INSTALLED) SKIP(ferry_last_error());
  CHECK_OK(made);
  long found = 0;
  void *bytes = ferry_target_alloc(n, device);
  CHECK(bytes);
  const ferry_arg args[] = {ferry_arg_ptr(bytes), ferry_arg_ptr(&found)};
  if (dry) setenv("STANDIN_DRY_LAUNCH", "1", 1);
  const int status = ferry_parallel_for(fill, 1, &n, 2, args, device, FERRY_SYNC) ||
                     ferry_parallel_for(fill, 1, &n, 2, args, device, FERRY_SYNC);
  unsetenv("STANDIN_DRY_LAUNCH");
  CHECK_OK(status);
  if (dry) {
    unsigned grid[3], block[3];
    standin.last_launch(grid, block);
    for (int i = 0; i < 3; ++i) CHECK(grid[i] && (uint64_t)grid[i] * block[i] <= UINT32_MAX);
  } else {
    CHECK_EQUAL(found, n);
  }
  CHECK_OK(ferry_target_free(bytes, device) || ferry_pool_trim(device) || ferry_kernel_destroy(fill));
}

static void kernel_is_too_new(void) {
  ferry_kernel add;
  CHECK_FAILS(ferry_kernel_create(kernel_source, "add", &add), "11.4");
  CHECK_CONTAINS(ferry_last_error(), "11.8");
}

/* The profile's driver is 11.4, and refuses the PTX of its NVRTC 11.8. */
static void an_old_driver_gets_a_cubin_or_both_versions(void) {
  if (!profile_is("p100")) SKIP("it needs the stand-in with an old driver");
  CHECK_CHILD(typical_program_works, "");
  CHECK_CHILD(kernel_is_too_new, "STANDIN_NO_CUBIN=1");
}

static void code_for_another_gpu_names_both_targets(void) {
  NEED_GPU();
  const ferry_device_info info = describe(device);
  char own[64], source[1024], command[4096];
  snprintf(own, sizeof own, "%s", info.architecture);
  own[strcspn(own, ":")] = '\0';
  const char *other = has_backend(device, "hip") ? (strcmp(own, "gfx90a") ? "gfx90a" : "gfx1030") : "gfx90a";
  if (has_backend(device, "cuda") && ferry_check_backend("hip")) SKIP("it needs a compiler for another vendor's GPU");
  snprintf(source, sizeof source, "%s", scratch_path("kernels.c"));
  FILE *file = fopen(source, "w");
  CHECK(file && fputs(kernel_source, file) >= 0 && !fclose(file));
  const char *compiled = scratch_path("kernels.ferry");
  snprintf(command, sizeof command, "ferry compile '%s' --target %s -o '%s' >/dev/null", source, other, compiled);
  const int missing = system(command);
  remove(source);
  if (missing) SKIP("`ferry compile` or the GPU's compiler is missing");

  ferry_kernel poke;
  double *block = ferry_target_alloc(8, device);
  int status = ferry_kernel_create_from_file(compiled, "poke", &poke);
  remove(compiled);
  if (!status) status = launch_once(poke, block, 0, device, FERRY_SYNC);
  CHECK_REFUSED(status, FERRY_ERROR_WRONG_TARGET, other);
  CHECK_CONTAINS(ferry_last_error(), own);
  CHECK_OK(ferry_target_free(block, device));
}

int main(int argc, char **argv) {
  CHILD_CASE(fault_and_clean_up);
  CHILD_CASE(typical_program_works);
  CHILD_CASE(kernel_is_too_new);
  use_default_device();
  RUN(a_stack_array_is_refused_before_the_launch);
  RUN(a_fault_is_reported_once);
  RUN(a_launch_can_pass_four_billion_items);
  RUN(an_old_driver_gets_a_cubin_or_both_versions);
  RUN(code_for_another_gpu_names_both_targets);
  return finish();
}
