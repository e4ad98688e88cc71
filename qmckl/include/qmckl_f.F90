! The Fortran form of qmckl.h, which describes each call. This library is independent of QMCkl's authors.
! Written by scripts/generate-qmckl-modules.

module qmckl_constants
  use, intrinsic :: iso_c_binding
  implicit none
  integer, parameter :: qmckl_context = c_int64_t
  integer, parameter :: qmckl_exit_code = c_int32_t
  integer(qmckl_context), parameter :: QMCKL_NULL_CONTEXT = 0
  integer(qmckl_exit_code), parameter :: QMCKL_SUCCESS = 0
  integer(qmckl_exit_code), parameter :: QMCKL_INVALID_ARG_1 = 1
  integer(qmckl_exit_code), parameter :: QMCKL_INVALID_ARG_2 = 2
  integer(qmckl_exit_code), parameter :: QMCKL_INVALID_ARG_3 = 3
  integer(qmckl_exit_code), parameter :: QMCKL_INVALID_ARG_4 = 4
  integer(qmckl_exit_code), parameter :: QMCKL_INVALID_ARG_5 = 5
  integer(qmckl_exit_code), parameter :: QMCKL_INVALID_ARG_6 = 6
  integer(qmckl_exit_code), parameter :: QMCKL_INVALID_ARG_7 = 7
  integer(qmckl_exit_code), parameter :: QMCKL_INVALID_ARG_8 = 8
  integer(qmckl_exit_code), parameter :: QMCKL_INVALID_ARG_9 = 9
  integer(qmckl_exit_code), parameter :: QMCKL_INVALID_ARG_10 = 10
  integer(qmckl_exit_code), parameter :: QMCKL_INVALID_ARG_11 = 11
  integer(qmckl_exit_code), parameter :: QMCKL_INVALID_ARG_12 = 12
  integer(qmckl_exit_code), parameter :: QMCKL_INVALID_ARG_13 = 13
  integer(qmckl_exit_code), parameter :: QMCKL_INVALID_ARG_14 = 14
  integer(qmckl_exit_code), parameter :: QMCKL_INVALID_ARG_15 = 15
  integer(qmckl_exit_code), parameter :: QMCKL_INVALID_ARG_16 = 16
  integer(qmckl_exit_code), parameter :: QMCKL_INVALID_ARG_17 = 17
  integer(qmckl_exit_code), parameter :: QMCKL_INVALID_ARG_18 = 18
  integer(qmckl_exit_code), parameter :: QMCKL_INVALID_ARG_19 = 19
  integer(qmckl_exit_code), parameter :: QMCKL_INVALID_ARG_20 = 20
  integer(qmckl_exit_code), parameter :: QMCKL_FAILURE = 101
  integer(qmckl_exit_code), parameter :: QMCKL_ERRNO = 102
  integer(qmckl_exit_code), parameter :: QMCKL_INVALID_CONTEXT = 103
  integer(qmckl_exit_code), parameter :: QMCKL_ALLOCATION_FAILED = 104
  integer(qmckl_exit_code), parameter :: QMCKL_DEALLOCATION_FAILED = 105
  integer(qmckl_exit_code), parameter :: QMCKL_NOT_PROVIDED = 106
  integer(qmckl_exit_code), parameter :: QMCKL_OUT_OF_BOUNDS = 107
  integer(qmckl_exit_code), parameter :: QMCKL_ALREADY_SET = 108
  integer(qmckl_exit_code), parameter :: QMCKL_INVALID_EXIT_CODE = 109
end module

module qmckl
  use qmckl_constants
  implicit none

  interface
    function qmckl_context_create() &
        bind(C, name="qmckl_context_create")
      import
      implicit none
      integer(qmckl_context) :: qmckl_context_create
    end function

    function qmckl_context_check(context) &
        bind(C, name="qmckl_context_check")
      import
      implicit none
      integer(qmckl_context), value :: context
      integer(qmckl_context) :: qmckl_context_check
    end function

    function qmckl_context_destroy(context) &
        bind(C, name="qmckl_context_destroy")
      import
      implicit none
      integer(qmckl_context), value :: context
      integer(qmckl_exit_code) :: qmckl_context_destroy
    end function

    function qmckl_context_touch(context) &
        bind(C, name="qmckl_context_touch")
      import
      implicit none
      integer(qmckl_context), value :: context
      integer(qmckl_exit_code) :: qmckl_context_touch
    end function

    function qmckl_check(context, rc) &
        bind(C, name="qmckl_check")
      import
      implicit none
      integer(qmckl_context), value :: context
      integer(qmckl_exit_code), value :: rc
      integer(qmckl_exit_code) :: qmckl_check
    end function

    subroutine qmckl_last_error(context, string) &
        bind(C, name="qmckl_last_error")
      import
      implicit none
      integer(qmckl_context), value :: context
      character(c_char), intent(inout) :: string(*)
    end subroutine

    subroutine qmckl_string_of_error(error, string) &
        bind(C, name="qmckl_string_of_error_f")
      import
      implicit none
      integer(qmckl_exit_code), value :: error
      character(c_char), intent(inout) :: string(*)
    end subroutine

    function qmckl_set_numprec_precision(context, precision) &
        bind(C, name="qmckl_set_numprec_precision")
      import
      implicit none
      integer(qmckl_context), value :: context
      integer(c_int32_t), value :: precision
      integer(qmckl_exit_code) :: qmckl_set_numprec_precision
    end function

    function qmckl_get_numprec_precision(context) &
        bind(C, name="qmckl_get_numprec_precision")
      import
      implicit none
      integer(qmckl_context), value :: context
      integer(c_int32_t) :: qmckl_get_numprec_precision
    end function

    function qmckl_get_numprec_epsilon(context) &
        bind(C, name="qmckl_get_numprec_epsilon")
      import
      implicit none
      integer(qmckl_context), value :: context
      real(c_double) :: qmckl_get_numprec_epsilon
    end function

    function qmckl_trexio_read(context, file_name, size_max) &
        bind(C, name="qmckl_trexio_read")
      import
      implicit none
      integer(qmckl_context), value :: context
      character(c_char), intent(in) :: file_name(*)
      integer(c_int64_t), value :: size_max
      integer(qmckl_exit_code) :: qmckl_trexio_read
    end function

    function qmckl_set_nucleus_num(context, num) &
        bind(C, name="qmckl_set_nucleus_num")
      import
      implicit none
      integer(qmckl_context), value :: context
      integer(c_int64_t), value :: num
      integer(qmckl_exit_code) :: qmckl_set_nucleus_num
    end function

    function qmckl_set_nucleus_charge(context, charge, size_max) &
        bind(C, name="qmckl_set_nucleus_charge")
      import
      implicit none
      integer(qmckl_context), value :: context
      real(c_double), intent(in) :: charge(*)
      integer(c_int64_t), value :: size_max
      integer(qmckl_exit_code) :: qmckl_set_nucleus_charge
    end function

    function qmckl_set_nucleus_coord(context, transp, coord, size_max) &
        bind(C, name="qmckl_set_nucleus_coord")
      import
      implicit none
      integer(qmckl_context), value :: context
      character(c_char), value :: transp
      real(c_double), intent(in) :: coord(*)
      integer(c_int64_t), value :: size_max
      integer(qmckl_exit_code) :: qmckl_set_nucleus_coord
    end function

    function qmckl_get_nucleus_num(context, num) &
        bind(C, name="qmckl_get_nucleus_num")
      import
      implicit none
      integer(qmckl_context), value :: context
      integer(c_int64_t), intent(inout) :: num
      integer(qmckl_exit_code) :: qmckl_get_nucleus_num
    end function

    function qmckl_get_nucleus_charge(context, charge, size_max) &
        bind(C, name="qmckl_get_nucleus_charge")
      import
      implicit none
      integer(qmckl_context), value :: context
      real(c_double), intent(inout) :: charge(*)
      integer(c_int64_t), value :: size_max
      integer(qmckl_exit_code) :: qmckl_get_nucleus_charge
    end function

    function qmckl_get_nucleus_coord(context, transp, coord, size_max) &
        bind(C, name="qmckl_get_nucleus_coord")
      import
      implicit none
      integer(qmckl_context), value :: context
      character(c_char), value :: transp
      real(c_double), intent(inout) :: coord(*)
      integer(c_int64_t), value :: size_max
      integer(qmckl_exit_code) :: qmckl_get_nucleus_coord
    end function

    function qmckl_set_electron_num(context, up_num, down_num) &
        bind(C, name="qmckl_set_electron_num")
      import
      implicit none
      integer(qmckl_context), value :: context
      integer(c_int64_t), value :: up_num
      integer(c_int64_t), value :: down_num
      integer(qmckl_exit_code) :: qmckl_set_electron_num
    end function

    function qmckl_get_electron_num(context, num) &
        bind(C, name="qmckl_get_electron_num")
      import
      implicit none
      integer(qmckl_context), value :: context
      integer(c_int64_t), intent(inout) :: num
      integer(qmckl_exit_code) :: qmckl_get_electron_num
    end function

    function qmckl_get_electron_walk_num(context, num) &
        bind(C, name="qmckl_get_electron_walk_num")
      import
      implicit none
      integer(qmckl_context), value :: context
      integer(c_int64_t), intent(inout) :: num
      integer(qmckl_exit_code) :: qmckl_get_electron_walk_num
    end function

    function qmckl_set_electron_coord(context, transp, walk_num, coord, size_max) &
        bind(C, name="qmckl_set_electron_coord")
      import
      implicit none
      integer(qmckl_context), value :: context
      character(c_char), value :: transp
      integer(c_int64_t), value :: walk_num
      real(c_double), intent(in) :: coord(*)
      integer(c_int64_t), value :: size_max
      integer(qmckl_exit_code) :: qmckl_set_electron_coord
    end function

    function qmckl_get_electron_coord(context, transp, coord, size_max) &
        bind(C, name="qmckl_get_electron_coord")
      import
      implicit none
      integer(qmckl_context), value :: context
      character(c_char), value :: transp
      real(c_double), intent(inout) :: coord(*)
      integer(c_int64_t), value :: size_max
      integer(qmckl_exit_code) :: qmckl_get_electron_coord
    end function

    function qmckl_set_point(context, transp, num, coord, size_max) &
        bind(C, name="qmckl_set_point")
      import
      implicit none
      integer(qmckl_context), value :: context
      character(c_char), value :: transp
      integer(c_int64_t), value :: num
      real(c_double), intent(in) :: coord(*)
      integer(c_int64_t), value :: size_max
      integer(qmckl_exit_code) :: qmckl_set_point
    end function

    function qmckl_get_point_num(context, num) &
        bind(C, name="qmckl_get_point_num")
      import
      implicit none
      integer(qmckl_context), value :: context
      integer(c_int64_t), intent(inout) :: num
      integer(qmckl_exit_code) :: qmckl_get_point_num
    end function

    function qmckl_get_point(context, transp, coord, size_max) &
        bind(C, name="qmckl_get_point")
      import
      implicit none
      integer(qmckl_context), value :: context
      character(c_char), value :: transp
      real(c_double), intent(inout) :: coord(*)
      integer(c_int64_t), value :: size_max
      integer(qmckl_exit_code) :: qmckl_get_point
    end function

    function qmckl_set_ao_basis_type(context, basis_type) &
        bind(C, name="qmckl_set_ao_basis_type")
      import
      implicit none
      integer(qmckl_context), value :: context
      character(c_char), value :: basis_type
      integer(qmckl_exit_code) :: qmckl_set_ao_basis_type
    end function

    function qmckl_set_ao_basis_shell_num(context, num) &
        bind(C, name="qmckl_set_ao_basis_shell_num")
      import
      implicit none
      integer(qmckl_context), value :: context
      integer(c_int64_t), value :: num
      integer(qmckl_exit_code) :: qmckl_set_ao_basis_shell_num
    end function

    function qmckl_set_ao_basis_prim_num(context, num) &
        bind(C, name="qmckl_set_ao_basis_prim_num")
      import
      implicit none
      integer(qmckl_context), value :: context
      integer(c_int64_t), value :: num
      integer(qmckl_exit_code) :: qmckl_set_ao_basis_prim_num
    end function

    function qmckl_set_ao_basis_ao_num(context, num) &
        bind(C, name="qmckl_set_ao_basis_ao_num")
      import
      implicit none
      integer(qmckl_context), value :: context
      integer(c_int64_t), value :: num
      integer(qmckl_exit_code) :: qmckl_set_ao_basis_ao_num
    end function

    function qmckl_set_ao_basis_nucleus_index(context, nucleus_index, size_max) &
        bind(C, name="qmckl_set_ao_basis_nucleus_index")
      import
      implicit none
      integer(qmckl_context), value :: context
      integer(c_int64_t), intent(in) :: nucleus_index(*)
      integer(c_int64_t), value :: size_max
      integer(qmckl_exit_code) :: qmckl_set_ao_basis_nucleus_index
    end function

    function qmckl_set_ao_basis_nucleus_shell_num(context, nucleus_shell_num, size_max) &
        bind(C, name="qmckl_set_ao_basis_nucleus_shell_num")
      import
      implicit none
      integer(qmckl_context), value :: context
      integer(c_int64_t), intent(in) :: nucleus_shell_num(*)
      integer(c_int64_t), value :: size_max
      integer(qmckl_exit_code) :: qmckl_set_ao_basis_nucleus_shell_num
    end function

    function qmckl_set_ao_basis_shell_ang_mom(context, shell_ang_mom, size_max) &
        bind(C, name="qmckl_set_ao_basis_shell_ang_mom")
      import
      implicit none
      integer(qmckl_context), value :: context
      integer(c_int32_t), intent(in) :: shell_ang_mom(*)
      integer(c_int64_t), value :: size_max
      integer(qmckl_exit_code) :: qmckl_set_ao_basis_shell_ang_mom
    end function

    function qmckl_set_ao_basis_shell_prim_num(context, shell_prim_num, size_max) &
        bind(C, name="qmckl_set_ao_basis_shell_prim_num")
      import
      implicit none
      integer(qmckl_context), value :: context
      integer(c_int64_t), intent(in) :: shell_prim_num(*)
      integer(c_int64_t), value :: size_max
      integer(qmckl_exit_code) :: qmckl_set_ao_basis_shell_prim_num
    end function

    function qmckl_set_ao_basis_shell_prim_index(context, shell_prim_index, size_max) &
        bind(C, name="qmckl_set_ao_basis_shell_prim_index")
      import
      implicit none
      integer(qmckl_context), value :: context
      integer(c_int64_t), intent(in) :: shell_prim_index(*)
      integer(c_int64_t), value :: size_max
      integer(qmckl_exit_code) :: qmckl_set_ao_basis_shell_prim_index
    end function

    function qmckl_set_ao_basis_shell_factor(context, shell_factor, size_max) &
        bind(C, name="qmckl_set_ao_basis_shell_factor")
      import
      implicit none
      integer(qmckl_context), value :: context
      real(c_double), intent(in) :: shell_factor(*)
      integer(c_int64_t), value :: size_max
      integer(qmckl_exit_code) :: qmckl_set_ao_basis_shell_factor
    end function

    function qmckl_set_ao_basis_exponent(context, exponent, size_max) &
        bind(C, name="qmckl_set_ao_basis_exponent")
      import
      implicit none
      integer(qmckl_context), value :: context
      real(c_double), intent(in) :: exponent(*)
      integer(c_int64_t), value :: size_max
      integer(qmckl_exit_code) :: qmckl_set_ao_basis_exponent
    end function

    function qmckl_set_ao_basis_coefficient(context, coefficient, size_max) &
        bind(C, name="qmckl_set_ao_basis_coefficient")
      import
      implicit none
      integer(qmckl_context), value :: context
      real(c_double), intent(in) :: coefficient(*)
      integer(c_int64_t), value :: size_max
      integer(qmckl_exit_code) :: qmckl_set_ao_basis_coefficient
    end function

    function qmckl_set_ao_basis_prim_factor(context, prim_factor, size_max) &
        bind(C, name="qmckl_set_ao_basis_prim_factor")
      import
      implicit none
      integer(qmckl_context), value :: context
      real(c_double), intent(in) :: prim_factor(*)
      integer(c_int64_t), value :: size_max
      integer(qmckl_exit_code) :: qmckl_set_ao_basis_prim_factor
    end function

    function qmckl_set_ao_basis_ao_factor(context, ao_factor, size_max) &
        bind(C, name="qmckl_set_ao_basis_ao_factor")
      import
      implicit none
      integer(qmckl_context), value :: context
      real(c_double), intent(in) :: ao_factor(*)
      integer(c_int64_t), value :: size_max
      integer(qmckl_exit_code) :: qmckl_set_ao_basis_ao_factor
    end function

    function qmckl_get_ao_basis_type(context, basis_type) &
        bind(C, name="qmckl_get_ao_basis_type")
      import
      implicit none
      integer(qmckl_context), value :: context
      character(c_char), intent(inout) :: basis_type
      integer(qmckl_exit_code) :: qmckl_get_ao_basis_type
    end function

    function qmckl_get_ao_basis_shell_num(context, num) &
        bind(C, name="qmckl_get_ao_basis_shell_num")
      import
      implicit none
      integer(qmckl_context), value :: context
      integer(c_int64_t), intent(inout) :: num
      integer(qmckl_exit_code) :: qmckl_get_ao_basis_shell_num
    end function

    function qmckl_get_ao_basis_prim_num(context, num) &
        bind(C, name="qmckl_get_ao_basis_prim_num")
      import
      implicit none
      integer(qmckl_context), value :: context
      integer(c_int64_t), intent(inout) :: num
      integer(qmckl_exit_code) :: qmckl_get_ao_basis_prim_num
    end function

    function qmckl_get_ao_basis_ao_num(context, num) &
        bind(C, name="qmckl_get_ao_basis_ao_num")
      import
      implicit none
      integer(qmckl_context), value :: context
      integer(c_int64_t), intent(inout) :: num
      integer(qmckl_exit_code) :: qmckl_get_ao_basis_ao_num
    end function

    function qmckl_get_ao_basis_nucleus_index(context, nucleus_index, size_max) &
        bind(C, name="qmckl_get_ao_basis_nucleus_index")
      import
      implicit none
      integer(qmckl_context), value :: context
      integer(c_int64_t), intent(inout) :: nucleus_index(*)
      integer(c_int64_t), value :: size_max
      integer(qmckl_exit_code) :: qmckl_get_ao_basis_nucleus_index
    end function

    function qmckl_get_ao_basis_nucleus_shell_num(context, nucleus_shell_num, size_max) &
        bind(C, name="qmckl_get_ao_basis_nucleus_shell_num")
      import
      implicit none
      integer(qmckl_context), value :: context
      integer(c_int64_t), intent(inout) :: nucleus_shell_num(*)
      integer(c_int64_t), value :: size_max
      integer(qmckl_exit_code) :: qmckl_get_ao_basis_nucleus_shell_num
    end function

    function qmckl_get_ao_basis_shell_ang_mom(context, shell_ang_mom, size_max) &
        bind(C, name="qmckl_get_ao_basis_shell_ang_mom")
      import
      implicit none
      integer(qmckl_context), value :: context
      integer(c_int32_t), intent(inout) :: shell_ang_mom(*)
      integer(c_int64_t), value :: size_max
      integer(qmckl_exit_code) :: qmckl_get_ao_basis_shell_ang_mom
    end function

    function qmckl_get_ao_basis_shell_prim_num(context, shell_prim_num, size_max) &
        bind(C, name="qmckl_get_ao_basis_shell_prim_num")
      import
      implicit none
      integer(qmckl_context), value :: context
      integer(c_int64_t), intent(inout) :: shell_prim_num(*)
      integer(c_int64_t), value :: size_max
      integer(qmckl_exit_code) :: qmckl_get_ao_basis_shell_prim_num
    end function

    function qmckl_get_ao_basis_shell_prim_index(context, shell_prim_index, size_max) &
        bind(C, name="qmckl_get_ao_basis_shell_prim_index")
      import
      implicit none
      integer(qmckl_context), value :: context
      integer(c_int64_t), intent(inout) :: shell_prim_index(*)
      integer(c_int64_t), value :: size_max
      integer(qmckl_exit_code) :: qmckl_get_ao_basis_shell_prim_index
    end function

    function qmckl_get_ao_basis_shell_factor(context, shell_factor, size_max) &
        bind(C, name="qmckl_get_ao_basis_shell_factor")
      import
      implicit none
      integer(qmckl_context), value :: context
      real(c_double), intent(inout) :: shell_factor(*)
      integer(c_int64_t), value :: size_max
      integer(qmckl_exit_code) :: qmckl_get_ao_basis_shell_factor
    end function

    function qmckl_get_ao_basis_exponent(context, exponent, size_max) &
        bind(C, name="qmckl_get_ao_basis_exponent")
      import
      implicit none
      integer(qmckl_context), value :: context
      real(c_double), intent(inout) :: exponent(*)
      integer(c_int64_t), value :: size_max
      integer(qmckl_exit_code) :: qmckl_get_ao_basis_exponent
    end function

    function qmckl_get_ao_basis_coefficient(context, coefficient, size_max) &
        bind(C, name="qmckl_get_ao_basis_coefficient")
      import
      implicit none
      integer(qmckl_context), value :: context
      real(c_double), intent(inout) :: coefficient(*)
      integer(c_int64_t), value :: size_max
      integer(qmckl_exit_code) :: qmckl_get_ao_basis_coefficient
    end function

    function qmckl_get_ao_basis_prim_factor(context, prim_factor, size_max) &
        bind(C, name="qmckl_get_ao_basis_prim_factor")
      import
      implicit none
      integer(qmckl_context), value :: context
      real(c_double), intent(inout) :: prim_factor(*)
      integer(c_int64_t), value :: size_max
      integer(qmckl_exit_code) :: qmckl_get_ao_basis_prim_factor
    end function

    function qmckl_get_ao_basis_ao_factor(context, ao_factor, size_max) &
        bind(C, name="qmckl_get_ao_basis_ao_factor")
      import
      implicit none
      integer(qmckl_context), value :: context
      real(c_double), intent(inout) :: ao_factor(*)
      integer(c_int64_t), value :: size_max
      integer(qmckl_exit_code) :: qmckl_get_ao_basis_ao_factor
    end function

    function qmckl_get_ao_basis_ao_value(context, ao_value, size_max) &
        bind(C, name="qmckl_get_ao_basis_ao_value")
      import
      implicit none
      integer(qmckl_context), value :: context
      real(c_double), intent(inout) :: ao_value(*)
      integer(c_int64_t), value :: size_max
      integer(qmckl_exit_code) :: qmckl_get_ao_basis_ao_value
    end function

    function qmckl_get_ao_basis_ao_value_inplace(context, ao_value, size_max) &
        bind(C, name="qmckl_get_ao_basis_ao_value_inplace")
      import
      implicit none
      integer(qmckl_context), value :: context
      real(c_double), intent(inout) :: ao_value(*)
      integer(c_int64_t), value :: size_max
      integer(qmckl_exit_code) :: qmckl_get_ao_basis_ao_value_inplace
    end function

    function qmckl_get_ao_basis_ao_vgl(context, ao_vgl, size_max) &
        bind(C, name="qmckl_get_ao_basis_ao_vgl")
      import
      implicit none
      integer(qmckl_context), value :: context
      real(c_double), intent(inout) :: ao_vgl(*)
      integer(c_int64_t), value :: size_max
      integer(qmckl_exit_code) :: qmckl_get_ao_basis_ao_vgl
    end function

    function qmckl_get_ao_basis_ao_vgl_inplace(context, ao_vgl, size_max) &
        bind(C, name="qmckl_get_ao_basis_ao_vgl_inplace")
      import
      implicit none
      integer(qmckl_context), value :: context
      real(c_double), intent(inout) :: ao_vgl(*)
      integer(c_int64_t), value :: size_max
      integer(qmckl_exit_code) :: qmckl_get_ao_basis_ao_vgl_inplace
    end function

    function qmckl_set_mo_basis_mo_num(context, mo_num) &
        bind(C, name="qmckl_set_mo_basis_mo_num")
      import
      implicit none
      integer(qmckl_context), value :: context
      integer(c_int64_t), value :: mo_num
      integer(qmckl_exit_code) :: qmckl_set_mo_basis_mo_num
    end function

    function qmckl_get_mo_basis_mo_num(context, mo_num) &
        bind(C, name="qmckl_get_mo_basis_mo_num")
      import
      implicit none
      integer(qmckl_context), value :: context
      integer(c_int64_t), intent(inout) :: mo_num
      integer(qmckl_exit_code) :: qmckl_get_mo_basis_mo_num
    end function

    function qmckl_set_mo_basis_coefficient(context, coefficient, size_max) &
        bind(C, name="qmckl_set_mo_basis_coefficient")
      import
      implicit none
      integer(qmckl_context), value :: context
      real(c_double), intent(in) :: coefficient(*)
      integer(c_int64_t), value :: size_max
      integer(qmckl_exit_code) :: qmckl_set_mo_basis_coefficient
    end function

    function qmckl_get_mo_basis_coefficient(context, coefficient, size_max) &
        bind(C, name="qmckl_get_mo_basis_coefficient")
      import
      implicit none
      integer(qmckl_context), value :: context
      real(c_double), intent(inout) :: coefficient(*)
      integer(c_int64_t), value :: size_max
      integer(qmckl_exit_code) :: qmckl_get_mo_basis_coefficient
    end function

    function qmckl_mo_basis_select_mo(context, keep, size_max) &
        bind(C, name="qmckl_mo_basis_select_mo")
      import
      implicit none
      integer(qmckl_context), value :: context
      integer(c_int32_t), intent(in) :: keep(*)
      integer(c_int64_t), value :: size_max
      integer(qmckl_exit_code) :: qmckl_mo_basis_select_mo
    end function

    function qmckl_set_mo_basis_r_cusp(context, r_cusp, size_max) &
        bind(C, name="qmckl_set_mo_basis_r_cusp")
      import
      implicit none
      integer(qmckl_context), value :: context
      real(c_double), intent(in) :: r_cusp(*)
      integer(c_int64_t), value :: size_max
      integer(qmckl_exit_code) :: qmckl_set_mo_basis_r_cusp
    end function

    function qmckl_get_mo_basis_mo_value(context, mo_value, size_max) &
        bind(C, name="qmckl_get_mo_basis_mo_value")
      import
      implicit none
      integer(qmckl_context), value :: context
      real(c_double), intent(inout) :: mo_value(*)
      integer(c_int64_t), value :: size_max
      integer(qmckl_exit_code) :: qmckl_get_mo_basis_mo_value
    end function

    function qmckl_get_mo_basis_mo_value_inplace(context, mo_value, size_max) &
        bind(C, name="qmckl_get_mo_basis_mo_value_inplace")
      import
      implicit none
      integer(qmckl_context), value :: context
      real(c_double), intent(inout) :: mo_value(*)
      integer(c_int64_t), value :: size_max
      integer(qmckl_exit_code) :: qmckl_get_mo_basis_mo_value_inplace
    end function

    function qmckl_get_mo_basis_mo_vgl(context, mo_vgl, size_max) &
        bind(C, name="qmckl_get_mo_basis_mo_vgl")
      import
      implicit none
      integer(qmckl_context), value :: context
      real(c_double), intent(inout) :: mo_vgl(*)
      integer(c_int64_t), value :: size_max
      integer(qmckl_exit_code) :: qmckl_get_mo_basis_mo_vgl
    end function

    function qmckl_get_mo_basis_mo_vgl_inplace(context, mo_vgl, size_max) &
        bind(C, name="qmckl_get_mo_basis_mo_vgl_inplace")
      import
      implicit none
      integer(qmckl_context), value :: context
      real(c_double), intent(inout) :: mo_vgl(*)
      integer(c_int64_t), value :: size_max
      integer(qmckl_exit_code) :: qmckl_get_mo_basis_mo_vgl_inplace
    end function

    function qmckl_set_jastrow_champ_spin_independent(context, spin_independent) &
        bind(C, name="qmckl_set_jastrow_champ_spin_independent")
      import
      implicit none
      integer(qmckl_context), value :: context
      integer(c_int32_t), value :: spin_independent
      integer(qmckl_exit_code) :: qmckl_set_jastrow_champ_spin_independent
    end function

    function qmckl_set_jastrow_champ_aord_num(context, aord_num) &
        bind(C, name="qmckl_set_jastrow_champ_aord_num")
      import
      implicit none
      integer(qmckl_context), value :: context
      integer(c_int64_t), value :: aord_num
      integer(qmckl_exit_code) :: qmckl_set_jastrow_champ_aord_num
    end function

    function qmckl_set_jastrow_champ_bord_num(context, bord_num) &
        bind(C, name="qmckl_set_jastrow_champ_bord_num")
      import
      implicit none
      integer(qmckl_context), value :: context
      integer(c_int64_t), value :: bord_num
      integer(qmckl_exit_code) :: qmckl_set_jastrow_champ_bord_num
    end function

    function qmckl_set_jastrow_champ_cord_num(context, cord_num) &
        bind(C, name="qmckl_set_jastrow_champ_cord_num")
      import
      implicit none
      integer(qmckl_context), value :: context
      integer(c_int64_t), value :: cord_num
      integer(qmckl_exit_code) :: qmckl_set_jastrow_champ_cord_num
    end function

    function qmckl_set_jastrow_champ_type_nucl_num(context, type_nucl_num) &
        bind(C, name="qmckl_set_jastrow_champ_type_nucl_num")
      import
      implicit none
      integer(qmckl_context), value :: context
      integer(c_int64_t), value :: type_nucl_num
      integer(qmckl_exit_code) :: qmckl_set_jastrow_champ_type_nucl_num
    end function

    function qmckl_set_jastrow_champ_type_nucl_vector(context, type_nucl_vector, size_max) &
        bind(C, name="qmckl_set_jastrow_champ_type_nucl_vector")
      import
      implicit none
      integer(qmckl_context), value :: context
      integer(c_int64_t), intent(in) :: type_nucl_vector(*)
      integer(c_int64_t), value :: size_max
      integer(qmckl_exit_code) :: qmckl_set_jastrow_champ_type_nucl_vector
    end function

    function qmckl_set_jastrow_champ_a_vector(context, a_vector, size_max) &
        bind(C, name="qmckl_set_jastrow_champ_a_vector")
      import
      implicit none
      integer(qmckl_context), value :: context
      real(c_double), intent(in) :: a_vector(*)
      integer(c_int64_t), value :: size_max
      integer(qmckl_exit_code) :: qmckl_set_jastrow_champ_a_vector
    end function

    function qmckl_set_jastrow_champ_b_vector(context, b_vector, size_max) &
        bind(C, name="qmckl_set_jastrow_champ_b_vector")
      import
      implicit none
      integer(qmckl_context), value :: context
      real(c_double), intent(in) :: b_vector(*)
      integer(c_int64_t), value :: size_max
      integer(qmckl_exit_code) :: qmckl_set_jastrow_champ_b_vector
    end function

    function qmckl_set_jastrow_champ_c_vector(context, c_vector, size_max) &
        bind(C, name="qmckl_set_jastrow_champ_c_vector")
      import
      implicit none
      integer(qmckl_context), value :: context
      real(c_double), intent(in) :: c_vector(*)
      integer(c_int64_t), value :: size_max
      integer(qmckl_exit_code) :: qmckl_set_jastrow_champ_c_vector
    end function

    function qmckl_set_jastrow_champ_rescale_factor_ee(context, kappa_ee) &
        bind(C, name="qmckl_set_jastrow_champ_rescale_factor_ee")
      import
      implicit none
      integer(qmckl_context), value :: context
      real(c_double), value :: kappa_ee
      integer(qmckl_exit_code) :: qmckl_set_jastrow_champ_rescale_factor_ee
    end function

    function qmckl_set_jastrow_champ_rescale_factor_en(context, kappa_en, size_max) &
        bind(C, name="qmckl_set_jastrow_champ_rescale_factor_en")
      import
      implicit none
      integer(qmckl_context), value :: context
      real(c_double), intent(in) :: kappa_en(*)
      integer(c_int64_t), value :: size_max
      integer(qmckl_exit_code) :: qmckl_set_jastrow_champ_rescale_factor_en
    end function

    function qmckl_get_jastrow_champ_factor_ee(context, factor_ee, size_max) &
        bind(C, name="qmckl_get_jastrow_champ_factor_ee")
      import
      implicit none
      integer(qmckl_context), value :: context
      real(c_double), intent(inout) :: factor_ee(*)
      integer(c_int64_t), value :: size_max
      integer(qmckl_exit_code) :: qmckl_get_jastrow_champ_factor_ee
    end function

    function qmckl_get_jastrow_champ_factor_en(context, factor_en, size_max) &
        bind(C, name="qmckl_get_jastrow_champ_factor_en")
      import
      implicit none
      integer(qmckl_context), value :: context
      real(c_double), intent(inout) :: factor_en(*)
      integer(c_int64_t), value :: size_max
      integer(qmckl_exit_code) :: qmckl_get_jastrow_champ_factor_en
    end function

    function qmckl_get_jastrow_champ_factor_een(context, factor_een, size_max) &
        bind(C, name="qmckl_get_jastrow_champ_factor_een")
      import
      implicit none
      integer(qmckl_context), value :: context
      real(c_double), intent(inout) :: factor_een(*)
      integer(c_int64_t), value :: size_max
      integer(qmckl_exit_code) :: qmckl_get_jastrow_champ_factor_een
    end function

    function qmckl_get_jastrow_champ_factor_ee_gl(context, factor_ee_gl, size_max) &
        bind(C, name="qmckl_get_jastrow_champ_factor_ee_gl")
      import
      implicit none
      integer(qmckl_context), value :: context
      real(c_double), intent(inout) :: factor_ee_gl(*)
      integer(c_int64_t), value :: size_max
      integer(qmckl_exit_code) :: qmckl_get_jastrow_champ_factor_ee_gl
    end function

    function qmckl_get_jastrow_champ_factor_en_gl(context, factor_en_gl, size_max) &
        bind(C, name="qmckl_get_jastrow_champ_factor_en_gl")
      import
      implicit none
      integer(qmckl_context), value :: context
      real(c_double), intent(inout) :: factor_en_gl(*)
      integer(c_int64_t), value :: size_max
      integer(qmckl_exit_code) :: qmckl_get_jastrow_champ_factor_en_gl
    end function

    function qmckl_get_jastrow_champ_factor_een_gl(context, factor_een_gl, size_max) &
        bind(C, name="qmckl_get_jastrow_champ_factor_een_gl")
      import
      implicit none
      integer(qmckl_context), value :: context
      real(c_double), intent(inout) :: factor_een_gl(*)
      integer(c_int64_t), value :: size_max
      integer(qmckl_exit_code) :: qmckl_get_jastrow_champ_factor_een_gl
    end function

    function qmckl_get_jastrow_champ_value(context, value, size_max) &
        bind(C, name="qmckl_get_jastrow_champ_value")
      import
      implicit none
      integer(qmckl_context), value :: context
      real(c_double), intent(inout) :: value(*)
      integer(c_int64_t), value :: size_max
      integer(qmckl_exit_code) :: qmckl_get_jastrow_champ_value
    end function

    function qmckl_get_jastrow_champ_gl(context, gl, size_max) &
        bind(C, name="qmckl_get_jastrow_champ_gl")
      import
      implicit none
      integer(qmckl_context), value :: context
      real(c_double), intent(inout) :: gl(*)
      integer(c_int64_t), value :: size_max
      integer(qmckl_exit_code) :: qmckl_get_jastrow_champ_gl
    end function

    function qmckl_get_jastrow_champ_een_rescaled_e(context, een_rescaled_e, size_max) &
        bind(C, name="qmckl_get_jastrow_champ_een_rescaled_e")
      import
      implicit none
      integer(qmckl_context), value :: context
      real(c_double), intent(inout) :: een_rescaled_e(*)
      integer(c_int64_t), value :: size_max
      integer(qmckl_exit_code) :: qmckl_get_jastrow_champ_een_rescaled_e
    end function

    function qmckl_get_jastrow_champ_een_rescaled_n(context, een_rescaled_n, size_max) &
        bind(C, name="qmckl_get_jastrow_champ_een_rescaled_n")
      import
      implicit none
      integer(qmckl_context), value :: context
      real(c_double), intent(inout) :: een_rescaled_n(*)
      integer(c_int64_t), value :: size_max
      integer(qmckl_exit_code) :: qmckl_get_jastrow_champ_een_rescaled_n
    end function

    function qmckl_set_single_point(context, transp, num, coord, size_max) &
        bind(C, name="qmckl_set_single_point_f")
      import
      implicit none
      integer(qmckl_context), value :: context
      character(c_char), value :: transp
      integer(c_int64_t), value :: num
      real(c_double), intent(in) :: coord(*)
      integer(c_int64_t), value :: size_max
      integer(qmckl_exit_code) :: qmckl_set_single_point
    end function

    function qmckl_get_jastrow_champ_single_ee(context, delta_ee, size_max) &
        bind(C, name="qmckl_get_jastrow_champ_single_ee")
      import
      implicit none
      integer(qmckl_context), value :: context
      real(c_double), intent(inout) :: delta_ee(*)
      integer(c_int64_t), value :: size_max
      integer(qmckl_exit_code) :: qmckl_get_jastrow_champ_single_ee
    end function

    function qmckl_get_jastrow_champ_single_en(context, delta_en, size_max) &
        bind(C, name="qmckl_get_jastrow_champ_single_en")
      import
      implicit none
      integer(qmckl_context), value :: context
      real(c_double), intent(inout) :: delta_en(*)
      integer(c_int64_t), value :: size_max
      integer(qmckl_exit_code) :: qmckl_get_jastrow_champ_single_en
    end function

    function qmckl_get_jastrow_champ_single_een(context, delta_een, size_max) &
        bind(C, name="qmckl_get_jastrow_champ_single_een")
      import
      implicit none
      integer(qmckl_context), value :: context
      real(c_double), intent(inout) :: delta_een(*)
      integer(c_int64_t), value :: size_max
      integer(qmckl_exit_code) :: qmckl_get_jastrow_champ_single_een
    end function

    function qmckl_get_jastrow_champ_single_ee_gl(context, delta_ee_gl, size_max) &
        bind(C, name="qmckl_get_jastrow_champ_single_ee_gl")
      import
      implicit none
      integer(qmckl_context), value :: context
      real(c_double), intent(inout) :: delta_ee_gl(*)
      integer(c_int64_t), value :: size_max
      integer(qmckl_exit_code) :: qmckl_get_jastrow_champ_single_ee_gl
    end function

    function qmckl_get_jastrow_champ_single_en_gl(context, delta_en_gl, size_max) &
        bind(C, name="qmckl_get_jastrow_champ_single_en_gl")
      import
      implicit none
      integer(qmckl_context), value :: context
      real(c_double), intent(inout) :: delta_en_gl(*)
      integer(c_int64_t), value :: size_max
      integer(qmckl_exit_code) :: qmckl_get_jastrow_champ_single_en_gl
    end function

    function qmckl_get_jastrow_champ_single_een_gl(context, delta_een_gl, size_max) &
        bind(C, name="qmckl_get_jastrow_champ_single_een_gl")
      import
      implicit none
      integer(qmckl_context), value :: context
      real(c_double), intent(inout) :: delta_een_gl(*)
      integer(c_int64_t), value :: size_max
      integer(qmckl_exit_code) :: qmckl_get_jastrow_champ_single_een_gl
    end function

    function qmckl_get_jastrow_champ_single_een_g(context, delta_een_g, size_max) &
        bind(C, name="qmckl_get_jastrow_champ_single_een_g")
      import
      implicit none
      integer(qmckl_context), value :: context
      real(c_double), intent(inout) :: delta_een_g(*)
      integer(c_int64_t), value :: size_max
      integer(qmckl_exit_code) :: qmckl_get_jastrow_champ_single_een_g
    end function

    function qmckl_get_jastrow_champ_single_accept(context) &
        bind(C, name="qmckl_get_jastrow_champ_single_accept")
      import
      implicit none
      integer(qmckl_context), value :: context
      integer(qmckl_exit_code) :: qmckl_get_jastrow_champ_single_accept
    end function

    function qmckl_dgemm(context, TransA, TransB, m, n, k, alpha, A, lda, B, ldb, beta, C, ldc) &
        bind(C, name="qmckl_dgemm")
      import
      implicit none
      integer(qmckl_context), value :: context
      character(c_char), value :: TransA
      character(c_char), value :: TransB
      integer(c_int64_t), value :: m
      integer(c_int64_t), value :: n
      integer(c_int64_t), value :: k
      real(c_double), value :: alpha
      real(c_double), intent(in) :: A(*)
      integer(c_int64_t), value :: lda
      real(c_double), intent(in) :: B(*)
      integer(c_int64_t), value :: ldb
      real(c_double), value :: beta
      real(c_double), intent(inout) :: C(*)
      integer(c_int64_t), value :: ldc
      integer(qmckl_exit_code) :: qmckl_dgemm
    end function

    function qmckl_adjugate(context, n, A, lda, B, ldb, det_l) &
        bind(C, name="qmckl_adjugate")
      import
      implicit none
      integer(qmckl_context), value :: context
      integer(c_int64_t), value :: n
      real(c_double), intent(in) :: A(*)
      integer(c_int64_t), value :: lda
      real(c_double), intent(inout) :: B(*)
      integer(c_int64_t), value :: ldb
      real(c_double), intent(inout) :: det_l
      integer(qmckl_exit_code) :: qmckl_adjugate
    end function

    function qmckl_get_forces_jastrow_en(context, forces, size_max) &
        bind(C, name="qmckl_get_forces_jastrow_en")
      import
      implicit none
      integer(qmckl_context), value :: context
      real(c_double), intent(inout) :: forces(*)
      integer(c_int64_t), value :: size_max
      integer(qmckl_exit_code) :: qmckl_get_forces_jastrow_en
    end function

    function qmckl_get_forces_jastrow_en_g(context, forces, size_max) &
        bind(C, name="qmckl_get_forces_jastrow_en_g")
      import
      implicit none
      integer(qmckl_context), value :: context
      real(c_double), intent(inout) :: forces(*)
      integer(c_int64_t), value :: size_max
      integer(qmckl_exit_code) :: qmckl_get_forces_jastrow_en_g
    end function

    function qmckl_get_forces_jastrow_en_l(context, forces, size_max) &
        bind(C, name="qmckl_get_forces_jastrow_en_l")
      import
      implicit none
      integer(qmckl_context), value :: context
      real(c_double), intent(inout) :: forces(*)
      integer(c_int64_t), value :: size_max
      integer(qmckl_exit_code) :: qmckl_get_forces_jastrow_en_l
    end function

    function qmckl_get_forces_jastrow_een(context, forces, size_max) &
        bind(C, name="qmckl_get_forces_jastrow_een")
      import
      implicit none
      integer(qmckl_context), value :: context
      real(c_double), intent(inout) :: forces(*)
      integer(c_int64_t), value :: size_max
      integer(qmckl_exit_code) :: qmckl_get_forces_jastrow_een
    end function

    function qmckl_get_forces_jastrow_een_g(context, forces, size_max) &
        bind(C, name="qmckl_get_forces_jastrow_een_g")
      import
      implicit none
      integer(qmckl_context), value :: context
      real(c_double), intent(inout) :: forces(*)
      integer(c_int64_t), value :: size_max
      integer(qmckl_exit_code) :: qmckl_get_forces_jastrow_een_g
    end function

    function qmckl_get_forces_jastrow_een_l(context, forces, size_max) &
        bind(C, name="qmckl_get_forces_jastrow_een_l")
      import
      implicit none
      integer(qmckl_context), value :: context
      real(c_double), intent(inout) :: forces(*)
      integer(c_int64_t), value :: size_max
      integer(qmckl_exit_code) :: qmckl_get_forces_jastrow_een_l
    end function

    function qmckl_get_forces_jastrow_single_en(context, forces, size_max) &
        bind(C, name="qmckl_get_forces_jastrow_single_en")
      import
      implicit none
      integer(qmckl_context), value :: context
      real(c_double), intent(inout) :: forces(*)
      integer(c_int64_t), value :: size_max
      integer(qmckl_exit_code) :: qmckl_get_forces_jastrow_single_en
    end function

    function qmckl_get_forces_jastrow_single_een(context, forces, size_max) &
        bind(C, name="qmckl_get_forces_jastrow_single_een")
      import
      implicit none
      integer(qmckl_context), value :: context
      real(c_double), intent(inout) :: forces(*)
      integer(c_int64_t), value :: size_max
      integer(qmckl_exit_code) :: qmckl_get_forces_jastrow_single_een
    end function

    function qmckl_get_forces_mo_value(context, forces, size_max) &
        bind(C, name="qmckl_get_forces_mo_value")
      import
      implicit none
      integer(qmckl_context), value :: context
      real(c_double), intent(inout) :: forces(*)
      integer(c_int64_t), value :: size_max
      integer(qmckl_exit_code) :: qmckl_get_forces_mo_value
    end function

    function qmckl_get_forces_mo_value_inplace(context, forces, size_max) &
        bind(C, name="qmckl_get_forces_mo_value_inplace")
      import
      implicit none
      integer(qmckl_context), value :: context
      real(c_double), intent(inout) :: forces(*)
      integer(c_int64_t), value :: size_max
      integer(qmckl_exit_code) :: qmckl_get_forces_mo_value_inplace
    end function

    function qmckl_get_forces_mo_g(context, forces, size_max) &
        bind(C, name="qmckl_get_forces_mo_g")
      import
      implicit none
      integer(qmckl_context), value :: context
      real(c_double), intent(inout) :: forces(*)
      integer(c_int64_t), value :: size_max
      integer(qmckl_exit_code) :: qmckl_get_forces_mo_g
    end function

    function qmckl_get_forces_mo_g_inplace(context, forces, size_max) &
        bind(C, name="qmckl_get_forces_mo_g_inplace")
      import
      implicit none
      integer(qmckl_context), value :: context
      real(c_double), intent(inout) :: forces(*)
      integer(c_int64_t), value :: size_max
      integer(qmckl_exit_code) :: qmckl_get_forces_mo_g_inplace
    end function

    function qmckl_get_forces_mo_l(context, forces, size_max) &
        bind(C, name="qmckl_get_forces_mo_l")
      import
      implicit none
      integer(qmckl_context), value :: context
      real(c_double), intent(inout) :: forces(*)
      integer(c_int64_t), value :: size_max
      integer(qmckl_exit_code) :: qmckl_get_forces_mo_l
    end function

    function qmckl_get_jastrow_champ_factor_ee_pderiv(context, pderiv, size_max) &
        bind(C, name="qmckl_get_jastrow_champ_factor_ee_pderiv")
      import
      implicit none
      integer(qmckl_context), value :: context
      real(c_double), intent(inout) :: pderiv(*)
      integer(c_int64_t), value :: size_max
      integer(qmckl_exit_code) :: qmckl_get_jastrow_champ_factor_ee_pderiv
    end function

    function qmckl_get_jastrow_champ_factor_en_pderiv(context, pderiv, size_max) &
        bind(C, name="qmckl_get_jastrow_champ_factor_en_pderiv")
      import
      implicit none
      integer(qmckl_context), value :: context
      real(c_double), intent(inout) :: pderiv(*)
      integer(c_int64_t), value :: size_max
      integer(qmckl_exit_code) :: qmckl_get_jastrow_champ_factor_en_pderiv
    end function

    function qmckl_get_jastrow_champ_factor_een_pderiv(context, pderiv, size_max) &
        bind(C, name="qmckl_get_jastrow_champ_factor_een_pderiv")
      import
      implicit none
      integer(qmckl_context), value :: context
      real(c_double), intent(inout) :: pderiv(*)
      integer(c_int64_t), value :: size_max
      integer(qmckl_exit_code) :: qmckl_get_jastrow_champ_factor_een_pderiv
    end function

    function qmckl_get_jastrow_champ_factor_ee_gl_pderiv(context, pderiv, size_max) &
        bind(C, name="qmckl_get_jastrow_champ_factor_ee_gl_pderiv")
      import
      implicit none
      integer(qmckl_context), value :: context
      real(c_double), intent(inout) :: pderiv(*)
      integer(c_int64_t), value :: size_max
      integer(qmckl_exit_code) :: qmckl_get_jastrow_champ_factor_ee_gl_pderiv
    end function

    function qmckl_get_jastrow_champ_factor_en_gl_pderiv(context, pderiv, size_max) &
        bind(C, name="qmckl_get_jastrow_champ_factor_en_gl_pderiv")
      import
      implicit none
      integer(qmckl_context), value :: context
      real(c_double), intent(inout) :: pderiv(*)
      integer(c_int64_t), value :: size_max
      integer(qmckl_exit_code) :: qmckl_get_jastrow_champ_factor_en_gl_pderiv
    end function

    function qmckl_get_jastrow_champ_factor_een_gl_pderiv(context, pderiv, size_max) &
        bind(C, name="qmckl_get_jastrow_champ_factor_een_gl_pderiv")
      import
      implicit none
      integer(qmckl_context), value :: context
      real(c_double), intent(inout) :: pderiv(*)
      integer(c_int64_t), value :: size_max
      integer(qmckl_exit_code) :: qmckl_get_jastrow_champ_factor_een_gl_pderiv
    end function

    function qmckl_get_jastrow_champ_single_ee_pderiv(context, pderiv, size_max) &
        bind(C, name="qmckl_get_jastrow_champ_single_ee_pderiv")
      import
      implicit none
      integer(qmckl_context), value :: context
      real(c_double), intent(inout) :: pderiv(*)
      integer(c_int64_t), value :: size_max
      integer(qmckl_exit_code) :: qmckl_get_jastrow_champ_single_ee_pderiv
    end function

    function qmckl_get_jastrow_champ_single_en_pderiv(context, pderiv, size_max) &
        bind(C, name="qmckl_get_jastrow_champ_single_en_pderiv")
      import
      implicit none
      integer(qmckl_context), value :: context
      real(c_double), intent(inout) :: pderiv(*)
      integer(c_int64_t), value :: size_max
      integer(qmckl_exit_code) :: qmckl_get_jastrow_champ_single_en_pderiv
    end function

    function qmckl_get_jastrow_champ_single_een_pderiv(context, pderiv, size_max) &
        bind(C, name="qmckl_get_jastrow_champ_single_een_pderiv")
      import
      implicit none
      integer(qmckl_context), value :: context
      real(c_double), intent(inout) :: pderiv(*)
      integer(c_int64_t), value :: size_max
      integer(qmckl_exit_code) :: qmckl_get_jastrow_champ_single_een_pderiv
    end function
  end interface
end module
