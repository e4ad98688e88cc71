! Random numbers on the host, and the same ones in a kernel.
program test_random
  use testing
  implicit none

  call known_answers()
  call kinds_and_arrays()
  call in_a_kernel()
  call finish()

contains

  !> The answers are from the file kat_vectors of D. E. Shaw Research's Random123.
  subroutine known_answers()
    integer(i4) :: out(4), short(3)
    call begin('Philox gives the known answers')
    out = 0
    call ok(ferry_philox([0_i4, 0_i4, 0_i4, 0_i4], [0_i4, 0_i4], out))
    call expect(all(unsigned(out) == [int(z'6627e8d5', i8), int(z'e169c58d', i8), int(z'bc57ac4c', i8), &
      int(z'9b00dbd8', i8)]), 'zeros')
    call ok(ferry_philox([-1_i4, -1_i4, -1_i4, -1_i4], [-1_i4, -1_i4], out))
    call expect(all(unsigned(out) == [int(z'408f276d', i8), int(z'41c83b0e', i8), int(z'a20bc7c6', i8), &
      int(z'6d5451fd', i8)]), 'ones')
    call expect(same(ferry_uniform(0, 0, 0), (real(int(z'e169c58d6627e', i8), dp) + 0.5_dp)/2.0_dp**52), 'zeros')
    call expect(same(ferry_uniform(-1, -1, -1), (real(int(z'41c83b0e408f2', i8), dp) + 0.5_dp)/2.0_dp**52), 'ones')
    short = 0
    call refused(ferry_philox(short, [0_i4, 0_i4], out), FERRY_ERROR_INVALID_ARGUMENT, 'counter has shape (3), not (4)')
    call refused(ferry_philox(out, [0_i4, 0_i4], short), FERRY_ERROR_INVALID_ARGUMENT, 'out has shape (3), not (4)')
  end subroutine

  elemental integer(i8) function unsigned(word)
    integer(i4), intent(in) :: word
    unsigned = ibits(int(word, i8), 0, 32)
  end function

  subroutine kinds_and_arrays()
    real(dp) :: numbers(5)
    integer :: i
    call begin('draws take integers of either kind, and arrays of them')
    call expect(same(ferry_normal(1_i4, 2_i8, 3_i4), ferry_normal(1_i8, 2_i8, 3_i8)), 'kinds')
    call expect(.not. same(ferry_uniform(2_i8**40, 0, 0), ferry_uniform(0, 0, 0)), 'a seed has 64 bits')
    call expect(ferry_uniform(-huge(0_i8), 0, 0) > 0, 'every integer is a seed')
    do concurrent(i=1:5)
      numbers(i) = ferry_normal(7, i, 0)
    end do
    call expect(same(numbers, ferry_normal(7, [(i, i=1, 5)], 0)), 'elemental')
  end subroutine

  subroutine in_a_kernel()
    real(dp), target :: x(100)
    integer(ferry_handle) :: kernel
    integer :: i
    call begin('a kernel draws the same numbers')
    if (not_made(ferry_kernel_create('FERRY_KERNEL void k(ferry_index i, long seed, double *x) '// &
      '{ x[i] = ferry_uniform(seed, i, 5); }', 'k', kernel))) return
    call ok(ferry_map_enter(x, FERRY_MAP_ALLOC))
    call ok(ferry_parallel_for(kernel, 100, -2_i8**40, x))
    call ok(ferry_map_exit(x, FERRY_MAP_FROM))
    call expect(same(x, ferry_uniform(-2_i8**40, [(i, i=0, 99)], 5)), 'x')
    call ok(ferry_kernel_destroy(kernel))
  end subroutine
end program
