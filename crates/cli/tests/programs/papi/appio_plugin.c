// A library that is loaded after counting has begun, and writes as soon as it is.
#include <unistd.h>

__attribute__((constructor)) static void at_load(void) {
    if (write(1, "abc", 3) != 3) _exit(1);
}
