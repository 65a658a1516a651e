// What the programs share. A comment marks each line that moves bytes of payload.dat.
#include "../common.h"

#define APART __attribute__((noipa))
#define INLINED static inline __attribute__((always_inline))
#define PUT(fd, size) MUST(write(fd, block, size) == (size))
