// The MO kernels on the FP64 tensor cores of sm_80 and later. After a change, run scripts/generate-ptx.
//
// Fragments are opaque: every number enters and leaves them through shared memory.

#include <mma.h>

#include "job.h"
#include "piece.h"
#include "live.h"
#include "mo.h"

namespace wmma = nvcuda::wmma;

// The side of a fragment of sums.
#define SIDE 8

// Each warp's coefficients for one step. Live AOs lie scattered in a slab, and a fragment needs even strides.
struct alignas(32) Gathered {
  enum { STRIDE = WARP + 4 };
  double at[WARPS][STEP][STRIDE];
};

// A warp sums all rows of the tile for its slab.
template <class T>
struct TensorProduct {
  enum { DOWN = T::ROWS / SIDE, ACROSS = WARP / SIDE, STRIDE = Section<T>::STRIDE };

  wmma::fragment<wmma::accumulator, SIDE, SIDE, STEP, double> sums[DOWN][ACROSS];

  __device__ __forceinline__ void clear() {
#pragma unroll
    for (int at = 0; at < DOWN * ACROSS; at++) wmma::fill_fragment(sums[at / ACROSS][at % ACROSS], 0.0);
  }

  // Each step's coefficients are fetched while the one before is multiplied.
  __device__ __forceinline__ void add(const Section<T> &section, const double *slab) {
    __shared__ Gathered gathered;
    double(*own)[Gathered::STRIDE] = gathered.at[threadIdx.x / WARP];
    const int place = threadIdx.x % WARP;
    double next[STEP];
#pragma unroll
    for (int at = 0; at < STEP; at++) next[at] = section.coefficients(at, slab + place);

    int slot = 0;
#pragma unroll 1
    do {
#pragma unroll
      for (int at = 0; at < STEP; at++) own[at][place] = next[at];
#pragma unroll
      for (int at = 0; at < STEP; at++) next[at] = section.coefficients(slot + STEP + at, slab + place);
      __syncwarp();
      wmma::fragment<wmma::matrix_b, SIDE, SIDE, STEP, double, wmma::row_major> coefficients[ACROSS];
#pragma unroll
      for (int across = 0; across < ACROSS; across++)
        wmma::load_matrix_sync(coefficients[across], &own[0][across * SIDE], Gathered::STRIDE);
      __syncwarp();
#pragma unroll
      for (int down = 0; down < DOWN; down++) {
        wmma::fragment<wmma::matrix_a, SIDE, SIDE, STEP, double, wmma::col_major> aos;
        wmma::load_matrix_sync(aos, &section.values[slot][down * SIDE], STRIDE);
#pragma unroll
        for (int across = 0; across < ACROSS; across++)
          wmma::mma_sync(sums[down][across], aos, coefficients[across], sums[down][across]);
      }
      slot += STEP;
    } while (section.has(slot));
  }

  // The section is free by now, and each warp passes its sums through a part of it.
  __device__ __forceinline__ void store(const Output<T> &output, Section<T> &section) const {
    static_assert(WARPS * SIDE <= SECTION && WARP <= STRIDE, "the section has room for every warp");
    double(*own)[STRIDE] = &section.values[threadIdx.x / WARP * SIDE];
    const int place = threadIdx.x % WARP, mo = mo_at_place(place);
#pragma unroll
    for (int down = 0; down < DOWN; down++) {
#pragma unroll
      for (int across = 0; across < ACROSS; across++)
        wmma::store_matrix_sync(&own[0][across * SIDE], sums[down][across], STRIDE, wmma::mem_row_major);
      __syncwarp();
#pragma unroll 2
      for (int row = 0; row < SIDE; row++) {
        const int number = down * SIDE + row;
        if (output.has(number) && mo < output.slab_width) output.start_of(number)[mo] = own[row][place];
      }
      __syncwarp();
    }
  }
};

// The tiles are those of the plain kernels.
extern "C" __global__ void __launch_bounds__(THREADS, MO_BLOCKS) ferry_mo_value_tensor(const Job job) {
  molecular_orbitals<Tile<double, 1, VALUE_TILE_POINTS>, TensorProduct>(job);
}

extern "C" __global__ void __launch_bounds__(THREADS, MO_BLOCKS) ferry_mo_vgl_tensor(const Job job) {
  molecular_orbitals<Tile<double, 5, VGL_TILE_POINTS>, TensorProduct>(job);
}
