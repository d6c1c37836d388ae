! SPDX-License-Identifier: MIT
program main
  use relaxation
  implicit none
  real(8) :: grid(64) = 0

  call relax(grid, size(grid), 3)
  print '(a, f0.1)', 'total ', sum(grid)
end program
