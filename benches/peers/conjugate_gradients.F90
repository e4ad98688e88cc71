! examples/conjugate_gradients.F90 with OpenMP: the same grid, algorithm, check and output.
program conjugate_gradients
  use, intrinsic :: iso_c_binding, only: dp => c_double, i8 => c_int64_t
  implicit none

  real(dp), allocatable, dimension(:, :, :) :: exact, u, r, p, q
  real(dp) :: rr, new_rr, pq, goal, a, b, c
  integer(i8) :: then, now, rate
  integer :: n(3), i, j, k, step, length

  call get_environment_variable('TEST_SMALL', length=length)
  n = merge([14, 12, 10], [160, 128, 96], length > 0)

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
  goal = 1e-16_dp*rr

  call system_clock(then, rate)
  do step = 1, 1000
    call apply(n(1), n(2), n(3), p, q)
    call descend(size(r), rr/pq, q, r)
    call turn(size(r), rr/pq, new_rr/rr, r, p, u)
    rr = new_rr
    if (mod(step, 10) /= 0) cycle

    call system_clock(now)
    print '("step ", i0, ": residual ", es15.9, ", ", f0.3, " ms a step")', step, sqrt(rr), 1d2*(now - then)/rate
    then = now
    if (rr < goal) exit
  end do

  print '("the largest error is ", es7.1, " of the solution")', maxval(abs(u - exact))/maxval(exact)
  if (.not. all(abs(u - exact) < 1e-8_dp*maxval(exact))) error stop 'the solution is wrong'

contains

  subroutine apply(nx, ny, nz, p, q)
    integer, value :: nx, ny, nz
    real(dp) :: p(0:nx + 1, 0:ny + 1, 0:nz + 1), q(0:nx + 1, 0:ny + 1, 0:nz + 1)
    pq = 0
    !$omp parallel do collapse(2) reduction(+:pq)
    do k = 1, nz
      do j = 1, ny
        !$omp simd reduction(+:pq)
        do i = 1, nx
          q(i, j, k) = 6*p(i, j, k) - (p(i - 1, j, k) + p(i + 1, j, k)) - (p(i, j - 1, k) + p(i, j + 1, k)) - &
                       (p(i, j, k - 1) + p(i, j, k + 1))
          pq = pq + p(i, j, k)*q(i, j, k)
        end do
      end do
    end do
  end subroutine

  subroutine descend(n, alpha, q, r)
    integer, value :: n
    real(dp) :: alpha, q(n), r(n)
    new_rr = 0
    !$omp parallel do simd reduction(+:new_rr) firstprivate(alpha)
    do i = 1, n
      r(i) = r(i) - alpha*q(i)
      new_rr = new_rr + r(i)**2
    end do
  end subroutine

  subroutine turn(n, alpha, beta, r, p, u)
    integer, value :: n
    real(dp) :: alpha, beta, r(n), p(n), u(n)
    !$omp parallel do simd firstprivate(alpha, beta)
    do i = 1, n
      u(i) = u(i) + alpha*p(i)
      p(i) = r(i) + beta*p(i)
    end do
  end subroutine
end program
