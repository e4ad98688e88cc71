# shellcheck shell=bash disable=SC2154
# Tests the MPI examples, and the variables through which each launcher gives a process its local rank.

walkers=$work/mpi/build/walkers

build_walkers() {
  use_mpi
  mkdir "$work/mpi" && cd "$work/mpi" || exit
  cmake_build "$checkout/examples/mpi" -DCMAKE_C_FLAGS="-Wall -Wextra -Werror"
}

# run_walkers MACHINE RANKS [OPTION...]: the output goes to the file RANKS.txt.
run_walkers() {
  prints "energy" on "$1" mpirun -n "$2" "${@:3}" "$walkers"
  mv output "$2.txt"
}

threads_in() { sed -n 's/.* \([0-9]*\) threads.*/\1/p' "$1" | xargs; }

# Prints how many threads each of two unbound ranks may use, given the number that one rank alone uses.
half_of() {
  local half=$(($(getconf _NPROCESSORS_ONLN) / 2))
  echo $((half < 1 ? 1 : half < $1 ? half : $1))
}

two_ranks_on_two_gpus() {
  use_mpi
  run_walkers a100 1 --bind-to none
  run_walkers a100 2 --bind-to none
  contains "$(<2.txt)" "rank 0: device 0 (cuda)"
  contains "$(<2.txt)" "rank 1: device 1 (cuda)"
  same_energy 1.txt 2.txt
  local each
  each=$(half_of "$(threads_in 1.txt)")
  same "$(threads_in 2.txt)" "$each $each"
}

ranks_share_the_cpu() {
  use_mpi
  run_walkers cpu 1 --bind-to none
  FERRY_NUM_THREADS=2 run_walkers cpu 3 --bind-to none
  same_energy 1.txt 3.txt
  same "$(threads_in 3.txt)" "2 2 2"
  run_walkers cpu 2 --bind-to hwthread:overload-allowed
  same_energy 1.txt 2.txt
  same "$(threads_in 2.txt)" "1 1"
}

# run_vmc MACHINE RANKS WALKERS STEPS: the output goes to the file MACHINE-RANKS.txt.
run_vmc() {
  prints "energy" on "$1" mpirun -n "$2" "$work/mpi/build/vmc" "$checkout/c-tests/data/qmc/h2o_ecp_jastrow.h5" "${@:3}"
  mv output "$1-$2.txt"
}

vmc_on_the_cpu() {
  use_mpi
  "$checkout/scripts/need" apt libtrexio-dev
  run_vmc cpu 1 100 100
  run_vmc cpu 3 100 100
  same_energy cpu-1.txt cpu-3.txt
  # The test data states -17.2105(15).
  awk '$1 == "energy" { exit !(($2 + 17.2105)^2 < 16 * ($4^2 + 0.0015^2) && $4 < 0.02) }' cpu-3.txt ||
    fail "the energy is wrong: $(<cpu-3.txt)"
  # One of the ranks gets no walkers.
  run_vmc cpu 1 9 2
  run_vmc cpu 3 9 2
  same_energy cpu-1.txt cpu-3.txt
}

vmc_on_two_gpus() {
  use_mpi
  "$checkout/scripts/need" apt libtrexio-dev
  run_vmc a100 1 9 2
  run_vmc a100 2 9 2
  contains "$(<a100-2.txt)" "rank 1: device 1 (cuda)"
  same_energy a100-1.txt a100-2.txt
}

# launcher RANK_VARIABLE SIZE_VARIABLE
launcher() {
  gcc "$sources/sum.c" -I"$prefix/include" "$prefix/lib/libferry.a" -lm -ldl -lpthread -o sum
  prints "device 0" on a100 ./sum
  local each
  each=$(half_of "$(threads_in output)")
  prints "device 1 with $each threads" on a100 env "$1=1" "$2=2" ./sum
  prints "device 0 with 1 threads" on a100 env "$1=4000" "$2=4096" ./sum
}

check "build the MPI example" build_walkers
check "two ranks on two GPUs give the one-rank answer" two_ranks_on_two_gpus
check "ranks on the CPU give the one-rank answer" ranks_share_the_cpu
check "VMC gives the stated energy on any number of ranks" vmc_on_the_cpu
check "VMC on two GPUs gives the one-rank answer" vmc_on_two_gpus
check "the local rank of Open MPI" launcher OMPI_COMM_WORLD_LOCAL_RANK OMPI_COMM_WORLD_LOCAL_SIZE
check "the local rank of MPICH" launcher MPI_LOCALRANKID MPI_LOCALNRANKS
check "the local rank of MVAPICH2" launcher MV2_COMM_WORLD_LOCAL_RANK MV2_COMM_WORLD_LOCAL_SIZE
check "the local rank of MVAPICH 3" launcher MVP_COMM_WORLD_LOCAL_RANK MVP_COMM_WORLD_LOCAL_SIZE
check "the local rank of Cray PALS" launcher PALS_LOCAL_RANKID PALS_LOCAL_SIZE
check "the local rank of Slurm" launcher SLURM_LOCALID SLURM_STEP_TASKS_PER_NODE
