! The harness. A test program runs its cases on the default device, from a folder that has data/.
module testing
  use, intrinsic :: iso_c_binding
  use ferry
  implicit none
  private :: passed, failed, skipped, state, step, name, close_case

  integer, parameter :: dp = c_double, i1 = c_int8_t, i2 = c_int16_t, i4 = c_int32_t, i8 = c_int64_t
#ifdef __flang__
  ! flang passes a copy of a constant, and describes a type(c_ptr) as it does any derived type.
  logical, parameter :: copies_constants = .true., marks_c_ptr = .false.
#else
  logical, parameter :: copies_constants = .false., marks_c_ptr = .true.
#endif
  integer :: passed = 0, failed = 0, skipped = 0, step = 0
  character(7) :: state = 'none'
  character(100) :: name

  interface same
    module procedure same_scalar, same_list, same_table
  end interface

contains

  !> The numbers of one record in a file of the test data.
  function read_record(path, record_name) result(values)
    character(*), intent(in) :: path, record_name
    real(dp), allocatable :: values(:)
    character(200) :: line
    integer :: unit, count
    open (newunit=unit, file=path, action='read')
    do
      read (unit, '(a)') line
      if (index(line, record_name//' ') == 1) exit
    end do
    read (line(len(record_name) + 1:), *) count
    allocate (values(count))
    read (unit, *) values
    close (unit)
  end function

  !> Ends the last case, and starts one.
  subroutine begin(case_name)
    character(*), intent(in) :: case_name
    call close_case()
    name = case_name
    state = 'passing'
    step = 0
  end subroutine

  subroutine close_case()
    if (state == 'passing' .and. step == 0) call expect(.false., 'the case asserts nothing')
    if (state == 'passing') passed = passed + 1
    if (state == 'failed') failed = failed + 1
    if (state == 'skipped') skipped = skipped + 1
  end subroutine

  subroutine finish()
    call close_case()
    print '(i0, " passed, ", i0, " failed, ", i0, " skipped")', passed, failed, skipped
    if (failed > 0) stop 1
    if (passed == 0) stop 77
  end subroutine

  subroutine expect(condition, what)
    logical, intent(in) :: condition
    character(*), intent(in) :: what
    step = step + 1
    if (condition) return
    state = 'failed'
    print '("FAILED ", a, ", check ", i0, ": ", a)', trim(name), step, what
    flush (6)
  end subroutine

  subroutine ok(rc)
    integer(c_int), intent(in) :: rc
    call expect(rc == FERRY_SUCCESS, ferry_status_name(rc)//': '//ferry_last_error())
  end subroutine

  !> Checks that the call gave this status, and that its message has these words.
  subroutine refused(rc, status, words)
    integer(c_int), intent(in) :: rc
    class(*), intent(in) :: status
    character(*), intent(in) :: words
    character(:), allocatable :: given, wanted, message
    given = ferry_status_name(rc)
    wanted = ferry_status_name(status)
    message = ferry_last_error()
    call expect(given == wanted .and. index(message, words) > 0, &
      given//', "'//message//'"; expected '//wanted//' with "'//words//'"')
  end subroutine

  !> Skips the case if the condition holds.
  logical function skip_if(condition, why)
    logical, intent(in) :: condition
    character(*), intent(in) :: why
    skip_if = condition
    if (.not. condition) return
    print '("skipped ", a, ": ", a)', trim(name), why
    if (state /= 'failed') state = 'skipped'
  end function

  !> Whether a call failed to make its object. A missing compiler or library skips the case.
  logical function not_made(rc)
    integer(c_int), intent(in) :: rc
    not_made = rc /= FERRY_SUCCESS
    if (.not. skip_if(rc == FERRY_ERROR_NOT_INSTALLED, ferry_last_error())) call ok(rc)
  end function

  logical function on_host()
    on_host = ferry_get_num_devices() == 0
  end function

  !> Whether the default device's kernels can use an array that is not mapped.
  logical function reaches_host_memory()
    type(ferry_device_info) :: info
    call ok(ferry_get_device_info(info))
    reaches_host_memory = info%pageable_access
  end function

  logical function skip_on_host()
    skip_on_host = skip_if(on_host(), 'the host has no memory apart from its own')
  end function

  !> Whether large cases should shrink.
  logical function scaled_down()
    integer :: standin, small
    call get_environment_variable('STANDIN_PROFILE', status=standin)
    call get_environment_variable('TEST_SMALL', status=small)
    scaled_down = standin /= 1 .or. small /= 1
  end function

  integer(i8) function live_maps()
    type(ferry_memory_info) :: info
    call ok(ferry_get_memory_info(info))
    live_maps = info%map_num
  end function

  integer(i8) function address(ptr)
    type(c_ptr), value :: ptr
    address = transfer(ptr, address)
  end function

  !> 1, 2, ..., n
  pure function ramp(n)
    integer, intent(in) :: n
    real(dp) :: ramp(n)
    integer :: i
    ramp = [(real(i, dp), i=1, n)]
  end function

  ! Exact equality, spelled so that compilers do not warn.

  pure logical function same_scalar(a, b)
    real(dp), intent(in) :: a, b
    same_scalar = a <= b .and. a >= b
  end function

  pure logical function same_list(a, b)
    real(dp), intent(in) :: a(:), b(:)
    same_list = all(a <= b .and. a >= b)
  end function

  pure logical function same_table(a, b)
    real(dp), intent(in) :: a(:, :), b(:, :)
    same_table = all(a <= b .and. a >= b)
  end function
end module
