! Variational Monte Carlo for water, with a Metropolis loop of one's own. ferry gives each move's ratio and gradient,
! and two kernels draw the move and decide it. All of it is queued on one stream, so nothing returns to the host
! until the end.
!
!   metropolis [TREXIO_FILE [KERNEL_SOURCE]]
program metropolis
  use, intrinsic :: iso_c_binding, only: dp => c_double, c_int, c_int64_t
  use ferry
  implicit none

  integer(c_int64_t), parameter :: seed = 2024
  real(dp), parameter :: time_step = 0.3_dp

  character(4096) :: path = 'data/qmc/h2o_ecp_jastrow.h5', source = '../examples/kernels/metropolis.c'
  integer(ferry_handle) :: psi, walkers, stream, draw, decide, tally
  type(ferry_wavefunction_info) :: info
  real(dp), allocatable :: coord(:, :, :), proposal(:, :), gradient(:, :), new_gradient(:, :), energy(:, :)
  real(dp), allocatable :: ratio(:), log_psi(:), fresh_log_psi(:), total(:)
  integer(c_int), allocatable :: mask(:)
  integer(c_int64_t) :: move = 0
  integer :: walker_num = 256, warm_up_num = 50, step_num = 150, n, step, status
  logical :: is_small

  if (command_argument_count() > 0) call get_command_argument(1, path)
  if (command_argument_count() > 1) call get_command_argument(2, source)
  is_small = is_set('STANDIN_PROFILE')
  if (is_set('TEST_SMALL')) is_small = .true.
  if (is_small) then
    walker_num = 4
    warm_up_num = 1
    step_num = 2
  end if

  status = ferry_wavefunction_read_trexio(path, psi)
  if (status == FERRY_ERROR_NOT_INSTALLED) then
    print '(a)', ferry_last_error()
    stop 77
  end if
  call ferry_check(status)
  call ferry_check(ferry_wavefunction_get_info(psi, info))
  call ferry_check(ferry_walkers_create(psi, walker_num, seed, walkers))
  call ferry_check(ferry_kernel_create_from_file(source, 'draw', draw))
  call ferry_check(ferry_kernel_create_from_file(source, 'decide', decide))
  call ferry_check(ferry_kernel_create_from_file(source, 'tally', tally))
  call ferry_check(ferry_stream_create(stream))

  n = int(info%electron_up_num + info%electron_dn_num)
  allocate (coord(3, n, walker_num), proposal(3, walker_num), gradient(3, walker_num), new_gradient(3, walker_num))
  allocate (energy(7, walker_num), ratio(walker_num), log_psi(walker_num), fresh_log_psi(walker_num))
  allocate (mask(walker_num), total(walker_num))
  total = 0
  call ferry_check(ferry_map_enter(total, FERRY_MAP_TO))
  call ferry_check(ferry_map_enter(coord, FERRY_MAP_ALLOC))
  call ferry_check(ferry_map_enter(proposal, FERRY_MAP_ALLOC))
  call ferry_check(ferry_map_enter(gradient, FERRY_MAP_ALLOC))
  call ferry_check(ferry_map_enter(new_gradient, FERRY_MAP_ALLOC))
  call ferry_check(ferry_map_enter(energy, FERRY_MAP_ALLOC))
  call ferry_check(ferry_map_enter(ratio, FERRY_MAP_ALLOC))
  call ferry_check(ferry_map_enter(mask, FERRY_MAP_ALLOC))
  call ferry_check(ferry_map_enter(log_psi, FERRY_MAP_ALLOC))
  call ferry_check(ferry_map_enter(fresh_log_psi, FERRY_MAP_ALLOC))

  call ferry_check(ferry_walkers_get_coord(walkers, coord, stream=stream))
  call ferry_check(ferry_walkers_log_psi(walkers, log_psi, stream=stream))
  do step = 1 - warm_up_num, step_num
    call sweep()
    if (step < 1) cycle
    call ferry_check(ferry_walkers_local_energy(walkers, energy=energy, stream=stream))
    call ferry_check(ferry_parallel_for(tally, walker_num, energy, total, stream=stream))
  end do
  ! Setting the coordinates makes ferry evaluate them afresh, which checks the ratios that `decide` has multiplied.
  call ferry_check(ferry_walkers_set_coord(walkers, coord, stream=stream))
  call ferry_check(ferry_walkers_log_psi(walkers, fresh_log_psi, stream=stream))
  call ferry_check(ferry_stream_wait(stream))

  call ferry_check(ferry_map_exit(total, FERRY_MAP_FROM))
  call ferry_check(ferry_map_exit(log_psi, FERRY_MAP_FROM))
  call ferry_check(ferry_map_exit(fresh_log_psi, FERRY_MAP_FROM))
  call ferry_check(ferry_map_exit(coord, FERRY_MAP_RELEASE))
  call ferry_check(ferry_map_exit(proposal, FERRY_MAP_RELEASE))
  call ferry_check(ferry_map_exit(gradient, FERRY_MAP_RELEASE))
  call ferry_check(ferry_map_exit(new_gradient, FERRY_MAP_RELEASE))
  call ferry_check(ferry_map_exit(energy, FERRY_MAP_RELEASE))
  call ferry_check(ferry_map_exit(ratio, FERRY_MAP_RELEASE))
  call ferry_check(ferry_map_exit(mask, FERRY_MAP_RELEASE))
  call ferry_check(ferry_stream_destroy(stream))
  call ferry_check(ferry_kernel_destroy(draw))
  call ferry_check(ferry_kernel_destroy(decide))
  call ferry_check(ferry_kernel_destroy(tally))
  call ferry_check(ferry_walkers_destroy(walkers))
  call ferry_check(ferry_wavefunction_destroy(psi))
  call report(total/step_num)

contains

  subroutine sweep()
    integer :: i
    do i = 1, n
      move = move + 1
      call ferry_check(ferry_walkers_gradient(walkers, i, gradient, stream=stream))
      call ferry_check(ferry_parallel_for(draw, walker_num, seed, move, time_step, n, i, coord, gradient, proposal, &
        stream=stream))
      call ferry_check(ferry_walkers_propose(walkers, i, proposal, ratio, new_gradient, stream=stream))
      call ferry_check(ferry_parallel_for(decide, walker_num, seed, move, time_step, n, i, coord, gradient, proposal, &
        new_gradient, ratio, mask, log_psi, stream=stream))
      call ferry_check(ferry_walkers_accept(walkers, mask, stream=stream))
    end do
  end subroutine

  ! A walker's steps are correlated, but the walkers' means are independent, so their scatter gives the error.
  subroutine report(means)
    real(dp), intent(in) :: means(:)
    real(dp), parameter :: water = -17.2105_dp, water_error = 0.0015_dp
    real(dp) :: mean, error
    mean = sum(means)/walker_num
    error = sqrt(sum((means - mean)**2)/(walker_num - 1)/walker_num)
    print '("energy ", f0.4, " +- ", f6.4, " hartree")', mean, error
    if (.not. all(abs(log_psi - fresh_log_psi) < 1e-8_dp)) error stop 'the ratios disagree with the wave function'
    if (is_small .or. command_argument_count() > 0) return
    if (.not. abs(mean - water) < 4*hypot(error, water_error)) error stop 'the energy is wrong'
  end subroutine

  logical function is_set(variable)
    character(*), intent(in) :: variable
    integer :: status
    call get_environment_variable(variable, status=status)
    is_set = status /= 1
  end function
end program
