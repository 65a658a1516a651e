! Formatted and unformatted transfers, from the program and from a module.
module storage
contains
  subroutine store(unit)
    integer, intent(in) :: unit
    write (unit) 1, 2, 3
    flush (unit) ! site: write=12 storage::store
  end subroutine
end module

program records
  use storage
  integer :: turn, numbers(100000) = 0
  character(2) :: word
  open (10, file='payload.dat')
  do turn = 1, 100
    write (10, '(a)') 'ab'
    flush (10) ! site: write=300 records
    write (10, '(a)') 'abcdef'
    flush (10) ! site: write=700 records
  end do
  write (10, '(a)') 'last'
  close (10) ! site: write=5 records
  open (10, file='payload.dat', action='read')
  read (10, '(a)') word ! site: read=1005 records
  close (10)
  open (10, file='payload.dat', access='stream', position='append')
  call store(10)
  write (10) numbers ! site: write=400000 records
  close (10)
end program
