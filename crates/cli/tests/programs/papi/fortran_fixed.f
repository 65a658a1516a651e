! Every routine, in fixed form with the Fortran 77 header.
      implicit none
      include 'f77papi.h'
      include 'fortran_routines.inc'
