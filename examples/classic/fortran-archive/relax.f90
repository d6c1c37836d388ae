! SPDX-License-Identifier: MIT
module relaxation
  implicit none
contains
  subroutine relax(grid, n, sweeps)
    integer, intent(in) :: n, sweeps
    real(8), intent(inout) :: grid(n)
    integer :: sweep, i

    !dir$ offload begin target(mic)
    do sweep = 1, sweeps
      !$omp parallel do
      do i = 1, n
        grid(i) = (grid(i) + i) / 2
      end do
    end do
    !dir$ end offload
  end subroutine
end module
