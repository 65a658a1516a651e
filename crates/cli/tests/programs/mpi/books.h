// A rank's own account of its calls, in `books.PID`. Sizes are worked out beside each call.
//
//   rank RANK
//   call NAME FILE LINE SIZE...
//   message SOURCE DESTINATION SIZE
#undef _GNU_SOURCE
#include "../common.h"
#include <mpi.h>

// In a build with -DLARGE, L(MPI_Send) is the form for large counts.
#ifdef LARGE
#define L(name) name##_c
typedef MPI_Count Count;
typedef MPI_Aint Offset;
#else
#define L(name) name
typedef int Count, Offset;
#endif

#define WORLD MPI_COMM_WORLD
// In place of a size: there is no transfer.
#define NONE (-1)

// CALL(MPI_Send(...), SIZE...) makes a call that must succeed, and books it with its transfers.
#define CALL(call, ...) ({ MUST((call) == MPI_SUCCESS); BOOK(call, ##__VA_ARGS__); })
#define BOOK(call, ...) ({ \
        long sizes_[] = {NONE, ##__VA_ARGS__}; \
        book(#call, __FILE__, __LINE__, sizes_, sizeof sizes_ / sizeof *sizes_); \
    })

static FILE *books;
static int rank, ranks, next, previous;
static char out[1 << 18], in[1 << 18];

__attribute__((constructor)) static void open_books(void) {
    char name[32];
    snprintf(name, sizeof name, "books.%d", getpid());
    MUST(books = fopen(name, "w"));
}

static void book(const char *call, const char *file, int line, long *sizes, int count) {
    flockfile(books);
    fprintf(books, "call %.*s %s %d", (int)strcspn(call, "( "), call, basename(file), line);
    for (int i = 0; i < count; i++)
        if (sizes[i] != NONE) fprintf(books, " %ld", sizes[i]);
    fputc('\n', books);
    funlockfile(books);
}

// Books a message between two ranks of the world, and returns its size.
static inline long message(int source, int destination, long size) {
    fprintf(books, "message %d %d %ld\n", source, destination, size);
    return size;
}

static inline long to(int destination, long size) { return message(rank, destination, size); }

static inline void find_place(MPI_Comm world) {
    CALL(MPI_Comm_rank(world, &rank));
    CALL(MPI_Comm_size(world, &ranks));
    next = (rank + 1) % ranks, previous = (rank + ranks - 1) % ranks;
    fprintf(books, "rank %d\n", rank);
    memset(out, 'a' + rank, sizeof out);
}

static inline void begin(void) {
    int argc = 0;
    char *none = NULL, **argv = &none;
    CALL(MPI_Init(&argc, &argv));
    find_place(WORLD);
}

static inline int end(void) {
    CALL(MPI_Finalize());
    return 0;
}

static inline void wait_for(MPI_Request *request) { CALL(MPI_Wait(request, MPI_STATUS_IGNORE)); }

// The status must be what the library gave.
static inline void check_status(MPI_Status *status, int source, int tag, int bytes) {
    int count;
    CALL(MPI_Get_count(status, MPI_BYTE, &count));
    MUST(status->MPI_SOURCE == source && status->MPI_TAG == tag && count == bytes);
}
