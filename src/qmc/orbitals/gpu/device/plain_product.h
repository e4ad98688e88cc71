// The product of AOs and coefficients by ordinary arithmetic. A thread sums a quarter of the rows for four MOs.

template <class Real, int COUNT>
struct alignas(16) Run {
  Real at[COUNT];
};

template <class T>
struct PlainProduct {
  typedef typename T::Real Real;
  enum { ROWS = T::ROWS / 4, READ = 16 / sizeof(Real) };
  static_assert(ROWS % READ == 0, "a thread reads its rows 16 bytes at a time");

  Real sums[ROWS][4];

  static __device__ __forceinline__ int first_row() { return threadIdx.x % WARP / 8 * ROWS; }
  static __device__ __forceinline__ int first_place() { return threadIdx.x % 8 * 4; }

  __device__ __forceinline__ void clear() {
#pragma unroll
    for (int at = 0; at < 4 * ROWS; at++) sums[at / 4][at % 4] = 0;
  }

  __device__ __forceinline__ void add_ao(const Real *values, const Run<Real, 4> &coefficients) {
#pragma unroll
    for (int row = 0; row < ROWS; row += READ) {
      const Run<Real, READ> aos = *reinterpret_cast<const Run<Real, READ> *>(values + row);
#pragma unroll
      for (int at = 0; at < 4 * READ; at++) sums[row + at / 4][at % 4] += aos.at[at / 4] * coefficients.at[at % 4];
    }
  }

  // Each AO's coefficients are fetched while the one before is multiplied.
  __device__ __forceinline__ void add(const Section<T> &section, const Real *slab) {
    const auto *own = reinterpret_cast<const Run<Real, 4> *>(slab + first_place());
    Run<Real, 4> next = section.coefficients(0, own);
    // Without this, AMD's compiler merges the read above with the loop's, and so fetches nothing ahead.
#pragma unroll
    for (int column = 0; column < 4; column++) next.at[column] += 0;
    int slot = 0;
#pragma unroll 1
    do {
      const Run<Real, 4> coefficients = next;
      next = section.coefficients(slot + 1, own);
      add_ao(&section.values[slot][first_row()], coefficients);
      slot++;
    } while (section.has(slot));
  }

  __device__ __forceinline__ void store(const Output<T> &output, Section<T> &) const {
    const int first_mo = mo_at_place(first_place());
#pragma unroll
    for (int row = 0; row < ROWS; row++) {
      if (!output.has(first_row() + row)) continue;
      double *out = output.start_of(first_row() + row) + first_mo;
#pragma unroll
      for (int column = 0; column < 4; column++)
        if (first_mo + mo_at_place(column) < output.slab_width) out[mo_at_place(column)] = sums[row][column];
    }
  }
};
