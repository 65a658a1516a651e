! Nonius: named regions. Compile this file before those that use it, and link with -lnonius.
! It comes as source because a compiled module suits only one compiler.
module nonius
  use, intrinsic :: iso_c_binding, only: c_char, c_size_t
  implicit none
  private
  public :: nonius_region_begin, nonius_region_end

  interface
    subroutine begin_n(name, bytes) bind(c, name="nonius_region_begin_n")
      import :: c_char, c_size_t
      character(kind=c_char), intent(in) :: name(*)
      integer(c_size_t), value :: bytes
    end subroutine begin_n

    subroutine end_n(name, bytes) bind(c, name="nonius_region_end_n")
      import :: c_char, c_size_t
      character(kind=c_char), intent(in) :: name(*)
      integer(c_size_t), value :: bytes
    end subroutine end_n
  end interface

contains

  ! Trailing blanks are not part of a name.
  recursive subroutine nonius_region_begin(name)
    character(len=*), intent(in) :: name
    call begin_n(name, len_trim(name, kind=c_size_t))
  end subroutine nonius_region_begin

  recursive subroutine nonius_region_end(name)
    character(len=*), intent(in) :: name
    call end_n(name, len_trim(name, kind=c_size_t))
  end subroutine nonius_region_end
end module nonius
