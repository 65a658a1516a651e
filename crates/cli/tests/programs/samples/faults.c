// Touches 10,000 fresh pages from one line.
#include "../common.h"
#include <sys/mman.h>

__attribute__((noinline)) void touch(volatile char *pages) {
    for (long page = 0; page < 10000; page++) pages[page * 4096] = 1; // line: touch
}

int main(void) {
    char *pages = mmap(NULL, 10000 * 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    MUST(pages != MAP_FAILED);
    madvise(pages, 10000 * 4096, MADV_NOHUGEPAGE);
    touch(pages);
    return pages[0] - 1;
}
