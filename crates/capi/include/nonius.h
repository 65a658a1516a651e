/* Nonius: named regions, and counters configured from outside. Link with -lnonius. */
#ifndef NONIUS_H
#define NONIUS_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Regions. They nest within a thread, and do nothing except under `nonius run`. The name is
   copied. The _n forms take its length, and need no terminating zero. */
void nonius_region_begin(const char *name);
void nonius_region_end(const char *name);
void nonius_region_begin_n(const char *name, size_t bytes);
void nonius_region_end_n(const char *name, size_t bytes);

/* A list of events. Each thread that uses it gets a running set of its own, with no need for the
   nonius command. NULL is the configured list: the registered events, then those of NONIUS_EVENTS
   or else TIMEMORY_PAPI_EVENTS. */
typedef struct nonius_list nonius_list;

/* Adds to the configured list, for the sets that start from now on. */
void nonius_register_events(const char *events);

/* Lists that ignore the registered events and the variables' events. Each thread calls `produce`
   when its set starts, and copies the string. It must not throw. */
nonius_list *nonius_list_fixed(const char *events);
nonius_list *nonius_list_from(const char *(*produce)(void *context), void *context);
/* No other thread may be in a call with the list. */
void nonius_list_free(nonius_list *list);

/* These four start the calling thread's set if it is not running. The first two return its number
   of events, which is 0 if none can be counted, or -1 on an error. */
int nonius_counters_start(const nonius_list *list);
/* Gives the counts since the start. Unless `coverage` is NULL, it gets the share of the time for
   which each event was counted: below 1, the value is an estimate. */
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wlong-long"
int nonius_counters_read(const nonius_list *list, long long *values, double *coverage, int capacity);
#pragma GCC diagnostic pop
/* The name of a counted event, and of one that was left out. NULL past the last. The strings last
   until the set is finished. */
const char *nonius_counters_name(const nonius_list *list, int index);
const char *nonius_counters_missing(const nonius_list *list, int index);

/* Closes the calling thread's set, as the thread's end does. The next use starts a new one. */
void nonius_counters_finish(const nonius_list *list);

/* The cause of the calling thread's last error. */
const char *nonius_last_error(void);

#ifdef __cplusplus
}
#endif

#if defined(__cplusplus) && __cplusplus >= 201103L
extern "C++" {

#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

namespace nonius {

/* A region that lasts as long as this object: nonius::region solve("solve"); */
class region {
public:
    /* The characters must outlive the object. */
    explicit region(const char *name) : name_(name) { nonius_region_begin(name_); }
    /* This one keeps the string. */
    explicit region(std::string name) : kept_(std::move(name)), name_(kept_.c_str()) {
        nonius_region_begin(name_);
    }
    ~region() { nonius_region_end(name_); }
    region(const region &) = delete;
    region &operator=(const region &) = delete;

private:
    std::string kept_;
    const char *name_;
};

#if defined(__cpp_exceptions) || defined(__EXCEPTIONS)
/* A nonius_list, which threads may share. Errors are thrown as std::runtime_error. */
class counters {
public:
    /* The configured list. */
    counters() : list_(nullptr) {}
    explicit counters(const std::string &events) : list_(nonius_list_fixed(events.c_str())) {}
    counters(const char *(*produce)(void *), void *context)
        : list_(nonius_list_from(produce, context)) {}
    ~counters() { nonius_list_free(list_); }
    counters(const counters &) = delete;
    counters &operator=(const counters &) = delete;

    size_t start() const { return checked(nonius_counters_start(list_)); }
    void finish() const { nonius_counters_finish(list_); }
    std::vector<std::string> names() const { return all(nonius_counters_name); }
    std::vector<std::string> missing() const { return all(nonius_counters_missing); }

    std::vector<long long> read(std::vector<double> *coverage = nullptr) const {
        std::vector<long long> values(start());
        if (coverage) coverage->resize(values.size());
        checked(nonius_counters_read(list_, values.data(), coverage ? coverage->data() : nullptr,
                                     static_cast<int>(values.size())));
        return values;
    }

private:
    static size_t checked(int result) {
        if (result < 0) throw std::runtime_error(nonius_last_error());
        return static_cast<size_t>(result);
    }

    std::vector<std::string> all(const char *(*get)(const nonius_list *, int)) const {
        start();
        std::vector<std::string> found;
        for (int index = 0; const char *name = get(list_, index); index++) found.push_back(name);
        return found;
    }

    nonius_list *list_;
};
#endif

} /* namespace nonius */
}
#endif

#endif
