! The Fortran part of mpi_cost.c.
subroutine fortran_send_and_receive() bind(c)
  use mpi
  implicit none
  integer :: given(1) = 0, taken(1), request, e
  call MPI_Irecv(taken, 1, MPI_INTEGER, 0, 0, MPI_COMM_WORLD, request, e)
  call MPI_Send(given, 1, MPI_INTEGER, 0, 0, MPI_COMM_WORLD, e)
  call MPI_Wait(request, MPI_STATUS_IGNORE, e)
end subroutine
