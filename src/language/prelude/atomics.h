/* The atomics other than ferry_atomic_add. Each returns the old value.
 *
 * A minimum or a maximum reads first, and swaps only if it would change the value, which it seldom does. It needs nothing
 * but compare-and-swap, the one operation that every GPU can also do on the host's memory. A NaN is ignored. */
#define FERRY_ATOMIC_EXTREME(T, Bits, name, sign)                                                  \
  FERRY_INLINE T name(FERRY_ATOMIC_TARGET(T) address, T value) {                                   \
    union { T value; Bits bits; } seen, given;                                                     \
    given.value = value;                                                                           \
    for (seen.bits = FERRY_ATOMIC_LOAD((Bits *)address);                                           \
         value sign seen.value || (seen.value != seen.value && value == value);) {                 \
      const Bits expected = seen.bits;                                                             \
      seen.bits = FERRY_ATOMIC_CAS((Bits *)address, expected, given.bits);                         \
      if (seen.bits == expected) break;                                                            \
    }                                                                                              \
    return seen.value;                                                                             \
  }
#define FERRY_ATOMICS(T, Bits, suffix)                                                                                \
  FERRY_ATOMIC_EXTREME(T, Bits, FERRY_ATOMIC_NAME(min, suffix), <)                                                    \
  FERRY_ATOMIC_EXTREME(T, Bits, FERRY_ATOMIC_NAME(max, suffix), >)                                                    \
  FERRY_INLINE T FERRY_ATOMIC_NAME(exchange, suffix)(FERRY_ATOMIC_TARGET(T) address, T value) {                       \
    union { T value; Bits bits; } both;                                                                               \
    both.value = value;                                                                                               \
    both.bits = FERRY_ATOMIC_SWAP((Bits *)address, both.bits);                                                        \
    return both.value;                                                                                                \
  }                                                                                                                   \
  FERRY_INLINE T FERRY_ATOMIC_NAME(compare_exchange, suffix)(FERRY_ATOMIC_TARGET(T) address, T expected, T desired) { \
    union { T value; Bits bits; } old, next;                                                                          \
    old.value = expected, next.value = desired;                                                                       \
    old.bits = FERRY_ATOMIC_CAS((Bits *)address, old.bits, next.bits);                                                \
    return old.value;                                                                                                 \
  }

#if FERRY_ON_GPU
#define FERRY_ATOMIC_NAME(operation, suffix) ferry_atomic_##operation
#define FERRY_ATOMIC_TARGET(T) T *
#define FERRY_ATOMIC_LOAD(address) (*(volatile decltype(+*(address)) *)(address))
#define FERRY_ATOMIC_CAS atomicCAS
#define FERRY_ATOMIC_SWAP atomicExch
#else
#define FERRY_ATOMIC_NAME(operation, suffix) ferry_atomic_##operation##_##suffix
#define FERRY_ATOMIC_TARGET(T) void *
#define FERRY_ATOMIC_LOAD(address) __atomic_load_n(address, __ATOMIC_SEQ_CST)
#define FERRY_ATOMIC_CAS __sync_val_compare_and_swap
#define FERRY_ATOMIC_SWAP(address, bits) __atomic_exchange_n(address, bits, __ATOMIC_SEQ_CST)
#define FERRY_ATOMIC_FOR(operation, address)                                                                            \
  _Generic(*(address), double: ferry_atomic_##operation##_f64, float: ferry_atomic_##operation##_f32,                   \
           int: ferry_atomic_##operation##_i32, unsigned: ferry_atomic_##operation##_u32,                               \
           long: ferry_atomic_##operation##_i64, unsigned long: ferry_atomic_##operation##_u64,                         \
           long long: ferry_atomic_##operation##_ill, unsigned long long: ferry_atomic_##operation##_ull)
#define ferry_atomic_min(address, ...) FERRY_ATOMIC_FOR(min, address)(address, __VA_ARGS__)
#define ferry_atomic_max(address, ...) FERRY_ATOMIC_FOR(max, address)(address, __VA_ARGS__)
#define ferry_atomic_exchange(address, ...) FERRY_ATOMIC_FOR(exchange, address)(address, __VA_ARGS__)
#define ferry_atomic_compare_exchange(address, ...) FERRY_ATOMIC_FOR(compare_exchange, address)(address, __VA_ARGS__)
#endif

FERRY_ATOMICS(double, unsigned long long, f64)
FERRY_ATOMICS(float, unsigned, f32)
FERRY_ATOMICS(int, unsigned, i32)
FERRY_ATOMICS(unsigned, unsigned, u32)
FERRY_ATOMICS(long, unsigned long long, i64)
FERRY_ATOMICS(unsigned long, unsigned long long, u64)
FERRY_ATOMICS(long long, unsigned long long, ill)
FERRY_ATOMICS(unsigned long long, unsigned long long, ull)
