! SPDX-License-Identifier: MIT
! Fortran forms, of which the argument chooses one. A test finds a line by the label in its comment.
module state
  implicit none
  real(8) :: factor = 1
  !$omp declare target(factor)
contains
  real(8) function scaled(x)
    !$omp declare target
    real(8), value :: x
    scaled = x * factor ! /* factor use */
  end function
end module

program arrays
  use state
  implicit none
  integer, parameter :: n = 1000
  real(8), allocatable :: a(:)
  real(8) :: fixed(n), last, total
  character(32) :: name
  integer :: i

  call get_command_argument(1, name)
  allocate(a(n))
  a = 1
  fixed = 1
  select case (name)
  case ("to_for_tofrom")
    !$omp target map(to: a) ! /* to map */
    a = 2
    !$omp end target
    print *, a(3) ! /* to read */
  case ("from_for_tofrom")
    !$omp target map(from: fixed)
    fixed(4) = fixed(4) + 1 ! /* from read */
    !$omp end target
  case ("section_short")
    !$omp target map(to: a(1:n - 1)) map(from: last)
    last = a(n) + 1 ! /* short read */
    !$omp end target
  case ("stale")
    !$omp target enter data map(to: a)
    a(5) = 3
    !$omp target map(from: last)
    last = a(5) + 1 ! /* stale read */
    !$omp end target
  case ("global_stale")
    factor = 2
    !$omp target map(from: last)
    last = scaled(3d0)
    !$omp end target
  case ("firstprivate_sum")
    total = 0
    !$omp target
    total = total + fixed(1)
    !$omp end target
    print *, total ! /* private read */
  case ("in_for_inout")
    !dir$ offload begin target(mic) in(a)
    a = 2
    !dir$ end offload
    print *, a(3) ! /* in read */
  case ("out_for_inout")
    !dir$ offload begin target(mic) out(a)
    a(4) = a(4) + 1 ! /* out read */
    !dir$ end offload
  case ("correct")
    !$omp target teams distribute parallel do map(to: a) map(from: fixed)
    do i = 1, n
      fixed(i) = scaled(a(i))
    end do
    !dir$ offload begin target(mic) in(fixed) out(a)
    a = fixed * 2
    !dir$ end offload
    if (sum(a) /= 2 * n) stop 3
  case default
    stop 2
  end select
end program
