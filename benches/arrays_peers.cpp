#include "arrays_peers.h"

#include <algorithm>
#include <random>

void std_stable_sort(pair *pairs, int64_t count) {
  std::stable_sort(pairs, pairs + count, [](pair a, pair b) { return a.key < b.key; });
}

void std_normal_distribution(double *numbers, int64_t count) {
  static std::mt19937_64 engine;
  std::normal_distribution<double> normal;
  std::generate_n(numbers, count, [&] { return normal(engine); });
}
