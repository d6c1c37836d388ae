! SPDX-License-Identifier: MIT
! Heat spreads along a rod. The arrays stay on the card for all the steps.
!   mic-fc -fopenmp heat.f90 -o heat && ./heat
program heat
  implicit none
  integer, parameter :: n = 201, steps = 50
  real, allocatable :: now(:), next(:)
  integer :: i, step

  allocate (now(n), next(n), source=0.0)
  now(101) = 100

  !$omp target data map(tofrom: now) map(alloc: next)
  do step = 1, steps
    !$omp target teams distribute parallel do
    do i = 2, n - 1
      next(i) = 0.25 * now(i - 1) + 0.5 * now(i) + 0.25 * now(i + 1)
    end do
    !$omp target teams distribute parallel do
    do i = 2, n - 1
      now(i) = next(i)
    end do
  end do
  !$omp end target data

  print '(a, i0, a, f0.2)', 'after ', steps, ' steps the middle is at ', now(101)
end program
