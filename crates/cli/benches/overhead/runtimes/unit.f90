subroutine fortran_unit() bind(c)
  integer, save :: null = 0
  if (null == 0) open (newunit=null, file="/dev/null", access="stream", action="write")
  write (null) "x"
  flush (null)
end subroutine
