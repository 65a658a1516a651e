// Writes to a stream in memory, whose unset descriptor is made to look like a real file's.
#include "common.h"

int main(void) {
    FILE *file = fopen("payload.dat", "w");
    char *text;
    size_t size;
    FILE *memory = open_memstream(&text, &size);
    memory->_fileno = fileno(file);
    MUST(fwrite(block, 1, 500, memory) == 500 && fseek(memory, 0, SEEK_SET) == 0);
    MUST(fprintf(file, "%300d", 1) == 300 && fflush(file) == 0);
    return 0;
}
