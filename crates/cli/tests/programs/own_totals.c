// flags: -static
// Writes and reads 512 bytes, then writes to "totals" the kernel's count of its read calls and
// bytes, which includes what exec read of the program itself, and the size of the read that
// fetched them, which they leave out.
#include "common.h"

int main(void) {
    int fd = create("payload.dat");
    put(fd, 512);
    MUST(pread(fd, block, 512, 0) == 512);
    long calls, bytes, size = read(open("/proc/self/io", O_RDONLY), block, 512);
    MUST(sscanf(block, "rchar: %ld wchar: %*d syscr: %ld", &bytes, &calls) == 2);
    dprintf(create("totals"), "%9ld %9ld %9ld\n", calls, bytes, size);
    return 0;
}
