// MPI-IO. The libraries implement it with MPI calls of their own, which must not count.
#include "books.h"

#define IGNORE MPI_STATUS_IGNORE
#define IMMEDIATE(name, size, ...) \
    ({ MPI_Request request; CALL(L(name)(file, __VA_ARGS__, &request), size); wait_for(&request); })

int main(void) {
    MPI_File file;
    MPI_Status status;
    begin();
    MPI_Offset own = 10000 * rank;
    CALL(MPI_File_open(WORLD, "payload.dat", MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file));
    CALL(L(MPI_File_write_shared)(file, out, 1, MPI_INT, IGNORE), 4);
    CALL(L(MPI_File_write_ordered)(file, out, 2 + rank, MPI_INT, IGNORE), 8 + 4 * rank);
    CALL(MPI_File_seek(file, own, MPI_SEEK_SET));
    CALL(L(MPI_File_write)(file, out, 10, MPI_INT, IGNORE), 40);
    CALL(L(MPI_File_write_all)(file, out, 20, MPI_INT, &status), 80);
    IMMEDIATE(MPI_File_iwrite, 120, out, 30, MPI_INT);
    IMMEDIATE(MPI_File_iwrite_at, 160, own, out, 40, MPI_INT);
    CALL(L(MPI_File_write_all_begin)(file, out, 50, MPI_INT), 200);
    CALL(MPI_File_write_all_end(file, out, IGNORE));
    CALL(L(MPI_File_write_at_all_begin)(file, own, out, 60, MPI_INT), 240);
    CALL(MPI_File_write_at_all_end(file, out, &status));
    CALL(L(MPI_File_write_at_all)(file, own, out, 70, MPI_INT, IGNORE), 280);
    CALL(L(MPI_File_write_at)(file, own, out, 1250, MPI_DOUBLE, IGNORE), 10000);
    CALL(MPI_File_sync(file));
    CALL(MPI_Barrier(WORLD));

    CALL(MPI_File_seek(file, own, MPI_SEEK_SET));
    CALL(L(MPI_File_read)(file, in, 11, MPI_INT, IGNORE), 44);
    MUST(*in == 'a' + rank);
    CALL(L(MPI_File_read_all)(file, in, 21, MPI_INT, IGNORE), 84);
    CALL(L(MPI_File_read_at_all)(file, own, in, 31, MPI_INT, &status), 124);
    CALL(L(MPI_File_read_shared)(file, in, 3, MPI_INT, IGNORE), 12);
    CALL(L(MPI_File_read_ordered)(file, in, 5, MPI_INT, IGNORE), 20);
    IMMEDIATE(MPI_File_iread, 164, in, 41, MPI_INT);
    IMMEDIATE(MPI_File_iread_at, 204, own, in, 51, MPI_INT);
    CALL(L(MPI_File_read_all_begin)(file, in, 61, MPI_INT));
    CALL(MPI_File_read_all_end(file, in, IGNORE), 244);
    CALL(L(MPI_File_read_at_all_begin)(file, own, in, 71, MPI_INT));
    CALL(MPI_File_read_at_all_end(file, in, &status), 284);

    MPI_Offset size = 10000 * ranks;
    int count;
    CALL(L(MPI_File_read_at)(file, size - 100, in, 500, MPI_INT, &status), 100);
    CALL(MPI_Get_count(&status, MPI_INT, &count));
    MUST(count == 25);
    CALL(L(MPI_File_read_at)(file, size - 12, in, 500, MPI_INT, IGNORE), 12);
    CALL(L(MPI_File_read_at)(file, size, in, 500, MPI_INT, IGNORE), 0);
    CALL(MPI_File_close(&file));
    return end();
}
