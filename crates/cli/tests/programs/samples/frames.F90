! A chain of calls whose frames each hold N reals.
module physics
contains
  recursive subroutine relax(total)
    real(8) :: total, grid(N)
    integer :: step, i
    grid = total
    do step = 1, 100000000 / N
      do i = 2, N; grid(i) = grid(i - 1) * 0.5d0 + 1; end do ! line: relax
      grid(1) = grid(N)
    end do
    total = grid(N)
  end subroutine

  recursive subroutine advance(total)
    real(8) :: total, state(N)
    state = total
    call relax(state(N / 2))
    total = sum(state)
  end subroutine
end module

program frames
  use physics
  real(8) :: total = 1
  call advance(total)
  print *, total > 0
end program
