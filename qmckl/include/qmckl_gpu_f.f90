! The Fortran form of qmckl_gpu.h, which describes each call. This library is independent of QMCkl's authors.
! Written by scripts/generate-qmckl-modules.

module qmckl_gpu_f
  use, intrinsic :: iso_c_binding
  implicit none
  integer, parameter :: qmckl_context_device = c_int64_t
  integer, parameter :: qmckl_exit_code_device = c_int32_t
  integer(qmckl_context_device), parameter :: QMCKL_NULL_CONTEXT_DEVICE = 0
  integer(qmckl_exit_code_device), parameter :: QMCKL_SUCCESS_DEVICE = 0
  integer(qmckl_exit_code_device), parameter :: QMCKL_INVALID_ARG_1_DEVICE = 1
  integer(qmckl_exit_code_device), parameter :: QMCKL_INVALID_ARG_2_DEVICE = 2
  integer(qmckl_exit_code_device), parameter :: QMCKL_INVALID_ARG_3_DEVICE = 3
  integer(qmckl_exit_code_device), parameter :: QMCKL_INVALID_ARG_4_DEVICE = 4
  integer(qmckl_exit_code_device), parameter :: QMCKL_INVALID_ARG_5_DEVICE = 5
  integer(qmckl_exit_code_device), parameter :: QMCKL_INVALID_ARG_6_DEVICE = 6
  integer(qmckl_exit_code_device), parameter :: QMCKL_INVALID_ARG_7_DEVICE = 7
  integer(qmckl_exit_code_device), parameter :: QMCKL_INVALID_ARG_8_DEVICE = 8
  integer(qmckl_exit_code_device), parameter :: QMCKL_INVALID_ARG_9_DEVICE = 9
  integer(qmckl_exit_code_device), parameter :: QMCKL_INVALID_ARG_10_DEVICE = 10
  integer(qmckl_exit_code_device), parameter :: QMCKL_INVALID_ARG_11_DEVICE = 11
  integer(qmckl_exit_code_device), parameter :: QMCKL_INVALID_ARG_12_DEVICE = 12
  integer(qmckl_exit_code_device), parameter :: QMCKL_INVALID_ARG_13_DEVICE = 13
  integer(qmckl_exit_code_device), parameter :: QMCKL_INVALID_ARG_14_DEVICE = 14
  integer(qmckl_exit_code_device), parameter :: QMCKL_INVALID_ARG_15_DEVICE = 15
  integer(qmckl_exit_code_device), parameter :: QMCKL_INVALID_ARG_16_DEVICE = 16
  integer(qmckl_exit_code_device), parameter :: QMCKL_INVALID_ARG_17_DEVICE = 17
  integer(qmckl_exit_code_device), parameter :: QMCKL_INVALID_ARG_18_DEVICE = 18
  integer(qmckl_exit_code_device), parameter :: QMCKL_INVALID_ARG_19_DEVICE = 19
  integer(qmckl_exit_code_device), parameter :: QMCKL_INVALID_ARG_20_DEVICE = 20
  integer(qmckl_exit_code_device), parameter :: QMCKL_FAILURE_DEVICE = 101
  integer(qmckl_exit_code_device), parameter :: QMCKL_ERRNO_DEVICE = 102
  integer(qmckl_exit_code_device), parameter :: QMCKL_INVALID_CONTEXT_DEVICE = 103
  integer(qmckl_exit_code_device), parameter :: QMCKL_ALLOCATION_FAILED_DEVICE = 104
  integer(qmckl_exit_code_device), parameter :: QMCKL_DEALLOCATION_FAILED_DEVICE = 105
  integer(qmckl_exit_code_device), parameter :: QMCKL_NOT_PROVIDED_DEVICE = 106
  integer(qmckl_exit_code_device), parameter :: QMCKL_OUT_OF_BOUNDS_DEVICE = 107
  integer(qmckl_exit_code_device), parameter :: QMCKL_ALREADY_SET_DEVICE = 108
  integer(qmckl_exit_code_device), parameter :: QMCKL_INVALID_EXIT_CODE_DEVICE = 109

  interface
    function qmckl_context_create_device(device_id) &
        bind(C, name="qmckl_context_create_device")
      import
      implicit none
      integer(c_int32_t), value :: device_id
      integer(qmckl_context_device) :: qmckl_context_create_device
    end function

    function qmckl_context_destroy_device(context) &
        bind(C, name="qmckl_context_destroy_device")
      import
      implicit none
      integer(qmckl_context_device), value :: context
      integer(qmckl_exit_code_device) :: qmckl_context_destroy_device
    end function

    function qmckl_context_touch_device(context) &
        bind(C, name="qmckl_context_touch_device")
      import
      implicit none
      integer(qmckl_context_device), value :: context
      integer(qmckl_exit_code_device) :: qmckl_context_touch_device
    end function

    function qmckl_trexio_read_device(context, file_name, size_max) &
        bind(C, name="qmckl_trexio_read_device")
      import
      implicit none
      integer(qmckl_context_device), value :: context
      type(c_ptr), value :: file_name
      integer(c_int64_t), value :: size_max
      integer(qmckl_exit_code_device) :: qmckl_trexio_read_device
    end function

    function qmckl_malloc_device(context, size) &
        bind(C, name="qmckl_malloc_device")
      import
      implicit none
      integer(qmckl_context_device), value :: context
      integer(c_int64_t), value :: size
      type(c_ptr) :: qmckl_malloc_device
    end function

    function qmckl_malloc_host(context, size) &
        bind(C, name="qmckl_malloc_host")
      import
      implicit none
      integer(qmckl_context_device), value :: context
      integer(c_int64_t), value :: size
      type(c_ptr) :: qmckl_malloc_host
    end function

    function qmckl_free_device(context, ptr) &
        bind(C, name="qmckl_free_device")
      import
      implicit none
      integer(qmckl_context_device), value :: context
      type(c_ptr), value :: ptr
      integer(qmckl_exit_code_device) :: qmckl_free_device
    end function

    function qmckl_free_host(context, ptr) &
        bind(C, name="qmckl_free_host")
      import
      implicit none
      integer(qmckl_context_device), value :: context
      type(c_ptr), value :: ptr
      integer(qmckl_exit_code_device) :: qmckl_free_host
    end function

    function qmckl_memcpy_H2D(context, dest, src, size) &
        bind(C, name="qmckl_memcpy_H2D")
      import
      implicit none
      integer(qmckl_context_device), value :: context
      type(c_ptr), value :: dest
      type(c_ptr), value :: src
      integer(c_int64_t), value :: size
      integer(qmckl_exit_code_device) :: qmckl_memcpy_H2D
    end function

    function qmckl_memcpy_H2D_double(context, dest, src, size) &
        bind(C, name="qmckl_memcpy_H2D")
      import
      implicit none
      integer(qmckl_context_device), value :: context
      type(c_ptr), value :: dest
      real(c_double), intent(in) :: src(*)
      integer(c_int64_t), value :: size
      integer(qmckl_exit_code_device) :: qmckl_memcpy_H2D_double
    end function

    function qmckl_memcpy_H2D_int32(context, dest, src, size) &
        bind(C, name="qmckl_memcpy_H2D")
      import
      implicit none
      integer(qmckl_context_device), value :: context
      type(c_ptr), value :: dest
      integer(c_int32_t), intent(in) :: src(*)
      integer(c_int64_t), value :: size
      integer(qmckl_exit_code_device) :: qmckl_memcpy_H2D_int32
    end function

    function qmckl_memcpy_H2D_int64(context, dest, src, size) &
        bind(C, name="qmckl_memcpy_H2D")
      import
      implicit none
      integer(qmckl_context_device), value :: context
      type(c_ptr), value :: dest
      integer(c_int64_t), intent(in) :: src(*)
      integer(c_int64_t), value :: size
      integer(qmckl_exit_code_device) :: qmckl_memcpy_H2D_int64
    end function

    function qmckl_memcpy_D2H(context, dest, src, size) &
        bind(C, name="qmckl_memcpy_D2H")
      import
      implicit none
      integer(qmckl_context_device), value :: context
      type(c_ptr), value :: dest
      type(c_ptr), value :: src
      integer(c_int64_t), value :: size
      integer(qmckl_exit_code_device) :: qmckl_memcpy_D2H
    end function

    function qmckl_memcpy_D2H_double(context, dest, src, size) &
        bind(C, name="qmckl_memcpy_D2H")
      import
      implicit none
      integer(qmckl_context_device), value :: context
      real(c_double), intent(inout) :: dest(*)
      type(c_ptr), value :: src
      integer(c_int64_t), value :: size
      integer(qmckl_exit_code_device) :: qmckl_memcpy_D2H_double
    end function

    function qmckl_memcpy_D2H_int32(context, dest, src, size) &
        bind(C, name="qmckl_memcpy_D2H")
      import
      implicit none
      integer(qmckl_context_device), value :: context
      integer(c_int32_t), intent(inout) :: dest(*)
      type(c_ptr), value :: src
      integer(c_int64_t), value :: size
      integer(qmckl_exit_code_device) :: qmckl_memcpy_D2H_int32
    end function

    function qmckl_memcpy_D2H_int64(context, dest, src, size) &
        bind(C, name="qmckl_memcpy_D2H")
      import
      implicit none
      integer(qmckl_context_device), value :: context
      integer(c_int64_t), intent(inout) :: dest(*)
      type(c_ptr), value :: src
      integer(c_int64_t), value :: size
      integer(qmckl_exit_code_device) :: qmckl_memcpy_D2H_int64
    end function

    function qmckl_memcpy_D2D(context, dest, src, size) &
        bind(C, name="qmckl_memcpy_D2D")
      import
      implicit none
      integer(qmckl_context_device), value :: context
      type(c_ptr), value :: dest
      type(c_ptr), value :: src
      integer(c_int64_t), value :: size
      integer(qmckl_exit_code_device) :: qmckl_memcpy_D2D
    end function

    function qmckl_set_nucleus_num_device(context, num) &
        bind(C, name="qmckl_set_nucleus_num_device")
      import
      implicit none
      integer(qmckl_context_device), value :: context
      integer(c_int64_t), value :: num
      integer(qmckl_exit_code_device) :: qmckl_set_nucleus_num_device
    end function

    function qmckl_set_nucleus_charge_device(context, charge, size_max) &
        bind(C, name="qmckl_set_nucleus_charge_device")
      import
      implicit none
      integer(qmckl_context_device), value :: context
      type(c_ptr), value :: charge
      integer(c_int64_t), value :: size_max
      integer(qmckl_exit_code_device) :: qmckl_set_nucleus_charge_device
    end function

    function qmckl_set_nucleus_coord_device(context, transp, coord, size_max) &
        bind(C, name="qmckl_set_nucleus_coord_device")
      import
      implicit none
      integer(qmckl_context_device), value :: context
      character(c_char), value :: transp
      type(c_ptr), value :: coord
      integer(c_int64_t), value :: size_max
      integer(qmckl_exit_code_device) :: qmckl_set_nucleus_coord_device
    end function

    function qmckl_get_nucleus_charge_device(context, charge, size_max) &
        bind(C, name="qmckl_get_nucleus_charge_device")
      import
      implicit none
      integer(qmckl_context_device), value :: context
      type(c_ptr), value :: charge
      integer(c_int64_t), value :: size_max
      integer(qmckl_exit_code_device) :: qmckl_get_nucleus_charge_device
    end function

    function qmckl_get_nucleus_coord_device(context, transp, coord, size_max) &
        bind(C, name="qmckl_get_nucleus_coord_device")
      import
      implicit none
      integer(qmckl_context_device), value :: context
      character(c_char), value :: transp
      type(c_ptr), value :: coord
      integer(c_int64_t), value :: size_max
      integer(qmckl_exit_code_device) :: qmckl_get_nucleus_coord_device
    end function

    function qmckl_set_electron_num_device(context, up_num, down_num) &
        bind(C, name="qmckl_set_electron_num_device")
      import
      implicit none
      integer(qmckl_context_device), value :: context
      integer(c_int64_t), value :: up_num
      integer(c_int64_t), value :: down_num
      integer(qmckl_exit_code_device) :: qmckl_set_electron_num_device
    end function

    function qmckl_set_electron_coord_device(context, transp, walk_num, coord, size_max) &
        bind(C, name="qmckl_set_electron_coord_device")
      import
      implicit none
      integer(qmckl_context_device), value :: context
      character(c_char), value :: transp
      integer(c_int64_t), value :: walk_num
      type(c_ptr), value :: coord
      integer(c_int64_t), value :: size_max
      integer(qmckl_exit_code_device) :: qmckl_set_electron_coord_device
    end function

    function qmckl_get_electron_coord_device(context, transp, coord, size_max) &
        bind(C, name="qmckl_get_electron_coord_device")
      import
      implicit none
      integer(qmckl_context_device), value :: context
      character(c_char), value :: transp
      type(c_ptr), value :: coord
      integer(c_int64_t), value :: size_max
      integer(qmckl_exit_code_device) :: qmckl_get_electron_coord_device
    end function

    function qmckl_set_point_device(context, transp, num, coord, size_max) &
        bind(C, name="qmckl_set_point_device")
      import
      implicit none
      integer(qmckl_context_device), value :: context
      character(c_char), value :: transp
      integer(c_int64_t), value :: num
      type(c_ptr), value :: coord
      integer(c_int64_t), value :: size_max
      integer(qmckl_exit_code_device) :: qmckl_set_point_device
    end function

    function qmckl_get_point_device(context, transp, coord, size_max) &
        bind(C, name="qmckl_get_point_device")
      import
      implicit none
      integer(qmckl_context_device), value :: context
      character(c_char), value :: transp
      type(c_ptr), value :: coord
      integer(c_int64_t), value :: size_max
      integer(qmckl_exit_code_device) :: qmckl_get_point_device
    end function

    function qmckl_set_ao_basis_type_device(context, basis_type) &
        bind(C, name="qmckl_set_ao_basis_type_device")
      import
      implicit none
      integer(qmckl_context_device), value :: context
      character(c_char), value :: basis_type
      integer(qmckl_exit_code_device) :: qmckl_set_ao_basis_type_device
    end function

    function qmckl_set_ao_basis_shell_num_device(context, num) &
        bind(C, name="qmckl_set_ao_basis_shell_num_device")
      import
      implicit none
      integer(qmckl_context_device), value :: context
      integer(c_int64_t), value :: num
      integer(qmckl_exit_code_device) :: qmckl_set_ao_basis_shell_num_device
    end function

    function qmckl_set_ao_basis_prim_num_device(context, num) &
        bind(C, name="qmckl_set_ao_basis_prim_num_device")
      import
      implicit none
      integer(qmckl_context_device), value :: context
      integer(c_int64_t), value :: num
      integer(qmckl_exit_code_device) :: qmckl_set_ao_basis_prim_num_device
    end function

    function qmckl_set_ao_basis_ao_num_device(context, num) &
        bind(C, name="qmckl_set_ao_basis_ao_num_device")
      import
      implicit none
      integer(qmckl_context_device), value :: context
      integer(c_int64_t), value :: num
      integer(qmckl_exit_code_device) :: qmckl_set_ao_basis_ao_num_device
    end function

    function qmckl_set_ao_basis_nucleus_index_device(context, nucleus_index, size_max) &
        bind(C, name="qmckl_set_ao_basis_nucleus_index_device")
      import
      implicit none
      integer(qmckl_context_device), value :: context
      type(c_ptr), value :: nucleus_index
      integer(c_int64_t), value :: size_max
      integer(qmckl_exit_code_device) :: qmckl_set_ao_basis_nucleus_index_device
    end function

    function qmckl_set_ao_basis_nucleus_shell_num_device(context, nucleus_shell_num, size_max) &
        bind(C, name="qmckl_set_ao_basis_nucleus_shell_num_device")
      import
      implicit none
      integer(qmckl_context_device), value :: context
      type(c_ptr), value :: nucleus_shell_num
      integer(c_int64_t), value :: size_max
      integer(qmckl_exit_code_device) :: qmckl_set_ao_basis_nucleus_shell_num_device
    end function

    function qmckl_set_ao_basis_shell_ang_mom_device(context, shell_ang_mom, size_max) &
        bind(C, name="qmckl_set_ao_basis_shell_ang_mom_device")
      import
      implicit none
      integer(qmckl_context_device), value :: context
      type(c_ptr), value :: shell_ang_mom
      integer(c_int64_t), value :: size_max
      integer(qmckl_exit_code_device) :: qmckl_set_ao_basis_shell_ang_mom_device
    end function

    function qmckl_set_ao_basis_shell_prim_num_device(context, shell_prim_num, size_max) &
        bind(C, name="qmckl_set_ao_basis_shell_prim_num_device")
      import
      implicit none
      integer(qmckl_context_device), value :: context
      type(c_ptr), value :: shell_prim_num
      integer(c_int64_t), value :: size_max
      integer(qmckl_exit_code_device) :: qmckl_set_ao_basis_shell_prim_num_device
    end function

    function qmckl_set_ao_basis_shell_prim_index_device(context, shell_prim_index, size_max) &
        bind(C, name="qmckl_set_ao_basis_shell_prim_index_device")
      import
      implicit none
      integer(qmckl_context_device), value :: context
      type(c_ptr), value :: shell_prim_index
      integer(c_int64_t), value :: size_max
      integer(qmckl_exit_code_device) :: qmckl_set_ao_basis_shell_prim_index_device
    end function

    function qmckl_set_ao_basis_shell_factor_device(context, shell_factor, size_max) &
        bind(C, name="qmckl_set_ao_basis_shell_factor_device")
      import
      implicit none
      integer(qmckl_context_device), value :: context
      type(c_ptr), value :: shell_factor
      integer(c_int64_t), value :: size_max
      integer(qmckl_exit_code_device) :: qmckl_set_ao_basis_shell_factor_device
    end function

    function qmckl_set_ao_basis_exponent_device(context, exponent, size_max) &
        bind(C, name="qmckl_set_ao_basis_exponent_device")
      import
      implicit none
      integer(qmckl_context_device), value :: context
      type(c_ptr), value :: exponent
      integer(c_int64_t), value :: size_max
      integer(qmckl_exit_code_device) :: qmckl_set_ao_basis_exponent_device
    end function

    function qmckl_set_ao_basis_coefficient_device(context, coefficient, size_max) &
        bind(C, name="qmckl_set_ao_basis_coefficient_device")
      import
      implicit none
      integer(qmckl_context_device), value :: context
      type(c_ptr), value :: coefficient
      integer(c_int64_t), value :: size_max
      integer(qmckl_exit_code_device) :: qmckl_set_ao_basis_coefficient_device
    end function

    function qmckl_set_ao_basis_prim_factor_device(context, prim_factor, size_max) &
        bind(C, name="qmckl_set_ao_basis_prim_factor_device")
      import
      implicit none
      integer(qmckl_context_device), value :: context
      type(c_ptr), value :: prim_factor
      integer(c_int64_t), value :: size_max
      integer(qmckl_exit_code_device) :: qmckl_set_ao_basis_prim_factor_device
    end function

    function qmckl_set_ao_basis_ao_factor_device(context, ao_factor, size_max) &
        bind(C, name="qmckl_set_ao_basis_ao_factor_device")
      import
      implicit none
      integer(qmckl_context_device), value :: context
      type(c_ptr), value :: ao_factor
      integer(c_int64_t), value :: size_max
      integer(qmckl_exit_code_device) :: qmckl_set_ao_basis_ao_factor_device
    end function

    function qmckl_get_ao_basis_ao_value_device(context, ao_value, size_max) &
        bind(C, name="qmckl_get_ao_basis_ao_value_device")
      import
      implicit none
      integer(qmckl_context_device), value :: context
      type(c_ptr), value :: ao_value
      integer(c_int64_t), value :: size_max
      integer(qmckl_exit_code_device) :: qmckl_get_ao_basis_ao_value_device
    end function

    function qmckl_get_ao_basis_ao_value_inplace_device(context, ao_value, size_max) &
        bind(C, name="qmckl_get_ao_basis_ao_value_inplace_device")
      import
      implicit none
      integer(qmckl_context_device), value :: context
      type(c_ptr), value :: ao_value
      integer(c_int64_t), value :: size_max
      integer(qmckl_exit_code_device) :: qmckl_get_ao_basis_ao_value_inplace_device
    end function

    function qmckl_get_ao_basis_ao_vgl_device(context, ao_vgl, size_max) &
        bind(C, name="qmckl_get_ao_basis_ao_vgl_device")
      import
      implicit none
      integer(qmckl_context_device), value :: context
      type(c_ptr), value :: ao_vgl
      integer(c_int64_t), value :: size_max
      integer(qmckl_exit_code_device) :: qmckl_get_ao_basis_ao_vgl_device
    end function

    function qmckl_get_ao_basis_ao_vgl_inplace_device(context, ao_vgl, size_max) &
        bind(C, name="qmckl_get_ao_basis_ao_vgl_inplace_device")
      import
      implicit none
      integer(qmckl_context_device), value :: context
      type(c_ptr), value :: ao_vgl
      integer(c_int64_t), value :: size_max
      integer(qmckl_exit_code_device) :: qmckl_get_ao_basis_ao_vgl_inplace_device
    end function

    function qmckl_set_mo_basis_mo_num_device(context, mo_num) &
        bind(C, name="qmckl_set_mo_basis_mo_num_device")
      import
      implicit none
      integer(qmckl_context_device), value :: context
      integer(c_int64_t), value :: mo_num
      integer(qmckl_exit_code_device) :: qmckl_set_mo_basis_mo_num_device
    end function

    function qmckl_set_mo_basis_coefficient_device(context, coefficient) &
        bind(C, name="qmckl_set_mo_basis_coefficient_device")
      import
      implicit none
      integer(qmckl_context_device), value :: context
      type(c_ptr), value :: coefficient
      integer(qmckl_exit_code_device) :: qmckl_set_mo_basis_coefficient_device
    end function

    function qmckl_mo_basis_select_mo_device(context, keep, size_max) &
        bind(C, name="qmckl_mo_basis_select_mo_device")
      import
      implicit none
      integer(qmckl_context_device), value :: context
      integer(c_int32_t), intent(in) :: keep(*)
      integer(c_int64_t), value :: size_max
      integer(qmckl_exit_code_device) :: qmckl_mo_basis_select_mo_device
    end function

    function qmckl_get_mo_basis_mo_value_device(context, mo_value, size_max) &
        bind(C, name="qmckl_get_mo_basis_mo_value_device")
      import
      implicit none
      integer(qmckl_context_device), value :: context
      type(c_ptr), value :: mo_value
      integer(c_int64_t), value :: size_max
      integer(qmckl_exit_code_device) :: qmckl_get_mo_basis_mo_value_device
    end function

    function qmckl_get_mo_basis_mo_value_inplace_device(context, mo_value, size_max) &
        bind(C, name="qmckl_get_mo_basis_mo_value_inplace_device")
      import
      implicit none
      integer(qmckl_context_device), value :: context
      type(c_ptr), value :: mo_value
      integer(c_int64_t), value :: size_max
      integer(qmckl_exit_code_device) :: qmckl_get_mo_basis_mo_value_inplace_device
    end function

    function qmckl_get_mo_basis_mo_vgl_device(context, mo_vgl, size_max) &
        bind(C, name="qmckl_get_mo_basis_mo_vgl_device")
      import
      implicit none
      integer(qmckl_context_device), value :: context
      type(c_ptr), value :: mo_vgl
      integer(c_int64_t), value :: size_max
      integer(qmckl_exit_code_device) :: qmckl_get_mo_basis_mo_vgl_device
    end function

    function qmckl_get_mo_basis_mo_vgl_inplace_device(context, mo_vgl, size_max) &
        bind(C, name="qmckl_get_mo_basis_mo_vgl_inplace_device")
      import
      implicit none
      integer(qmckl_context_device), value :: context
      type(c_ptr), value :: mo_vgl
      integer(c_int64_t), value :: size_max
      integer(qmckl_exit_code_device) :: qmckl_get_mo_basis_mo_vgl_inplace_device
    end function

    function qmckl_set_jastrow_aord_num_device(context, aord_num) &
        bind(C, name="qmckl_set_jastrow_aord_num_device")
      import
      implicit none
      integer(qmckl_context_device), value :: context
      integer(c_int64_t), value :: aord_num
      integer(qmckl_exit_code_device) :: qmckl_set_jastrow_aord_num_device
    end function

    function qmckl_set_jastrow_bord_num_device(context, bord_num) &
        bind(C, name="qmckl_set_jastrow_bord_num_device")
      import
      implicit none
      integer(qmckl_context_device), value :: context
      integer(c_int64_t), value :: bord_num
      integer(qmckl_exit_code_device) :: qmckl_set_jastrow_bord_num_device
    end function

    function qmckl_set_jastrow_cord_num_device(context, cord_num) &
        bind(C, name="qmckl_set_jastrow_cord_num_device")
      import
      implicit none
      integer(qmckl_context_device), value :: context
      integer(c_int64_t), value :: cord_num
      integer(qmckl_exit_code_device) :: qmckl_set_jastrow_cord_num_device
    end function

    function qmckl_set_jastrow_type_nucl_num_device(context, type_nucl_num) &
        bind(C, name="qmckl_set_jastrow_type_nucl_num_device")
      import
      implicit none
      integer(qmckl_context_device), value :: context
      integer(c_int64_t), value :: type_nucl_num
      integer(qmckl_exit_code_device) :: qmckl_set_jastrow_type_nucl_num_device
    end function

    function qmckl_set_jastrow_type_nucl_vector_device(context, type_nucl_vector, size_max) &
        bind(C, name="qmckl_set_jastrow_type_nucl_vector_device")
      import
      implicit none
      integer(qmckl_context_device), value :: context
      type(c_ptr), value :: type_nucl_vector
      integer(c_int64_t), value :: size_max
      integer(qmckl_exit_code_device) :: qmckl_set_jastrow_type_nucl_vector_device
    end function

    function qmckl_set_jastrow_a_vector_device(context, a_vector, size_max) &
        bind(C, name="qmckl_set_jastrow_a_vector_device")
      import
      implicit none
      integer(qmckl_context_device), value :: context
      type(c_ptr), value :: a_vector
      integer(c_int64_t), value :: size_max
      integer(qmckl_exit_code_device) :: qmckl_set_jastrow_a_vector_device
    end function

    function qmckl_set_jastrow_b_vector_device(context, b_vector, size_max) &
        bind(C, name="qmckl_set_jastrow_b_vector_device")
      import
      implicit none
      integer(qmckl_context_device), value :: context
      type(c_ptr), value :: b_vector
      integer(c_int64_t), value :: size_max
      integer(qmckl_exit_code_device) :: qmckl_set_jastrow_b_vector_device
    end function

    function qmckl_set_jastrow_c_vector_device(context, c_vector, size_max) &
        bind(C, name="qmckl_set_jastrow_c_vector_device")
      import
      implicit none
      integer(qmckl_context_device), value :: context
      type(c_ptr), value :: c_vector
      integer(c_int64_t), value :: size_max
      integer(qmckl_exit_code_device) :: qmckl_set_jastrow_c_vector_device
    end function

    function qmckl_set_jastrow_rescale_factor_ee_device(context, kappa_ee) &
        bind(C, name="qmckl_set_jastrow_rescale_factor_ee_device")
      import
      implicit none
      integer(qmckl_context_device), value :: context
      real(c_double), value :: kappa_ee
      integer(qmckl_exit_code_device) :: qmckl_set_jastrow_rescale_factor_ee_device
    end function

    function qmckl_set_jastrow_rescale_factor_en_device(context, kappa_en, size_max) &
        bind(C, name="qmckl_set_jastrow_rescale_factor_en_device")
      import
      implicit none
      integer(qmckl_context_device), value :: context
      type(c_ptr), value :: kappa_en
      integer(c_int64_t), value :: size_max
      integer(qmckl_exit_code_device) :: qmckl_set_jastrow_rescale_factor_en_device
    end function

    function qmckl_get_jastrow_value_device(context, value, size_max) &
        bind(C, name="qmckl_get_jastrow_value_device")
      import
      implicit none
      integer(qmckl_context_device), value :: context
      type(c_ptr), value :: value
      integer(c_int64_t), value :: size_max
      integer(qmckl_exit_code_device) :: qmckl_get_jastrow_value_device
    end function

    function qmckl_get_jastrow_gl_device(context, gl, size_max) &
        bind(C, name="qmckl_get_jastrow_gl_device")
      import
      implicit none
      integer(qmckl_context_device), value :: context
      type(c_ptr), value :: gl
      integer(c_int64_t), value :: size_max
      integer(qmckl_exit_code_device) :: qmckl_get_jastrow_gl_device
    end function
  end interface

  interface qmckl_get_nucleus_num_device
    function qmckl_get_nucleus_num_device(context, num) &
        bind(C, name="qmckl_get_nucleus_num_device")
      import
      implicit none
      integer(qmckl_context_device), value :: context
      type(c_ptr), value :: num
      integer(qmckl_exit_code_device) :: qmckl_get_nucleus_num_device
    end function

    function qmckl_get_nucleus_num_device_int64(context, num) &
        bind(C, name="qmckl_get_nucleus_num_device")
      import
      implicit none
      integer(qmckl_context_device), value :: context
      integer(c_int64_t), intent(inout) :: num
      integer(qmckl_exit_code_device) :: qmckl_get_nucleus_num_device_int64
    end function
  end interface

  interface qmckl_get_ao_basis_ao_num_device
    function qmckl_get_ao_basis_ao_num_device(context, num) &
        bind(C, name="qmckl_get_ao_basis_ao_num_device")
      import
      implicit none
      integer(qmckl_context_device), value :: context
      type(c_ptr), value :: num
      integer(qmckl_exit_code_device) :: qmckl_get_ao_basis_ao_num_device
    end function

    function qmckl_get_ao_basis_ao_num_device_int64(context, num) &
        bind(C, name="qmckl_get_ao_basis_ao_num_device")
      import
      implicit none
      integer(qmckl_context_device), value :: context
      integer(c_int64_t), intent(inout) :: num
      integer(qmckl_exit_code_device) :: qmckl_get_ao_basis_ao_num_device_int64
    end function
  end interface

  interface qmckl_get_mo_basis_mo_num_device
    function qmckl_get_mo_basis_mo_num_device(context, num) &
        bind(C, name="qmckl_get_mo_basis_mo_num_device")
      import
      implicit none
      integer(qmckl_context_device), value :: context
      type(c_ptr), value :: num
      integer(qmckl_exit_code_device) :: qmckl_get_mo_basis_mo_num_device
    end function

    function qmckl_get_mo_basis_mo_num_device_int64(context, num) &
        bind(C, name="qmckl_get_mo_basis_mo_num_device")
      import
      implicit none
      integer(qmckl_context_device), value :: context
      integer(c_int64_t), intent(inout) :: num
      integer(qmckl_exit_code_device) :: qmckl_get_mo_basis_mo_num_device_int64
    end function
  end interface
end module
