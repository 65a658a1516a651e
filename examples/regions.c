// cc regions.c $(pkg-config --cflags --libs nonius)
#include <nonius.h>
#include <stdio.h>

int main(void) {
    int sum = 0;
    nonius_region_begin("solve");
    for (int step = 1; step <= 10; step++) {
        nonius_region_begin("step");
        sum += step;
        nonius_region_end("step");
    }
    nonius_region_end("solve");
    printf("%d\n", sum);
}
