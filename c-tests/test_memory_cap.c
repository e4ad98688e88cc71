/* Under a cap on the address space, whatever the program can make more of fails with a status, and ferry goes on. */
#include "subprocess.h"

#include <sys/resource.h>

enum { MOST = 1 << 20, N = 100000 };

static void cap(size_t more) {
  long pages;
  FILE *file = fopen("/proc/self/statm", "r");
  struct rlimit limit;
  if (!file || fscanf(file, "%ld", &pages) != 1 || fclose(file) || getrlimit(RLIMIT_AS, &limit)) abort();
  limit.rlim_cur = more ? (rlim_t)pages * (rlim_t)sysconf(_SC_PAGESIZE) + more : limit.rlim_max;
  if (setrlimit(RLIMIT_AS, &limit)) abort();
}

static void lift_cap(void) { cap(0); }

#define CHECK_NO_ROOM(status) CHECK_EQUAL(status, FERRY_ERROR_OUT_OF_MEMORY)

static void check_still_works(void) {
  double *a = ferry_target_alloc(64 * KIB, device);
  CHECK(a && ferry_target_memset(a, 0, 64 * KIB, device) && peek(a, device) == 0);
  CHECK_OK(ferry_target_free(a, device));
}

static void many_allocations(void) {
  static void *blocks[MOST];
  use_default_device();
  cap(16 * MIB);
  for (size_t bytes = 64 * KIB; bytes >= 64; bytes /= 32) {
    size_t count = 0;
    while (count < MOST && (blocks[count] = ferry_target_alloc(bytes, device))) count++;
    CHECK(count > 100);
    CHECK_NO_ROOM(ferry_last_status());
    while (count--) CHECK_OK(ferry_target_free(blocks[count], device));
    STEP(check_still_works());
  }
}

static void many_maps_and_handles(void) {
  static double cells[MOST];
  static ferry_event events[MOST];
  use_default_device();
  cap(8 * MIB);
  size_t count = 0;
  while (count < MOST && !ferry_map_enter(cells + count, 8, FERRY_MAP_TO, device)) count++;
  CHECK_NO_ROOM(ferry_last_status());
  CHECK(count > 1000 && !ferry_target_is_present(cells + count, device));
  while (count--) CHECK_OK(ferry_map_exit(cells + count, 8, FERRY_MAP_FROM, device));
  fail_otherwise(FERRY_ERROR_OUT_OF_MEMORY);
  for (count = 0; count < MOST && !ferry_event_create(events + count);) count++;
  CHECK_NO_ROOM(ferry_last_status());
  CHECK(count > 1000);
  while (count--) CHECK_OK(ferry_event_destroy(events[count]));
  STEP(check_still_works());
}

/* The program's own allocations leave nothing at all. */
static void a_full_heap(void) {
  static double cell;
  use_default_device();
  void *block = ferry_target_alloc(100, device), **list = NULL;
  ferry_stream stream;
  cap(4 * MIB);
  for (size_t bytes = MIB; bytes >= sizeof list; bytes /= 2)
    for (void **next; (next = malloc(bytes)); list = next) *next = list;
  const int statuses[] = {ferry_map_enter(&cell, 8, FERRY_MAP_TO, device), ferry_target_free(block, device),
                          ferry_target_free(&cell, device), ferry_stream_create(device, &stream)};
  for (void **next; list; list = next) next = *list, free(list);
  CHECK_NO_ROOM(statuses[0]);
  CHECK(statuses[1] == FERRY_SUCCESS && statuses[2] == FERRY_ERROR_INVALID_POINTER);
  CHECK_NO_ROOM(statuses[3]);
  STEP(check_still_works());
}

/* Each cap ends the work at another allocation, until it fits. */
static void large_bases_and_sources(void) {
  enum { SHELLS = 4000, AOS = 15 * SHELLS };
  static double ones[AOS], places[3 * SHELLS];
  static int32_t numbers[SHELLS], ang_moms[SHELLS];
  static char source[1 << 18];
  for (int i = 0; i < AOS; i++) ones[i] = 1;
  for (int i = 0; i < SHELLS; i++) numbers[i] = i, ang_moms[i] = 4, places[3 * i] = i;
  const ferry_basis_desc desc = {sizeof desc, SHELLS, SHELLS, SHELLS, AOS,  0,    0,    places, numbers,
                                 ang_moms,    ones,   numbers, ones,  ones, ones, ones, 0};
  char *end = stpcpy(source, "FERRY_KERNEL void k(ferry_index i, double *a) { static double w; w = 1;");
  while (end < source + sizeof source - 32) end = stpcpy(end, "a[i]+=a[1];");
  strcpy(end, "}");
  use_default_device();

  int refusals = 0, status = FERRY_ERROR_OUT_OF_MEMORY;
  for (size_t more = 256 * KIB; status == FERRY_ERROR_OUT_OF_MEMORY; more += more / 4, refusals++) {
    ferry_basis basis = 0;
    cap(more);
    if (!(status = ferry_basis_create(&desc, device, &basis))) status = ferry_basis_set_mo(basis, 1, ones);
    if (!status) status = ferry_basis_set_precision(basis, FERRY_PRECISION_SINGLE);
    if (basis) CHECK_OK(ferry_basis_destroy(basis));
    lift_cap();
  }
  CHECK(status == FERRY_SUCCESS && refusals > 5);
  status = FERRY_ERROR_OUT_OF_MEMORY;
  for (size_t more = 256 * KIB; status == FERRY_ERROR_OUT_OF_MEMORY; more += more / 2) {
    ferry_kernel kernel;
    cap(more);
    status = ferry_kernel_create(source, "k", &kernel);
    lift_cap();
  }
  CHECK_CONTAINS(ferry_last_error(), "w is static");
}

static const char fill_source[] =
    "FERRY_KERNEL void small(ferry_index i, double *a) { a[i] = 1; }\n"
    "FERRY_KERNEL void large(ferry_index i, double *a) { double w[1 << 21]; w[i] = 1; a[i] = w[(long)a[i] + i]; }\n";

static int queue_fill(const char *name, double *a, ferry_stream *stream) {
  ferry_kernel kernel;
  use_default_device();
  ferry_set_num_threads(2);
  if (ferry_kernel_create(fill_source, name, &kernel) || ferry_stream_create(device, stream) ||
      ferry_map_enter(a, N * sizeof *a, FERRY_MAP_TO, device) || ferry_stream_wait(*stream))
    return -1;
  cap(4 * MIB);
  return ferry_parallel_for(kernel, 1, (int64_t[]){N}, 1, (ferry_arg[]){ferry_arg_ptr(a)}, device, *stream);
}

static void no_room_for_a_worker(void) {
  static double a[N];
  ferry_stream stream;
  CHECK_OK(queue_fill("small", a, &stream));
  CHECK_OK(ferry_map_exit(a, sizeof a, FERRY_MAP_FROM, device));
  CHECK(a[0] == 1 && a[N - 1] == 1);
}

/* The launch is accepted, and fails on the stream's thread. */
static void no_room_for_a_stack(void) {
  static double a[N];
  ferry_stream stream;
  ferry_event event;
  CHECK_OK(ferry_event_create(&event));
  CHECK_OK(queue_fill("large", a, &stream));
  if (!strcmp(expected(), "event")) {
    CHECK_OK(ferry_event_record(event, stream));
    CHECK_NO_ROOM(ferry_event_wait(event));
  } else if (!strcmp(expected(), "map")) {
    CHECK_NO_ROOM(ferry_map_exit(a, sizeof a, FERRY_MAP_FROM, device));
    CHECK(ferry_target_is_present(a, device));
  } else if (!strcmp(expected(), "destroy")) {
    CHECK_NO_ROOM(ferry_stream_destroy(stream));
  } else {
    CHECK_OK(ferry_map_exit(a, sizeof a, FERRY_MAP_RELEASE, device));
  }
}

#define NEED_CAP()                                                                   \
  if (!has_backend(device, "cpu")) SKIP("a driver needs address space of its own"); \
  if (getenv("TEST_SMALL")) SKIP("valgrind needs address space of its own")

/* A file is refused for what it claims before any of that is allocated, and a sound one for want of room. */
static void trexio_files(void) {
  ferry_basis basis;
  ferry_orthonormality found = {.struct_size = sizeof found};
  const int status = ferry_basis_read_trexio("data/h2o_ccpvdz.h5", FERRY_HOST, &basis);
  if (status == FERRY_ERROR_NOT_INSTALLED) SKIP(ferry_last_error());
  CHECK_OK(status);
  cap(32 * MIB);
  CHECK_REFUSED(ferry_basis_read_trexio("data/variants/enormous.h5", FERRY_HOST, &basis), FERRY_ERROR_FILE, "exponent");
  CHECK_REFUSED(ferry_basis_read_trexio("data/variants/many_mos.h5", FERRY_HOST, &basis), FERRY_ERROR_LIMIT, "mo_num");
  for (size_t room = 64 * KIB;; room += room / 4) {
    CHECK(room < 256 * MIB);
    cap(room);
    const int read = ferry_basis_read_trexio("data/h2co_cas.h5", FERRY_HOST, &basis);
    const int checked = read ? read : ferry_basis_check_orthonormality(basis, &found);
    lift_cap();
    if (!checked) break;
    CHECK_NO_ROOM(checked);
  }
  CHECK(found.deviation_up < 1e-11);
}

static void what_grows_with_a_count_is_refused(void) {
  NEED_CAP();
  CHECK_CHILD(many_allocations, "FERRY_NUM_THREADS=1");
  CHECK_CHILD(many_maps_and_handles, "FERRY_NUM_THREADS=1");
  CHECK_CHILD(a_full_heap, "FERRY_NUM_THREADS=1");
}

static void what_grows_with_a_size_is_refused(void) {
  NEED_CAP();
  CHECK_CHILD(large_bases_and_sources, "FERRY_NUM_THREADS=1");
  CHECK_CHILD(trexio_files, "FERRY_NUM_THREADS=1");
}

static void accepted_work_runs_or_is_reported(void) {
  NEED_CAP();
  CHECK_CHILD(no_room_for_a_worker, "FERRY_CHECK=0");
  CHECK_CONTAINS(child.err, "goes on with 1 of 2 threads");
  CHECK_CHILD(no_room_for_a_stack, "EXPECT=event");
  CHECK_CHILD(no_room_for_a_stack, "EXPECT=map");
  CHECK_CHILD(no_room_for_a_stack, "EXPECT=destroy");
  CHECK_CHILD(no_room_for_a_stack, "EXPECT=exit");
  CHECK_CONTAINS(child.err, "no call waited for it");
}

int main(int argc, char **argv) {
  CHILD_CASE(many_allocations);
  CHILD_CASE(many_maps_and_handles);
  CHILD_CASE(a_full_heap);
  CHILD_CASE(large_bases_and_sources);
  CHILD_CASE(trexio_files);
  CHILD_CASE(no_room_for_a_worker);
  CHILD_CASE(no_room_for_a_stack);
  use_default_device();
  RUN(what_grows_with_a_count_is_refused);
  RUN(what_grows_with_a_size_is_refused);
  RUN(accepted_work_runs_or_is_reported);
  return finish();
}
