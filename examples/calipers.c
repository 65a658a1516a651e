// cc calipers.c $(papiex-config --cflags --libs)
// cc calipers.c $(papiex-config --cflags) -DNO_PAPIEX
#include <papiex.h>
#include <stdio.h>

int main(void) {
    int sum = 0;
    PAPIEX_START();
    PAPIEX_START_ARG(2, "step");
    for (int step = 1; step <= 10; step++) {
        sum += step;
        if (step < 10)
            PAPIEX_ACCUM_ARG(2);
        else
            PAPIEX_STOP_ARG(2);
    }
    PAPIEX_ACCUM();

    papiex_start(PAPIEX_MAX_CALIPERS, "print");
    printf("%d\n", sum);
    papiex_accum(PAPIEX_MAX_CALIPERS);
    fflush(stdout);
    papiex_stop(PAPIEX_MAX_CALIPERS);
    PAPIEX_STOP();
}
