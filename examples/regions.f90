! gfortran "$(pkg-config --variable=includedir nonius)/nonius.f90" regions.f90 $(pkg-config --libs nonius)
program regions
  use nonius
  implicit none
  character(len=20) :: padded = 'step'
  integer :: step, total = 0

  call nonius_region_begin('solve')
  do step = 1, 10
    call nonius_region_begin(padded)
    total = total + step
    call nonius_region_end('step')
  end do
  call nonius_region_end('solve')
  print '(i0)', total
end program regions
