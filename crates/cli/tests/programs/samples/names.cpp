// flags: -fomit-frame-pointer -fno-builtin
// Time in a template, under a callback from the C library, in a signal handler, and in memcpy and exp.
#include <algorithm>
#include <cmath>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <ctime>
#include <vector>

template <typename Work> static inline __attribute__((always_inline)) void for_a_while(Work work) {
    for (clock_t end = clock() + CLOCKS_PER_SEC / 10; clock() < end;)
        for (int turn = 0; turn < 20000; turn++) work();
}

namespace solver {
template <typename Real> struct Grid {
    std::vector<Real> cells = std::vector<Real>(4096, 1);
    __attribute__((noinline)) void smooth() {
        for_a_while([&] { std::transform(&cells[0], &cells[64], &cells[0], [](Real it) { return it / 3 + 1; }); });
    }
};
} // namespace solver

static solver::Grid<double> grid;
static volatile double sink = 1;

static int compare(const void *, const void *) {
    grid.smooth();
    return grid.cells[0] > 0;
}

static void handle(int) {
    for_a_while([] { sink = exp(sink / 8); });
}

int main() {
    int pair[2] = {};
    qsort(pair, 2, sizeof *pair, compare);
    signal(SIGUSR1, handle);
    raise(SIGUSR1);
    for_a_while([] { memcpy(&grid.cells[2048], &grid.cells[0], 16000); });
}
