! Every routine, with the header for the preprocessor.
#include "fpapi.h"
      implicit none
#include "fortran_routines.inc"
