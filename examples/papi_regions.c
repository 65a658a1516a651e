// cc papi_regions.c $(pkg-config --cflags --libs papi)
#include <papi.h>
#include <stdio.h>

int main(void) {
    int sum = 0;
    PAPI_hl_region_begin("solve");
    for (int step = 1; step <= 10; step++) {
        PAPI_hl_region_begin("step");
        sum += step;
        PAPI_hl_region_end("step");
    }
    PAPI_hl_region_end("solve");
    printf("%d\n", sum);
}
