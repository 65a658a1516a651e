// g++ counters.cpp $(pkg-config --cflags --libs nonius)
#include <iostream>
#include <nonius.h>

// Try NONIUS_EVENTS="page-faults task-clock PAPI_TOT_INS" ./a.out
int main() try {
    nonius::counters counters;
    auto names = counters.names();
    auto before = counters.read();
    std::vector<char> pages(1 << 24, 1);
    auto after = counters.read();

    for (size_t i = 0; i < names.size(); i++)
        std::cout << names[i] << ' ' << after[i] - before[i] << '\n';
    for (auto &name : counters.missing()) std::cout << name << " unavailable\n";
} catch (const std::runtime_error &error) {
    std::cerr << error.what() << '\n';
    return 1;
}
