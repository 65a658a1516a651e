// Writes 3 bytes to each of 12,000 pipes and 5 to each of 12,000 sockets, closing each at once,
// and then 1000 bytes to one last pipe.
#include "common.h"
#include <sys/socket.h>

static void use(int ends[2], size_t size) {
    put(ends[1], size);
    close(ends[0]);
    close(ends[1]);
}

int main(void) {
    int ends[2];
    for (int i = 0; i < 12000; i++) {
        MUST(pipe(ends) == 0);
        use(ends, 3);
        MUST(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
        use(ends, 5);
    }
    MUST(pipe(ends) == 0);
    use(ends, 1000);
    return 0;
}
