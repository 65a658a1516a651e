! flags: -ffree-line-length-none -fallow-argument-mismatch -w
! The same calls through mpif.h (-DBINDING=77), `use mpi` (90) or `use mpi_f08` (2008).
! It keeps the books that books.h describes.
#define BOOK(name) call book(name, __LINE__)
#define MOVES(name, size) call book(name, __LINE__, size)
#define TWICE(name, first, second) call book(name, __LINE__, first, second)
#if BINDING == 2008
#define HANDLE(kind) type(kind)
#define STATUS(name) type(MPI_Status) :: name
#define STATUSES(name, count) type(MPI_Status) :: name(count)
#define SOURCE_OF(status) status%MPI_SOURCE
#else
#define HANDLE(kind) integer
#define STATUS(name) integer :: name(MPI_STATUS_SIZE)
#define STATUSES(name, count) integer :: name(MPI_STATUS_SIZE, count)
#define SOURCE_OF(status) status(MPI_SOURCE)
#endif

program bindings
#if BINDING == 2008
  use mpi_f08
#elif BINDING == 90
  use mpi
#endif
  implicit none
#if BINDING == 77
  include 'mpif.h'
#endif
  integer :: e, books, rank, next, previous, level
  integer :: given(1000) = 1, room(1000)
  character(32) :: name

  write (name, '("books.", i0)') getpid()
  open (newunit=books, file=name)
  BOOK('MPI_Init_thread'); call MPI_Init_thread(MPI_THREAD_SINGLE, level, e)
  BOOK('MPI_Comm_rank'); call MPI_Comm_rank(MPI_COMM_WORLD, rank, e)
  write (books, '("rank ", i0)') rank
  next = mod(rank + 1, 3); previous = mod(rank + 2, 3)
  call messages
  call requests
  call collectives
  call local_calls
  call window_and_file
  BOOK('MPI_Finalize'); call MPI_Finalize(e)
  close (books)

contains

  subroutine book(function, line, first, second)
    character(*) :: function
    integer :: line
    integer, optional :: first, second
    write (books, '("call ", a, " bindings.F90 ", i0)', advance='no') function, line
    if (present(first)) write (books, '(" ", i0)', advance='no') first
    if (present(second)) write (books, '(" ", i0)', advance='no') second
    write (books, '()')
  end subroutine

  integer function to(destination, size)
    integer :: destination, size
    write (books, '("message", 3(" ", i0))') rank, destination, size
    to = size
  end function

  subroutine messages
    STATUS(status)
    HANDLE(MPI_Comm) :: reversed
    HANDLE(MPI_Datatype) :: strided
    integer :: count
    MOVES('MPI_Send', to(next, 40 + 4 * rank)); call MPI_Send(given, 10 + rank, MPI_INTEGER, next, 0, MPI_COMM_WORLD, e)
    MOVES('MPI_Recv', 40 + 4 * previous); call MPI_Recv(room, 1000, MPI_INTEGER, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, status, e)
    BOOK('MPI_Get_count'); call MPI_Get_count(status, MPI_INTEGER, count, e)
    if (count /= 10 + previous .or. SOURCE_OF(status) /= previous) stop 99
    BOOK('MPI_Send'); call MPI_Send(given, 10, MPI_INTEGER, MPI_PROC_NULL, 0, MPI_COMM_WORLD, e)
    ! Array sections, which a binding may turn into datatypes.
    room = 0
    MOVES('MPI_Send', to(next, 80)); call MPI_Send(given(1:60:3), 20, MPI_INTEGER, next, 0, MPI_COMM_WORLD, e)
    MOVES('MPI_Recv', 80); call MPI_Recv(room(1:100:2), 50, MPI_INTEGER, previous, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE, e)
    if (sum(room(1:39:2)) /= 20 .or. sum(room) /= 20) stop 99
    BOOK('MPI_Comm_split'); call MPI_Comm_split(MPI_COMM_WORLD, 0, -rank, reversed, e)
    BOOK('MPI_Type_vector'); call MPI_Type_vector(3, 2, 5, MPI_INTEGER, strided, e)
    BOOK('MPI_Type_commit'); call MPI_Type_commit(strided, e)
    TWICE('MPI_Sendrecv', to(next, 168), 168); call MPI_Sendrecv(given, 7, strided, 2 - next, 0, room, 1000, MPI_INTEGER, MPI_ANY_SOURCE, 0, reversed, MPI_STATUS_IGNORE, e)
    BOOK('MPI_Type_free'); call MPI_Type_free(strided, e)
    BOOK('MPI_Comm_free'); call MPI_Comm_free(reversed, e)
  end subroutine

  subroutine requests
    STATUSES(statuses, 2)
    STATUS(status)
    HANDLE(MPI_Request) :: r(2)
    integer :: way, count, at(2), left
    logical :: done
    do way = 1, 5
      MOVES('MPI_Irecv', 40 * way); call MPI_Irecv(room, 1000, MPI_INTEGER, MPI_ANY_SOURCE, way, MPI_COMM_WORLD, r(2), e)
      MOVES('MPI_Isend', to(next, 40 * way)); call MPI_Isend(given, 10 * way, MPI_INTEGER, next, way, MPI_COMM_WORLD, r(1), e)
      left = 2
      do while (left > 0)
        count = 1
        select case (way)
        case (1); BOOK('MPI_Wait'); call MPI_Wait(r(left), MPI_STATUS_IGNORE, e)
        case (2); BOOK('MPI_Waitany'); call MPI_Waitany(2, r, at(1), status, e)
        case (3); BOOK('MPI_Waitsome'); call MPI_Waitsome(2, r, count, at, statuses, e)
        case (4); BOOK('MPI_Waitall'); call MPI_Waitall(2, r, MPI_STATUSES_IGNORE, e); count = 2
        case (5); BOOK('MPI_Testall'); call MPI_Testall(2, r, done, statuses, e); count = merge(2, 0, done)
        end select
        left = left - count
      end do
    end do
    BOOK('MPI_Recv_init'); call MPI_Recv_init(room, 1000, MPI_INTEGER, previous, 9, MPI_COMM_WORLD, r(1), e)
    BOOK('MPI_Send_init'); call MPI_Send_init(given, 3, MPI_DOUBLE_PRECISION, next, 9, MPI_COMM_WORLD, r(2), e)
    TWICE('MPI_Startall', to(next, 24), 24); call MPI_Startall(2, r, e)
    BOOK('MPI_Waitall'); call MPI_Waitall(2, r, statuses, e)
    BOOK('MPI_Request_free'); call MPI_Request_free(r(1), e)
  end subroutine

  subroutine collectives
    integer :: counts(3) = [3, 10, 40], places(3) = [0, 100, 200], ones(3) = 1, bytes(3) = [0, 8, 16]
    HANDLE(MPI_Datatype) :: types(3)
    room = 1; types = MPI_DOUBLE_PRECISION
    MOVES('MPI_Allreduce', 20); call MPI_Allreduce(MPI_IN_PLACE, room, 5, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, e)
    if (room(5) /= 3) stop 99
    MOVES('MPI_Bcast', 48); call MPI_Bcast(room, 3, MPI_DOUBLE_COMPLEX, 1, MPI_COMM_WORLD, e)
    MOVES('MPI_Allgatherv', 4 * counts(rank + 1)); call MPI_Allgatherv(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, room, counts, places, MPI_INTEGER, MPI_COMM_WORLD, e)
    MOVES('MPI_Alltoallw', 24); call MPI_Alltoallw(given, ones, bytes, types, room, ones, bytes, types, MPI_COMM_WORLD, e)
    BOOK('MPI_Barrier'); call MPI_Barrier(MPI_COMM_WORLD, e)
  end subroutine

  ! Some bindings serve these without the C function of the same name.
  subroutine local_calls
    integer(MPI_ADDRESS_KIND) :: value, state = 0
    integer :: key, length
    logical :: found
    character(MPI_MAX_OBJECT_NAME) :: text
    double precision :: before, after
    BOOK('MPI_Wtime'); before = MPI_Wtime()
    BOOK('MPI_Comm_get_attr'); call MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_TAG_UB, value, found, e)
    if (.not. found .or. value < 32767) stop 99
    BOOK('MPI_Comm_create_keyval'); call MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, MPI_COMM_NULL_DELETE_FN, key, state, e)
    BOOK('MPI_Comm_set_attr'); call MPI_Comm_set_attr(MPI_COMM_WORLD, key, 42_MPI_ADDRESS_KIND, e)
    BOOK('MPI_Comm_get_attr'); call MPI_Comm_get_attr(MPI_COMM_WORLD, key, value, found, e)
    if (.not. found .or. value /= 42) stop 99
    BOOK('MPI_Comm_set_name'); call MPI_Comm_set_name(MPI_COMM_WORLD, 'all of us', e)
    BOOK('MPI_Comm_get_name'); call MPI_Comm_get_name(MPI_COMM_WORLD, text, length, e)
    if (text /= 'all of us' .or. length /= 9) stop 99
    BOOK('MPI_Wtime'); after = MPI_Wtime()
    if (.not. (after > before .and. after < before + 100)) stop 99
  end subroutine

  subroutine window_and_file
    HANDLE(MPI_Win) :: win
    HANDLE(MPI_File) :: file
    BOOK('MPI_Win_create'); call MPI_Win_create(room, 4000_MPI_ADDRESS_KIND, 4, MPI_INFO_NULL, MPI_COMM_WORLD, win, e)
    BOOK('MPI_Win_fence'); call MPI_Win_fence(0, win, e)
    MOVES('MPI_Put', to(previous, 28)); call MPI_Put(given, 7, MPI_INTEGER, previous, 0_MPI_ADDRESS_KIND, 7, MPI_INTEGER, win, e)
    BOOK('MPI_Win_fence'); call MPI_Win_fence(0, win, e)
    BOOK('MPI_Win_free'); call MPI_Win_free(win, e)
    BOOK('MPI_File_open'); call MPI_File_open(MPI_COMM_SELF, trim(name(7:)), MPI_MODE_CREATE + MPI_MODE_RDWR, MPI_INFO_NULL, file, e)
    MOVES('MPI_File_write', 36); call MPI_File_write(file, given, 9, MPI_INTEGER, MPI_STATUS_IGNORE, e)
    MOVES('MPI_File_read_at', 32); call MPI_File_read_at(file, 4_MPI_OFFSET_KIND, room, 100, MPI_INTEGER, MPI_STATUS_IGNORE, e)
    BOOK('MPI_File_close'); call MPI_File_close(file, e)
  end subroutine
end program
