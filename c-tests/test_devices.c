/* Which devices there are, which is the default, and the variables that decide it. */
#include "subprocess.h"
#include "vendor.h"

#include <sched.h>

static void devices_describe_themselves(void) {
  const int n = ferry_get_num_devices();
  CHECK_EQUAL(ferry_get_initial_device(), n);
  CHECK(has_backend(n, "host") && has_backend(FERRY_HOST, "host"));
  for (int i = 0; i < n; ++i) {
    const ferry_device_info info = describe(i);
    CHECK(*info.name && *info.architecture && info.memory && info.compute_units > 0);
    CHECK_OK(ferry_check_backend(info.backend));
    CHECK_EQUAL(info.is_gpu, !has_backend(i, "cpu"));
    CHECK(info.is_gpu ? *info.driver && (info.wave_size == 32 || info.wave_size == 64) : info.wave_size == 1);
  }
  for (int i = 0; i <= n; ++i) CHECK_EQUAL(ferry_get_device_from_uid(ferry_get_uid_from_device(i)), i);
  CHECK_REFUSED(ferry_get_device_from_uid("nobody"), FERRY_ERROR_INVALID_DEVICE, "nobody");
  CHECK_REFUSED(ferry_get_device_from_uid(NULL), FERRY_ERROR_INVALID_ARGUMENT, "NULL");
  CHECK_REFUSED(ferry_check_backend("opencl"), FERRY_ERROR_INVALID_ARGUMENT, "opencl");
}

static void standins_are_reported_as_modelled(void) {
  static const struct {
    const char *profile, *architecture, *driver;
    int count, last_wave, managed, pageable;
  } known[] = {{"a100", "sm_80", "12.4", 2, 32, 1, 0},
               {"h100", "sm_90", "13.0", 1, 32, 1, 1},
               {"p100", "sm_60", "11.4", 1, 32, 1, 0},
               {"w6800", "gfx1030", "5.7", 1, 32, 0, 0},
               {"gfx90a", "gfx90a:sramecc+:xnack-", "6.3", 2, 64, 1, 0},
               {"mixed", "gfx1030", "5.7", 2, 32, 0, 0}};
  for (size_t i = 0; i < LENGTH(known); ++i) {
    if (!profile_is(known[i].profile)) continue;
    CHECK_EQUAL(ferry_get_num_devices(), known[i].count);
    const ferry_device_info last = describe(known[i].count - 1);
    CHECK_CONTAINS(last.name, "stand-in");
    CHECK_CONTAINS(last.architecture, known[i].architecture);
    CHECK_CONTAINS(last.driver, known[i].driver);
    CHECK(last.wave_size == known[i].last_wave && last.memory == 8192 * MIB);
    CHECK(last.managed_memory == known[i].managed && last.concurrent_managed == known[i].managed);
    CHECK_EQUAL(last.pageable_access, known[i].pageable);
    return;
  }
  SKIP("it needs a stand-in driver");
}

static void a_struct_is_written_only_up_to_its_size(void) {
  struct {
    ferry_device_info info;
    char beyond[8];
  } padded = {.beyond = "canary"};
  CHECK_REFUSED(ferry_get_device_info(device, NULL), FERRY_ERROR_INVALID_ARGUMENT, "NULL");
  CHECK_REFUSED(ferry_get_device_info(device, &padded.info), FERRY_ERROR_INVALID_ARGUMENT, "struct_size");
  CHECK(!*padded.info.name);
  padded.info.struct_size = sizeof padded.info;
  CHECK_OK(ferry_get_device_info(device, &padded.info));
  CHECK(*padded.info.name && !strcmp(padded.beyond, "canary"));
  padded.info.struct_size = sizeof padded;
  CHECK_OK(ferry_get_device_info(device, &padded.info));
  CHECK(padded.info.struct_size == sizeof padded.info && !strcmp(padded.beyond, "canary"));
}

static void a_longer_struct_is_read_if_its_tail_is_zero(void) {
  static const double origin[3], one[] = {1};
  static const int32_t zero[1];
  struct {
    ferry_basis_desc desc;
    int64_t later;
  } longer = {{sizeof longer, 1, 1, 1, 1, 0, 0, origin, zero, zero, one, zero, one, one, one, one, 0}, 1};
  ferry_basis basis;
  CHECK_REFUSED(ferry_basis_create(&longer.desc, FERRY_HOST, &basis), FERRY_ERROR_VERSION, "update ferry");
  longer.later = 0;
  CHECK_OK(ferry_basis_create(&longer.desc, FERRY_HOST, &basis));
  CHECK_OK(ferry_basis_destroy(basis));
}

/* The cases from here to the next comment run in a child. */
static void backends_are(void) {
  char list[256] = "";
  for (int i = 0; i < ferry_get_num_devices() && i < 32; ++i) {
    const ferry_device_info info = describe(i);
    if (!i || !has_backend(i - 1, info.backend)) strcat(strcat(list, info.backend), ",");
  }
  if (strcmp(strcat(list, "host"), expected())) FAIL("the devices are %s, not %s", list, expected());
  CHECK_EQUAL(ferry_get_default_device(), 0);
  CHECK(ferry_target_alloc(8, 0));
}

static void nothing_is_usable(void) {
  const int unusable = FERRY_ERROR_BACKEND_UNAVAILABLE;
  char a = 0;
  CHECK_EQUAL(ferry_get_num_devices(), 0);
  CHECK_REFUSED(ferry_get_default_device(), unusable, expected());
  CHECK_REFUSED(ferry_get_initial_device(), unusable, expected());
  for (int number = -1; number <= 1; ++number) {
    CHECK(!ferry_target_alloc(8, number));
    CHECK_REFUSED(ferry_map_enter(&a, 1, FERRY_MAP_TO, number), unusable, expected());
  }
  CHECK_OK(ferry_check_backend("cpu"));
}

static void default_device_is(void) {
  CHECK_EQUAL(ferry_get_default_device(), atoi(expected()));
  CHECK_OK(ferry_set_default_device(ferry_get_initial_device()));
  CHECK_EQUAL(ferry_get_default_device(), ferry_get_initial_device());
}

static void thread_count_is(void) {
  CHECK_EQUAL(ferry_get_num_threads(), atoi(expected()));
  CHECK_OK(ferry_set_num_threads(11));
  CHECK_REFUSED(ferry_set_num_threads(-1), FERRY_ERROR_INVALID_ARGUMENT, "-1");
  CHECK_EQUAL(ferry_get_num_threads(), 11);
  CHECK_OK(ferry_set_num_threads(0));
  CHECK_EQUAL(ferry_get_num_threads(), atoi(expected()));
}

static void print_thread_count(void) {
  cpu_set_t allowed;
  CHECK(!sched_getaffinity(0, sizeof allowed, &allowed));
  CHECK(ferry_get_num_threads() >= 1 && ferry_get_num_threads() <= CPU_COUNT(&allowed));
  printf("%d\n", ferry_get_num_threads());
}

static void environment_is_refused(void) {
  CHECK_REFUSED(ferry_get_default_device(), FERRY_ERROR_ENVIRONMENT, expected());
  CHECK(!ferry_target_alloc(8, 0));
  puts(ferry_last_error());
}

static void instances_have_their_own_uids(void) {
  for (int i = 0; i < 2; ++i) {
    CHECK_CONTAINS(ferry_get_uid_from_device(i), "cuda-0000:17:00.0-MIG-");
    CHECK_EQUAL(ferry_get_device_from_uid(ferry_get_uid_from_device(i)), i);
  }
}

static void first_use_is_refused(void) {
  CHECK_GIVES_NOTHING(ferry_target_alloc(8, 0), FERRY_ERROR_DRIVER, expected());
}

/* The parents. */
static void a_card_is_named_by_its_address_and_a_mig_instance_by_its_uuid(void) {
  if (!profile_is("a100")) SKIP("it needs the a100 stand-in");
  CHECK(!strcmp(ferry_get_uid_from_device(1), "cuda-0000:37:00.0"));
  CHECK_CHILD(instances_have_their_own_uids, "STANDIN_MIG=1");
}

static void a_card_that_others_hold_is_explained(void) {
  if (!profile_is("a100")) SKIP("it needs the a100 stand-in");
  CHECK_CHILD(nothing_is_usable, "FERRY_BACKEND=cuda STANDIN_FAIL=cuInit:805 EXPECT=nvidia-cuda-mps-control");
  CHECK_CHILD(first_use_is_refused, "STANDIN_FAIL=cuDevicePrimaryCtxRetain:808 EXPECT=fewer");
  CHECK_CHILD(first_use_is_refused, "STANDIN_FAIL=cuDevicePrimaryCtxRetain:46 EXPECT=exclusive");
}

static void the_backend_variable_picks_devices(void) {
  CHECK_CHILD(backends_are, "FERRY_BACKEND=CpU EXPECT=cpu,host");
  CHECK_CHILD(backends_are, "FERRY_BACKEND=HOST EXPECT=host");
  CHECK_CHILD(backends_are, "FERRY_BACKEND OMP_TARGET_OFFLOAD=disabled EXPECT=host");
  CHECK_CHILD(backends_are, "FERRY_BACKEND=cpu OMP_TARGET_OFFLOAD=DISABLED EXPECT=cpu,host");
  CHECK_CHILD(backends_are, "FERRY_BACKEND=cpu OMP_TARGET_OFFLOAD=MANDATORY EXPECT=cpu,host");
}

static void backends_come_in_the_order_given(void) {
  if (!profile_is("mixed")) SKIP("it needs the stand-in with both vendors");
  CHECK_CHILD(backends_are, "FERRY_BACKEND=auto EXPECT=cuda,hip,host");
  CHECK_CHILD(backends_are, "FERRY_BACKEND=gpu EXPECT=cuda,hip,host");
  CHECK_CHILD(backends_are, "OMP_TARGET_OFFLOAD=MANDATORY EXPECT=cuda,hip,host");
  CHECK_CHILD(backends_are, "FERRY_BACKEND=hip,cpu,CUDA EXPECT=hip,cpu,cuda,host");
  CHECK_CHILD(backends_are, "FERRY_BACKEND=hip EXPECT=hip,host");
}

static void hidden_gpus_are_explained_by_their_masks(void) {
  NEED_GPU();
  const char *masks = "CUDA_VISIBLE_DEVICES=77 HIP_VISIBLE_DEVICES=77 SLURM_LOCALID=5";
  const char *mask = has_backend(device, "cuda") ? "CUDA_VISIBLE_DEVICES=\"77\"" : "HIP_VISIBLE_DEVICES=\"77\"";
  const ferry_device_info info = describe(device);
  CHECK_CHILD(nothing_is_usable, "%s FERRY_BACKEND=gpu EXPECT=%s", masks, mask);
  CHECK_CHILD(nothing_is_usable, "%s FERRY_BACKEND OMP_TARGET_OFFLOAD=MANDATORY EXPECT=%s", masks, mask);
  CHECK_CHILD(nothing_is_usable, "%s FERRY_BACKEND=cpu,%s EXPECT=%s", masks, info.backend, mask);
  CHECK_CHILD(backends_are, "%s FERRY_BACKEND EXPECT=cpu,host", masks);
  if (profile_is("gfx90a"))
    CHECK_CHILD(nothing_is_usable, "ROCR_VISIBLE_DEVICES=1 HIP_VISIBLE_DEVICES=1 FERRY_BACKEND=hip EXPECT=%s",
                "ROCR_VISIBLE_DEVICES=\"1\"");
}

static void a_broken_driver_earns_one_warning(void) {
  if (!profile_is("a100")) SKIP("it needs the a100 stand-in");
  CHECK_CHILD(backends_are, "STANDIN_FAIL=cuInit:803 EXPECT=cpu,host");
  CHECK_EQUAL(occurrences(child.err, "\n"), 1);
  CHECK_CONTAINS(child.err, "803");
}

static void the_local_rank_picks_the_default_device(void) {
  static const char *const ranks[] = {"OMPI_COMM_WORLD_LOCAL_RANK", "MPI_LOCALRANKID", "MV2_COMM_WORLD_LOCAL_RANK",
                                      "PALS_LOCAL_RANKID", "FLUX_TASK_LOCAL_ID", "SLURM_LOCALID"};
  const int n = ferry_get_num_devices();
  for (size_t i = 0; i < LENGTH(ranks); ++i) CHECK_CHILD(default_device_is, "%s=5 EXPECT=%d", ranks[i], n ? 5 % n : 0);
  CHECK_CHILD(default_device_is, "SLURM_LOCALID=junk EXPECT=0");
  if (profile_is("a100")) CHECK_CHILD(default_device_is, "SLURM_LOCALID=5 CUDA_VISIBLE_DEVICES=1 EXPECT=0");
  /* mpirun inside a batch job inherits the job's own SLURM_LOCALID. */
  if (n > 1) CHECK_CHILD(default_device_is, "SLURM_LOCALID=0 OMPI_COMM_WORLD_LOCAL_RANK=1 EXPECT=1");
  if (n > 1) CHECK_CHILD(default_device_is, "SLURM_LOCALID=0 FLUX_TASK_LOCAL_ID=1 EXPECT=1");
  if (n > 1) CHECK_CHILD(default_device_is, "FLUX_TASK_LOCAL_ID=0 MPI_LOCALRANKID=1 EXPECT=1");
}

static void explicit_defaults_come_first(void) {
  const int host = ferry_get_initial_device();
  CHECK_CHILD(default_device_is, "OMP_DEFAULT_DEVICE=%d SLURM_LOCALID=0 EXPECT=%d", host, host);
  CHECK_CHILD(default_device_is, "FERRY_DEFAULT_DEVICE=0 OMP_DEFAULT_DEVICE=%d SLURM_LOCALID=1 EXPECT=0", host);
}

static void thread_counts_follow_their_precedence(void) {
  CHECK_CHILD(thread_count_is, "FERRY_NUM_THREADS=3 OMP_NUM_THREADS=5 EXPECT=3");
  CHECK_CHILD(thread_count_is, "OMP_NUM_THREADS=5,2 OMPI_COMM_WORLD_LOCAL_SIZE=2 EXPECT=5");
}

static void ranks_share_the_cores_of_a_node(void) {
  CHECK_CHILD(print_thread_count, "FERRY_BACKEND=cpu");
  const int cores = atoi(child.out);
  if (cores != sysconf(_SC_NPROCESSORS_ONLN)) SKIP("this process is already bound to a share of the node");
  CHECK_CHILD(thread_count_is, "OMPI_COMM_WORLD_LOCAL_RANK=0 OMPI_COMM_WORLD_LOCAL_SIZE=2 EXPECT=%d",
              cores > 1 ? cores / 2 : 1);
  CHECK_CHILD(thread_count_is, "MPI_LOCALRANKID=1 MPI_LOCALNRANKS=%d EXPECT=1", 2 * cores);
  CHECK_CHILD(thread_count_is, "MV2_COMM_WORLD_LOCAL_RANK=0 MV2_COMM_WORLD_LOCAL_SIZE=%d EXPECT=1", cores);
  CHECK_CHILD(thread_count_is, "PALS_LOCAL_RANKID=0 PALS_LOCAL_SIZE=%d EXPECT=1", cores);
  CHECK_CHILD(thread_count_is, "SLURM_LOCALID=0 SLURM_NODEID=0 SLURM_STEP_TASKS_PER_NODE=%d(x2) EXPECT=1", cores);
  CHECK_CHILD(thread_count_is, "FLUX_TASK_LOCAL_ID=0 FLUX_JOB_NNODES=3 FLUX_JOB_SIZE=%d EXPECT=1", 3 * cores);
  CHECK_CHILD(thread_count_is, "FLUX_TASK_LOCAL_ID=0 SLURM_STEP_TASKS_PER_NODE=%d EXPECT=%d", cores, cores);
}

static void a_misspelt_variable_is_named_once(void) {
  CHECK_CHILD(print_thread_count, "FERRY_CHEK=1 FERRY_THREADS=2 FERRY_ROOT=/opt/ferry FERRY_TOOLS=/opt/tools");
  CHECK_EQUAL(occurrences(child.err, "FERRY_CHEK is set, but ferry reads no such variable; the nearest is FERRY_CHECK"),
              1);
  CHECK_CONTAINS(child.err, "the nearest is FERRY_NUM_THREADS");
  CHECK(!strstr(child.err, "FERRY_ROOT") && !strstr(child.err, "FERRY_TOOLS"));
}

static void bad_values_are_reported_with_the_good_ones(void) {
  static const char *const bad[][3] = {{"FERRY_BACKEND", "opencl", "hip"},
                                       {"FERRY_BACKEND", "cpu,host", "hip"},
                                       {"FERRY_NUM_THREADS", "many", "number"},
                                       {"FERRY_NUM_THREADS", "-2", "number"},
                                       {"FERRY_DEFAULT_DEVICE", "first", "number"},
                                       {"FERRY_CHECK", "maybe", "1"},
                                       {"FERRY_REPORT", "maybe", "1"},
                                       {"FERRY_LOG", "maybe", "1"}};
  for (size_t i = 0; i < LENGTH(bad); ++i) {
    CHECK_CHILD(environment_is_refused, "%s=%s EXPECT=%s", bad[i][0], bad[i][1], bad[i][0]);
    CHECK_CONTAINS(child.out, bad[i][1]);
    *strchr(child.out, '\n') = '\0';
    CHECK_CONTAINS(child.out, bad[i][2]);
  }
}

static void default_device_is_refused(void) { CHECK_FAILS(ferry_get_default_device(), expected()); }

static void a_default_past_the_last_device_is_explained(void) {
  CHECK_CHILD(default_device_is_refused, "FERRY_DEFAULT_DEVICE=99 EXPECT=FERRY_DEFAULT_DEVICE");
}

int main(int argc, char **argv) {
  CHILD_CASE(backends_are);
  CHILD_CASE(nothing_is_usable);
  CHILD_CASE(default_device_is);
  CHILD_CASE(default_device_is_refused);
  CHILD_CASE(thread_count_is);
  CHILD_CASE(print_thread_count);
  CHILD_CASE(environment_is_refused);
  CHILD_CASE(instances_have_their_own_uids);
  CHILD_CASE(first_use_is_refused);
  use_default_device();
  RUN(devices_describe_themselves);
  RUN(standins_are_reported_as_modelled);
  RUN(a_struct_is_written_only_up_to_its_size);
  RUN(a_longer_struct_is_read_if_its_tail_is_zero);
  RUN(a_card_is_named_by_its_address_and_a_mig_instance_by_its_uuid);
  RUN(a_card_that_others_hold_is_explained);
  RUN(the_backend_variable_picks_devices);
  RUN(backends_come_in_the_order_given);
  RUN(hidden_gpus_are_explained_by_their_masks);
  RUN(a_broken_driver_earns_one_warning);
  RUN(the_local_rank_picks_the_default_device);
  RUN(explicit_defaults_come_first);
  RUN(thread_counts_follow_their_precedence);
  RUN(ranks_share_the_cores_of_a_node);
  RUN(a_misspelt_variable_is_named_once);
  RUN(bad_values_are_reported_with_the_good_ones);
  RUN(a_default_past_the_last_device_is_explained);
  return finish();
}
