// The orbital kernels for every NVIDIA and AMD GPU. After a change in this folder, run scripts/generate-ptx.
//
// The headers include nothing, since the loader puts their text in place of these lines.
// The host gives each tile its own block: a loop over tiles makes AMD's compiler spill.

#include "job.h"
#include "piece.h"
#include "ao.h"
#include "live.h"
#include "mo.h"
#include "plain_product.h"
#include "sort.h"

extern "C" __global__ void __launch_bounds__(THREADS) ferry_ao_value(const Job job) {
  atomic_orbitals<Tile<double, 1, VALUE_TILE_POINTS>>(job);
}

extern "C" __global__ void __launch_bounds__(THREADS) ferry_ao_vgl(const Job job) {
  atomic_orbitals<Tile<double, 5, VGL_TILE_POINTS>>(job);
}

extern "C" __global__ void __launch_bounds__(THREADS, MO_BLOCKS) ferry_mo_value(const Job job) {
  molecular_orbitals<Tile<double, 1, VALUE_TILE_POINTS>, PlainProduct>(job);
}

extern "C" __global__ void __launch_bounds__(THREADS, MO_BLOCKS) ferry_mo_vgl(const Job job) {
  molecular_orbitals<Tile<double, 5, VGL_TILE_POINTS>, PlainProduct>(job);
}

extern "C" __global__ void __launch_bounds__(THREADS) ferry_ao_value_single(const Job job) {
  atomic_orbitals<Tile<float, 1, VALUE_TILE_POINTS>>(job);
}

extern "C" __global__ void __launch_bounds__(THREADS) ferry_ao_vgl_single(const Job job) {
  atomic_orbitals<Tile<float, 5, VGL_TILE_POINTS>>(job);
}

extern "C" __global__ void __launch_bounds__(THREADS, MO_BLOCKS) ferry_mo_value_single(const Job job) {
  molecular_orbitals<Tile<float, 1, VALUE_TILE_POINTS>, PlainProduct>(job);
}

extern "C" __global__ void __launch_bounds__(THREADS, MO_BLOCKS) ferry_mo_vgl_single(const Job job) {
  molecular_orbitals<Tile<float, 5, SINGLE_MO_VGL_TILE_POINTS>, PlainProduct>(job);
}

extern "C" __global__ void __launch_bounds__(MAX_SORT_THREADS) ferry_sort_points(const SortJob job) {
  sort_points(job);
}

// Adds up parts[split][length], in the order of the splits.
extern "C" __global__ void __launch_bounds__(THREADS)
    ferry_add_splits(const double *parts, double *out, unsigned length, unsigned splits) {
  const unsigned at = blockIdx.x * THREADS + threadIdx.x;
  if (at >= length) return;
  double sum = 0;
#pragma unroll 4
  for (unsigned split = 0; split < splits; split++) sum += parts[split * length + at];
  out[at] = sum;
}
