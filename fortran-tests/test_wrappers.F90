! The calls on devices, raw pointers, streams and events.
program test_wrappers
  use testing
  implicit none

  if (command_argument_count() > 0) call ferry_check(ferry_device_wait(99))
  call strings()
  call check_stops()
  call devices()
  call settings()
  call bad_numbers()
  call copies()
  call rectangles()
  call shared_memory()
  call raw_maps()
  call streams_and_events()
  call native_streams()
  call device_of_stream()
  call counters()
  call finish()

contains

  subroutine strings()
    character(:), allocatable :: version
    character(40) :: padded
    call begin('strings are ordinary, in and out')
    call expect(ferry_status_name(FERRY_ERROR_OVERLAP)//'.' == 'FERRY_ERROR_OVERLAP.', 'a name with no padding')
    version = ferry_version()
    call expect(len(version) >= 5 .and. verify(version(:3), '0123456789.') == 0, 'the version is '//version)
    call expect(ferry_runtime_id() /= 0, 'the runtime has an id')
    padded = 'cpu'
    call ok(ferry_check_backend(padded))
    padded = 'my own reason'
    call refused(ferry_refuse(FERRY_ERROR_LIMIT, padded), FERRY_ERROR_LIMIT, 'my own reason')
    call expect(ferry_last_error()//'.' == 'my own reason.', 'the message has its own length')
    call expect(ferry_last_status() == FERRY_ERROR_LIMIT, 'the status is kept')
  end subroutine

  subroutine check_stops()
    character(1000) :: program
    integer :: status, started
    call begin('ferry_check prints an error and stops')
    call ferry_check(FERRY_SUCCESS)
    call ferry_check(0_i8)
    call get_command_argument(0, program)
    status = -1
    call execute_command_line('("'//trim(program)//'" fail; echo "status $?") 2>&1 | tr -d "\n" | '// &
      'grep -q "FERRY_ERROR_INVALID_DEVICE: .*99.*status 1$"', exitstat=status, cmdstat=started)
    call expect(status == 0, 'the status, the message and exit code 1')
  end subroutine

  subroutine devices()
    type(ferry_device_info) :: info
    character(300) :: uid
    integer :: device
    call begin('devices describe themselves')
    call expect(ferry_get_initial_device() == ferry_get_num_devices(), 'the host comes last')
    do device = 0, ferry_get_num_devices()
      call ok(ferry_get_device_info(info, device))
      call expect(any(info%backend == ['cuda', 'hip ', 'cpu ', 'host']), 'the back end is '//info%backend)
      call expect(info%name /= '' .and. index(info%name//info%architecture//info%driver, c_null_char) == 0, 'blanks')
      call expect(logical(info%is_gpu) .eqv. any(info%backend == ['cuda', 'hip ']), 'is_gpu')
      call expect(merge(info%wave_size >= 32, info%wave_size == 1, info%is_gpu) .and. info%memory > 0, 'sizes')
      uid = ferry_get_uid_from_device(device)
      call expect(ferry_get_device_from_uid(uid) == device, 'the device is found by '//trim(uid))
    end do
    call expect(info%backend == 'host', 'the last is the host')
    call refused(ferry_get_device_info(info, 99), FERRY_ERROR_INVALID_DEVICE, '99')
    call expect(len(ferry_get_uid_from_device(99)) == 0, 'no device has no text')
  end subroutine

  subroutine settings()
    type(ferry_device_info) :: info
    call begin('the default device and the thread count can be set')
    call ok(ferry_set_default_device(FERRY_HOST))
    call ok(ferry_get_device_info(info))
    call expect(info%backend == 'host', 'an absent device is the default one')
    call ok(ferry_set_default_device(0_i8))
    call expect(ferry_get_default_device() == 0, 'the default is back')
    call ok(ferry_set_num_threads(3_i2))
    call expect(ferry_get_num_threads() == 3, 'three threads')
    call ok(ferry_set_num_threads(0))
  end subroutine

  subroutine bad_numbers()
    call begin('a number never wraps or changes type on its way')
    call refused(ferry_device_wait(2_i8**32), FERRY_ERROR_INVALID_DEVICE, 'device')
    call refused(ferry_device_wait(2_i8**32 - 1), FERRY_ERROR_INVALID_DEVICE, 'device')
    call refused(ferry_device_wait(0.0), FERRY_ERROR_INVALID_DEVICE, 'device')
    call expect(.not. c_associated(ferry_target_alloc(-8)), 'a negative size')
    call refused(ferry_last_status(), FERRY_ERROR_INVALID_ARGUMENT, 'bytes')
    call expect(.not. c_associated(ferry_target_alloc(1e3)), 'a real size')
    call refused(ferry_last_status(), FERRY_ERROR_INVALID_ARGUMENT, 'bytes')
    call expect(.not. c_associated(ferry_target_memset(c_null_ptr, 0.0, 0)), 'a real filling')
    call refused(ferry_last_status(), FERRY_ERROR_INVALID_ARGUMENT, 'value')
  end subroutine

  subroutine copies()
    integer(i1), target :: a(8), b(8)
    type(ferry_memory_info) :: info
    type(c_ptr) :: ptr
    call begin('raw memory is allocated, filled, copied and freed')
    a = int([1, 2, 3, 4, 5, 6, 7, 8], i1)
    b = 0
    ptr = ferry_target_alloc(8_i8, 0_i8)
    call ok(ferry_get_memory_info(info))
    call expect(info%allocation_num == 1 .and. info%in_use >= 8 .and. info%peak >= info%in_use, 'one allocation')
    call expect(ferry_target_is_accessible_ptr(ptr, 8) /= 0, 'the device reaches it')
    call expect(c_associated(ferry_target_memset(ptr, 2_i8**40 + 9, 8), ptr), 'memset gives its pointer')
    call ok(ferry_target_memcpy(ptr, c_loc(a), 3, 1, 4, 0, FERRY_HOST))
    call ok(ferry_target_memcpy(c_loc(b), ptr, 8, dst_device=FERRY_HOST))
    call expect(all(b == [9, 5, 6, 7, 9, 9, 9, 9]), 'offsets count bytes')
    call refused(ferry_target_memcpy(ptr, c_loc(a), 8, 1, src_device=FERRY_HOST), FERRY_ERROR_OUT_OF_RANGE, 'dst')
    call ok(ferry_target_free(ptr))
    call refused(ferry_target_free(ptr), FERRY_ERROR_INVALID_POINTER, 'ptr')
    call ok(ferry_pool_trim())
    call ok(ferry_get_memory_info(info, 0))
    call expect(info%allocation_num == 0 .and. info%pooled == 0, 'nothing is held')
  end subroutine

  subroutine rectangles()
    real(dp), target :: a(4, 3), b(4, 3)
    real(dp) :: wanted(4, 3)
    type(c_ptr) :: ptr
    integer(ferry_handle) :: stream
    call begin('a rectangular copy takes its lists in C order')
    a = reshape(ramp(12), [4, 3])
    b = 0
    ptr = ferry_target_alloc(48)
    call ok(ferry_stream_create(stream))
    call ok(ferry_target_memcpy_rect(ptr, c_loc(a), 8, 2, [2, 3], [0, 0], [1, 1], [2, 3], [3, 4], 0, FERRY_HOST))
    call ok(ferry_target_memcpy_rect_async(c_loc(b), ptr, 8_i8, 2_i8, [2_i8, 3_i8], [0, 1], [0, 0], [3, 4], [2, 3], &
      dst_device=FERRY_HOST, stream=stream))
    call ok(ferry_stream_destroy(stream))
    wanted = 0
    wanted(2:4, 1:2) = a(2:4, 2:3)
    call expect(same(b, wanted), 'the block')
    call refused(ferry_target_memcpy_rect(ptr, ptr, 8, 2, [1, 1], [0], [0, 0], [2, 3], [2, 3]), &
      FERRY_ERROR_INVALID_ARGUMENT, 'num_dims')
    call expect(ferry_target_memcpy_rect(c_null_ptr, c_null_ptr, 0, 0, [0], [0], [0], [0], [0]) == FERRY_MAX_RANK, &
      'two null pointers ask for the largest rank')
    call ok(ferry_target_free(ptr))
  end subroutine

  subroutine shared_memory()
    type(ferry_device_info) :: info
    type(c_ptr) :: pinned, managed
    real(dp), pointer :: p(:), m(:)
    call begin('pinned and managed memory become arrays')
    call ok(ferry_get_device_info(info))
    if (skip_if(.not. logical(info%managed_memory), 'the device has no managed memory')) return
    pinned = ferry_target_alloc_pinned(32)
    managed = ferry_target_alloc_managed(32)
    call c_f_pointer(pinned, p, [4])
    call c_f_pointer(managed, m, [4])
    p = ramp(4)
    call ok(ferry_copy_to_device(managed, p))
    call expect(ferry_target_is_accessible(m) /= 0, 'the device reaches managed memory')
    call ok(ferry_target_prefetch(m))
    call ok(ferry_target_prefetch_ptr(managed, 32, FERRY_HOST))
    call expect(same(m, ramp(4)), 'so does the host')
    call ok(ferry_target_free(pinned))
    call ok(ferry_target_free(managed))
  end subroutine

  subroutine raw_maps()
    real(dp), target :: a(6)
    type(c_ptr) :: host, ptr
    call begin('raw ranges are mapped, associated and registered')
    if (skip_on_host()) return
    a = ramp(6)
    host = c_loc(a)
    call ok(ferry_map_enter_ptr(host, 48, FERRY_MAP_TO))
    call expect(ferry_get_map_count_ptr(host) == 1, 'the count')
    call expect(ferry_target_is_present_ptr(host) /= 0, 'present')
    call expect(c_associated(ferry_get_mapped_ptr_ptr(host), ferry_get_mapped_ptr(a)), 'both forms find one map')
    a = -a
    call ok(ferry_update_to_ptr(host, 8))
    call ok(ferry_update_strided_to(c_loc(a(6)), 8, [2], [-16], FERRY_MAP_PRESENT))
    a = 0
    call ok(ferry_update_from_ptr(host, 16_i8, 0))
    call ok(ferry_update_strided_from(c_loc(a(4)), 8_i8, [2_i8], [8_i8]))
    call expect(all(nint(a) == [-1, 2, 0, -4, 5, 0]), 'the updates')
    call refused(ferry_update_strided_to(host, 8, [2], [8, 8]), FERRY_ERROR_INVALID_ARGUMENT, 'stride')
    call ok(ferry_map_exit_ptr(host, 48, FERRY_MAP_FROM))
    call expect(all(nint(a) == [-1, 2, 3, -4, 5, -6]), 'the exit')

    ptr = ferry_target_alloc(64)
    call ok(ferry_target_associate_ptr_ptr(host, ptr, 48, 16))
    call expect(address(ferry_get_mapped_ptr(a)) == address(ptr) + 16, 'the offset')
    call ok(ferry_target_disassociate_ptr_ptr(host))
    call ok(ferry_target_free(ptr))

    call ok(ferry_target_register(host, 48))
    call expect(ferry_target_is_accessible_ptr(host, 48) /= 0, 'registered memory is accepted')
    call ok(ferry_target_unregister(host))
    call refused(ferry_target_unregister(host), FERRY_ERROR_INVALID_POINTER, 'ptr')
  end subroutine

  subroutine streams_and_events()
    integer(i1), target :: seen(4)
    integer(ferry_handle) :: first, second, start, filled
    type(c_ptr) :: ptr
    real(dp) :: seconds
    logical :: done
    logical(c_bool) :: small_done
    integer :: not_logical
    call begin('an event orders two streams')
    ptr = ferry_target_alloc(4)
    call ok(ferry_stream_create(first))
    call ok(ferry_stream_create(second, 0))
    call ok(ferry_event_create(start))
    call ok(ferry_event_create(filled))
    call ok(ferry_event_record(start, first))
    call expect(c_associated(ferry_target_memset_async(ptr, 5, 4, stream=first)), 'the fill is queued')
    call ok(ferry_event_record(filled, first))
    call ok(ferry_stream_wait_event(second, filled))
    call ok(ferry_target_memcpy_async(c_loc(seen), ptr, 4, 0, 0, FERRY_HOST, 0, second))
    call ok(ferry_stream_wait(second))
    call expect(all(seen == 5), 'the copy saw the fill')
    call ok(ferry_event_wait(filled))
    done = .false.
    small_done = .false.
    call ok(ferry_stream_query(second, done))
    call ok(ferry_event_query(filled, small_done))
    call expect(logical(done .and. small_done), 'both are done')
    call refused(ferry_event_query(filled, not_logical), FERRY_ERROR_INVALID_ARGUMENT, 'logical')
    seconds = -1
    call ok(ferry_event_elapsed(start, filled, seconds))
    call expect(seconds >= 0, 'the time was written')
    call ok(ferry_event_record(start))
    call ok(ferry_device_wait())
    call ok(ferry_event_destroy(start))
    call ok(ferry_event_destroy(filled))
    call ok(ferry_stream_destroy(first))
    call ok(ferry_stream_destroy(second))
    call refused(ferry_stream_wait(first), FERRY_ERROR_INVALID_HANDLE, 'stream')
    call refused(ferry_update_to_ptr(c_loc(seen), 4, stream=first), FERRY_ERROR_INVALID_HANDLE, 'stream')
    call ok(ferry_target_free(ptr))
  end subroutine

  subroutine native_streams()
    type(ferry_device_info) :: info
    integer(ferry_handle) :: stream, borrowed
    type(c_ptr) :: native, again
    call begin('a GPU stream is lent and borrowed')
    call ok(ferry_get_device_info(info))
    call ok(ferry_stream_create(stream))
    if (info%is_gpu) then
      call ok(ferry_stream_get_native(stream, native))
      call ok(ferry_stream_from_native(native, borrowed))
      call ok(ferry_stream_get_native(borrowed, again))
      call expect(c_associated(native, again), 'one native stream')
      call ok(ferry_stream_destroy(borrowed))
    else
      call refused(ferry_stream_get_native(stream, native), FERRY_ERROR_UNSUPPORTED, 'stream')
      call refused(ferry_stream_from_native(c_null_ptr, borrowed), FERRY_ERROR_UNSUPPORTED, 'stream')
    end if
    call ok(ferry_stream_destroy(stream))
  end subroutine

  subroutine device_of_stream()
    real(dp), target :: a(4)
    integer(ferry_handle) :: stream
    integer :: device
    call begin('with a stream and no device, the device is the stream''s')
    if (skip_on_host()) return
    device = ferry_get_num_devices() - 1
    call ok(ferry_set_default_device(FERRY_HOST))
    call ok(ferry_stream_create(stream, device))
    call expect(ferry_stream_get_device(stream) == device, 'the stream knows its device')
    a = ramp(4)
    call ok(ferry_map_enter(a, FERRY_MAP_TO, device))
    a = 0
    call ok(ferry_update_from(a(1:2), stream=stream))
    call ok(ferry_update_from_ptr(c_loc(a(3)), 16, stream=stream))
    call ok(ferry_stream_destroy(stream))
    call expect(same(a, ramp(4)), 'both forms read that device')
    call ok(ferry_map_exit(a, FERRY_MAP_RELEASE, device))
    call ok(ferry_set_default_device(0))
  end subroutine

  subroutine counters()
    real(dp) :: a(10)
    type(ferry_counters) :: before, after
    call begin('counters give the bytes that moved')
    if (skip_on_host()) return
    a = 1
    call ok(ferry_get_counters(before))
    call ok(ferry_set_profiling(.true.))
    call ok(ferry_map_enter(a, FERRY_MAP_TO))
    call ok(ferry_update_from(a(::2)))
    call ok(ferry_set_profiling(.false.))
    call ok(ferry_map_exit(a, FERRY_MAP_FROM))
    call ok(ferry_get_counters(after))
    call expect(after%to_device%bytes - before%to_device%bytes == 80, 'the map')
    call expect(after%from_device%bytes - before%from_device%bytes == 40, 'the section, and not the exit')
  end subroutine
end program
