! SPDX-License-Identifier: MIT
! Fortran's arrays and descriptors. The argument chooses a case.
module field
  implicit none
  real, allocatable :: grid(:)
  !$omp declare target(grid)
  type box
    integer :: total
    integer, pointer :: items(:)
  end type
contains
  real function last()
    !$omp declare target
    last = grid(ubound(grid, 1))
  end function

  subroutine send(a)
    integer :: a(:)
    !$omp target enter data map(to: a)
  end subroutine

  subroutine twice(a)
    integer :: a(:), i
    !$omp target teams distribute parallel do
    do i = 1, size(a)
      a(i) = 2 * a(i)
    end do
  end subroutine
end module

program arrays
  use field
  use omp_lib
  implicit none
  character(32) :: name
  integer, allocatable :: a(:), b(:)
  type(box) :: packed
  real :: seen(2)
  logical :: on_host
  integer :: i, number

  call get_command_argument(1, name)
  select case (name)
  case ('routines')
    !$omp target map(from: on_host, number)
    on_host = omp_is_initial_device()
    number = omp_get_device_num()
    !$omp end target
    print '(l1, 3(1x, i0))', on_host, number, omp_get_num_devices(), omp_get_initial_device()
  case ('assumed_shape')
    ! Each call has a descriptor of its own, and all at one address.
    a = [1, 2]
    b = [3, 4, 5]
    call send(a)
    call send(b)
    call twice(a)
    call twice(b)
    !$omp target exit data map(from: a, b)
    print '(*(i0, :, 1x))', a, b
  case ('module_array')
    do i = 1, 2
      allocate (grid(-1:5 * i), source=real(i))
      !$omp target enter data map(to: grid)
      !$omp target map(from: seen(i:i))
      seen(i) = last() + size(grid)
      !$omp end target
      !$omp target exit data map(delete: grid)
      deallocate (grid)
    end do
    print '(i0, 1x, i0)', nint(seen)
  case ('card_allocation')
    !$omp target data map(to: a)
    !$omp target
    allocate (a(3), source=7)
    !$omp end target
    !$omp target map(from: number)
    number = sum(a)
    deallocate (a)
    !$omp end target
    !$omp end target data
    print '(i0, 1x, l1)', number, allocated(a)
  case ('component')
    allocate (packed%items(3), source=[1, 2, 3])
    !$omp target map(packed%total, packed%items)
    packed%total = sum(packed%items)
    packed%items(3) = 9
    !$omp end target
    print '(i0, 1x, i0)', packed%total, packed%items(3)
  case ('short_section')
    allocate (a(100))
    !$omp target map(from: a(1:99))
    a(100) = 1
    !$omp end target
  case default
    stop 2
  end select
end program
