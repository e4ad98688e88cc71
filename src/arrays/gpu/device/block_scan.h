// A prefix sum of one number from each thread of a block. It uses no wave operations, so every GPU adds in one order.
constexpr int GROUP = 16, GROUPS = THREADS / GROUP;

template <class T>
struct BlockScan {
  // After `run`: the sums before each thread within its group, and those before each group, with the total last.
  // A row has a spare element, which keeps the rows in different banks.
  T threads[GROUPS][GROUP + 1], groups[GROUPS + 1];

  // Every thread calls this. A barrier must come between reading one run's results and the next run.
  __device__ __forceinline__ void run(T own) {
    threads[threadIdx.x / GROUP][threadIdx.x % GROUP] = own;
    __syncthreads();
    if (threadIdx.x < GROUPS) groups[threadIdx.x] = scan<GROUP>(threads[threadIdx.x]);
    __syncthreads();
    if (threadIdx.x == 0) groups[GROUPS] = scan<GROUPS>(groups);
    __syncthreads();
  }

  __device__ __forceinline__ T total() const { return groups[GROUPS]; }
  __device__ __forceinline__ T before_group() const { return groups[threadIdx.x / GROUP]; }
  __device__ __forceinline__ T within_group() const { return threads[threadIdx.x / GROUP][threadIdx.x % GROUP]; }
  __device__ __forceinline__ T before_thread() const { return before_group() + within_group(); }

  template <int N>
  static __device__ __forceinline__ T scan(T *row) {
    T sum = 0;
#pragma unroll
    for (int at = 0; at < N; at++) {
      const T term = row[at];
      row[at] = sum, sum += term;
    }
    return sum;
  }
};
