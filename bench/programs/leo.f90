! SPDX-License-Identifier: MIT
! The cases of leo.c in Fortran, with the command line and output of timing.h.
program leo
    use, intrinsic :: iso_c_binding, only: c_int
    use, intrinsic :: iso_fortran_env, only: int8
    use omp_lib, only: omp_get_wtime
    implicit none
    interface
        subroutine usleep(microseconds) bind(c)
            import :: c_int
            integer(c_int), value :: microseconds
        end subroutine
    end interface
    integer(int8), allocatable :: a(:), b(:), c(:), d(:)
    character(16) :: name
    integer :: which, bytes, pause_ms, batch, steps, i
    double precision :: start, spent

    call get_command_argument(1, name)
    which = findloc([character(16) :: 'small', 'in', 'out', 'fill'], name, 1)
    bytes = number(2, 4096)
    pause_ms = number(3, 0)
    allocate (a(bytes), b(bytes), c(bytes), d(bytes), source=1_int8)
    if (name == 'in' .or. name == 'out') then
        !dir$ offload_transfer target(mic:0) in(a : free_if(.false.))
    end if
    call step(which, a, b, c, d)
    if (name == 'once') stop

    do i = 1, 2
        call step(which, a, b, c, d)
    end do
    start = omp_get_wtime()
    spent = 0
    steps = 0
    batch = 1
    do while (omp_get_wtime() - start < 0.2d0)
        if (pause_ms > 0) call usleep(pause_ms*1000)
        spent = spent - omp_get_wtime()
        do i = 1, batch
            call step(which, a, b, c, d)
        end do
        spent = spent + omp_get_wtime()
        steps = steps + batch
        if (pause_ms == 0) batch = 2*batch
    end do
    print '(es15.8)', spent/steps

contains

    integer function number(position, default)
        integer, intent(in) :: position, default
        character(16) :: text

        number = default
        call get_command_argument(position, text)
        if (text /= '') read (text, *) number
    end function

    subroutine step(which, a, b, c, d)
        integer, intent(in) :: which
        integer(int8), allocatable :: a(:), b(:), c(:), d(:)

        select case (which)
        case (0)
            !dir$ offload begin target(mic:0)
            !dir$ end offload
        case (1)
            !dir$ offload begin target(mic:0) in(a, b, c) out(d)
            d(1) = a(1) + b(1) + c(1)
            !dir$ end offload
        case (2)
            !dir$ offload_transfer target(mic:0) in(a : alloc_if(.false.) free_if(.false.))
        case (3)
            !dir$ offload_transfer target(mic:0) out(a : alloc_if(.false.) free_if(.false.))
        case (4)
            !dir$ offload begin target(mic:0) in(a)
            a(1) = 2
            !dir$ end offload
        end select
    end subroutine
end program
