// Leaves its bytes in a stream, for exit to flush after main.
#include "sites.h"

int main(void) { return fprintf(fopen("payload.dat", "a"), "%37d", 1) != 37; }
