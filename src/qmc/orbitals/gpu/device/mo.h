// MOs. A block takes one tile of points, up to WARPS slabs of MOs, and one split: every job.splits-th piece.
//
// It evaluates the live AOs a section at a time, and each warp multiplies them by its slab's coefficients for those
// AOs alone. How it multiplies is left to a Product, which keeps the sums in registers.

// A Product may take this many AOs at a step, and read the coefficients of one step more.
#define STEP 4

// In a slab's row of coefficients, MO m is at place 4 * (m % 8) + m / 8. So a thread that reads four neighbouring
// places has MOs that are 8 apart, and neighbouring threads write neighbouring MOs.
__device__ __forceinline__ int mo_at_place(int place) { return place / 4 + 8 * (place % 4); }

// Up to SECTION live AOs. Past the last, `values` has zeros up to a whole step, and `row_start` has 0:
// a slab's first row is of zeros, and belongs to no AO.
template <class T>
struct alignas(32) Section {
  // The padding spreads a step's AOs over the banks, and keeps them aligned for wide reads.
  enum { STRIDE = T::ROWS + 4 };
  typename T::Real values[SECTION][STRIDE];
  unsigned row_start[SECTION + STEP];  // the bytes before each AO's coefficients, in a slab

  __device__ __forceinline__ bool has(int slot) const { return row_start[slot] != 0; }

  // Follows a place in a slab's first row to the row of the AO in `slot`.
  template <class Place>
  __device__ __forceinline__ Place coefficients(int slot, const Place *place) const {
    return *reinterpret_cast<const Place *>(reinterpret_cast<const char *>(place) + row_start[slot]);
  }
};

// Evaluates the section of the list that starts at slot `first`. A piece on the border of two sections serves both.
template <class T>
__device__ __forceinline__ void fill_section(const Job &job, const T &tile, const LiveList &list, int first,
                                             Section<T> &section) {
  const int point = threadIdx.x % T::POINTS;
#pragma unroll 1
  for (int entry = list.section_start[first / SECTION] + threadIdx.x / T::POINTS;
       entry < list.pieces && list.first_slot[entry] < first + SECTION; entry += THREADS / T::POINTS) {
    const Piece piece = job.pieces[list.piece[entry]];
    const int slot = list.first_slot[entry] - first;
    static_assert(T::POINTS >= MAX_PIECE_WIDTH, "a piece's threads note one AO each");
    if (point < piece.width && (unsigned)(slot + point) < SECTION)
      section.row_start[slot + point] = (1 + piece.first_ao + point) * WARP * sizeof(typename T::Real);
    evaluate_piece(job, piece, tile, point, section.values, slot);
  }
  const int count = list.aos - first < SECTION ? list.aos - first : SECTION;
  if ((int)threadIdx.x >= count && threadIdx.x < SECTION + STEP) section.row_start[threadIdx.x] = 0;
  if (threadIdx.x < T::ROWS) {
#pragma unroll 1
    for (int slot = count; slot % STEP != 0; slot++) section.values[slot][threadIdx.x] = 0;
  }
}

// Where a warp's results go.
template <class T>
struct Output {
  const T &tile;
  double *slab;
  int mo_num, slab_width;

  __device__ __forceinline__ bool has(int row) const { return tile.number[row % T::POINTS] >= 0; }

  __device__ __forceinline__ double *start_of(int row) const {
    return slab + (long long)(tile.number[row % T::POINTS] * T::COMPONENTS + row / T::POINTS) * mo_num;
  }
};

// What a block does of its tile. Kept in registers, this would make the kernels spill.
struct Share {
  int split;
  int first_mo[WARPS];  // of each warp's slab
};

__device__ __forceinline__ void find_share(const Job &job, Share &share) {
  if (threadIdx.x >= WARPS) return;
  // The warps take turns from tile to tile, so that those without a slab are not always on one scheduler.
  const int turn = (threadIdx.x + blockIdx.y) % WARPS;
  share.first_mo[threadIdx.x] = (turn * job.column_blocks + blockIdx.x % job.column_blocks) * WARP;
  if (threadIdx.x == 0) share.split = blockIdx.x / job.column_blocks;
}

template <class T, template <class> class Product>
__device__ __forceinline__ void molecular_orbitals(const Job &job) {
  __shared__ Share share;
  __shared__ T tile;
  __shared__ Offsets<T::POINTS> offsets;
  __shared__ LiveList list;
  __shared__ Section<T> section;
  find_share(job, share);
  load_points(job, tile);
  find_offsets(tile, offsets);

  Product<T> product;
  product.clear();
#pragma unroll 1
  for (int first_piece = 0; first_piece < job.piece_num; first_piece += THREADS * job.splits) {
    list_live_pieces(job, tile, offsets, first_piece + share.split, job.splits, list);
#pragma unroll 1
    for (int first = 0; first < list.aos; first += SECTION) {
      fill_section(job, tile, list, first, section);
      __syncthreads();
      const auto *coefficients = static_cast<const typename T::Real *>(job.coefficients);
      const int first_mo = share.first_mo[threadIdx.x / WARP];
      if (first_mo < job.mo_num) product.add(section, coefficients + (long long)first_mo * (1 + job.ao_num));
      __syncthreads();
    }
  }
  const int first_mo = share.first_mo[threadIdx.x / WARP];
  if (first_mo >= job.mo_num) return;
  double *out = job.out + share.split * job.coord.points * (T::COMPONENTS * job.mo_num) + first_mo;
  product.store(Output<T>{tile, out, job.mo_num, job.mo_num - first_mo}, section);
}

// On NVIDIA's cards this holds a kernel to 128 registers, so that one block multiplies while another evaluates.
#ifdef __CUDACC_RTC__
#define MO_BLOCKS 2
#else
#define MO_BLOCKS 1
#endif
