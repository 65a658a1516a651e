// cc -O2 -g heat.c -o heat
// Heat spreads along a rod. Slow on purpose: docs/tutorial.md finds out why.
#include <stdio.h>

enum { CELLS = 1000, FRAMES = 300, STEPS_PER_FRAME = 100 };

static void advance(double *heat) {
    double left = heat[0];
    for (int i = 1; i < CELLS - 1; i++) {
        double here = heat[i];
        heat[i] += 0.25 * (left - 2 * here + heat[i + 1]);
        left = here;
    }
}

static void save(FILE *out, const double *heat) {
    for (int i = 0; i < CELLS; i++) {
        fwrite(&heat[i], sizeof heat[i], 1, out);
    }
}

int main(void) {
    static double heat[CELLS];
    for (int i = 0; i < CELLS; i++) {
        heat[i] = i < CELLS / 2 ? 100 : 20;
    }
    FILE *out = fopen("heat.dat", "wb");
    if (!out) {
        perror("heat.dat");
        return 1;
    }
    setvbuf(out, NULL, _IONBF, 0); // So that a crash loses nothing.
    for (int frame = 0; frame < FRAMES; frame++) {
        for (int step = 0; step < STEPS_PER_FRAME; step++) {
            advance(heat);
        }
        save(out, heat);
    }
    printf("%.1f degrees a third of the way along\n", heat[CELLS / 3]);
    return fclose(out) != 0;
}
