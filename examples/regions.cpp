// g++ regions.cpp $(pkg-config --cflags --libs nonius)
#include <iostream>
#include <nonius.h>

int main() {
    nonius::region solve("solve");
    int sum = 0;
    for (int step = 1; step <= 10; step++) {
        nonius::region guard("step");
        sum += step;
    }
    std::cout << sum << '\n';
}
