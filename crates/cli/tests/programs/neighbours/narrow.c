// A 32-bit program, made with no headers or start files so that it needs only the 32-bit C library.
// It prints its environment, and has a 64-bit shell print its own and write 5 bytes of payload.dat.
extern char **environ;
int puts(const char *), fflush(void *), system(const char *);
_Noreturn void exit(int);

__attribute__((force_align_arg_pointer)) void _start(void) {
    for (char **entry = environ; *entry; entry++) puts(*entry);
    fflush(0);
    exit(system("env; printf 12345 >> payload.dat; exit 3") >> 8);
}
