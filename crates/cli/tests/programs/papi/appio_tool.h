// A tool that counts every appio event of the calling thread, however it is linked.
struct tool {
    void (*start)(void);
    void (*reset)(void);
    // Compares all events since the reset with a list such as "READ_CALLS=2 READ_BYTES=5". Those
    // not listed must be 0. A time is listed as "READ_USEC>=N", and may not exceed the time passed.
    void (*expect)(int line, const char *list);
};
