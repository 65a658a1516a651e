// Writes 100,000 bytes to payload.dat through the C++ runtime, and reads them back.
#include <fstream>
#include <iostream>
#include <string>

int main() {
    {
        std::ofstream out("payload.dat");
        for (int i = 0; i < 5000; i++) out << "123456789" << '\n';
        out << std::string(49999, 'x') << std::endl; // larger than the buffer, so a writev
    }
    std::ifstream in("payload.dat");
    int lines = 0;
    for (std::string line; std::getline(in, line);) lines++;
    std::cout << lines << " lines\n";
}
