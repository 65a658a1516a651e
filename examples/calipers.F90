! gfortran calipers.F90 $(papiex-config --cflags --libs)
! gfortran calipers.F90 $(papiex-config --cflags) -DNO_PAPIEX
#include "papiex.h"
program calipers
  use, intrinsic :: iso_fortran_env, only: output_unit
  implicit none
  integer :: step, total = 0

  PAPIEX_START()
  PAPIEX_START_ARG(2, 'step   ')
  do step = 1, 10
    total = total + step
    if (step < 10) PAPIEX_ACCUM_ARG(2)
  end do
  PAPIEX_STOP_ARG(2)
  PAPIEX_ACCUM()

  call papiex_start(PAPIEX_MAX_CALIPERS, 'print')
  print '(i0)', total
  call papiex_accum(PAPIEX_MAX_CALIPERS)
  flush (output_unit)
  call papiex_stop(PAPIEX_MAX_CALIPERS)
  PAPIEX_STOP()
end program calipers
