/* Pointers inside mapped structures, and calls that map several arrays. */
#include "runtime.h"

typedef struct {
  long n;
  double *x;
  double scale;
} vector;

static const char source[] =
    "typedef struct { long n; double *x; double scale; } vector;\n"
    "typedef struct { vector *inner; } outer;\n"
    "FERRY_KERNEL void scale(ferry_index i, vector *v) { v->x[i] *= v->scale; }\n"
    "FERRY_KERNEL void deep(ferry_index i, outer *o) { o->inner->x[i] += 1; }\n";

#define ENTER(object, flags) ferry_map_enter(&(object), sizeof(object), FERRY_MAP_##flags, device)
#define EXIT(object, flags) ferry_map_exit(&(object), sizeof(object), FERRY_MAP_##flags, device)
#define UPDATE(direction, object) ferry_update_##direction(&(object), sizeof(object), device, FERRY_SYNC)
#define COUNT(pointer) ferry_get_attach_count(&(pointer), device)

#define NEED(kernel)                                            \
  ferry_kernel kernel;                                          \
  const int made = ferry_kernel_create(source, #kernel, &kernel); \
  if (compiler_is_missing(made)) SKIP(ferry_last_error());      \
  CHECK_OK(made)

static void *mapped(const void *host) { return ferry_get_mapped_ptr(host, device); }

/* The value of the device's copy of a pointer. */
static void *on_device(const void *pointer) {
  void *value = &tally;
  download(&value, mapped(pointer), sizeof value, device);
  return value;
}

static int run(ferry_kernel kernel, int64_t n, void *structure, ferry_stream stream) {
  const ferry_arg argument = ferry_arg_ptr(structure);
  return ferry_parallel_for(kernel, 1, &n, 1, &argument, device, stream);
}

static void a_kernel_follows_an_attached_pointer(void) {
  NEED(scale);
  double x[4] = {1, 2, 3, 4};
  vector v = {3, x + 1, 10};
  const ferry_map_item items[] = {{&v, sizeof v, FERRY_MAP_TOFROM}, {x, sizeof x, FERRY_MAP_TOFROM}};
  CHECK_OK(ferry_map_enter_all(2, items, device));
  CHECK_OK(ferry_attach(&v.x, device));
  CHECK_OK(run(scale, 3, &v, FERRY_SYNC));
  v.scale = 2;
  CHECK_OK(UPDATE(to, v));
  CHECK_OK(run(scale, 2, &v, FERRY_SYNC));
  CHECK_OK(ferry_map_exit_all(2, items, device));
  CHECK(v.x == x + 1 && x[0] == 1 && x[1] == 40 && x[2] == 60 && x[3] == 40);
  CHECK_OK(ferry_kernel_destroy(scale));
}

static void attachments_are_counted(void) {
  NEED_DEVICE();
  double x[2] = {0}, y[2] = {0};
  vector v = {2, x, 1};
  CHECK_OK(ENTER(v, TO) || ENTER(x, ALLOC) || ENTER(y, ALLOC));
  CHECK_OK(ferry_attach(&v.x, device) || ferry_attach(&v.x, device));
  CHECK(COUNT(v.x) == 2 && on_device(&v.x) == mapped(x) && ferry_get_map_count(x, device) == 1);
  CHECK_OK(ferry_detach(&v.x, FERRY_MAP_RELEASE, device));
  CHECK(COUNT(v.x) == 1 && on_device(&v.x) == mapped(x));
  CHECK_OK(ferry_detach(&v.x, 0, device));
  CHECK(COUNT(v.x) == 0 && on_device(&v.x) == x);
  CHECK_OK(ferry_detach(&v.x, FERRY_MAP_RELEASE, device));
  CHECK_REFUSED(ferry_detach(&v.x, FERRY_MAP_PRESENT, device), FERRY_ERROR_NOT_PRESENT, "is not attached");

  /* A pointer that has changed starts a new count, and no longer depends on its old target. */
  CHECK_OK(ferry_attach(&v.x, device) || ferry_attach(&v.x, device));
  v.x = y + 1;
  CHECK_OK(ferry_attach(&v.x, device) || EXIT(x, RELEASE));
  CHECK(COUNT(v.x) == 1 && on_device(&v.x) == mapped(y + 1));
  CHECK_OK(ferry_attach(&v.x, device) || ferry_detach(&v.x, FERRY_MAP_DELETE, device));
  CHECK(COUNT(v.x) == 0 && on_device(&v.x) == y + 1);
  CHECK_OK(EXIT(v, RELEASE) || EXIT(y, RELEASE));
}

static void null_and_device_pointers_attach_as_they_are(void) {
  NEED_DEVICE();
  double *memory = ferry_target_alloc(80, device), *pointers[] = {NULL, memory + 3};
  CHECK_OK(ENTER(pointers, ALLOC) || ferry_attach(pointers, device) || ferry_attach(pointers + 1, device));
  CHECK(on_device(pointers) == NULL && on_device(pointers + 1) == memory + 3 && COUNT(pointers[0]) == 1);
  CHECK_OK(EXIT(pointers, FROM) || ferry_target_free(memory, device));
}

static void no_copy_moves_an_attached_pointer(void) {
  NEED_DEVICE();
  enum { N = 300 };
  static double x[N];
  static vector v[N];
  ferry_stream stream;
  CHECK_OK(ferry_stream_create(device, &stream));
  for (int i = 0; i < N; i++) v[i] = (vector){0, x + i, 0};
  CHECK_OK(ENTER(v, TO) || ENTER(x, ALLOC));
  for (int i = 0; i < N; i++) CHECK_OK(i == 77 ? FERRY_SUCCESS : ferry_attach(&v[i].x, device));

  /* The ways are an update, one on a stream, an enter and an exit with ALWAYS, and strided updates of the odd elements. */
  const int64_t half = N / 2, stride = 2 * sizeof *v;
  for (int way = 1; way <= 4; way++) {
    for (int i = 0; i < N; i++) v[i].n = way * i, v[i].scale = -way;
    CHECK_OK(way <= 2   ? ferry_update_to(v, sizeof v, device, way == 2 ? stream : FERRY_SYNC)
             : way == 3 ? ENTER(v, TO | FERRY_MAP_ALWAYS)
                        : ferry_update_strided_to(v + 1, sizeof *v, 1, &half, &stride, 0, device, FERRY_SYNC));
    CHECK_OK(ferry_stream_wait(stream));
    for (int i = 0; i < N; i++) v[i].n = 0, v[i].scale = 0;
    CHECK_OK(way <= 2   ? ferry_update_from(v, sizeof v, device, way == 2 ? stream : FERRY_SYNC)
             : way == 3 ? EXIT(v, FROM | FERRY_MAP_ALWAYS)
                        : ferry_update_strided_from(v + 1, sizeof *v, 1, &half, &stride, 0, device, FERRY_SYNC));
    CHECK_OK(ferry_stream_wait(stream));
    vector there[N];
    CHECK_OK(download(there, mapped(v), sizeof v, device));
    for (int i = 0; i < N; i++) {
      const int moved = way < 4 || i % 2 ? way : 0;
      CHECK(v[i].n == moved * i && v[i].scale == -moved && v[i].x == x + i);
      CHECK(there[i].x == (i == 77 ? x + i : mapped(x + i)) && there[i].scale == (moved ? -moved : -3));
    }
  }
  /* These ranges hold half of a pointer, and nothing but one. */
  CHECK_OK(ferry_update_from((char *)&v[0].x + 4, 12, device, FERRY_SYNC) || UPDATE(to, v[1].x));
  CHECK(v[0].x == x && v[0].scale == -3 && on_device(&v[1].x) == mapped(x + 1));
  CHECK_OK(EXIT(v, FROM) || EXIT(x, RELEASE) || ferry_stream_destroy(stream));
  for (int i = 0; i < N; i++) CHECK(v[i].x == x + i && COUNT(v[i].x) == 0);
}

static void the_target_may_end_first(void) {
  NEED_DEVICE();
  double x[2] = {0}, y[2] = {0};
  vector v = {2, x, 1};
  CHECK_OK(ENTER(v, TO) || ENTER(x, ALLOC) || ferry_attach(&v.x, device) || ferry_attach(&v.x, device));
  CHECK_OK(EXIT(x, RELEASE));
  CHECK(COUNT(v.x) == 0 && on_device(&v.x) == x);
  /* The program frees the target, and a copy back must not bring its address to life again. */
  v.x = NULL;
  CHECK_OK(UPDATE(from, v));
  CHECK(v.x == NULL);
  CHECK_OK(UPDATE(to, v));
  CHECK(on_device(&v.x) == NULL);

  /* An association is a target like any map. */
  double *memory = ferry_target_alloc(sizeof y, device);
  v.x = y;
  CHECK_OK(ferry_target_associate_ptr(y, memory, sizeof y, 0, device) || ferry_attach(&v.x, device));
  CHECK(COUNT(v.x) == 1 && on_device(&v.x) == memory);
  CHECK_OK(ferry_target_disassociate_ptr(y, device) || ferry_target_free(memory, device));
  CHECK(on_device(&v.x) == y);
  CHECK_OK(ferry_detach(&v.x, FERRY_MAP_RELEASE, device) || EXIT(v, FROM));
}

static void the_parent_may_end_first(void) {
  NEED_DEVICE();
  double x[2] = {0};
  vector v = {2, x, 1}, other = {0};
  CHECK_OK(ENTER(v, TO) || ENTER(x, ALLOC) || ferry_attach(&v.x, device) || EXIT(v, FROM));
  CHECK(v.x == x && COUNT(v.x) == 0);
  /* The pool gives this map the parent's memory, which the target's end must leave alone. */
  CHECK_OK(ENTER(other, TO) || EXIT(x, RELEASE) || EXIT(other, FROM));
  CHECK(other.x == NULL);
  CHECK_OK(ferry_detach(&v.x, FERRY_MAP_RELEASE, device));
}

static void ending_a_target_waits_for_kernels_that_reach_it_through_pointers(void) {
  NEED_DEVICE();
  NEED(deep);
  enum { N = 2000, LAUNCHES = 20 };
  static double x[N];
  vector v = {N, x, 1}, *outer = &v;
  ferry_stream stream;
  CHECK_OK(ferry_stream_create(device, &stream) || ENTER(x, TO) || ENTER(v, TO) || ENTER(outer, TO));
  CHECK_OK(ferry_attach(&outer, device) || ferry_attach(&v.x, device));
  for (int launch = 0; launch < LAUNCHES; launch++) CHECK_OK(run(deep, N, &outer, stream));
  CHECK_OK(EXIT(x, FROM));
  CHECK(x[0] == LAUNCHES && x[N - 1] == LAUNCHES);
  CHECK_OK(EXIT(outer, FROM) || EXIT(v, FROM) || ferry_stream_destroy(stream) || ferry_kernel_destroy(deep));
  CHECK(outer == &v && v.x == x);
}

static struct node {
  struct node *other, *self;
} nodes[2] = {{nodes + 1, nodes}, {nodes, nodes + 1}};

/* Each thread maps and unmaps one node, while the other attaches a pointer to it. */
static void *map_one_node(void *number) {
  struct node *own = nodes + *(int *)number;
  for (int round = 0; round < (scaled_down() ? 100 : 3000); round++) {
    THREAD_CHECK(ENTER(*own, TO) == FERRY_SUCCESS && ferry_attach(&own->self, device) == FERRY_SUCCESS);
    const int status = ferry_attach(&own->other, device);
    THREAD_CHECK(status == FERRY_SUCCESS || status == FERRY_ERROR_NOT_PRESENT);
    THREAD_CHECK(on_device(&own->self) == mapped(own) && EXIT(*own, FROM) == FERRY_SUCCESS);
    THREAD_CHECK(own->self == own && own->other == nodes + (own == nodes));
  }
  return NULL;
}

static void structures_may_point_to_one_another(void) {
  CHECK_EQUAL(run_threads(2, map_one_node), 0);
  CHECK_EQUAL(memory_of(device).map_num, 0);
}

static void bad_attachments_change_nothing(void) {
  double x[2] = {0};
  vector v = {2, x, 1};
  CHECK_REFUSED(ferry_attach(NULL, device), FERRY_ERROR_INVALID_ARGUMENT, "pointer is NULL");
  CHECK_REFUSED(ferry_attach(&v.x, 99), FERRY_ERROR_INVALID_DEVICE, "99");
  CHECK_REFUSED(ferry_detach(&v.x, FERRY_MAP_FROM, device), FERRY_ERROR_INVALID_ARGUMENT, "RELEASE or DELETE");
  CHECK_OK(ferry_attach(&v.x, FERRY_HOST) || ferry_detach(&v.x, FERRY_MAP_PRESENT, FERRY_HOST));
  CHECK(v.x == x && ferry_get_attach_count(&v.x, FERRY_HOST) == INT64_MAX);
  if (device == ferry_get_initial_device()) return;

  CHECK_REFUSED(ferry_attach(&v.x, device), FERRY_ERROR_NOT_PRESENT, "map the structure first");
  CHECK_OK(ENTER(v, TO));
  CHECK_REFUSED(ferry_attach(&v.x, device), FERRY_ERROR_NOT_PRESENT, "map that array first");
  CHECK_REFUSED(ferry_attach(&v.n, device), FERRY_ERROR_NOT_PRESENT, "points to 0x2,");
  v.n = -1;
  CHECK_REFUSED(ferry_attach(&v.n, device), FERRY_ERROR_NOT_PRESENT, "points to 0xffffffffffffffff");
  CHECK_REFUSED(ferry_attach((char *)&v + sizeof v - 4, device), FERRY_ERROR_OVERLAP, "without lying inside");
  CHECK(COUNT(v.x) == 0 && on_device(&v.x) == x);
  CHECK_OK(EXIT(v, RELEASE));
}

static void a_list_that_fails_to_enter_changes_nothing(void) {
  NEED_DEVICE();
  double old[4] = {1}, fresh[4] = {2}, absent[4] = {3};
  CHECK_OK(ferry_map_enter(old, 16, FERRY_MAP_TO, device));
  old[0] = 5;
  ferry_map_item items[] = {{fresh, sizeof fresh, FERRY_MAP_TO},
                            {old, 16, FERRY_MAP_TO | FERRY_MAP_ALWAYS},
                            {NULL, 0, FERRY_MAP_TO},
                            {fresh + 1, 8, FERRY_MAP_ALLOC},
                            {0}};
  const struct {
    ferry_map_item item;
    int status;
  } faults[] = {{{absent, 8, FERRY_MAP_PRESENT}, FERRY_ERROR_NOT_PRESENT},
                {{old, sizeof old, FERRY_MAP_TO}, FERRY_ERROR_OVERLAP},
                {{absent, 8, FERRY_MAP_DELETE}, FERRY_ERROR_INVALID_ARGUMENT},
                {{NULL, 8, FERRY_MAP_TO}, FERRY_ERROR_INVALID_ARGUMENT},
                {{(void *)((size_t)1 << 50), (size_t)1 << 50, FERRY_MAP_ALLOC}, FERRY_ERROR_OUT_OF_MEMORY}};
  for (size_t f = 0; f < LENGTH(faults); f++) {
    items[4] = faults[f].item;
    CHECK_REFUSED(ferry_map_enter_all(5, items, device), faults[f].status, "array 5 of 5");
    CHECK(memory_of(device).map_num == 1 && ferry_get_map_count(old, device) == 1 && peek(mapped(old), device) == 1);
  }
  CHECK_REFUSED(ferry_map_enter_all(-1, items, device), FERRY_ERROR_INVALID_ARGUMENT, "count is -1");
  CHECK_REFUSED(ferry_map_exit_all(1, NULL, device), FERRY_ERROR_INVALID_ARGUMENT, "items is NULL");
  CHECK_OK(ferry_map_enter_all(0, NULL, device) || ferry_map_enter_all(4, items, device));
  CHECK(ferry_get_map_count(fresh, device) == 2 && peek(mapped(fresh), device) == 2 && peek(mapped(old), device) == 5);
  CHECK_OK(ferry_map_exit_all(4, items, device) || ferry_map_exit(old, 16, FERRY_MAP_RELEASE, device));
  CHECK_EQUAL(memory_of(device).map_num, 0);
}

static void a_list_that_fails_to_exit_changes_nothing(void) {
  NEED_DEVICE();
  static const double constant[2] = {7, 7};
  double a[2] = {1, 1}, twice[2] = {2, 2};
  CHECK_OK(ENTER(a, TO) || ENTER(twice, TO) || ENTER(twice, TO) || ferry_map_enter(constant, 8, FERRY_MAP_TO, device));
  a[0] = twice[0] = twice[1] = 0;
  ferry_map_item items[] = {{a, sizeof a, FERRY_MAP_FROM}, {twice, 8, FERRY_MAP_FROM}, {twice + 1, 8, FERRY_MAP_FROM}, {0}};
  const struct {
    ferry_map_item item;
    int status;
  } faults[] = {{{constant, 8, FERRY_MAP_FROM}, FERRY_ERROR_READ_ONLY},
                {{constant, 16, FERRY_MAP_RELEASE}, FERRY_ERROR_OVERLAP},
                {{a, sizeof a, FERRY_MAP_PRESENT}, FERRY_ERROR_NOT_PRESENT},
                {{constant, 8, 1000}, FERRY_ERROR_INVALID_ARGUMENT}};
  for (size_t f = 0; f < LENGTH(faults); f++) {
    items[3] = faults[f].item;
    CHECK_REFUSED(ferry_map_exit_all(4, items, device), faults[f].status, "array 4 of 4");
    CHECK(memory_of(device).map_num == 3 && ferry_get_map_count(twice, device) == 2 && a[0] == 0);
  }
  items[3] = (ferry_map_item){constant, 8, FERRY_MAP_DELETE};
  if (getenv("STANDIN_PROFILE")) {
    setenv("STANDIN_FAIL", has_backend(device, "cuda") ? "cuMemcpyDtoHAsync_v2" : "hipMemcpyDtoHAsync", 1);
    const int status = ferry_map_exit_all(4, items, device);
    unsetenv("STANDIN_FAIL");
    CHECK(status == FERRY_ERROR_DRIVER && memory_of(device).map_num == 3 && ferry_get_map_count(twice, device) == 2);
  }
  /* As with single calls, only the exit that ends a map copies. */
  CHECK_OK(ferry_map_exit_all(4, items, device));
  CHECK(memory_of(device).map_num == 0 && a[0] == 1 && twice[0] == 0 && twice[1] == 2);
}

int main(void) {
  use_default_device();
  RUN(a_kernel_follows_an_attached_pointer);
  RUN(attachments_are_counted);
  RUN(null_and_device_pointers_attach_as_they_are);
  RUN(no_copy_moves_an_attached_pointer);
  RUN(the_target_may_end_first);
  RUN(the_parent_may_end_first);
  RUN(ending_a_target_waits_for_kernels_that_reach_it_through_pointers);
  RUN(structures_may_point_to_one_another);
  RUN(bad_attachments_change_nothing);
  RUN(a_list_that_fails_to_enter_changes_nothing);
  RUN(a_list_that_fails_to_exit_changes_nothing);
  return finish();
}
