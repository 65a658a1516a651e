// Streams, templates and lambdas of C++.
#include <algorithm>
#include <fstream>
#include <iterator>
#include <string>
#include <thread>
#include <vector>

namespace app {
struct Log {
    std::ofstream out{"payload.dat", std::ios::app};

    void note(const std::string &text) {
        out << text << std::endl; // site: write=8 app::Log::note
        out.clear();
    }
};

template <class Value> __attribute__((noinline)) bool save(std::ostream &out, Value value) {
    return (out << value << std::flush).good(); // site: write=5 app::save<int>
}
}

int main() {
    app::Log log;
    std::ostream &out = log.out;
    for (int turn = 0; turn < 100; turn++) {
        out << "ab" << std::endl; // site: write=300 main
        out << "abcdef" << std::endl; // site: write=700 main
    }
    log.note("seven..");
    app::save(out, 12345);
    out << std::unitbuf;
    std::vector<int> numbers{10, 20, 30};
    std::copy(numbers.begin(), numbers.end(), std::ostream_iterator<int>(out)); // site: write=6 main
    std::for_each(numbers.begin(), numbers.end(), [&](int number) {
        out << number * 10; // site: write=9
    });
    // At -O2 the lambda is inlined into a function of the library's.
    std::thread([&] {
        out << "from a thread"; // site: write=13
        out.clear();
    }).join();
    {
        std::ofstream late("payload.dat", std::ios::app);
        late << "buffered";
        late.close(); // site: write=8 main
    }
    std::string word;
    std::ifstream in("payload.dat");
    in >> word; // site: read=1049 main
}
