/* The kernel language as plain serial C, for the reference build. It shares no code with ferry. A team is one thread. */
#include <math.h>
#include <stdint.h>

typedef long ferry_index;
#define FERRY_KERNEL
#define FERRY_FUNCTION
#define FERRY_SUM
#define FERRY_MIN
#define FERRY_MAX

#define FERRY_TEAM_KERNEL
#define FERRY_TEAM_FUNCTION
#define FERRY_SHARED
#define FERRY_TEAM_FOR(j, n) for (long plain_count = (n), j = 0; j < plain_count; j++)
#define ferry_team_barrier() ((void)0)
#define ferry_team_leader() 1
#define ferry_team_sum(...) (__VA_ARGS__)
#define ferry_team_min(...) (__VA_ARGS__)
#define ferry_team_max(...) (__VA_ARGS__)
#define ferry_team_broadcast(...) (__VA_ARGS__)

/* Stores `next`, which may use `old` and `given`, and has the old value. */
#define UPDATE(address, value, next) \
  ({ __auto_type at = (address); const __typeof__(*at) given = (value), old = *at; *at = (next); old; })
#define ferry_atomic_add(address, ...) UPDATE(address, (__VA_ARGS__), old + given)
#define ferry_atomic_min(address, ...) UPDATE(address, (__VA_ARGS__), given < old ? given : old)
#define ferry_atomic_max(address, ...) UPDATE(address, (__VA_ARGS__), given > old ? given : old)
#define ferry_atomic_exchange(address, ...) UPDATE(address, (__VA_ARGS__), given)
#define ferry_atomic_compare_exchange(address, expected, ...) UPDATE(address, (__VA_ARGS__), old == (expected) ? given : old)

static void ferry_philox(const uint32_t counter[4], const uint32_t key[2], uint32_t out[4]) {
  uint32_t a = counter[0], b = counter[1], c = counter[2], d = counter[3], low = key[0], high = key[1];
  for (int round = 0; round < 10; round++, low += 0x9E3779B9, high += 0xBB67AE85) {
    const uint64_t of_a = (uint64_t)a * 0xD2511F53, of_c = (uint64_t)c * 0xCD9E8D57;
    a = of_c >> 32 ^ b ^ low, b = of_c, c = of_a >> 32 ^ d ^ high, d = of_a;
  }
  out[0] = a, out[1] = b, out[2] = c, out[3] = d;
}

/* One half of a block of Philox, as a fraction of 52 bits. */
static double plain_fraction(uint64_t seed, uint64_t item, uint64_t draw, int half) {
  uint32_t out[4];
  ferry_philox((uint32_t[]){item, item >> 32, draw, draw >> 32}, (uint32_t[]){seed, seed >> 32}, out);
  return ldexp((((uint64_t)out[2 * half + 1] << 32 | out[2 * half]) >> 12) + 0.5, -52);
}

static double ferry_uniform(uint64_t seed, uint64_t item, uint64_t draw) { return plain_fraction(seed, item, draw, 0); }

static double ferry_normal(uint64_t seed, uint64_t item, uint64_t draw) {
  draw ^= 1ul << 63;
  return sqrt(-2 * log(plain_fraction(seed, item, draw, 0))) * sin(M_PI * (plain_fraction(seed, item, draw, 1) - 0.5));
}
