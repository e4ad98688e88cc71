! What a file says beyond its orbitals. The numbers expected of the files were read from them with h5py.
program test_wave_function
  use testing
  implicit none

  integer(ferry_handle) :: basis
  type(ferry_basis_info) :: info

  call spins_and_energies()
  call determinants()
  call pseudopotentials()
  call overlap_and_orthonormality()
  call finish()

contains

  logical function not_read(name)
    character(*), intent(in) :: name
    not_read = not_made(ferry_basis_read_trexio('data/'//name, basis))
    if (.not. not_read) call ok(ferry_basis_get_info(basis, info))
  end function

  subroutine spins_and_energies()
    integer :: spin(46)
    real(dp) :: energy(46)
    call begin('an unrestricted file has spins and energies')
    if (not_read('ch2_uhf.h5')) return
    call expect(logical(info%unrestricted .and. info%has_energies), 'the flags')
    call ok(ferry_basis_get_spins(basis, spin))
    call expect(all(spin(:23) == 0) .and. all(spin(24:) == 1), 'the spins')
    call ok(ferry_basis_get_energies(basis, energy))
    call expect(abs(energy(25) + 0.586737513972_dp) < 1e-12_dp, 'an energy')
    call refused(ferry_basis_get_energies(basis, energy(:45)), FERRY_ERROR_OUT_OF_RANGE, 'energy')
    call ok(ferry_basis_destroy(basis))
  end subroutine

  subroutine determinants()
    integer, parameter :: last(12) = [1, 2, 3, 4, 7, 9, 1, 2, 3, 4, 6, 9]
    real(dp) :: coefficient(112)
    integer(i4) :: occupied(12, 112)
    integer(i8) :: wide(12, 112)
    call begin('determinants have a column each')
    if (not_read('h2co_cas.h5')) return
    call ok(ferry_basis_get_determinants(basis, coefficient, occupied))
    call expect(info%determinant_num == 112 .and. abs(coefficient(2) - 0.1377156457963_dp) < 1e-12_dp, 'a coefficient')
    call expect(all(occupied(:, 112) == last), 'the MOs, from 1')
    call ok(ferry_basis_get_determinants(basis, coefficient, wide, index_base=0))
    call expect(all(wide == occupied - 1), 'the MOs, from 0')
    call refused(ferry_basis_get_determinants(basis, coefficient, wide(:11, :)), FERRY_ERROR_INVALID_ARGUMENT, &
      'not (12, 112)')
    call ok(ferry_basis_destroy(basis))
  end subroutine

  subroutine pseudopotentials()
    integer :: z_core(2), local_ang_mom(2)
    type(ferry_ecp_term) :: term(14)
    call begin('pseudopotentials')
    if (not_read('hbr_ecp.h5')) return
    call ok(ferry_basis_get_ecp(basis, z_core, local_ang_mom))
    call expect(info%ecp_num == 14 .and. all(z_core == [28, 0]) .and. all(local_ang_mom == [3, 1]), 'the cores')
    call ok(ferry_basis_get_ecp_terms(basis, term))
    call expect(all(term(:10)%nucleus == 1) .and. all(term(11:)%nucleus == 2), 'the nuclei, from 1')
    call expect(term(1)%power == -1 .and. abs(term(9)%exponent - 3.412863477886_dp) < 1e-12_dp, 'two terms')
    call ok(ferry_basis_destroy(basis))
  end subroutine

  subroutine overlap_and_orthonormality()
    real(dp) :: overlap(25, 25), mo(25, 25), error(25, 25)
    type(ferry_orthonormality) :: found
    integer :: j
    call begin('the overlap makes the MOs orthonormal')
    if (not_read('h2o_ccpvdz.dir')) return
    call ok(ferry_basis_get_overlap(basis, overlap))
    call ok(ferry_basis_get_mo(basis, mo))
    error = matmul(transpose(mo), matmul(overlap, mo))
    do j = 1, 25
      error(j, j) = error(j, j) - 1
    end do
    call expect(maxval(abs(error)) < 1e-12_dp, 'the identity')
    call refused(ferry_basis_get_overlap(basis, overlap(:24, :)), FERRY_ERROR_INVALID_ARGUMENT, 'not (25, 25)')
    call ok(ferry_basis_check_orthonormality(basis, found))
    call expect(found%deviation_up < 1e-12_dp .and. found%cause == '', 'sound MOs')
    call ok(ferry_basis_set_mo(basis, 2*mo))
    call ok(ferry_basis_check_orthonormality(basis, found))
    call expect(abs(found%deviation_dn - 3) < 1e-11_dp .and. index(found%cause, 'a constant factor') == 1, 'twice')
    call ok(ferry_basis_destroy(basis))
  end subroutine
end program
