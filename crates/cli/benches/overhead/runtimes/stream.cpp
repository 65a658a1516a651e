#include <fstream>

extern "C" void cxx_stream(void) {
    static std::ofstream null("/dev/null");
    null << 'x' << std::flush;
}
