/* A team's operations, for each kind of device. check/teams.rs writes the calls. `site` numbers a call for FERRY_CHECK. */
#define FERRY_TEAM_LEADER(site) (FERRY_TEAM_RANK == 0)
#define FERRY_TEAM_ADD(total, more) ((total) + (more))
/* Like fmin and fmax, these ignore a NaN. */
#define FERRY_TEAM_LOWER(total, more) ((more) < (total) || (total) != (total) ? (more) : (total))
#define FERRY_TEAM_HIGHER(total, more) ((more) > (total) || (total) != (total) ? (more) : (total))

#if FERRY_ON_GPU
/* A team is a block. */
#define FERRY_TEAM_RANK ((int)threadIdx.x)
#define FERRY_TEAM_SIZE FERRY_TEAM_THREADS
#define FERRY_TEAM_BARRIER(site) __syncthreads()
#define FERRY_TEAM_WORDS 64

/* One area serves every call, so that ferry's share of the block's memory does not grow with the source. */
__device__ __forceinline__ unsigned long long *ferry_team_area() {
  __shared__ unsigned long long area[FERRY_TEAM_WORDS];
  return area;
}

/* Combines the members' values in a fixed order. Every member adds up the same waves' totals, and so gets the same bits. */
#define FERRY_TEAM_REDUCTION(name, COMBINE)                                                            \
  template <class T>                                                                                   \
  __device__ __forceinline__ T name(T value) {                                                         \
    T *of_wave = (T *)ferry_team_area();                                                               \
    const int wave_size = warpSize;                                                                    \
    for (int distance = wave_size / 2; distance > 0; distance /= 2) {                                  \
      const T more = ferry_from_lane_above(value, distance);                                           \
      value = COMBINE(value, more);                                                                    \
    }                                                                                                  \
    if (threadIdx.x % wave_size == 0) of_wave[threadIdx.x / wave_size] = value;                        \
    __syncthreads();                                                                                   \
    value = of_wave[0];                                                                                \
    for (int wave = 1; wave < FERRY_TEAM_THREADS / wave_size; wave++) value = COMBINE(value, of_wave[wave]); \
    __syncthreads();                                                                                   \
    return value;                                                                                      \
  }
FERRY_TEAM_REDUCTION(ferry_sum_of_team, FERRY_TEAM_ADD)
FERRY_TEAM_REDUCTION(ferry_min_of_team, FERRY_TEAM_LOWER)
FERRY_TEAM_REDUCTION(ferry_max_of_team, FERRY_TEAM_HIGHER)

template <class T>
__device__ __forceinline__ T ferry_from_leader(T value) {
  const unsigned long room = FERRY_TEAM_WORDS * 8;
  for (unsigned long at = 0; at < sizeof(T); at += room) {
    const unsigned long bytes = sizeof(T) - at < room ? sizeof(T) - at : room;
    if (threadIdx.x == 0) memcpy(ferry_team_area(), (char *)&value + at, bytes);
    __syncthreads();
    memcpy((char *)&value + at, ferry_team_area(), bytes);
    __syncthreads();
  }
  return value;
}
#define FERRY_TEAM_SUM(site, T, ...) ferry_sum_of_team<T>((T)(__VA_ARGS__))
#define FERRY_TEAM_MIN(site, T, ...) ferry_min_of_team<T>((T)(__VA_ARGS__))
#define FERRY_TEAM_MAX(site, T, ...) ferry_max_of_team<T>((T)(__VA_ARGS__))
#define FERRY_TEAM_BROADCAST(site, T, ...) ferry_from_leader<T>(__VA_ARGS__)

#elif FERRY_IS_WATCHED
/* The members take turns on one thread, each with its own stack. jit/team.rs switches between them. */
#define FERRY_TEAM_RANK ((int)ferry_watch->member)
#define FERRY_TEAM_SIZE FERRY_WATCHED_MEMBERS
#define FERRY_TEAM_BARRIER(site) ferry_wait_for_team((site) + 1)
#define FERRY_TEAM_SHARE(site, T, value, result)              \
  ({                                                          \
    static T ferry_values[FERRY_TEAM_SIZE];                   \
    T ferry_value = value;                                    \
    __builtin_memcpy(&ferry_values[FERRY_TEAM_RANK], &ferry_value, sizeof(T)); \
    FERRY_TEAM_BARRIER(site);                                 \
    T ferry_total = ferry_values[0];                          \
    for (int ferry_at = 1; ferry_at < FERRY_TEAM_SIZE; ferry_at++) result; \
    FERRY_TEAM_BARRIER(site);                                 \
    ferry_total;                                              \
  })
#define FERRY_TEAM_FOLD(COMBINE) ferry_total = COMBINE(ferry_total, ferry_values[ferry_at])
#define FERRY_TEAM_SUM(site, T, ...) FERRY_TEAM_SHARE(site, T, (__VA_ARGS__), FERRY_TEAM_FOLD(FERRY_TEAM_ADD))
#define FERRY_TEAM_MIN(site, T, ...) FERRY_TEAM_SHARE(site, T, (__VA_ARGS__), FERRY_TEAM_FOLD(FERRY_TEAM_LOWER))
#define FERRY_TEAM_MAX(site, T, ...) FERRY_TEAM_SHARE(site, T, (__VA_ARGS__), FERRY_TEAM_FOLD(FERRY_TEAM_HIGHER))
#define FERRY_TEAM_BROADCAST(site, T, ...) FERRY_TEAM_SHARE(site, T, (__VA_ARGS__), (void)0)
/* Each team finds its shared variables full of NaNs and of -1. */
#define FERRY_TEAM_POISON(variable)                                                                   \
  {                                                                                                   \
    static unsigned long ferry_team;                                                                  \
    if (ferry_team != ferry_watch->team) __builtin_memset((void *)&variable, 0xff, sizeof variable); \
    ferry_team = ferry_watch->team;                                                                   \
  }

#else
/* A team is one thread. */
#define FERRY_TEAM_RANK 0
#define FERRY_TEAM_SIZE 1
#define FERRY_TEAM_BARRIER(site) ((void)0)
#define FERRY_TEAM_SUM(site, T, ...) ((T)(__VA_ARGS__))
#define FERRY_TEAM_MIN FERRY_TEAM_SUM
#define FERRY_TEAM_MAX FERRY_TEAM_SUM
#define FERRY_TEAM_BROADCAST(site, T, ...) (__VA_ARGS__)
#endif
