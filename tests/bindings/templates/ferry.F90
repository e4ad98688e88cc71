! ferry for Fortran: every call and constant of ferry.h, on ordinary arrays. MIT or Apache-2.0.
! ferry.h documents each call, and docs/fortran.md says how it looks from here.
@notice

! The library reads the descriptors of gfortran and LLVM flang. Any other compiler also needs ferry_descriptor.c.
#if (defined(__GFORTRAN__) || defined(__flang__)) && !defined(FERRY_PORTABLE_DESCRIPTORS)
#define ARRAY_FORM(call) bind(C, name='ferry_fortran_'//call)
#else
#define ARRAY_FORM(call) bind(C, name='ferry_portable_'//call)
#endif

module ferry
  use, intrinsic :: iso_c_binding
  implicit none
  private

  public :: ferry_check
@public names

  !> The kind of every handle: streams, events, bases and kernels.
  integer, parameter, public :: ferry_handle = c_int64_t

  integer, parameter :: i4 = c_int32_t, i8 = c_int64_t
  !> What an argument becomes if it should be an integer and is not. No call accepts this number.
  integer(i8), parameter :: not_integer = -huge(0_i8)
  !> Marks the elements of a temporary array that the library has not written.
  integer(i4), parameter :: not_written = -huge(0_i4)

@constants

  ! These types have the layout of C's structs. Those that hold strings or logicals are `sequence` types.
@types

  ! Every interface is written in full. Through `procedure(iface)`, gfortran passes no descriptor, and
  ! gfortran 12 forgets `value` at the second call.

  ! The calls on arrays go straight to the library, because a wrapper would be handed copies of some sections.
  ! An array has `target` and no intent. Otherwise optimisers keep stale values of it.
  interface
@array forms
  end interface

  ! The calls that need no wrapper.
  interface
@direct calls
  end interface

  ! The C calls behind the wrappers.
  interface
    pure integer(c_size_t) function c_strlen(text) bind(C, name='strlen')
      import
      type(c_ptr), value :: text
    end function
    pure type(c_ptr) function c_last_error() bind(C, name='ferry_last_error')
      import
    end function
    pure real(c_double) function c_uniform(seed, item, draw) bind(C, name='ferry_uniform')
      import
      integer(i8), value :: seed, item, draw
    end function
    pure real(c_double) function c_normal(seed, item, draw) bind(C, name='ferry_normal')
      import
      integer(i8), value :: seed, item, draw
    end function
@wrapped calls
  end interface

  ! An optional stream makes one wrapper serve both names.
  interface ferry_target_memcpy_async
    module procedure ferry_target_memcpy
  end interface
  interface ferry_target_memcpy_rect_async
    module procedure ferry_target_memcpy_rect
  end interface
  interface ferry_target_memset_async
    module procedure ferry_target_memset
  end interface

  interface ferry_basis_get_determinants
    module procedure basis_get_determinants_i4, basis_get_determinants_i8
  end interface
  interface ferry_basis_set_tolerance
    module procedure basis_set_tolerance_r4, basis_set_tolerance_r8
  end interface

  ! Each kind of integer array has a function, because gfortran misreads `shells%nucleus` through class(*).
  interface ferry_basis_create
    module procedure basis_create_i4, basis_create_i8
  end interface
  interface ferry_wavefunction_set_jastrow
    module procedure set_jastrow_i4, set_jastrow_i8, remove_jastrow
  end interface
  interface ferry_wavefunction_set_determinants
    module procedure set_determinants_i4, set_determinants_i8, set_coefficients
  end interface
@generic interfaces

contains

  ! Conversions. A class(*) dummy argument in this module is an integer, or a logical, of any kind.

  !> An absent number becomes `default`, or else 0. Anything but an integer becomes `not_integer`.
  elemental integer(i8) function to_int64(number, default)
    class(*), intent(in), optional :: number
    integer, intent(in), optional :: default
    to_int64 = 0
    if (present(default)) to_int64 = default
    if (.not. present(number)) return
    to_int64 = not_integer
    select type (number)
    type is (integer(c_int8_t)); to_int64 = number
    type is (integer(c_int16_t)); to_int64 = number
    type is (integer(i4)); to_int64 = number
    type is (integer(i8)); to_int64 = number
    end select
  end function

  !> Clamps to the range of `int`, so that a number that is too large never wraps around to a valid one.
  elemental integer(c_int) function to_c_int(number, default)
    class(*), intent(in), optional :: number
    integer, intent(in), optional :: default
    integer(i8), parameter :: limit = huge(0_c_int)
    to_c_int = int(max(-limit, min(limit, to_int64(number, default))), c_int)
  end function

  !> Gives 1 for true, and 0 for false or absent. An integer stays as it is.
  integer(c_int) function to_c_flag(flag)
    class(*), intent(in), optional :: flag
    to_c_flag = to_c_int(flag)
    if (.not. present(flag)) return
    select type (flag)
    type is (logical(c_bool)); to_c_flag = merge(1_c_int, 0_c_int, flag)
    type is (logical(4)); to_c_flag = merge(1_c_int, 0_c_int, flag)
    type is (logical(8)); to_c_flag = merge(1_c_int, 0_c_int, flag)
    end select
  end function

  integer(c_int) function store_logical(flag, done) result(rc)
    integer(c_int), intent(in) :: flag
    class(*), intent(inout) :: done
    rc = FERRY_SUCCESS
    select type (done)
    type is (logical(c_bool)); done = flag /= 0
    type is (logical(4)); done = flag /= 0
    type is (logical(8)); done = flag /= 0
    class default; rc = ferry_refuse(FERRY_ERROR_INVALID_ARGUMENT, 'a query needs a logical variable for done')
    end select
  end function

  integer(ferry_handle) function stream_or_sync(stream)
    integer(ferry_handle), intent(in), optional :: stream
    stream_or_sync = FERRY_SYNC
    if (present(stream)) stream_or_sync = stream
  end function

  !> Gives the device that was named, else the stream's device, else the default one.
  integer(c_int) function device_or_default(device, stream)
    class(*), intent(in), optional :: device
    integer(ferry_handle), intent(in), optional :: stream
    if (present(device)) then
      device_or_default = to_c_int(device)
    else
      device_or_default = ferry_stream_get_device(stream_or_sync(stream))
      ! Leave a bad stream for the call itself to refuse.
      if (device_or_default == FERRY_ERROR_INVALID_HANDLE) device_or_default = ferry_get_default_device()
    end if
  end function

  function to_c_string(text)
    character(*), intent(in) :: text
    character(len_trim(text) + 1) :: to_c_string
    to_c_string = trim(text)//c_null_char
  end function

  subroutine from_c_string(ptr, text)
    type(c_ptr), value :: ptr
    character(:), allocatable, intent(out) :: text
    character(kind=c_char), pointer :: letters(:)
    text = ''
    if (.not. c_associated(ptr)) return
    call c_f_pointer(ptr, letters, [c_strlen(ptr)])
    text = transfer(letters, repeat(' ', size(letters)))
  end subroutine

  !> Turns a NUL-terminated text into a Fortran one.
  subroutine pad_with_blanks(text)
    character(*), intent(inout) :: text
    if (index(text, c_null_char) > 0) text(index(text, c_null_char):) = ''
  end subroutine

  !> Refuses an array of the wrong shape. It does nothing if `rc` is already a failure.
  subroutine check_shape(rc, what, given, needed)
    integer(c_int), intent(inout) :: rc
    character(*), intent(in) :: what
    integer(i8), intent(in) :: given(:), needed(:)
    character(48) :: texts(2)
    if (rc /= FERRY_SUCCESS .or. all(given == needed)) return
    write (texts(1), '(*(i0, :, ", "))') given
    write (texts(2), '(*(i0, :, ", "))') needed
    rc = ferry_refuse(FERRY_ERROR_INVALID_ARGUMENT, &
      what//' has shape ('//trim(texts(1))//'), not ('//trim(texts(2))//')')
  end subroutine

  integer(c_int) function refuse_for_memory(caller)
    character(*), intent(in) :: caller
    refuse_for_memory = ferry_refuse(FERRY_ERROR_OUT_OF_MEMORY, &
      caller//': the host has no room for a copy of the arrays; free memory')
  end function

  ! The wrappers that follow from the C declarations.
@wrappers

  ! The wrappers that are written by hand.

  !> Prints the message and stops the program if `rc` is an error.
  subroutine ferry_check(rc)
    class(*), intent(in) :: rc
    character(:), allocatable :: message
    if (to_int64(rc) >= FERRY_HOST) return
    message = ferry_status_name(rc)
    if (to_int64(rc) == ferry_last_status()) message = message//': '//ferry_last_error()
    error stop message
  end subroutine

  function ferry_last_error() result(text)
    ! The length is not deferred, because gfortran keeps a deferred length in a variable that all threads share.
    character(c_strlen(c_last_error())) :: text
    character(:), allocatable :: message
    call from_c_string(c_last_error(), message)
    text = message
  end function

  integer(c_int) function ferry_target_memcpy(dst, src, bytes, dst_offset, src_offset, dst_device, src_device, stream) &
      result(rc)
    type(c_ptr), value :: dst, src
    class(*), intent(in) :: bytes
    class(*), intent(in), optional :: dst_offset, src_offset, dst_device, src_device
    integer(ferry_handle), intent(in), optional :: stream
    rc = c_target_memcpy_async(dst, src, to_int64(bytes), to_int64(dst_offset), to_int64(src_offset), &
      device_or_default(dst_device, stream), device_or_default(src_device, stream), stream_or_sync(stream))
  end function

  !> The lists are in C order, as in OpenMP: the last dimension is the fastest, and offsets count from 0.
  integer(c_int) function ferry_target_memcpy_rect(dst, src, element_size, num_dims, volume, dst_offsets, src_offsets, &
      dst_dimensions, src_dimensions, dst_device, src_device, stream) result(rc)
    type(c_ptr), value :: dst, src
    class(*), intent(in) :: element_size, num_dims
    class(*), intent(in) :: volume(:), dst_offsets(:), src_offsets(:), dst_dimensions(:), src_dimensions(:)
    class(*), intent(in), optional :: dst_device, src_device
    integer(ferry_handle), intent(in), optional :: stream
    if (to_int64(num_dims) > min(size(volume), size(dst_offsets), size(src_offsets), size(dst_dimensions), &
        size(src_dimensions))) then
      rc = ferry_refuse(FERRY_ERROR_INVALID_ARGUMENT, 'ferry_target_memcpy_rect: a list is shorter than num_dims')
    else
      rc = c_target_memcpy_rect_async(dst, src, to_int64(element_size), to_c_int(num_dims), to_int64(volume), &
        to_int64(dst_offsets), to_int64(src_offsets), to_int64(dst_dimensions), to_int64(src_dimensions), &
        device_or_default(dst_device, stream), device_or_default(src_device, stream), stream_or_sync(stream))
    end if
  end function

  type(c_ptr) function ferry_target_memset(ptr, value, count, device, stream) result(answer)
    type(c_ptr), value :: ptr
    class(*), intent(in) :: value, count
    class(*), intent(in), optional :: device
    integer(ferry_handle), intent(in), optional :: stream
    integer(c_int) :: rc
    answer = c_null_ptr
    if (to_int64(value) == not_integer) then
      rc = ferry_refuse(FERRY_ERROR_INVALID_ARGUMENT, 'ferry_target_memset: value must be an integer')
    else
      answer = c_target_memset_async(ptr, to_c_int(iand(to_int64(value), 255_i8)), to_int64(count), &
        device_or_default(device, stream), stream_or_sync(stream))
    end if
  end function

  integer(c_int) function ferry_update_strided_to(host, element_size, extent, stride, flags, device, stream) &
      result(rc)
    type(c_ptr), value :: host
    class(*), intent(in) :: element_size, extent(:), stride(:)
    class(*), intent(in), optional :: flags, device
    integer(ferry_handle), intent(in), optional :: stream
    rc = FERRY_SUCCESS
    call check_shape(rc, 'ferry_update_strided_to: stride', shape(stride, i8), shape(extent, i8))
    if (rc == FERRY_SUCCESS) rc = c_update_strided_to(host, to_int64(element_size), &
      size(extent, kind=c_int), to_int64(extent), to_int64(stride), to_c_int(flags), &
      device_or_default(device, stream), stream_or_sync(stream))
  end function

  integer(c_int) function ferry_update_strided_from(host, element_size, extent, stride, flags, device, stream) &
      result(rc)
    type(c_ptr), value :: host
    class(*), intent(in) :: element_size, extent(:), stride(:)
    class(*), intent(in), optional :: flags, device
    integer(ferry_handle), intent(in), optional :: stream
    rc = FERRY_SUCCESS
    call check_shape(rc, 'ferry_update_strided_from: stride', shape(stride, i8), shape(extent, i8))
    if (rc == FERRY_SUCCESS) rc = c_update_strided_from(host, to_int64(element_size), &
      size(extent, kind=c_int), to_int64(extent), to_int64(stride), to_c_int(flags), &
      device_or_default(device, stream), stream_or_sync(stream))
  end function

  integer(c_int) function basis_create_i8(nucleus_coord, shell_nucleus, shell_ang_mom, shell_factor, prim_shell, &
      exponent, coefficient, prim_factor, ao_factor, basis, device, spherical, index_base, tolerance) result(rc)
    real(c_double), intent(in) :: nucleus_coord(:, :)
    integer(i8), dimension(:), intent(in) :: shell_nucleus, shell_ang_mom, prim_shell
    real(c_double), dimension(:), intent(in) :: shell_factor, exponent, coefficient, prim_factor, ao_factor
    integer(ferry_handle), intent(inout) :: basis
    class(*), intent(in), optional :: device, spherical, index_base
    real(c_double), intent(in), optional :: tolerance
    integer(i4), allocatable :: nuclei(:), ang_moms(:), shells(:)
    allocate (nuclei(size(shell_nucleus)), ang_moms(size(shell_ang_mom)), shells(size(prim_shell)), stat=rc)
    if (rc /= 0) then
      rc = refuse_for_memory('ferry_basis_create')
      return
    end if
    nuclei(:) = to_c_int(shell_nucleus)
    ang_moms(:) = to_c_int(shell_ang_mom)
    shells(:) = to_c_int(prim_shell)
    rc = basis_create_i4(nucleus_coord, nuclei, ang_moms, shell_factor, shells, exponent, coefficient, prim_factor, &
      ao_factor, basis, device, spherical, index_base, tolerance)
  end function

  integer(c_int) function basis_create_i4(nucleus_coord, shell_nucleus, shell_ang_mom, shell_factor, prim_shell, &
      exponent, coefficient, prim_factor, ao_factor, basis, device, spherical, index_base, tolerance) result(rc)
    real(c_double), intent(in) :: nucleus_coord(:, :)
    integer(i4), dimension(:), intent(in) :: shell_nucleus, shell_ang_mom, prim_shell
    real(c_double), dimension(:), intent(in) :: shell_factor, exponent, coefficient, prim_factor, ao_factor
    integer(ferry_handle), intent(inout) :: basis
    class(*), intent(in), optional :: device, spherical, index_base
    real(c_double), intent(in), optional :: tolerance
    character(*), parameter :: prefix = 'ferry_basis_create: '
    type(ferry_basis_desc) :: desc
    integer(i8) :: nuclei, shells, prims, axis
    integer(i4), allocatable, target :: indices(:)
    real(c_double), allocatable, target :: reals(:)

    nuclei = size(nucleus_coord, 2, i8)
    shells = size(shell_nucleus, kind=i8)
    prims = size(prim_shell, kind=i8)
    rc = FERRY_SUCCESS
    call check_shape(rc, prefix//'nucleus_coord', shape(nucleus_coord, i8), [3_i8, nuclei])
    call check_shape(rc, prefix//'shell_ang_mom, unlike shell_nucleus,', shape(shell_ang_mom, i8), [shells])
    call check_shape(rc, prefix//'shell_factor, unlike shell_nucleus,', shape(shell_factor, i8), [shells])
    call check_shape(rc, prefix//'exponent, unlike prim_shell,', shape(exponent, i8), [prims])
    call check_shape(rc, prefix//'coefficient, unlike prim_shell,', shape(coefficient, i8), [prims])
    call check_shape(rc, prefix//'prim_factor, unlike prim_shell,', shape(prim_factor, i8), [prims])
    if (rc /= FERRY_SUCCESS) return

    ! C needs contiguous copies. Each has a spare element so that an empty array has an address too.
    allocate (indices(2*shells + prims + 1), reals(3*prims + shells + 3*nuclei + size(ao_factor, kind=i8) + 1), stat=rc)
    if (rc /= 0) then
      rc = refuse_for_memory('ferry_basis_create')
      return
    end if
    indices(:shells) = shell_nucleus
    indices(1 + shells:2*shells) = shell_ang_mom
    indices(1 + 2*shells:2*shells + prims) = prim_shell
    reals(:prims) = exponent
    reals(1 + prims:2*prims) = coefficient
    reals(1 + 2*prims:3*prims) = prim_factor
    reals(1 + 3*prims:3*prims + shells) = shell_factor
    do axis = 1, 3
      reals(3*prims + shells + axis:3*prims + shells + 3*nuclei:3) = nucleus_coord(axis, :)
    end do
    reals(1 + 3*prims + shells + 3*nuclei:size(reals, kind=i8) - 1) = ao_factor
    desc = ferry_basis_desc(storage_size(desc)/8, nuclei, shells, prims, size(ao_factor, kind=i8), &
      spherical=to_c_flag(spherical), index_base=to_c_int(index_base, 1), tolerance=0, &
      shell_nucleus=c_loc(indices(1)), shell_ang_mom=c_loc(indices(1 + shells)), &
      prim_shell=c_loc(indices(1 + 2*shells)), &
      exponent=c_loc(reals(1)), coefficient=c_loc(reals(1 + prims)), prim_factor=c_loc(reals(1 + 2*prims)), &
      shell_factor=c_loc(reals(1 + 3*prims)), nucleus_coord=c_loc(reals(1 + 3*prims + shells)), &
      ao_factor=c_loc(reals(1 + 3*prims + shells + 3*nuclei)))
    if (present(tolerance)) desc%tolerance = tolerance
    rc = c_basis_create(desc, device_or_default(device), basis)
  end function

  integer(c_int) function ferry_basis_get_nuclei(basis, coord, charge) result(rc)
    integer(ferry_handle), intent(in) :: basis
    real(c_double), intent(inout), optional :: coord(:, :), charge(:)
    type(ferry_basis_info) :: info
    rc = ferry_basis_get_info(basis, info)
    if (present(coord)) call check_shape(rc, 'ferry_basis_get_nuclei: coord', shape(coord, i8), &
      [3_i8, info%nucleus_num])
    if (present(charge)) call check_shape(rc, 'ferry_basis_get_nuclei: charge', shape(charge, i8), [info%nucleus_num])
    if (rc == FERRY_SUCCESS .and. present(coord)) rc = c_basis_get_nuclei(basis, info%nucleus_num, coord=coord)
    if (rc == FERRY_SUCCESS .and. present(charge)) rc = c_basis_get_nuclei(basis, info%nucleus_num, charge=charge)
  end function

  integer(c_int) function ferry_basis_set_mo(basis, coefficient) result(rc)
    integer(ferry_handle), intent(in) :: basis
    real(c_double), intent(in) :: coefficient(:, :)
    type(ferry_basis_info) :: info
    rc = ferry_basis_get_info(basis, info)
    call check_shape(rc, 'ferry_basis_set_mo: coefficient(ao_num, mo_num)', shape(coefficient, i8), &
      [info%ao_num, size(coefficient, 2, i8)])
    if (rc == FERRY_SUCCESS) rc = c_basis_set_mo(basis, size(coefficient, 2, i8), coefficient)
  end function

  integer(c_int) function ferry_basis_get_mo(basis, coefficient) result(rc)
    integer(ferry_handle), intent(in) :: basis
    real(c_double), intent(inout) :: coefficient(:, :)
    type(ferry_basis_info) :: info
    rc = ferry_basis_get_info(basis, info)
    call check_shape(rc, 'ferry_basis_get_mo: coefficient(ao_num, mo_num)', shape(coefficient, i8), &
      [info%ao_num, info%mo_num])
    if (rc == FERRY_SUCCESS) rc = c_basis_get_mo(basis, coefficient, size(coefficient, kind=i8))
  end function

  integer(c_int) function ferry_basis_get_overlap(basis, overlap) result(rc)
    integer(ferry_handle), intent(in) :: basis
    real(c_double), intent(inout) :: overlap(:, :)
    type(ferry_basis_info) :: info
    rc = ferry_basis_get_info(basis, info)
    call check_shape(rc, 'ferry_basis_get_overlap: overlap(ao_num, ao_num)', shape(overlap, i8), &
      [info%ao_num, info%ao_num])
    if (rc == FERRY_SUCCESS) rc = c_basis_get_overlap(basis, overlap, size(overlap, kind=i8))
  end function

  integer(c_int) function basis_get_determinants_i4(basis, coefficient, occupied, index_base) result(rc)
    integer(ferry_handle), intent(in) :: basis
    real(c_double), intent(inout) :: coefficient(:)
    integer(i4), intent(inout) :: occupied(:, :)
    class(*), intent(in), optional :: index_base
    type(ferry_basis_info) :: info
    rc = ferry_basis_get_info(basis, info)
    ! A basis without determinants has a refusal of its own.
    if (rc == FERRY_SUCCESS .and. info%determinant_num > 0) call check_shape(rc, &
      'ferry_basis_get_determinants: occupied(electron_num, determinant_num)', shape(occupied, i8), &
      [info%electron_up_num + info%electron_dn_num, info%determinant_num])
    if (rc == FERRY_SUCCESS) rc = c_basis_get_determinants(basis, coefficient, size(coefficient, kind=i8), occupied, &
      size(occupied, kind=i8), to_c_int(index_base, 1))
  end function

  integer(c_int) function basis_get_determinants_i8(basis, coefficient, occupied, index_base) result(rc)
    integer(ferry_handle), intent(in) :: basis
    real(c_double), intent(inout) :: coefficient(:)
    integer(i8), intent(inout) :: occupied(:, :)
    class(*), intent(in), optional :: index_base
    integer(i4), allocatable :: copy(:, :)
    allocate (copy(size(occupied, 1, i8), size(occupied, 2, i8)), stat=rc)
    if (rc /= 0) then
      rc = refuse_for_memory('ferry_basis_get_determinants')
      return
    end if
    rc = basis_get_determinants_i4(basis, coefficient, copy, index_base)
    if (rc == FERRY_SUCCESS) occupied = copy
  end function

  integer(c_int) function basis_set_tolerance_r4(basis, tolerance) result(rc)
    integer(ferry_handle), intent(in) :: basis
    real(c_float), intent(in) :: tolerance
    rc = c_basis_set_tolerance(basis, real(tolerance, c_double))
  end function

  integer(c_int) function basis_set_tolerance_r8(basis, tolerance) result(rc)
    integer(ferry_handle), intent(in) :: basis
    real(c_double), intent(in) :: tolerance
    rc = c_basis_set_tolerance(basis, tolerance)
  end function

  integer(c_int) function ferry_basis_set_cusp(basis, r_cusp, charge) result(rc)
    integer(ferry_handle), intent(in) :: basis
    real(c_double), intent(in) :: r_cusp(:)
    real(c_double), intent(in), optional :: charge(:)
    if (present(charge)) then
      rc = FERRY_SUCCESS
      call check_shape(rc, 'ferry_basis_set_cusp: charge, unlike r_cusp,', shape(charge, i8), shape(r_cusp, i8))
      if (rc == FERRY_SUCCESS) rc = c_basis_set_cusp(basis, r_cusp, size(r_cusp, kind=i8), charge)
    else
      rc = c_basis_set_cusp(basis, r_cusp, size(r_cusp, kind=i8))
    end if
  end function

  integer(c_int) function ferry_wavefunction_create(charge, coord, electron_up_num, electron_dn_num, psi, device) &
      result(rc)
    real(c_double), intent(in) :: charge(:), coord(:, :)
    class(*), intent(in) :: electron_up_num, electron_dn_num
    integer(ferry_handle), intent(inout) :: psi
    class(*), intent(in), optional :: device
    rc = FERRY_SUCCESS
    call check_shape(rc, 'ferry_wavefunction_create: coord', shape(coord, i8), [3_i8, size(charge, kind=i8)])
    if (rc == FERRY_SUCCESS) rc = c_wavefunction_create(size(charge, kind=i8), charge, coord, &
      to_int64(electron_up_num), to_int64(electron_dn_num), device_or_default(device), psi)
  end function

  !> The orders follow from the shapes: a(aord + 1, type), b(bord + 1) and c(term, type). A part may be empty.
  integer(c_int) function set_jastrow_i4(psi, nucleus_type, kappa_ee, kappa_en, a, b, c, spin_independent, index_base) &
      result(rc)
    integer(ferry_handle), intent(in) :: psi
    integer(i4), intent(in) :: nucleus_type(:)
    real(c_double), intent(in) :: kappa_ee, kappa_en(:), a(:, :), b(:), c(:, :)
    class(*), intent(in), optional :: spin_independent, index_base
    character(*), parameter :: prefix = 'ferry_wavefunction_set_jastrow: '
    integer(i8), parameter :: terms_of_order(8) = [0, 2, 6, 13, 23, 37, 55, 78]
    type(ferry_wavefunction_info) :: info
    type(ferry_jastrow_desc) :: desc
    integer(i8) :: types, a_start, b_start, c_start
    integer(i4), allocatable, target :: indices(:)
    real(c_double), allocatable, target :: reals(:)

    types = size(kappa_en, kind=i8)
    rc = ferry_wavefunction_get_info(psi, info)
    call check_shape(rc, prefix//'nucleus_type', shape(nucleus_type, i8), [info%nucleus_num])
    if (size(a) > 0) call check_shape(rc, prefix//'a(aord + 1, type)', shape(a, i8), [max(2_i8, size(a, 1, i8)), types])
    if (size(b) > 0) call check_shape(rc, prefix//'b(bord + 1)', shape(b, i8), [max(2_i8, size(b, kind=i8))])
    if (size(c) > 0) call check_shape(rc, prefix//'c(term, type)', shape(c, i8), [size(c, 1, i8), types])
    if (rc == FERRY_SUCCESS .and. size(c) > 0 .and. all(terms_of_order /= size(c, 1, i8))) &
      rc = ferry_refuse(FERRY_ERROR_INVALID_ARGUMENT, prefix//'c must have 2, 6, 13, 23, 37, 55 or 78 terms for a type')
    if (rc /= FERRY_SUCCESS) return

    ! C needs contiguous copies. The spare element gives an empty array an address too.
    a_start = 1 + types
    b_start = a_start + size(a, kind=i8)
    c_start = b_start + size(b, kind=i8)
    allocate (indices(size(nucleus_type)), reals(c_start + size(c, kind=i8)), stat=rc)
    if (rc /= 0) then
      rc = refuse_for_memory('ferry_wavefunction_set_jastrow')
      return
    end if
    indices(:) = nucleus_type
    reals(:) = [kappa_en, a, b, c, 0.0_c_double]
    desc = ferry_jastrow_desc(storage_size(desc)/8, types, &
      aord=merge(size(a, 1, i8) - 1, 0_i8, size(a) > 0), bord=max(size(b, kind=i8) - 1, 0_i8), &
      cord=count(terms_of_order <= size(c, 1, i8) .and. size(c) > 0, kind=i8), &
      spin_independent=to_c_flag(spin_independent), index_base=to_c_int(index_base, 1), &
      nucleus_type=c_loc(indices(1)), kappa_ee=kappa_ee, kappa_en=c_loc(reals(1)), a=c_loc(reals(a_start)), &
      b=c_loc(reals(b_start)), c=c_loc(reals(c_start)))
    rc = c_wavefunction_set_jastrow(psi, desc)
  end function

  integer(c_int) function set_jastrow_i8(psi, nucleus_type, kappa_ee, kappa_en, a, b, c, spin_independent, index_base) &
      result(rc)
    integer(ferry_handle), intent(in) :: psi
    integer(i8), intent(in) :: nucleus_type(:)
    real(c_double), intent(in) :: kappa_ee, kappa_en(:), a(:, :), b(:), c(:, :)
    class(*), intent(in), optional :: spin_independent, index_base
    rc = set_jastrow_i4(psi, to_c_int(nucleus_type), kappa_ee, kappa_en, a, b, c, spin_independent, index_base)
  end function

  integer(c_int) function remove_jastrow(psi) result(rc)
    integer(ferry_handle), intent(in) :: psi
    rc = c_wavefunction_set_jastrow(psi)
  end function

  integer(c_int) function set_determinants_i4(psi, coefficient, occupied, index_base) result(rc)
    integer(ferry_handle), intent(in) :: psi
    real(c_double), intent(in) :: coefficient(:)
    integer(i4), intent(in) :: occupied(:, :)
    class(*), intent(in), optional :: index_base
    type(ferry_wavefunction_info) :: info
    rc = ferry_wavefunction_get_info(psi, info)
    call check_shape(rc, 'ferry_wavefunction_set_determinants: occupied(electron_num, determinant_num)', &
      shape(occupied, i8), [info%electron_up_num + info%electron_dn_num, size(coefficient, kind=i8)])
    if (rc == FERRY_SUCCESS) rc = c_wavefunction_set_determinants(psi, coefficient, size(coefficient, kind=i8), &
      occupied, size(occupied, kind=i8), to_c_int(index_base, 1))
  end function

  integer(c_int) function set_determinants_i8(psi, coefficient, occupied, index_base) result(rc)
    integer(ferry_handle), intent(in) :: psi
    real(c_double), intent(in) :: coefficient(:)
    integer(i8), intent(in) :: occupied(:, :)
    class(*), intent(in), optional :: index_base
    integer(i4), allocatable :: copy(:, :)
    allocate (copy(size(occupied, 1, i8), size(occupied, 2, i8)), stat=rc)
    if (rc /= 0) then
      rc = refuse_for_memory('ferry_wavefunction_set_determinants')
      return
    end if
    copy(:, :) = to_c_int(occupied)
    rc = set_determinants_i4(psi, coefficient, copy, index_base)
  end function

  integer(c_int) function set_coefficients(psi, coefficient) result(rc)
    integer(ferry_handle), intent(in) :: psi
    real(c_double), intent(in) :: coefficient(:)
    rc = c_wavefunction_set_determinants(psi, coefficient, size(coefficient, kind=i8), [0_i4], 0_i8, 1_c_int)
  end function

  !> `data` holds a file's bytes, so its trailing blanks are kept.
  integer(c_int) function ferry_kernel_create_from_memory(data, name, kernel) result(rc)
    character(*), intent(in) :: data, name
    integer(ferry_handle), intent(inout) :: kernel
    rc = c_kernel_create_from_memory(data, len(data, c_size_t), to_c_string(name), kernel)
  end function

  integer(c_int) function ferry_parallel_for_args(kernel, extent, argv, device, stream) result(rc)
    integer(ferry_handle), intent(in) :: kernel
    class(*), intent(in) :: extent(:)
    type(ferry_arg) :: argv(:)
    class(*), intent(in), optional :: device
    integer(ferry_handle), intent(in), optional :: stream
    rc = c_parallel_for(kernel, size(extent, kind=c_int), to_int64(extent), size(argv, kind=c_int), argv, &
      device_or_default(device, stream), stream_or_sync(stream))
  end function

  !> The words are the bits of C's `uint32_t`.
  integer(c_int) function ferry_philox(counter, key, out) result(rc)
    integer(i4), intent(in) :: counter(:), key(:)
    integer(i4), intent(inout) :: out(:)
    rc = FERRY_SUCCESS
    call check_shape(rc, 'ferry_philox: counter', shape(counter, i8), [4_i8])
    call check_shape(rc, 'ferry_philox: key', shape(key, i8), [2_i8])
    call check_shape(rc, 'ferry_philox: out', shape(out, i8), [4_i8])
    if (rc == FERRY_SUCCESS) rc = c_philox(counter, key, out)
  end function

  ! These repeat the C helpers, because flang cannot call a C function that returns a struct.

  type(ferry_arg) function ferry_arg_array(ptr, bytes, element_type) result(arg)
    type(c_ptr), value :: ptr
    class(*), intent(in) :: bytes, element_type
    arg = ferry_arg(FERRY_KIND_POINTER, to_c_int(element_type), to_int64(bytes), transfer(ptr, 0_i8))
  end function

  type(ferry_arg) function ferry_arg_ptr(ptr) result(arg)
    type(c_ptr), value :: ptr
    arg = ferry_arg_array(ptr, 0, FERRY_TYPE_UNKNOWN)
  end function

  type(ferry_arg) function ferry_arg_struct(value, bytes) result(arg)
    type(c_ptr), value :: value
    class(*), intent(in) :: bytes
    arg = ferry_arg(FERRY_KIND_STRUCT, FERRY_TYPE_UNKNOWN, to_int64(bytes), transfer(value, 0_i8))
  end function

  type(ferry_arg) function ferry_arg_struct_array(ptr, count, element_bytes) result(arg)
    type(c_ptr), value :: ptr
    class(*), intent(in) :: count, element_bytes
    integer(i8) :: bytes
    ! A size that is negative or too large becomes one that the launch refuses.
    bytes = -1
    if (to_int64(count) >= 0 .and. to_int64(count) <= huge(0_i8)/max(1_c_int, to_c_int(element_bytes))) &
      bytes = to_int64(count)*max(0_c_int, to_c_int(element_bytes))
    arg = ferry_arg(FERRY_KIND_STRUCT_ARRAY, to_c_int(element_bytes), bytes, transfer(ptr, 0_i8))
  end function

  type(ferry_arg) function ferry_arg_f64(value) result(arg)
    real(c_double), intent(in) :: value
    arg = ferry_arg(FERRY_KIND_VALUE, FERRY_TYPE_F64, 0, transfer(value, 0_i8))
  end function

  type(ferry_arg) function ferry_arg_f32(value) result(arg)
    real(c_float), intent(in) :: value
    arg = ferry_arg(FERRY_KIND_VALUE, FERRY_TYPE_F32, 0, ibits(int(transfer(value, 0_i4), i8), 0, 32))
  end function

  !> Anything but an integer gets no kind, which the launch refuses.
  type(ferry_arg) function ferry_arg_i64(value) result(arg)
    class(*), intent(in) :: value
    arg = ferry_arg(FERRY_KIND_VALUE, FERRY_TYPE_I64, 0, to_int64(value))
    if (arg%bits == not_integer) arg%kind = 0
  end function

  !> A value that does not fit keeps its 64 bits, so that the launch can refuse it.
  type(ferry_arg) function ferry_arg_i32(value) result(arg)
    class(*), intent(in) :: value
    arg = ferry_arg_i64(value)
    if (arg%bits >= -2_i8**31 .and. arg%bits < 2_i8**31) arg%type = FERRY_TYPE_I32
  end function
end module
