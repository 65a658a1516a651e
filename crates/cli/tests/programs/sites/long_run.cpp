// Makes the same calls before and after the file `go` appears, by when the collector has seen them.
#include <fstream>
#include <unistd.h>

// Enough calls that the probe looks for what the collector has found.
__attribute__((noipa)) static void alternate(std::ostream &out) {
    for (int turn = 0; turn < 500; turn++) {
        out << "ab" << std::endl; // site: write=3000 alternate
        out << "abcdef" << std::endl; // site: write=7000 alternate
    }
}

int main() {
    std::ofstream out("payload.dat");
    alternate(out);
    for (int turn = 0; turn < 10000 && access("go", F_OK) != 0; turn++) usleep(10000);
    alternate(out);
}
