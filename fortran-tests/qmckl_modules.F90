! The modules qmckl and qmckl_gpu_f, which clients compile from their sources as this program does.
#include "qmckl_f.F90"
#include "qmckl_gpu_f.F90"

program qmckl_modules
  use testing
  implicit none

  ! The expected values are the records of data/qmc, which QMCkl computed.
  character(*), parameter :: file_name = 'data/qmc/h2o_ecp.h5'
  integer(i8), parameter :: n = 8, walkers = 4

  call on_the_host()
  call on_the_device()
  call finish()

contains

  function record(name) result(values)
    character(*), intent(in) :: name
    real(dp), allocatable :: values(:)
    values = read_record('data/qmc/h2o_ecp.ref.txt', name)
  end function

  logical function are_close(given, expected)
    real(dp), intent(in) :: given(:), expected(:)
    are_close = all(abs(given - expected) <= 1e-9_dp*max(1.0_dp, abs(expected)))
  end function

  subroutine on_the_host()
    use qmckl
    integer(qmckl_context) :: context
    integer(qmckl_exit_code) :: rc(13)
    character(256) :: message
    real(dp) :: gl(n, 4, walkers), change(walkers), kappa(1), dj(3, walkers), electron(8)
    integer(i8) :: count

    call begin('the host module gives the Jastrow factor and its changes')
    context = qmckl_context_create()
    kappa = record('jastrow_kappa_ee')
    rc(1) = qmckl_trexio_read(context, file_name, len(file_name, i8))
    rc(2) = qmckl_set_electron_coord(context, 'N', walkers, record('electron_coord'), 3*n*walkers)
    rc(3) = qmckl_set_jastrow_champ_spin_independent(context, 0)
    rc(4) = qmckl_set_jastrow_champ_aord_num(context, 5_i8)
    rc(5) = qmckl_set_jastrow_champ_bord_num(context, 5_i8)
    rc(6) = qmckl_set_jastrow_champ_cord_num(context, 5_i8)
    rc(7) = qmckl_set_jastrow_champ_type_nucl_num(context, 2_i8)
    rc(8) = qmckl_set_jastrow_champ_type_nucl_vector(context, nint(record('jastrow_type'), i8), 3_i8)
    rc(9) = qmckl_set_jastrow_champ_a_vector(context, record('jastrow_a'), 12_i8)
    rc(10) = qmckl_set_jastrow_champ_b_vector(context, record('jastrow_b'), 6_i8)
    rc(11) = qmckl_set_jastrow_champ_c_vector(context, record('jastrow_c'), 46_i8)
    rc(12) = qmckl_set_jastrow_champ_rescale_factor_ee(context, kappa(1))
    rc(13) = qmckl_set_jastrow_champ_rescale_factor_en(context, record('jastrow_kappa_en'), 2_i8)
    call expect(all(rc == QMCKL_SUCCESS), 'the setters')
    electron = record('move_electron')
    dj = reshape(record('move_dj'), shape(dj))
    rc(1) = qmckl_get_jastrow_champ_factor_een_gl(context, gl, size(gl, kind=i8))
    rc(2) = qmckl_set_single_point(context, 'N', nint(electron(1), i8) + 1, record('move_coord'), 3*walkers)
    rc(3) = qmckl_get_jastrow_champ_single_een(context, change, walkers)
    rc(4) = qmckl_get_mo_basis_mo_num(context, count)
    call expect(all(rc == QMCKL_SUCCESS) .and. count == 24, 'the getters')
    call expect(are_close(pack(gl, .true.), record('j_een_gl')), 'factor_een_gl')
    call expect(are_close(change, dj(3, :)), 'an electron counts from 1')

    call begin('the host module gives codes and messages')
    call expect(qmckl_set_jastrow_champ_aord_num(context, 5_i8) == QMCKL_ALREADY_SET, 'a second setter')
    message = ''
    call qmckl_last_error(context, message)
    call expect(index(message, 'aord_num is set already') > 0, 'its message')
    call qmckl_string_of_error(QMCKL_NOT_PROVIDED, message)
    call expect(message(:13) == 'Not provided'//c_null_char, 'the name of a code')
    call expect(qmckl_context_destroy(context) == QMCKL_SUCCESS, 'destroy')
    call expect(qmckl_context_touch(context) == QMCKL_INVALID_CONTEXT, 'a destroyed context')
  end subroutine

  ! Each spin has the first four MOs, so the two determinants give det_log.
  subroutine on_the_device()
    use qmckl_gpu_f
    character(len(file_name)), target :: name
    integer(qmckl_context_device) :: context
    integer(qmckl_exit_code_device) :: rc(10)
    integer(i8), target :: ao_num, mo_num
    real(dp) :: coord(3*n*walkers), det_log(walkers)
    real(dp), pointer :: mos(:, :)
    type(c_ptr) :: points, values, on_host
    integer :: i

    call begin('the device module gives the MOs')
    name = file_name
    coord = record('electron_coord')
    det_log = record('det_log')
    context = qmckl_context_create_device(ferry_get_default_device())
    points = qmckl_malloc_device(context, 24*n)
    values = qmckl_malloc_device(context, 32*n)
    on_host = qmckl_malloc_host(context, 32*n)
    rc(1) = qmckl_trexio_read_device(context, c_loc(name), len(name, i8))
    rc(2) = qmckl_mo_basis_select_mo_device(context, [(merge(1, 0, i <= 4), i=1, 24)], 24_i8)
    rc(3) = qmckl_get_ao_basis_ao_num_device(context, c_loc(ao_num))
    rc(4) = qmckl_get_mo_basis_mo_num_device(context, mo_num)
    rc(5) = qmckl_memcpy_H2D_double(context, points, coord, 24*n)
    rc(6) = qmckl_set_point_device(context, 'N', n, points, 3*n)
    rc(7) = qmckl_get_mo_basis_mo_value_inplace_device(context, values, 4*n)
    rc(8) = qmckl_memcpy_D2H(context, on_host, values, 32*n)
    rc(9) = qmckl_free_device(context, points)
    call c_f_pointer(on_host, mos, [4_i8, n])
    call expect(all(rc(:9) == QMCKL_SUCCESS_DEVICE) .and. ao_num == 24 .and. mo_num == 4, 'the calls')
    call expect(are_close([log(abs(determinant(mos(:, :4))*determinant(mos(:, 5:))))], det_log(:1)), 'the determinants')
    call expect(qmckl_context_destroy_device(context) == QMCKL_SUCCESS_DEVICE, 'destroy')
  end subroutine

  recursive real(dp) function determinant(a) result(total)
    real(dp), intent(in) :: a(:, :)
    integer :: i, j
    total = merge(1, 0, size(a) == 0)
    do j = 1, size(a, 1)
      total = total - (-1)**j*a(1, j)*determinant(a(2:, [(i, i=1, j - 1), (i, i=j + 1, size(a, 1))]))
    end do
  end function

end program
