! The built-in fill, prefix sum and sort, on Fortran's arrays.
program test_fill_sum_sort
  use testing
  implicit none

  call fills()
  call prefix_sums()
  call sorts()
  call device_memory_and_streams()
  call refusals()
  call finish()

contains

  subroutine fills()
    type :: atom
      real(dp) :: x(3)
      integer(i8) :: element
    end type
    real(dp), target :: x(4, 3)
    complex(dp), target :: z(5)
    integer(i2), target :: short(7)
    logical(c_bool), target :: alive(3)
    type(atom), target :: atoms(3)
    call begin('a fill converts its value as an assignment does')
    call ok(ferry_map_enter(x, FERRY_MAP_ALLOC))
    call ok(ferry_fill(x, -3))
    call ok(ferry_fill(x(:, 2), 0.5))
    call ok(ferry_fill(x(2, 3), 0.1_dp, count=2))
    call ok(ferry_fill(x(:, 3:2), 9))
    call ok(ferry_map_exit(x, FERRY_MAP_FROM))
    call expect(all(abs(x(:, 1) + 3) <= 0) .and. all(abs(x(:, 2) - 0.5_dp) <= 0), 'columns')
    call expect(same(x(:, 3), [-3.0_dp, 0.1_dp, 0.1_dp, -3.0_dp]), 'count')

    call ok(ferry_map_enter(z, FERRY_MAP_ALLOC))
    call ok(ferry_fill(z, (1.5, -2.0)))
    call ok(ferry_fill(z(4:4), 7))
    call ok(ferry_fill(z(5:5), 0.25_dp))
    call ok(ferry_map_exit(z, FERRY_MAP_FROM))
    call expect(all(abs(z - [(1.5, -2.0), (1.5, -2.0), (1.5, -2.0), (7.0, 0.0), (0.25, 0.0)]) <= 0), 'complex')

    call ok(ferry_map_enter(short, FERRY_MAP_ALLOC))
    call ok(ferry_fill(short, -32768_i8))
    call refused(ferry_fill(short, 32768), FERRY_ERROR_INVALID_ARGUMENT, 'value does not fit')
    call refused(ferry_fill(short, 1.5), FERRY_ERROR_INVALID_ARGUMENT, 'value does not fit')
    call refused(ferry_fill(short, [1, 2]), FERRY_ERROR_INVALID_ARGUMENT, 'value must be a scalar')
    call ok(ferry_map_exit(short, FERRY_MAP_FROM))
    call expect(all(short == -32768), 'integers')

    call ok(ferry_map_enter(alive, FERRY_MAP_ALLOC))
    call ok(ferry_fill(alive, .true.))
    call ok(ferry_fill(alive(2), .false.))
    call ok(ferry_map_exit(alive, FERRY_MAP_FROM))
    call expect(logical(alive(1) .and. .not. alive(2) .and. alive(3)), 'logicals')

    call ok(ferry_map_enter(atoms, FERRY_MAP_ALLOC))
    call ok(ferry_fill(atoms, atom(ramp(3), 79)))
    call ok(ferry_map_exit(atoms, FERRY_MAP_FROM))
    call expect(all(atoms%element == 79) .and. same(atoms(3)%x, ramp(3)), 'a derived type')
  end subroutine

  subroutine prefix_sums()
    real(dp), target :: weights(100), sums(100)
    integer(i8), target :: counts(6)
    call begin('prefix sums of whole arrays, sections and counts')
    weights = ramp(100)
    counts = [3_i8, 0_i8, 2_i8**40, -1_i8, 5_i8, 9_i8]
    call ok(ferry_map_enter(weights, FERRY_MAP_TO))
    call ok(ferry_map_enter(sums, FERRY_MAP_ALLOC))
    call ok(ferry_map_enter(counts, FERRY_MAP_TO))
    call ok(ferry_prefix_sum(sums, weights, FERRY_INCLUSIVE))
    call ok(ferry_prefix_sum(counts, counts, FERRY_EXCLUSIVE, count=5))
    call ok(ferry_map_exit(weights, FERRY_MAP_RELEASE))
    call ok(ferry_map_exit(sums, FERRY_MAP_FROM))
    call ok(ferry_map_exit(counts, FERRY_MAP_FROM))
    call expect(same(sums, ramp(100)*(ramp(100) + 1)/2), 'triangular numbers')
    call expect(all(counts == [0_i8, 3_i8, 3_i8, 2_i8**40 + 3, 2_i8**40 + 2, 9_i8]), 'in place')
  end subroutine

  subroutine sorts()
    integer(i4), target :: cell(6)
    real(dp), target :: energy(6)
    call begin('a sort is stable, and its values are optional')
    cell = int([2, -1, 2, 0, -1, 2], i4)
    energy = [6, 5, 4, 3, 2, 1]
    call ok(ferry_map_enter(cell, FERRY_MAP_TO))
    call ok(ferry_map_enter(energy, FERRY_MAP_TO))
    call ok(ferry_sort_by_key(cell, energy))
    call ok(ferry_update_from(cell))
    call ok(ferry_update_from(energy))
    call expect(all(cell == [-1, -1, 0, 2, 2, 2]) .and. all(nint(energy) == [5, 2, 3, 6, 4, 1]), 'signed keys')
    call ok(ferry_sort_by_key(cell, energy, key_bits=1))
    call ok(ferry_sort_by_key(energy(:4)))
    call ok(ferry_map_exit(cell, FERRY_MAP_FROM))
    call ok(ferry_map_exit(energy, FERRY_MAP_FROM))
    call expect(all(cell == [0, 2, 2, 2, -1, -1]) .and. all(nint(energy) == [1, 3, 4, 6, 5, 2]), 'even, then odd')
  end subroutine

  subroutine device_memory_and_streams()
    integer(i4), target :: host(8), minus_one
    integer(i4), pointer :: view(:)
    type(c_ptr) :: memory
    integer(ferry_handle) :: stream
    call begin('device memory, as a type(c_ptr) and as an array, on a stream')
    call ok(ferry_stream_create(stream))
    memory = ferry_target_alloc(32)
    call c_f_pointer(memory, view, [8])
    minus_one = -1
    call ok(ferry_fill_ptr(memory, 8, c_loc(minus_one), 4, stream=stream))
    call ok(ferry_prefix_sum_ptr(memory, memory, 8, FERRY_TYPE_I32, FERRY_EXCLUSIVE, stream=stream))
    call ok(ferry_sort_by_key_ptr(memory, c_null_ptr, 8, FERRY_TYPE_U32, 0, stream=stream))
    call ok(ferry_fill(view(8:), 4, stream=stream))
    call ok(ferry_copy_from_device(host, memory, stream=stream))
    call ok(ferry_stream_destroy(stream))
    call ok(ferry_target_free(memory))
    call expect(all(host == [0, -7, -6, -5, -4, -3, -2, 4]), 'unsigned order')
  end subroutine

  subroutine refusals()
    real(dp), target :: x(8)
    integer(i8), target :: n(8)
    complex(dp), target :: z(8)
    real(dp), allocatable, target :: missing(:)
    call begin('arrays that do not suit a call are refused')
    x = 0
    n = 0
    z = 0
    call refused(ferry_fill(x(::2), 1), FERRY_ERROR_NOT_CONTIGUOUS, 'array is not contiguous')
    call refused(ferry_fill(x, 1, count=9), FERRY_ERROR_OUT_OF_RANGE, 'count is 9')
    call refused(ferry_fill(x, (1.0, 1.0)), FERRY_ERROR_INVALID_ARGUMENT, 'value does not fit')
    allocate (missing(1))
    deallocate (missing)
    call refused(ferry_fill(missing, 1), FERRY_ERROR_INVALID_ARGUMENT, 'not allocated')
    call refused(ferry_prefix_sum(x, n, FERRY_INCLUSIVE), FERRY_ERROR_INVALID_ARGUMENT, 'differ in type or kind')
    call refused(ferry_prefix_sum(z, z, FERRY_INCLUSIVE), FERRY_ERROR_INVALID_ARGUMENT, 'terms must be integers or reals')
    call refused(ferry_prefix_sum(x(:3), x(4:), FERRY_INCLUSIVE), FERRY_ERROR_INVALID_ARGUMENT, &
      'sums has 3 elements, but terms has 5')
    call refused(ferry_sort_by_key(x(8:1:-1)), FERRY_ERROR_NOT_CONTIGUOUS, 'keys is not contiguous')
    call refused(ferry_sort_by_key(n, z), FERRY_ERROR_INVALID_ARGUMENT, 'each value has 16 bytes')
    call refused(ferry_sort_by_key(n, x(:7)), FERRY_ERROR_INVALID_ARGUMENT, 'keys has 8 elements, but values has 7')
    if (.not. reaches_host_memory()) call refused(ferry_sort_by_key(x), FERRY_ERROR_INVALID_POINTER, 'ferry_map_enter')
  end subroutine
end program
