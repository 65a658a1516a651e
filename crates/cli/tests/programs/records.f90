! Writes a formatted and an unformatted file through the Fortran runtime, and reads them back.
program records
  implicit none
  integer :: i, unit, number, total
  real(8) :: field(20000)

  open(newunit=unit, file='formatted.dat', status='new')
  write(unit, '(i9)') (i, i = 1, 5000)
  close(unit)
  total = 0
  open(newunit=unit, file='formatted.dat', status='old')
  do i = 1, 5000
    read(unit, *) number
    total = total + number
  end do
  close(unit)

  field = 1
  open(newunit=unit, file='unformatted.dat', form='unformatted', status='new')
  write(unit) field
  rewind(unit)
  read(unit) field
  close(unit)
  print *, total, sum(field)
end program records
