// The scope guard of nonius.h, with a temporary name and with exceptions.
#include <cstdio>
#include <nonius.h>

int main() {
    {
        nonius::region guard("a name too long to lie within the string " + std::to_string(1));
        std::string reuses_the_memory(42, 'x');
        std::puts("55");
    }
    for (int i = 0; i < 2; i++) {
        try {
            nonius::region guard("thrown");
            throw i;
        } catch (int) {
        }
    }
}
