// Sets up an io_uring as liburing does, around the C library, and waits for a file named "go".
#include "common.h"
#include <linux/io_uring.h>
#include <sys/mman.h>

static long set_up(long entries, struct io_uring_params *parameters) {
#ifdef __x86_64__
    long result = SYS_io_uring_setup;
    __asm__ volatile("syscall" : "+a"(result) : "D"(entries), "S"(parameters) : "rcx", "r11", "memory");
#else
    register long number __asm__("x8") = SYS_io_uring_setup, result __asm__("x0") = entries;
    register void *second __asm__("x1") = parameters;
    __asm__ volatile("svc 0" : "+r"(result) : "r"(number), "r"(second) : "memory");
#endif
    return result;
}

int main(void) {
    alarm(120); // so that a failed test leaves nothing behind
    int ring = set_up(4, &(struct io_uring_params){0});
    MUST(ring >= 0 && mmap(NULL, 64, PROT_READ, MAP_SHARED, ring, IORING_OFF_SQ_RING) != MAP_FAILED);
    while (access("go", F_OK) != 0) usleep(2000);
    return 0;
}
