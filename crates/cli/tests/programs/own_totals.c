// flags: -static
// Writes and reads 512 bytes, then writes to "totals" the kernel's count of its read calls and
// bytes, which includes what exec read of the program itself.
#include "common.h"

int main(void) {
    int fd = create("payload.dat");
    put(fd, 512);
    MUST(pread(fd, block, 512, 0) == 512);
    long calls, bytes, size = read(open("/proc/self/io", O_RDONLY), block, 512);
    MUST(sscanf(block, "rchar: %ld wchar: %*d syscr: %ld", &bytes, &calls) == 2);
    // The figures were taken before the read that fetched them.
    dprintf(create("totals"), "%9ld %9ld\n", calls + 1, bytes + size);
    return 0;
}
