/* Misuse is a status with a message, nothing changes, and the process carries on. */
#include "subprocess.h"

#include <sys/mman.h>

static const double constants[4] = {1, 2, 3, 4};

static void a_double_free_makes_no_aliases(void) {
  for (size_t bytes = 8; bytes <= 2 * MIB; bytes *= 8) {
    void *block = ferry_target_alloc(bytes, device);
    CHECK_OK(ferry_target_free(block, device));
    CHECK_REFUSED(ferry_target_free(block, device), FERRY_ERROR_INVALID_POINTER, address_text(block));
    void *a = ferry_target_alloc(bytes, device), *b = ferry_target_alloc(bytes, device);
    CHECK(a && b && a != b);
    CHECK_OK(ferry_target_free(a, device));
    CHECK_OK(ferry_target_free(b, device));
  }
}

static void only_the_start_of_an_allocation_is_freed(void) {
  char *host = calloc(64, 1), *block = ferry_target_alloc(64, device);
  CHECK_REFUSED(ferry_target_free(host, device), FERRY_ERROR_INVALID_POINTER, address_text(host));
  CHECK_REFUSED(ferry_target_free(host, FERRY_HOST), FERRY_ERROR_INVALID_POINTER, address_text(host));
  CHECK_REFUSED(ferry_target_free(block + 8, device), FERRY_ERROR_INVALID_POINTER, address_text(block + 8));
  CHECK_OK(upload(block, host, 64, device));
  CHECK_OK(ferry_target_free(block, device));
  free(host);
}

static void copies_stay_inside_their_allocation(void) {
  const size_t volume[] = {2, 51}, origin[] = {0, 0};
  const int past = FERRY_ERROR_OUT_OF_RANGE;
  char host[128] = "", *block = ferry_target_alloc(100, device);
  CHECK(ferry_target_memset(block, 5, 100, device));
  CHECK_REFUSED(upload(block, host, 101, device), past, "dst");
  CHECK_REFUSED(download(host, block + 1, 100, device), past, "src");
  CHECK_REFUSED(ferry_target_memcpy(block, host, 1, 100, 0, device, FERRY_HOST), past, "dst");
  CHECK(ferry_target_memcpy(block + 8, host, 4, (size_t)-4, 0, device, FERRY_HOST) < 0);
  CHECK_REFUSED(ferry_target_memcpy_rect(block, host, 1, 2, volume, origin, origin, volume, volume, device, -1), past,
                "dst");
  CHECK_GIVES_NOTHING(ferry_target_memset(block, 0, 101, device), past, "100");
  CHECK(all_bytes_are(host, sizeof host, 0));
  CHECK_OK(download(host, block, 100, device));
  CHECK(all_bytes_are(host, 100, 5));
  CHECK_OK(ferry_target_free(block, device));
}

static void freed_memory_and_swapped_devices_are_refused(void) {
  NEED_DEVICE();
  char host[8] = "", *block = ferry_target_alloc(8, device);
  CHECK_REFUSED(download(block, host, 8, device), FERRY_ERROR_INVALID_POINTER, "");
  CHECK_REFUSED(download(host, block, 8, FERRY_HOST), FERRY_ERROR_INVALID_POINTER, "src");
  CHECK_REFUSED(ferry_map_enter(block, 8, FERRY_MAP_TO, device), FERRY_ERROR_INVALID_POINTER, address_text(block));
  CHECK_REFUSED(ferry_target_free(block, FERRY_HOST), FERRY_ERROR_INVALID_POINTER, "device");
  CHECK_OK(ferry_target_free(block, device));
  CHECK_REFUSED(upload(block, host, 8, device), FERRY_ERROR_INVALID_POINTER, "dst");
  CHECK_REFUSED(ferry_target_associate_ptr(host, block, 8, 0, device), FERRY_ERROR_INVALID_POINTER, "device_ptr");
}

static void a_pointer_belongs_to_one_device(void) {
  if (ferry_get_num_devices() < 2) SKIP("it needs two devices");
  char host[8] = "", *block = ferry_target_alloc(8, 1);
  CHECK_REFUSED(ferry_target_free(block, 0), FERRY_ERROR_INVALID_POINTER, "device 1");
  CHECK_REFUSED(upload(block, host, 8, 0), FERRY_ERROR_INVALID_POINTER, "device 1");
  CHECK_REFUSED(ferry_target_associate_ptr(host, block, 8, 0, 0), FERRY_ERROR_INVALID_POINTER, "device 1");
  CHECK_GIVES_NOTHING(ferry_target_memset(block, 0, 8, 0), FERRY_ERROR_INVALID_POINTER, "device 1");
  CHECK_OK(ferry_target_free(block, 1));
}

static void constants_are_not_copied_back(void) {
  NEED_DEVICE();
  void *target = (void *)constants;
  const int64_t two = 2, gap = 16;
  CHECK_OK(ferry_map_enter(constants, sizeof constants, FERRY_MAP_TO, device));
  CHECK_REFUSED(ferry_map_exit(target, 32, FERRY_MAP_TOFROM, device), FERRY_ERROR_READ_ONLY, "FERRY_MAP_TO");
  CHECK_CONTAINS(ferry_last_error(), address_text(constants));
  CHECK_REFUSED(ferry_update_from(target, 8, device, FERRY_SYNC), FERRY_ERROR_READ_ONLY, address_text(constants));
  CHECK_REFUSED(ferry_update_strided_from(target, 8, 1, &two, &gap, 0, device, FERRY_SYNC), FERRY_ERROR_READ_ONLY, "");
  CHECK_REFUSED(download(target, ferry_get_mapped_ptr(target, device), 8, device), FERRY_ERROR_READ_ONLY, "");
  CHECK_GIVES_NOTHING(ferry_target_memset(target, 0, 8, FERRY_HOST), FERRY_ERROR_READ_ONLY, "");
  CHECK_EQUAL(ferry_get_map_count(constants, device), 1);
  CHECK_OK(ferry_map_exit(target, 32, FERRY_MAP_TO, device));
  CHECK_EQUAL(ferry_get_map_count(constants, device), 0);
}

/* -2 and -4 are omp_invalid_device in LLVM and GCC. */
static void every_call_checks_its_device(void) {
  const int numbers[] = {99, ferry_get_num_devices() + 1, -2, -4, INT32_MIN}, bad = FERRY_ERROR_INVALID_DEVICE;
  const size_t one = 1, zero = 0;
  char a[8] = "", b[8] = "", text[16];
  ferry_device_info info = {.struct_size = sizeof info};
  ferry_memory_info memory = {.struct_size = sizeof memory};
  ferry_stream stream;
  for (size_t i = 0; i < LENGTH(numbers); ++i) {
    const int d = numbers[i];
    snprintf(text, sizeof text, "%d", d);
    CHECK_GIVES_NOTHING(ferry_target_alloc(8, d), bad, text);
    CHECK_GIVES_NOTHING(ferry_target_alloc_managed(8, d), bad, text);
    CHECK_GIVES_NOTHING(ferry_target_alloc_pinned(8, d), bad, text);
    CHECK_GIVES_NOTHING(ferry_target_is_present(a, d), bad, text);
    CHECK_GIVES_NOTHING(ferry_target_is_accessible(a, 8, d), bad, text);
    CHECK_GIVES_NOTHING(ferry_target_memset(a, 1, 8, d), bad, text);
    CHECK_GIVES_NOTHING(ferry_get_mapped_ptr(a, d), bad, text);
    CHECK_GIVES_NOTHING(ferry_get_map_count(a, d), bad, text);
    CHECK_GIVES_NOTHING(ferry_get_uid_from_device(d), bad, text);
    CHECK_REFUSED(ferry_target_free(a, d), bad, text);
    CHECK_REFUSED(upload(a, b, 8, d), bad, text);
    CHECK_REFUSED(download(a, b, 8, d), bad, text);
    CHECK_REFUSED(ferry_target_memcpy_rect(a, b, 1, 1, &one, &zero, &zero, &one, &one, d, FERRY_HOST), bad, text);
    CHECK_REFUSED(ferry_target_associate_ptr(a, b, 8, 0, d), bad, text);
    CHECK_REFUSED(ferry_target_disassociate_ptr(a, d), bad, text);
    CHECK_REFUSED(ferry_target_register(a, 8, d), bad, text);
    CHECK_REFUSED(ferry_target_unregister(a, d), bad, text);
    CHECK_REFUSED(ferry_target_prefetch(a, 8, d, FERRY_SYNC), bad, text);
    CHECK_REFUSED(ferry_map_enter(a, 8, FERRY_MAP_TO, d), bad, text);
    CHECK_REFUSED(ferry_map_exit(a, 8, FERRY_MAP_FROM, d), bad, text);
    CHECK_REFUSED(ferry_update_to(a, 8, d, FERRY_SYNC), bad, text);
    CHECK_REFUSED(ferry_update_from(a, 8, d, FERRY_SYNC), bad, text);
    CHECK_REFUSED(ferry_stream_create(d, &stream), bad, text);
    CHECK_REFUSED(ferry_device_wait(d), bad, text);
    CHECK_REFUSED(ferry_pool_trim(d), bad, text);
    CHECK_REFUSED(ferry_get_device_info(d, &info), bad, text);
    CHECK_REFUSED(ferry_get_memory_info(d, &memory), bad, text);
    CHECK_REFUSED(ferry_set_default_device(d), bad, text);
  }
  CHECK_EQUAL(ferry_get_default_device(), device);
}

static void handles_are_checked(void) {
  const int bad = FERRY_ERROR_INVALID_HANDLE;
  ferry_stream dead_stream, stream;
  ferry_event dead_event, event;
  char a = 0, b = 1;
  int done = 7;
  CHECK_OK(ferry_stream_create(device, &dead_stream) || ferry_event_create(&dead_event));
  CHECK_OK(ferry_stream_destroy(dead_stream) || ferry_event_destroy(dead_event));
  CHECK_OK(ferry_stream_create(device, &stream) || ferry_event_create(&event));
  const int64_t streams[] = {dead_stream, event, -1, 12345, INT64_MAX},
                events[] = {dead_event, stream, -1, 0, INT64_MIN};
  for (size_t i = 0; i < LENGTH(streams); ++i) {
    CHECK_REFUSED(ferry_stream_wait(streams[i]), bad, "stream");
    CHECK_REFUSED(ferry_stream_query(streams[i], &done), bad, "stream");
    CHECK_REFUSED(ferry_stream_destroy(streams[i]), bad, "stream");
    CHECK_REFUSED(ferry_event_record(event, streams[i]), bad, "stream");
    CHECK_REFUSED(ferry_target_memcpy_async(&a, &b, 1, 0, 0, -1, -1, streams[i]), bad, "stream");
    CHECK_REFUSED(ferry_update_to(&a, 1, device, streams[i]), bad, "stream");
    CHECK_REFUSED(ferry_stream_wait_event(stream, events[i]), bad, "event");
    CHECK_REFUSED(ferry_event_query(events[i], &done), bad, "event");
    CHECK_REFUSED(ferry_event_destroy(events[i]), bad, "event");
  }
  CHECK(a == 0 && done == 7);
  CHECK_REFUSED(ferry_stream_create(device, NULL), FERRY_ERROR_INVALID_ARGUMENT, "NULL");
  CHECK_REFUSED(ferry_event_create(NULL), FERRY_ERROR_INVALID_ARGUMENT, "NULL");
  CHECK_REFUSED(ferry_stream_query(stream, NULL), FERRY_ERROR_INVALID_ARGUMENT, "done");
  CHECK_OK(ferry_stream_destroy(stream) || ferry_event_destroy(event));
}

static void *fail_on_a_new_thread(void *unused) {
  (void)unused;
  THREAD_CHECK(ferry_last_status() == FERRY_SUCCESS && !*ferry_last_error());
  THREAD_CHECK(ferry_stream_wait(12345) == FERRY_ERROR_INVALID_HANDLE);
  return NULL;
}

static void the_last_failure_is_per_thread_and_lasts(void) {
  CHECK_REFUSED(ferry_device_wait(99), FERRY_ERROR_INVALID_DEVICE, "99");
  const char *message = ferry_last_error();
  CHECK_EQUAL(run_threads(2, fail_on_a_new_thread), 0);
  CHECK_OK(ferry_device_wait(device));
  CHECK_EQUAL(ferry_last_status(), FERRY_ERROR_INVALID_DEVICE);
  CHECK_CONTAINS(message, "99");
}

static void every_status_has_its_own_name(void) {
  CHECK(!strcmp(ferry_status_name(FERRY_SUCCESS), "FERRY_SUCCESS"));
  CHECK(!strcmp(ferry_status_name(FERRY_ERROR_OVERLAP), "FERRY_ERROR_OVERLAP"));
  CHECK(ferry_status_name(12345));
  for (int a = FERRY_ERROR_INVALID_ARGUMENT; a >= FERRY_ERROR_WRONG_TARGET; --a) {
    CHECK_CONTAINS(ferry_status_name(a), "FERRY_ERROR_");
    for (int b = a + 1; b <= FERRY_ERROR_INVALID_ARGUMENT; ++b)
      CHECK(strcmp(ferry_status_name(a), ferry_status_name(b)));
  }
}

/* The second allocation may come from the pool. */
static void new_memory_reads_as_nan(void) {
  use_default_device();
  for (int round = 0; round < 2; ++round) {
    double *block = ferry_target_alloc(80, device);
    const double value = peek(block + 9, device);
    CHECK(value != value);
    CHECK(ferry_target_memset(block, 0, 80, device));
    CHECK_OK(ferry_target_free(block, device));
  }
}

static void writes_beside_an_allocation_are_found(void) {
  use_default_device();
  ferry_kernel poke;
  NEED_KERNEL(poke, "poke");
  for (int64_t offset = -1; offset <= 10; offset += 11) {
    double *block = ferry_target_alloc(80, device);
    const int launched = launch_once(poke, block, offset, device, FERRY_SYNC);
    CHECK_REFUSED(launched ? launched : ferry_target_free(block, device), FERRY_ERROR_CORRUPTION, address_text(block));
  }
}

static void a_read_only_mapping_is_found(void) {
  use_default_device();
  NEED_DEVICE();
  void *page = mmap(NULL, 4096, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  CHECK_OK(ferry_map_enter(page, 4096, FERRY_MAP_TO, device));
  CHECK_REFUSED(ferry_map_exit(page, 4096, FERRY_MAP_FROM, device), FERRY_ERROR_READ_ONLY, address_text(page));
  CHECK_OK(ferry_map_exit(page, 4096, FERRY_MAP_RELEASE, device));
}

static void a_launch_is_over_on_return(void) {
  use_default_device();
  ferry_kernel add;
  ferry_stream stream;
  NEED_KERNEL(add, "add");
  double total = 0, *block = ferry_target_alloc(80, device);
  CHECK(ferry_target_memset(block, 0, 80, device));
  CHECK_OK(ferry_stream_create(device, &stream));
  CHECK_OK(launch_add(add, block, 10, 1, &total, device, stream));
  CHECK(total == 10);
  CHECK_OK(ferry_target_free(block, device));
}

static void leak(void) {
  static char table[777];
  use_default_device();
  CHECK(ferry_target_alloc(555, device));
  CHECK_OK(ferry_map_enter(table, sizeof table, FERRY_MAP_TO, device));
}

static void checking_poisons_new_memory(void) {
  CHECK_CHILD(new_memory_reads_as_nan, "FERRY_CHECK=1");
  if (*child.err) FAIL("a clean run printed: %s", child.err);
}
static void checking_guards_allocations(void) { CHECK_CHILD(writes_beside_an_allocation_are_found, "FERRY_CHECK=1"); }
static void checking_sees_all_read_only_memory(void) { CHECK_CHILD(a_read_only_mapping_is_found, "FERRY_CHECK=1"); }
static void checking_waits_after_a_launch(void) { CHECK_CHILD(a_launch_is_over_on_return, "FERRY_CHECK=1"); }

static void checking_lists_leaks(void) {
  CHECK_CHILD(leak, "FERRY_CHECK=1");
  CHECK_CONTAINS(child.err, "555");
  if (device != ferry_get_initial_device()) CHECK_CONTAINS(child.err, "777");
  CHECK_CHILD(leak, "FERRY_CHECK=0");
  CHECK(!*child.err);
}

int main(int argc, char **argv) {
  CHILD_CASE(new_memory_reads_as_nan);
  CHILD_CASE(writes_beside_an_allocation_are_found);
  CHILD_CASE(a_read_only_mapping_is_found);
  CHILD_CASE(a_launch_is_over_on_return);
  CHILD_CASE(leak);
  use_default_device();
  RUN(a_double_free_makes_no_aliases);
  RUN(only_the_start_of_an_allocation_is_freed);
  RUN(copies_stay_inside_their_allocation);
  RUN(freed_memory_and_swapped_devices_are_refused);
  RUN(a_pointer_belongs_to_one_device);
  RUN(constants_are_not_copied_back);
  RUN(every_call_checks_its_device);
  RUN(handles_are_checked);
  RUN(the_last_failure_is_per_thread_and_lasts);
  RUN(every_status_has_its_own_name);
  RUN(checking_poisons_new_memory);
  RUN(checking_guards_allocations);
  RUN(checking_sees_all_read_only_memory);
  RUN(checking_waits_after_a_launch);
  RUN(checking_lists_leaks);
  return finish();
}
