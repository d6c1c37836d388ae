! SPDX-License-Identifier: MIT
! Every spelling of a directive in free form. A result is 0 from card 0, and -1 from the host.
module marked
  implicit none
  !DIR$ OPTIONS /OFFLOAD_ATTRIBUTE_TARGET=MIC
  integer :: grid(4) = 0
  !dir$ end options
  !dir$attributes align:64,offload:mic::other
  integer :: other = 0
  interface
    !dir$ options /offload_attribute_target=mic
    subroutine locate(where)
      integer :: where
    end subroutine
    !dir$ end options
  end interface
end module

program free
  use marked
  use mic_lib, only: here => offload_get_device_number
  implicit none
  integer :: r(18), i, j, tag, conditional
  integer :: large(4000000)
  r = -2; tag = 1; conditional = 0; large = 1

  !dir$ offload target(mic)
  call locate(r(1))
  !DEC$ OFFLOAD TARGET (MIC : 0), INOUT (R) ! a comment, with 'a quote and an &
  r(2) = &
    ! between the lines
    here()
  !dir$ offload target(mic:0) &
  !dir$   inout(r)
  r(3) = here()
  !dir$ offload target(mic:0) &
  !dir$ & inout(r)
  r(4) = here()
  !dir$ offload target(mic:0) &

        inout(r : alloc_if(.true.), &
        & free_if(.true.))
  r(5) = here()
  !dir$ offload begin target(mic:0)
  !dir& inout(r)
  block
    r(6) = here()
  end block
  j = 7; r(j) = here()
  !dir$ end offload
  !dir$offload in(tag)out(r(8:8))target(mic)
  if (tag == 1) r(8) = here()

  !dir$ omp offload target(mic)
  !$omp parallel do private(j) &
  !$omp& num_threads(2)
  outer: do i = 9, 10
    !dir$ ivdep
    do j = 1, 2
      r(i) = here()
    end do
  end do outer
  !$omp end parallel do
  !dir$ omp offload target(mic)
  !$omp parallel
  !$omp parallel
  !$omp critical
  r(11) = here()
  !$omp end critical
  !$omp end parallel
  !$omp single
  r(12) = here()
  !$omp end single
  !$omp end parallel
  !dir$ offload target(mic)
  !$omp parallel sections
  r(13) = here()
  !$omp section
  r(14) = here()
  !$omp end parallel sections
  !dir$ offload target(mic)
  do while (r(15) == -2)
    r(15) = here()
  end do

  grid = 3; other = 4
  !dir$ offload_transfer target(mic:0) &
        in(grid(1:2), other) signal(tag)
  !dir$ offload_wait target(mic:0) wait(tag)
  !dir$ offload begin target(mic:0) nocopy(grid, other)
  r(16) = sum(grid) + other - 10
  !$ conditional = 1
  !DIR$ ENDOFFLOAD
  !dir$ offload target(mic) if(tag == 0)
  r(17) = here() + 1
  r(18) = here() + large(size(large))
  print '(*(i0))', r, conditional
end program

!dir$ attributes offload : mic :: locate
subroutine locate(where)
  use mic_lib
  integer :: where
  where = offload_get_device_number()
end subroutine
