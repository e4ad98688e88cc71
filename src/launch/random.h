/* Counter-based random numbers, in C and in C++. random.rs computes the same numbers on the host.
 * It needs only `sqrt`. It has no branches, tables or arrays, so that a loop around a call vectorises. The two
 * polynomials are Chebyshev fits, with errors under 1e-17. */
#if defined(__CUDACC_RTC__) || defined(__CUDACC__) || defined(__HIP__)
#define FERRY_RANDOM static __device__ __forceinline__ __attribute__((unused))
#else
#define FERRY_RANDOM static inline __attribute__((always_inline))
#endif

/* A word is the low 32 bits of this type. Wide words save a vector loop from packing and unpacking each product, but
 * gcc multiplies them well only with AVX-512. */
#if defined(__AVX512DQ__) || (defined(__AVX2__) && defined(__clang__))
typedef unsigned long ferry_random_word;
#else
typedef unsigned ferry_random_word;
#endif

typedef struct {
  ferry_random_word word0, word1, word2, word3;
} ferry_random_block;

FERRY_RANDOM ferry_random_block ferry_random_round(ferry_random_block in, unsigned key0, unsigned key1, unsigned round) {
  const unsigned long first = 0xD2511F53ul * (in.word0 & 0xFFFFFFFFu), second = 0xCD9E8D57ul * (in.word2 & 0xFFFFFFFFu);
  ferry_random_block out;
  out.word0 = (ferry_random_word)(second >> 32) ^ in.word1 ^ (key0 + round * 0x9E3779B9u);
  out.word1 = (ferry_random_word)second;
  out.word2 = (ferry_random_word)(first >> 32) ^ in.word3 ^ (key1 + round * 0xBB67AE85u);
  out.word3 = (ferry_random_word)first;
  return out;
}

/* Philox4x32-10, by Salmon, Moraes, Dror and Shaw. */
FERRY_RANDOM ferry_random_block ferry_random_rounds(ferry_random_block block, unsigned key0, unsigned key1) {
#define FERRY_ROUND(round) block = ferry_random_round(block, key0, key1, round)
  FERRY_ROUND(0), FERRY_ROUND(1), FERRY_ROUND(2), FERRY_ROUND(3), FERRY_ROUND(4);
  FERRY_ROUND(5), FERRY_ROUND(6), FERRY_ROUND(7), FERRY_ROUND(8), FERRY_ROUND(9);
#undef FERRY_ROUND
  return block;
}

FERRY_RANDOM ferry_random_block ferry_random_draw(unsigned long seed, unsigned long item, unsigned long draw) {
  const ferry_random_block counter = {(ferry_random_word)item, (ferry_random_word)(item >> 32), (ferry_random_word)draw,
                                      (ferry_random_word)(draw >> 32)};
  return ferry_random_rounds(counter, (unsigned)seed, (unsigned)(seed >> 32));
}

typedef union {
  double real;
  unsigned long bits;
} ferry_random_cast;

FERRY_RANDOM double ferry_random_real(unsigned long bits) {
  ferry_random_cast cast;
  cast.bits = bits;
  return cast.real;
}

FERRY_RANDOM unsigned long ferry_random_bits(double real) {
  ferry_random_cast cast;
  cast.real = real;
  return cast.bits;
}

/* (k + 1/2) / 2^52, where k is the highest 52 bits of the two words. The subtraction is exact. */
FERRY_RANDOM double ferry_random_fraction(ferry_random_word low, ferry_random_word high) {
  const unsigned long k = ((unsigned long)high << 32 | (low & 0xFFFFFFFFu)) >> 12;
  return ferry_random_real(0x3FF0000000000000ul | k) - (1 - 1 / 9007199254740992.0);
}

/* -2 ln u. With u = 2^e m and m near 1, -2 ln m is 4 atanh s, where s = (1 - m) / (1 + m). */
FERRY_RANDOM double ferry_random_squared_radius(double u) {
  const unsigned long sqrt_half = 0x3FE6A09E667F3BCDul, moved = ferry_random_bits(u) + (0x3FF0000000000000ul - sqrt_half);
  /* With a `short` in it, a vector loop works on four vectors of doubles at a time, which hides their latency. */
  const short minus_e = 1023 - (short)(moved >> 52);
  const double m = ferry_random_real((moved & 0x000FFFFFFFFFFFFFul) + sqrt_half);
  const double s = (1 - m) / (1 + m), z = s * s, z2 = z * z;
  const double series = (4.0 + 1.333333333333353 * z) + z2 * (0.7999999999860468 + 0.5714285752128336 * z) +
                        z2 * z2 * ((0.44444394113452096 + 0.36367263360458657 * z) + z2 * (0.3062505629672838 + 0.2961942072131055 * z));
  return minus_e * 1.3862943611198906 + s * series;
}

/* sin(pi x), for x from -1/2 to 1/2. */
FERRY_RANDOM double ferry_random_sine(double x) {
  const double z = x * x, z2 = z * z;
  const double tail = (-5.167712780049969 + 2.5501640398773007 * z) + z2 * (-0.5992645293189447 + 0.0821458865731029 * z) +
                      z2 * z2 * ((-0.007370430505916944 + 0.0004662998161898394 * z) + z2 * (-2.1903497074626018e-05 + 7.697826768224191e-07 * z));
  return x * (3.141592653589793 + z * tail);
}

FERRY_RANDOM void ferry_philox(const unsigned *counter, const unsigned *key, unsigned *out) {
  const ferry_random_block start = {counter[0], counter[1], counter[2], counter[3]};
  const ferry_random_block block = ferry_random_rounds(start, key[0], key[1]);
  out[0] = (unsigned)block.word0, out[1] = (unsigned)block.word1;
  out[2] = (unsigned)block.word2, out[3] = (unsigned)block.word3;
}

FERRY_RANDOM double ferry_uniform(unsigned long seed, unsigned long item, unsigned long draw) {
  const ferry_random_block block = ferry_random_draw(seed, item, draw);
  return ferry_random_fraction(block.word0, block.word1);
}

/* The Box-Muller transform. The draw's highest bit is flipped, so that the result is independent of the uniform number
 * with the same arguments. */
FERRY_RANDOM double ferry_normal(unsigned long seed, unsigned long item, unsigned long draw) {
  const ferry_random_block block = ferry_random_draw(seed, item, draw ^ 0x8000000000000000ul);
  const double u = ferry_random_fraction(block.word0, block.word1), v = ferry_random_fraction(block.word2, block.word3);
  return sqrt(ferry_random_squared_radius(u)) * ferry_random_sine(v - 0.5);
}
#undef FERRY_RANDOM
