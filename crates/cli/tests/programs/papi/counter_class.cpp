// nonius::counters, with a fixed list and one from a function.
#include "check.h"
#include <nonius.h>
#include <unistd.h>

int main() {
    nonius::counters fixed("appio:::WRITE_BYTES appio:::WRITE_CALLS");
    nonius::counters asked([](void *) { return "unknown appio:::WRITE_CALLS"; }, nullptr);
    EQUAL(fixed.start(), 2);
    EQUAL(write(1, "abc", 3), 3);
    // Its warning is not one of the program's writes.
    EQUAL(asked.start(), 1);
    EQUAL(write(1, "defg", 4), 4);

    std::vector<double> coverage;
    CHECK(fixed.read(&coverage) == std::vector<long long>({7, 2}));
    CHECK(coverage == std::vector<double>({1, 1}));
    EQUAL(asked.read().at(0), 1);
    CHECK(asked.names().at(0) == "appio:::WRITE_CALLS" && asked.missing().at(0) == "unknown");
    fixed.finish();
    EQUAL(fixed.read().at(0), 0);
}
