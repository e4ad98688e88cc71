! Solves Poisson's equation on two million grid points, by conjugate gradients. A step is three kernels on a stream.
! Its dot products stay on the device, and the host reads the residual after every tenth step.
program conjugate_gradients
  use, intrinsic :: iso_c_binding, only: dp => c_double, i8 => c_int64_t
  use ferry
  implicit none

  character(*), parameter :: source = '../examples/kernels/conjugate_gradients.c'
  integer(ferry_handle) :: apply, descend, turn, stream
  real(dp), allocatable, dimension(:, :, :) :: exact, u, r, p, q
  real(dp), asynchronous :: rr(0:1), pq  ! r.r before and after a step, which take turns, and p.q.
  real(dp) :: goal, a, b, c
  type(ferry_counters) :: before, after
  integer(i8) :: then, now, rate
  integer :: n(3), i, j, k, step, old, new, lengths(2)

  call get_environment_variable('STANDIN_PROFILE', length=lengths(1))
  call get_environment_variable('TEST_SMALL', length=lengths(2))
  n = merge([14, 12, 10], [160, 128, 96], any(lengths > 0))

  ! The solution is a product of parabolas that vanish on the border. Differences give its Laplacian exactly.
  allocate (exact(0:n(1) + 1, 0:n(2) + 1, 0:n(3) + 1), source=0.0_dp)
  allocate (u, r, p, q, source=exact)
  do k = 1, n(3)
    do j = 1, n(2)
      do i = 1, n(1)
        a = i*(n(1) + 1 - i); b = j*(n(2) + 1 - j); c = k*(n(3) + 1 - k)
        exact(i, j, k) = a*b*c
        r(i, j, k) = 2*(b*c + a*c + a*b)
      end do
    end do
  end do
  p = r
  rr = sum(r**2)
  goal = 1e-16_dp*rr(0)

  call ferry_check(ferry_kernel_create_from_file(source, 'apply', apply))
  call ferry_check(ferry_kernel_create_from_file(source, 'descend', descend))
  call ferry_check(ferry_kernel_create_from_file(source, 'turn', turn))
  call ferry_check(ferry_stream_create(stream))
  call ferry_check(ferry_map_enter_all(FERRY_MAP_TO, u, r, p, q, rr))
  call ferry_check(ferry_map_enter(pq, FERRY_MAP_ALLOC))
  call ferry_check(ferry_set_profiling(.true.))
  call ferry_check(ferry_get_counters(before))

  call system_clock(then, rate)
  do step = 1, 1000
    old = mod(step - 1, 2); new = 1 - old
    call ferry_check(ferry_parallel_for(apply, n, n(1), n(2), n(3), p, q, pq, stream=stream))
    call ferry_check(ferry_parallel_for(descend, size(r), rr(old), pq, q, r, rr(new), stream=stream))
    call ferry_check(ferry_parallel_for(turn, size(r), rr(old), pq, rr(new), r, p, u, stream=stream))
    if (mod(step, 10) /= 0) cycle

    call ferry_check(ferry_update_from(rr(new), stream=stream))
    call ferry_check(ferry_stream_wait(stream))
    call system_clock(now)
    print '("step ", i0, ": residual ", es15.9, ", ", f0.3, " ms a step")', step, sqrt(rr(new)), 1d2*(now - then)/rate
    then = now
    if (rr(new) < goal) exit
  end do

  call ferry_check(ferry_get_counters(after))
  if (after%to_device%bytes > before%to_device%bytes) error stop 'a step copied to the device'
  if (after%from_device%bytes > 8*(step/10)) error stop 'more than the residuals came to the host'
  call ferry_check(ferry_map_exit(u, FERRY_MAP_FROM))
  call ferry_check(ferry_map_exit_all(FERRY_MAP_RELEASE, r, p, q, rr, pq))
  call ferry_check(ferry_stream_destroy(stream))
  call ferry_check(ferry_kernel_destroy(apply))
  call ferry_check(ferry_kernel_destroy(descend))
  call ferry_check(ferry_kernel_destroy(turn))
  print '("the largest error is ", es7.1, " of the solution")', maxval(abs(u - exact))/maxval(exact)
  if (.not. all(abs(u - exact) < 1e-8_dp*maxval(exact))) error stop 'the solution is wrong'
end program
