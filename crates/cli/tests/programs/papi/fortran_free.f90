! Every routine, in free form with the Fortran 90 header.
implicit none
include 'f90papi.h'
include 'fortran_routines.inc'
