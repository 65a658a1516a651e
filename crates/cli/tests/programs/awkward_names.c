// Uses one awkward name for a file, a missing file, a directory, a socket and its own source.
#include "common.h"
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

#define NAME "=a b,\"\n\033[2J\\\377"

#line 1 "/=a b,\"\n\033[2J\\\377.c"
int main(void) {
    MUST(mkdir(NAME, 0755) == 0 && open(NAME "/missing", O_RDONLY) < 0);
    MUST(write(create(NAME "/file"), block, 5000) == 5000);
    struct sockaddr_un address = {AF_UNIX, ""};
    snprintf(address.sun_path, sizeof address.sun_path, "%s/" NAME "/door", getcwd(0, 0));
    int server = socket(AF_UNIX, SOCK_DGRAM, 0), client = socket(AF_UNIX, SOCK_DGRAM, 0);
    MUST(bind(server, (struct sockaddr *)&address, sizeof address) == 0);
    MUST(connect(client, (struct sockaddr *)&address, sizeof address) == 0);
    put(client, 9);
}
