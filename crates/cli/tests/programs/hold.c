// hold [daemon]: writes 40,960 bytes, prints its pid and waits for a file named "go". Then it
// writes 1,000 more and runs a shell that prints "finished" and its LD_PRELOAD.
#include "common.h"

int main(int argc, char **argv) {
    if (argc > 1 && is(argv[1], "daemon")) MUST(daemon(1, 1) == 0);
    alarm(120); // so that a failed test leaves nothing behind
    for (int i = 0; i < 10; i++) append_payload(4096);
    printf("%d\n", getpid());
    fflush(stdout);
    while (access("go", F_OK) != 0) usleep(2000);
    append_payload(1000);
    return system("echo finished ${LD_PRELOAD-}") != 0;
}
