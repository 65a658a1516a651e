// flags: -shared -fPIC
// A user's own preload, which says in which programs it was loaded.
#include "common.h"

__attribute__((constructor)) static void announce(void) {
    if (!is(program_invocation_short_name, "nonius")) dprintf(1, "loaded in %s\n", program_invocation_short_name);
}
