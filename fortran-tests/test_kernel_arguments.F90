! Shapes, structures, complex numbers, teams and totals, with Fortran's own variables as arguments.
program test_kernel_arguments
  use, intrinsic :: iso_c_binding
  use testing
  implicit none

  type, bind(C) :: box
    character(kind=c_char) :: kind
    real(dp) :: length(3)
    real(c_float) :: step
  end type
  type, bind(C) :: point
    real(dp) :: x, y, z
  end type
  type, bind(C) :: weighted_point
    real(dp) :: x, y, z, weight
  end type

  call shapes()
  call structures()
  call complex_numbers()
  call teams()
  call totals()
  call options()
  call finish()

contains

  logical function lacks(file, name, kernel)
    character(*), intent(in) :: file, name
    integer(ferry_handle), intent(inout) :: kernel
    lacks = not_made(ferry_kernel_create_from_file('data/features/'//file//'.c', name, kernel))
  end function

  subroutine shapes()
    integer(ferry_handle) :: kernel
    real(dp) :: x(5, 3), y(3, 5), work(20), longer(3, 2, 4)
    integer :: i
    call begin('the shape of an array is compared')
    if (lacks('shapes', 'transpose', kernel)) return
    x = reshape([(real(i, dp), i=1, 15)], [5, 3])
    work = 0
    longer = 0
    call ok(ferry_map_enter(x, FERRY_MAP_TO))
    call ok(ferry_map_enter(y, FERRY_MAP_ALLOC))
    call ok(ferry_map_enter(work, FERRY_MAP_TO))
    call ok(ferry_map_enter(longer, FERRY_MAP_TO))
    call refused(ferry_parallel_for(kernel, [3, 5], 5, 3, x, y), FERRY_ERROR_INVALID_ARGUMENT, &
      "parameter x[m][n] has shape [5][3], which in Fortran's order is (3, 5), but its argument has shape (5, 3)")
    call refused(ferry_parallel_for(kernel, [5, 3], 3, 5, x(:, 1:2), y), FERRY_ERROR_OUT_OF_RANGE, 'too short')
    call ok(ferry_parallel_for(kernel, [5, 3], 3, 5, x, y))
    call ok(ferry_parallel_for(kernel, [5, 3], 3, 5, x, work))
    call ok(ferry_parallel_for(kernel, [5, 3], 3, 5, x, longer))
    call ok(ferry_map_exit(x, FERRY_MAP_RELEASE))
    call ok(ferry_map_exit(y, FERRY_MAP_FROM))
    call ok(ferry_map_exit(work, FERRY_MAP_FROM))
    call ok(ferry_map_exit(longer, FERRY_MAP_FROM))
    call expect(same(y, transpose(x)), 'y is the transpose')
    call expect(same(reshape(work, [3, 5]), y) .and. same(reshape(longer, [3, 5]), y), 'so are the work arrays')
    call ok(ferry_kernel_destroy(kernel))
  end subroutine

  subroutine structures()
    integer(ferry_handle) :: own_copy, move
    type(box), target :: b
    type(point), target :: points(2)
    type(weighted_point) :: weighted(2)
    real(dp) :: y(2)
    call begin('a derived type passes by value, and its size is compared')
    if (lacks('shapes', 'own_copy', own_copy)) return
    if (lacks('shapes', 'move', move)) return
    b = box('a', [1, 2, 4], 0)
    points = [point(1, 2, 3), point(4, 5, 6)]
    weighted = weighted_point(0, 0, 0, 0)
    call ok(ferry_map_enter(y, FERRY_MAP_ALLOC))
    call ok(ferry_map_enter(points, FERRY_MAP_TO))
    call refused(ferry_parallel_for(own_copy, 2, points(1), y), FERRY_ERROR_INVALID_ARGUMENT, "caller's has 24")
    call refused(ferry_parallel_for(move, 2, weighted), FERRY_ERROR_INVALID_ARGUMENT, "24 bytes, but the caller's has 32")
    call ok(ferry_parallel_for(own_copy, 2, b, y))
    call ok(ferry_parallel_for(move, 2, points))
    call ok(ferry_parallel_for_args(move, [1], [ferry_arg_struct_array(c_loc(points), 2, c_sizeof(points(1)))]))
    call ok(ferry_parallel_for_args(own_copy, [1], &
      [ferry_arg_struct(c_loc(b), c_sizeof(b)), ferry_arg_ptr(ferry_get_mapped_ptr(y))]))
    call ok(ferry_map_exit(y, FERRY_MAP_FROM))
    call ok(ferry_map_exit(points, FERRY_MAP_FROM))
    call expect(same(y, [7.0_dp, 8.0_dp]) .and. same(points%z, [5.0_dp, 10.0_dp]), 'the kernels saw the members')
    call ok(ferry_kernel_destroy(own_copy))
    call ok(ferry_kernel_destroy(move))
  end subroutine

  subroutine complex_numbers()
    integer(ferry_handle) :: arithmetic, structure_factor
    complex(dp) :: x(1), y(24, 1), total
    complex(c_float) :: phase(2), powers(2)
    call begin('complex numbers pass as values, arrays and totals')
    if (lacks('complex', 'arithmetic', arithmetic)) return
    if (lacks('complex', 'structure_factor', structure_factor)) return
    x = (2, 4)
    phase = [(1, 0), (0, 2)]
    call ok(ferry_map_enter(x, FERRY_MAP_TO))
    call ok(ferry_map_enter(y, FERRY_MAP_ALLOC))
    call ok(ferry_map_enter(phase, FERRY_MAP_TO))
    call refused(ferry_parallel_for(arithmetic, 1, x, (0.0, 2.0), y), FERRY_ERROR_INVALID_ARGUMENT, 'of 16 bytes')
    call refused(ferry_parallel_for(structure_factor, 2, phase, y(1, 1)%re, powers), FERRY_ERROR_OUT_OF_RANGE, 'too short')
    call ok(ferry_parallel_for(arithmetic, 1, x, (0.0_dp, 2.0_dp), y))
    call ok(ferry_parallel_for(structure_factor, 2, phase, total, powers))
    call ok(ferry_map_exit(x, FERRY_MAP_RELEASE))
    call ok(ferry_map_exit(y, FERRY_MAP_FROM))
    call ok(ferry_map_exit(phase, FERRY_MAP_RELEASE))
    call expect(abs(y(3, 1) - (2, -1)) + abs(total - (-2, 1)) + abs(powers(2) - 3) < 1e-14_dp, 'the results')
    call ok(ferry_kernel_destroy(arithmetic))
    call ok(ferry_kernel_destroy(structure_factor))
  end subroutine

  subroutine teams()
    integer(ferry_handle) :: kernel
    real(dp) :: x(4, 3), expected(3, 4)
    integer :: i
    call begin('shared parameters take no argument')
    if (lacks('teams', 'transpose', kernel)) return
    x = reshape([(real(i, dp), i=1, 12)], [4, 3])
    expected = transpose(x)
    call ok(ferry_map_enter(x, FERRY_MAP_TO))
    call ok(ferry_parallel_for(kernel, 1, 3, 4, x))
    call ok(ferry_map_exit(x, FERRY_MAP_FROM))
    call expect(same(reshape(x, [3, 4]), expected), 'x is transposed in place')
    call ok(ferry_kernel_destroy(kernel))
  end subroutine

  subroutine totals()
    integer(ferry_handle) :: kernel
    real(dp) :: r(3, 2), centre(3), virial(3, 3)
    real(c_float) :: low(3)
    integer(i8) :: high(3)
    call begin('a total is an array, on the host or mapped')
    if (lacks('totals', 'moments', kernel)) return
    r = reshape([1, -2, 3, 4, 5, -6], [3, 2])
    virial = 0
    call ok(ferry_map_enter(r, FERRY_MAP_TO))
    call ok(ferry_map_enter(virial, FERRY_MAP_ALLOC))
    call refused(ferry_parallel_for(kernel, 2, r, centre(1), virial, low, high), FERRY_ERROR_OUT_OF_RANGE, 'too short')
    call refused(ferry_parallel_for(kernel, 2, r, r, virial, low, high), FERRY_ERROR_INVALID_ARGUMENT, 'its argument has 6')
    call ok(ferry_parallel_for(kernel, 2, r, centre, virial, low, high))
    call ok(ferry_map_exit(r, FERRY_MAP_RELEASE))
    call ok(ferry_map_exit(virial, FERRY_MAP_FROM))
    call expect(same(centre, sum(r, 2)) .and. same(virial, matmul(r, transpose(r))), 'the sums')
    call expect(all(nint(low) == [1, -2, -6]) .and. all(high == [4, 5, 3]), 'the extremes')
    call ok(ferry_kernel_destroy(kernel))
  end subroutine

  subroutine options()
    integer(ferry_handle) :: kernel
    integer(i4) :: total
    call begin('options give defines')
    if (not_made(ferry_kernel_create_with_options('FERRY_KERNEL void k(ferry_index i, FERRY_SUM int *s) { *s = N; }', &
      'k', "-D 'N=3 + 4'  ", kernel))) return
    call ok(ferry_parallel_for(kernel, 2, total))
    call expect(total == 14, 'the sum')
    call ok(ferry_kernel_destroy(kernel))
  end subroutine
end program
