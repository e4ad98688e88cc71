/* Mistakes that a device may let pass: each gets a warning, or under FERRY_CHECK a refusal. */
#include "subprocess.h"

#include <math.h>

#define SOURCE(...) #__VA_ARGS__

static int launch(const char *source, const char *name, int64_t extent, ferry_arg a, ferry_arg b) {
  ferry_kernel kernel;
  use_default_device();
  const int status = ferry_kernel_create(source, name, &kernel);
  return status ? status : ferry_parallel_for(kernel, 1, &extent, 2, (ferry_arg[]){a, b}, device, FERRY_SYNC);
}

static void *mapped(void *host, size_t bytes) {
  use_default_device();
  return ferry_map_enter(host, bytes, FERRY_MAP_TO, device) ? NULL : host;
}

/* ---- Pointers inside structures ---- */

typedef struct { int n; const double *x, *spare; } mesh;

static const char mesh_source[] = SOURCE(
    typedef struct { int n; const double *x, *spare; } mesh;
    FERRY_FUNCTION double last(mesh m) { return m.x ? m.x[m.n - 1] : 0; }
    FERRY_KERNEL void follows(ferry_index i, const mesh *m, FERRY_SUM double *sum) { *sum += last(*m); }
    FERRY_KERNEL void each(ferry_index i, const mesh *m, FERRY_SUM double *sum) { *sum += m[i].x[0]; }
    FERRY_KERNEL void counts(ferry_index i, const mesh *m, FERRY_SUM double *sum) { *sum += m->n + !!m->x; }
    FERRY_KERNEL void rows(ferry_index i, double **m, FERRY_SUM double *sum) { *sum += m[i][0]; });

static double values[3] = {1, 2, 3}, sum;

static int launch_on_mesh(const char *name, void *m, size_t bytes, int64_t extent) {
  return launch(mesh_source, name, extent, ferry_arg_ptr(mapped(m, bytes)), ferry_arg_ptr(&sum));
}

static void right_meshes(void) {
  static mesh attached = {3, NULL, values}, empty = {3, NULL, values}, unused = {3, values, values};
  attached.x = ferry_get_mapped_ptr(mapped(values, sizeof values), ferry_get_default_device());
  CHECK(!launch_on_mesh("follows", &attached, sizeof attached, 1) && sum == 3);
  CHECK(!launch_on_mesh("follows", &empty, sizeof empty, 1) && sum == 0);
  CHECK(!launch_on_mesh("counts", &unused, sizeof unused, 1) && sum == 4);
}

static void wrong_meshes_refused(void) {
  static mesh one = {3, values, NULL}, two[2] = {{3, NULL, NULL}, {3, values, NULL}};
  static double *rows[2] = {NULL, values};
  const int invalid = FERRY_ERROR_INVALID_POINTER;
  CHECK_REFUSED(launch_on_mesh("follows", &one, sizeof one, 1), invalid, "m->x holds");
  CHECK_CONTAINS(ferry_last_error(), "ferry_attach");
  CHECK_REFUSED(launch_on_mesh("each", two, sizeof two, 2), invalid, "m[1].x holds");
  CHECK_REFUSED(launch_on_mesh("rows", rows, sizeof rows, 2), invalid, "m[1] holds");
}

/* The second update puts the host's pointer in place of the device's. */
static void wrong_mesh_launched(void) {
  static mesh m = {3, NULL, NULL};
  ferry_kernel kernel;
  const ferry_arg args[] = {ferry_arg_ptr(mapped(&m, sizeof m)), ferry_arg_ptr(&sum)};
  CHECK_OK(ferry_kernel_create(mesh_source, "follows", &kernel));
  for (int step = 0; step < 4; step++, m.x = values) {
    if (ferry_update_to(&m, sizeof m, device, FERRY_SYNC)) break;
    ferry_parallel_for(kernel, 1, (int64_t[]){1}, 2, args, device, FERRY_SYNC);
  }
}

static void a_host_pointer_in_a_structure_is_noticed(void) {
  NEED_DEVICE();
  if (describe(device).pageable_access) SKIP("the device reaches host memory");
  for (int check = 0; check < 2; check++) {
    CHECK_CHILD(right_meshes, "FERRY_CHECK=%d", check);
    CHECK(!strstr(child.err, "warning"));
  }
  CHECK_CHILD(wrong_meshes_refused, "FERRY_CHECK=1");
  if (describe(device).is_gpu && !getenv("STANDIN_PROFILE")) SKIP("the last launch would fault a real card");
  run_child("wrong_mesh_launched", "FERRY_CHECK=0"); /* on AMD, the fault ends the child */
  CHECK_EQUAL(occurrences(child.err, "m->x holds"), 1);
}

/* ---- Reads outside an array ---- */

static const char reading_source[] = SOURCE(
    FERRY_FUNCTION double at(const double *a, long k) { return a[k]; }
    FERRY_KERNEL void next(ferry_index i, const double *a, FERRY_SUM double *sum) { *sum += at(a, i + 1); }
    FERRY_KERNEL void previous(ferry_index i, const double *a, FERRY_SUM double *sum) { *sum += a[i - 1] > 0; }
    FERRY_KERNEL void far(ferry_index i, const double *a, FERRY_SUM double *sum) { *sum += *(a + (i << 36)); }
    FERRY_KERNEL void search(ferry_index i, const double *a, FERRY_SUM double *sum) { while (a[i] != 7) i++; }
    FERRY_KERNEL void local(ferry_index i, const double *a, FERRY_SUM double *sum) {
      const double w[2] = {a[0], 1};
      *sum += w[i];
    }
    typedef struct { double at[1]; } boxed;
    FERRY_FUNCTION boxed box(double a) { return (boxed){{a}}; }
    FERRY_KERNEL void inside(ferry_index i, const double *a, FERRY_SUM double *sum) {
      const double w[2] = {1, 2}, *end = &a[3];
      *sum += at(box(end[-1 - i]).at, 0) + sizeof a[99] + (i < 2 ? *(w + i) : 0);
    });

static int launch_reader(const char *name) {
  return launch(reading_source, name, 3, ferry_arg_ptr(mapped(values, sizeof values)), ferry_arg_ptr(&sum));
}

static void outside_reads(void) {
  const int outside = FERRY_ERROR_OUT_OF_RANGE;
  CHECK(!launch_reader("inside") && sum == 6 + 24 + 3);
  if (describe(device).is_gpu) {
    CHECK(!launch_reader("next") && isnan(sum));
    return;
  }
  CHECK_REFUSED(launch_reader("next"), outside, "<source>:1: kernel next reads element 3 of a");
  CHECK_REFUSED(launch_reader("previous"), outside, "element -1 of a, before the start");
  CHECK_REFUSED(launch_reader("far"), outside, "past the end");
  CHECK_REFUSED(launch_reader("search"), outside, "element 3 of a");
  CHECK_REFUSED(launch_reader("local"), outside, "element 2 of an array of 2");
  CHECK(!launch_reader("inside") && sum == 33);
}

static void a_read_outside_an_array_shows(void) {
  NEED_DEVICE();
  CHECK_CHILD(outside_reads, "FERRY_CHECK=1");
}

/* ---- A map that has outlived its array ---- */

static void reused_address(void) {
  const ferry_arg array = ferry_arg_array(mapped(values, sizeof values), sizeof values, FERRY_TYPE_F64);
  values[1] = 5;
  if (!strcmp(expected(), "updated")) CHECK_OK(ferry_update_to(values, sizeof values, device, FERRY_SYNC));
  if (strcmp(expected(), "launched")) CHECK(mapped(values, sizeof values));
  CHECK_OK(launch(reading_source, "inside", 1, array, ferry_arg_ptr(&sum)));
}

static void a_stale_map_is_noticed(void) {
  NEED_DEVICE();
  CHECK_CHILD(reused_address, "FERRY_CHECK=1 EXPECT=mapped");
  CHECK_EQUAL(occurrences(child.err, "was deallocated"), 1);
  CHECK_CHILD(reused_address, "FERRY_CHECK=1 EXPECT=launched");
  CHECK_CONTAINS(child.err, "kernel inside: a ");
  CHECK_CHILD(reused_address, "FERRY_CHECK=1 EXPECT=updated");
  CHECK(!strstr(child.err, "warning"));
}

/* ---- Sources that only some devices take ---- */

#define K "FERRY_KERNEL void k(ferry_index i, const double *a, FERRY_SUM double *sum) "

/* Each sums to 6. */
static const struct {
  int on_cpu, on_gpu;
  const char *source, *words;
} unportable[] = {
    {1, 1, "#if defined __GNUC__ || defined __CUDACC__\n#define ONE 1\n#endif\n" K "{ *sum += ONE * a[i]; }",
     "it tests __"},
    {1, 0, "double drand48(void);\n" K "{ *sum += a[i] + (drand48() > 2); }", ":2: drand48 has no body"},
    {1, 0, K "{ long double wide = a[i];\n *sum += wide; }", ":1: a long double"},
    {1, 0, K "{ double w[1 << 21]; w[(long)a[i]] = a[i];\n *sum += w[i + 1]; }", "take 16.8 MB"},
    {1, 1, K "{\n#pragma omp atomic\n *sum += a[i]; }", ":2: #pragma omp atomic does nothing"},
    {0, 1, "FERRY_FUNCTION void add(double &to, double x) { to += x; }\n" K "{ add(*sum, a[i]); }",
     ":1: what stands at `&`"},
    {1, 1, "double *at(double *p) { return p; }\n" K "{ static double one = 1; *at(sum) = *at(&one) * a[i]; }",
     "one is static and may be"},
    {1, 1, "int add(double *to, double x) { *to += x; }\n" K "{ add(sum, a[i]); }", ":1: add can reach its end"},
    {1, 1, K "{ static double w = 1; double *p = &w, one = *p; p = sum; *p = one * a[i]; }", "w is static and may be"},
    {0, 1, K "{ *sum += a[i] * __popc(1); }", "__popc is neither"},
};

static void unportable_source(void) {
  for (int repeat = 0; repeat < 2; repeat++) {
    const ferry_arg array = ferry_arg_ptr(mapped(values, sizeof values));
    CHECK(!launch(unportable[atoi(expected())].source, "k", 3, array, ferry_arg_ptr(&sum)) && sum == 6);
  }
}

static void an_unportable_source_works_with_one_warning(void) {
  for (size_t i = 0; i < LENGTH(unportable); i++) {
    if (!(describe(device).is_gpu ? unportable[i].on_gpu : unportable[i].on_cpu)) continue;
    CHECK_CHILD(unportable_source, "EXPECT=%zu", i);
    CHECK_CONTAINS(child.err, unportable[i].words);
    CHECK_EQUAL(occurrences(child.err, "may not work on every device"), 1);
  }
}

static void a_gpu_refuses_huge_locals(void) {
  NEED_GPU();
  ferry_kernel kernel;
  CHECK_REFUSED(ferry_kernel_create(unportable[3].source, "k", &kernel), FERRY_ERROR_LIMIT, "512 KiB");
}

int main(int argc, char **argv) {
  CHILD_CASE(right_meshes);
  CHILD_CASE(wrong_meshes_refused);
  CHILD_CASE(wrong_mesh_launched);
  CHILD_CASE(outside_reads);
  CHILD_CASE(reused_address);
  CHILD_CASE(unportable_source);
  ferry_kernel probe;
  use_default_device();
  if (compiler_is_missing(ferry_kernel_create(kernel_source, "add", &probe))) {
    printf("skipped every case: %s\n", ferry_last_error());
    return 77;
  }
  RUN(a_host_pointer_in_a_structure_is_noticed);
  RUN(a_read_outside_an_array_shows);
  RUN(a_stale_map_is_noticed);
  RUN(an_unportable_source_works_with_one_warning);
  RUN(a_gpu_refuses_huge_locals);
  return finish();
}
