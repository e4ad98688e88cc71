! Wave functions and walkers, against the records of data/qmc, which QMCkl and NumPy computed.
program test_walkers
  use testing
  implicit none

  integer, parameter :: walker_num = 4
  real(dp), parameter :: identity(3, 3) = reshape([1, 0, 0, 0, 1, 0, 0, 0, 1], [3, 3])

  character(:), allocatable :: system
  integer(ferry_handle) :: psi, walkers
  integer :: n
  real(dp), allocatable :: coord(:, :, :), gl(:, :, :)
  real(dp) :: log_psi(walker_num), signs(walker_num), energy(7, walker_num), rotation(3, 3)

  call from_a_file()
  call from_arrays()
  call jastrow_alone()
  call wrong_shapes()
  call cusps()
  call finish()

contains

  function record(name, kind) result(values)
    character(*), intent(in) :: name
    character(*), intent(in), optional :: kind
    real(dp), allocatable :: values(:)
    if (present(kind)) then
      values = read_record('data/qmc/'//system//'.'//kind//'.txt', name)
    else
      values = read_record('data/qmc/'//system//'.ref.txt', name)
    end if
  end function

  subroutine expect_close(given, expected, what)
    real(dp), intent(in) :: given(:), expected(:)
    character(*), intent(in) :: what
    call expect(all(abs(given - expected) <= 1e-9_dp*max(1.0_dp, abs(expected))), what)
  end subroutine

  subroutine set_jastrow()
    real(dp), allocatable :: kappa_en(:), a(:), c(:)
    integer :: types
    allocate (kappa_en, source=record('jastrow_kappa_en'))
    allocate (a, source=record('jastrow_a'))
    allocate (c, source=record('jastrow_c'))
    types = size(kappa_en)
    call ok(ferry_wavefunction_set_jastrow(psi, nint(record('jastrow_type')) + 1, sum(record('jastrow_kappa_ee')), &
      kappa_en, reshape(a, [size(a)/types, types]), record('jastrow_b'), reshape(c, [size(c)/types, types]), &
      spin_independent=sum(record('jastrow_spin_independent')) > 0))
  end subroutine

  ! Creates walkers at the reference's coordinates.
  subroutine start_walkers()
    type(ferry_wavefunction_info) :: info
    call ok(ferry_wavefunction_set_ecp_tolerance(psi, 0.0_dp))
    call ok(ferry_wavefunction_get_info(psi, info))
    n = int(info%electron_up_num + info%electron_dn_num)
    allocate (coord(3, n, walker_num), gl(n, 4, walker_num))
    coord(:, :, :) = reshape(record('electron_coord'), shape(coord))
    rotation = identity
    call ok(ferry_map_enter_all(FERRY_MAP_TO, coord, rotation))
    call ok(ferry_map_enter_all(FERRY_MAP_ALLOC, gl, log_psi, signs, energy))
    call ok(ferry_walkers_create(psi, walker_num, 1, walkers))
    call ok(ferry_walkers_set_coord(walkers, coord))
  end subroutine

  subroutine finish_walkers()
    call ok(ferry_map_exit_all(FERRY_MAP_RELEASE, coord, rotation, gl, log_psi, signs, energy))
    deallocate (coord, gl)
    call ok(ferry_walkers_destroy(walkers))
    call ok(ferry_wavefunction_destroy(psi))
  end subroutine

  subroutine expect_log(expected, what)
    real(dp), intent(in) :: expected(:)
    character(*), intent(in) :: what
    call ok(ferry_walkers_log_psi(walkers, log_psi, signs))
    call ok(ferry_update_from(log_psi))
    call ok(ferry_update_from(signs))
    call expect_close(log_psi, expected, what)
  end subroutine

  subroutine expect_values(kind)
    character(*), intent(in) :: kind
    call expect_log(record(kind//'_log'), kind//'_log')
    call expect_close(signs, record('sign'), 'sign')
    call ok(ferry_walkers_gl(walkers, gl))
    call ok(ferry_update_from(gl))
    call expect_close([gl], record(kind//'_gl'), kind//'_gl')
    call ok(ferry_walkers_local_energy(walkers, rotation, energy))
    call ok(ferry_update_from(energy))
    call expect_close(energy(1, :), record(kind//'_local_energy'), kind//'_local_energy')
  end subroutine

  subroutine expect_moves()
    integer, parameter :: move_num = 8
    real(dp) :: to(3, walker_num, move_num), ratio(walker_num, move_num), gradient(3, walker_num, move_num)
    integer(i4) :: mask(walker_num, move_num)
    integer(i8) :: accepted(walker_num)
    integer :: electron(move_num), move
    electron = nint(record('move_electron')) + 1
    to = reshape(record('move_coord'), shape(to))
    mask = reshape(nint(record('move_accept'), i4), shape(mask))
    call ok(ferry_map_enter_all(FERRY_MAP_TO, to, mask))
    call ok(ferry_map_enter_all(FERRY_MAP_ALLOC, ratio, gradient, accepted))
    do move = 1, move_num
      call ok(ferry_walkers_propose(walkers, electron(move), to(:, :, move), ratio(:, move), gradient(:, :, move)))
      call ok(ferry_walkers_accept(walkers, mask(:, move)))
    end do
    call ok(ferry_walkers_get_accepted(walkers, accepted))
    call ok(ferry_map_exit_all(FERRY_MAP_FROM, ratio, gradient, accepted))
    call ok(ferry_map_exit_all(FERRY_MAP_RELEASE, to, mask))
    call expect_close([ratio], record('psi_move_ratio'), 'the ratios')
    call expect_close([gradient], record('psi_move_grad'), 'the gradients')
    call expect(all(accepted == sum(mask, dim=2)), 'the accepted moves')
    call expect_log(record('psi_final_log'), 'psi_final_log')
  end subroutine

  subroutine from_a_file()
    integer(i4) :: source(walker_num)
    real(dp) :: before(walker_num)
    call begin('a file gives values, moves and copies, which count from 1')
    system = 'h2o_ecp'
    if (not_made(ferry_wavefunction_read_trexio('data/qmc/h2o_ecp_jastrow.h5', psi))) return
    call start_walkers()
    call expect_values('psi')
    call expect_moves()
    before = log_psi
    source = [4_i4, 1_i4, 1_i4, 2_i4]
    call ok(ferry_map_enter(source, FERRY_MAP_TO))
    call ok(ferry_walkers_copy(walkers, source))
    call ok(ferry_map_exit(source, FERRY_MAP_RELEASE))
    call expect_log(before(source), 'the copies')
    call ok(ferry_walkers_sweep(walkers, 0.3_dp, 1))
    call ok(ferry_walkers_set_coord(walkers, coord))
    call ok(ferry_wavefunction_set_jastrow(psi))
    call expect_values('det')
    call finish_walkers()
  end subroutine

  ! Creates the wave function 1 for hbr_ecp's particles.
  logical function not_created(basis)
    integer(ferry_handle), intent(out) :: basis
    real(dp) :: nuclei(3, 2), charge(2)
    system = 'hbr_ecp'
    not_created = not_made(ferry_basis_read_trexio('data/hbr_ecp.h5', basis, FERRY_HOST))
    if (not_created) return
    call ok(ferry_basis_get_nuclei(basis, nuclei, charge))
    call refused(ferry_wavefunction_create(charge, transpose(nuclei), 4, 4, psi), FERRY_ERROR_INVALID_ARGUMENT, 'coord')
    not_created = not_made(ferry_wavefunction_create(charge, nuclei, 4, 4, psi))
  end function

  subroutine from_arrays()
    integer(ferry_handle) :: basis
    integer :: z_core(2), local_ang_mom(2)
    type(ferry_ecp_term) :: term(14)
    call begin('a wave function is built from arrays')
    if (not_created(basis)) return
    call ok(ferry_basis_get_ecp(basis, z_core, local_ang_mom))
    call ok(ferry_basis_get_ecp_terms(basis, term))
    call ok(ferry_wavefunction_set_orbitals(psi, basis))
    call ok(ferry_basis_destroy(basis))
    call ok(ferry_wavefunction_set_determinants(psi, [1.0_dp], reshape([1, 2, 3, 4, 1, 2, 3, 4], [8, 1])))
    call ok(ferry_wavefunction_set_ecp(psi, local_ang_mom, term))
    call set_jastrow()
    call start_walkers()
    call expect_values('psi')
    call ok(ferry_wavefunction_set_determinants(psi, [-2.0_dp]))
    call expect_log(record('psi_log') + log(2.0_dp), 'a new coefficient')
    call expect_close(signs, -record('sign'), 'its sign')
    call finish_walkers()
  end subroutine

  subroutine jastrow_alone()
    integer(ferry_handle) :: basis
    real(dp) :: none(0, 0)
    call begin('the Jastrow factor alone, and one part of it')
    if (not_created(basis)) return
    call ok(ferry_basis_destroy(basis))
    call set_jastrow()
    call start_walkers()
    call expect_log(record('j_ee') + record('j_en') + record('j_een'), 'J')
    call ok(ferry_wavefunction_set_jastrow(psi, [0_i8, 0_i8], sum(record('jastrow_kappa_ee')), [1.0_dp], none, &
      record('jastrow_b'), none, spin_independent=.true., index_base=0))
    call expect_log(record('j_ee'), 'j_ee')
    call finish_walkers()
  end subroutine

  subroutine wrong_shapes()
    integer, parameter :: invalid = FERRY_ERROR_INVALID_ARGUMENT
    real(dp) :: table(3, 1), turned(4, 8, walker_num)
    real :: single(walker_num)
    call begin('wrong shapes, types and indices are refused')
    system = 'h2o_ecp'
    if (not_made(ferry_wavefunction_read_trexio('data/qmc/h2o_ecp_jastrow.h5', psi))) return
    call start_walkers()
    table = 0
    call refused(ferry_walkers_gl(walkers, turned), invalid, 'gl(8, 4, 4)')
    call refused(ferry_walkers_local_energy(walkers, energy=energy(:, :3)), FERRY_ERROR_OUT_OF_RANGE, 'energy(7, 4)')
    call refused(ferry_walkers_log_psi(walkers, energy(1, :)), FERRY_ERROR_NOT_CONTIGUOUS, 'log_psi')
    call refused(ferry_walkers_log_psi(walkers, single), invalid, 'log_psi')
    call refused(ferry_walkers_gradient(walkers, 0, gl), invalid, 'from 1 to 8')
    call refused(ferry_walkers_sweep(walkers, 0.0_dp, 1), invalid, 'time_step')
    call refused(ferry_wavefunction_set_jastrow(psi, [1, 1], 1.0_dp, [1.0_dp], table, table(:, 1), table(:2, :)), &
      invalid, 'nucleus_type')
    call refused(ferry_wavefunction_set_jastrow(psi, [1, 0, 1], 1.0_dp, [1.0_dp], table, table(:, 1), table(:2, :)), &
      invalid, 'index_base is 1')
    call refused(ferry_wavefunction_set_jastrow(psi, [1, 1, 1], 1.0_dp, [1.0_dp], table, table(:, 1), table), &
      invalid, 'terms')
    call refused(ferry_wavefunction_set_determinants(psi, [1.0_dp], reshape([1, 2, 3, 4, 1, 2, 3, 4], [4, 2])), &
      invalid, 'not (8, 1)')
    call expect_log(record('psi_log'), 'nothing has changed')
    call finish_walkers()
  end subroutine

  subroutine cusps()
    integer(ferry_handle) :: basis
    real(dp) :: points(3, 8), vgl(25, 5, 8)
    call begin('the MOs get their cusps')
    system = 'h2o_ae'
    if (not_made(ferry_basis_read_trexio('data/qmc/h2o_ae.h5', basis))) return
    points = reshape(record('point_coord', 'cusp'), shape(points))
    call ok(ferry_basis_set_cusp(basis, record('r_cusp', 'cusp'), charge=[8.0_dp, 1.0_dp, 1.0_dp]))
    call ok(ferry_map_enter_all([FERRY_MAP_TO, FERRY_MAP_ALLOC], points, vgl))
    call ok(ferry_mo_vgl(basis, 'N', 8, points, vgl))
    call ok(ferry_map_exit_all([FERRY_MAP_RELEASE, FERRY_MAP_FROM], points, vgl))
    call expect_close([vgl], record('mo_vgl', 'cusp'), 'mo_vgl')
    call ok(ferry_basis_destroy(basis))
  end subroutine
end program
