// EACH_FORM makes a collective in its blocking, immediate and, if there is one, persistent form.
#include "books.h"

#define EACH_FORM(blocking, immediate, size, ...) do { \
        MPI_Request request; \
        CALL(L(MPI_##blocking)(__VA_ARGS__), size); \
        CALL(L(MPI_##immediate)(__VA_ARGS__, &request), size); \
        wait_for(&request); \
        PERSISTENT(MPI_##blocking##_init, size, __VA_ARGS__); \
    } while (0)

#if MPI_VERSION >= 4
#define PERSISTENT(name, size, ...) \
    CALL(L(name)(__VA_ARGS__, MPI_INFO_NULL, &request)); \
    CALL(MPI_Start(&request), size); \
    wait_for(&request); \
    CALL(MPI_Request_free(&request))
#else
#define PERSISTENT(...)
#endif

// For the arguments that the standard says are ignored.
#define JUNK NULL, 12345, MPI_DATATYPE_NULL
#define JUNK_V NULL, (Count *)8, (Offset *)8, MPI_DATATYPE_NULL
