! SPDX-License-Identifier: MIT
! The Fortran form of offload.h. It only declares, so it needs no object code, and mic-fc compiles
! it with whichever gfortran it wraps.
module mic_lib
  use, intrinsic :: iso_c_binding
  implicit none

  integer, parameter :: target_mic = 2
  integer, parameter :: default_target_type = target_mic
  integer, parameter :: default_target_number = 0

  enum, bind(c)
    enumerator :: offload_success = 0, offload_disabled, offload_unavailable
    enumerator :: offload_out_of_memory, offload_process_died, offload_error
  end enum

  type, bind(c) :: offload_status
    integer(c_int) :: result = offload_disabled
    integer(c_int) :: device_number = -1
    integer(c_size_t) :: data_sent = 0
    integer(c_size_t) :: data_received = 0
  end type

  interface
    integer(c_int) function offload_number_of_devices() bind(c, name='_Offload_number_of_devices')
      import
    end function

    integer(c_int) function offload_get_device_number() bind(c, name='_Offload_get_device_number')
      import
    end function

    integer(c_int) function offload_get_physical_device_number() &
        bind(c, name='_Offload_get_physical_device_number')
      import
    end function

    integer(c_int) function offload_signaled(target_number, signal) &
        bind(c, name='_Offload_signaled')
      import
      integer(c_int), value :: target_number
      integer(c_int64_t), value :: signal
    end function

    subroutine offload_report(val) bind(c, name='_Offload_report')
      import
      integer(c_int), value :: val
    end subroutine

    subroutine omp_set_num_threads_target(target_type, target_number, num_threads) bind(c)
      import
      integer(c_int), value :: target_type, target_number
      integer(c_int), value :: num_threads
    end subroutine

    subroutine omp_set_dynamic_target(target_type, target_number, dynamic) bind(c)
      import
      integer(c_int), value :: target_type, target_number
      integer(c_int), value :: dynamic
    end subroutine

    subroutine omp_set_nested_target(target_type, target_number, nested) bind(c)
      import
      integer(c_int), value :: target_type, target_number
      integer(c_int), value :: nested
    end subroutine

    integer(c_int) function omp_get_max_threads_target(target_type, target_number) bind(c)
      import
      integer(c_int), value :: target_type, target_number
    end function

    integer(c_int) function omp_get_num_procs_target(target_type, target_number) bind(c)
      import
      integer(c_int), value :: target_type, target_number
    end function

    integer(c_int) function omp_get_dynamic_target(target_type, target_number) bind(c)
      import
      integer(c_int), value :: target_type, target_number
    end function

    integer(c_int) function omp_get_nested_target(target_type, target_number) bind(c)
      import
      integer(c_int), value :: target_type, target_number
    end function

    subroutine omp_set_schedule_target(target_type, target_number, kind, modifier) bind(c)
      import
      integer(c_int), value :: target_type, target_number
      integer(c_int), value :: kind
      integer(c_int), value :: modifier
    end subroutine

    subroutine omp_get_schedule_target(target_type, target_number, kind, modifier) bind(c)
      import
      integer(c_int), value :: target_type, target_number
      integer(c_intptr_t), value :: kind
      integer(c_intptr_t), value :: modifier
    end subroutine
  end interface

  abstract interface
    subroutine mic_lib_setter(target_type, target_number, setting) bind(c)
      import
      integer(c_int), value :: target_type, target_number, setting
    end subroutine
  end interface

  procedure(mic_lib_setter), bind(c) :: kmp_set_stacksize_target, kmp_set_blocktime_target, &
      kmp_set_library_target
  procedure(omp_get_nested_target), bind(c) :: kmp_get_stacksize_target, &
      kmp_get_blocktime_target, kmp_get_library_target

  ! A lock is passed as its address.
  abstract interface
    subroutine mic_lib_lock_action(target_type, target_number, lock) bind(c)
      import
      integer(c_int), value :: target_type, target_number
      integer(c_intptr_t), value :: lock
    end subroutine

    integer(c_int) function mic_lib_lock_test(target_type, target_number, lock) bind(c)
      import
      integer(c_int), value :: target_type, target_number
      integer(c_intptr_t), value :: lock
    end function
  end interface

  procedure(mic_lib_lock_action), bind(c) :: omp_init_lock_target, &
      omp_init_nest_lock_target
  procedure(mic_lib_lock_action), bind(c) :: omp_destroy_lock_target, &
      omp_destroy_nest_lock_target
  procedure(mic_lib_lock_action), bind(c) :: omp_set_lock_target, &
      omp_set_nest_lock_target
  procedure(mic_lib_lock_action), bind(c) :: omp_unset_lock_target, &
      omp_unset_nest_lock_target
  procedure(mic_lib_lock_test), bind(c) :: omp_test_lock_target, &
      omp_test_nest_lock_target
end module
