// Brings up the loopback of a new network namespace, and sends itself 25 datagrams of 1,000 bytes.
#include <arpa/inet.h>
#include <net/if.h>
#include <sys/ioctl.h>

int main(void) {
    static char payload[1000];
    struct ifreq up = {.ifr_name = "lo", .ifr_flags = IFF_UP};
    struct sockaddr_in self = {AF_INET, htons(4000), {htonl(INADDR_LOOPBACK)}, {0}};
    struct sockaddr *address = (struct sockaddr *)&self;
    int fd = socket(AF_INET, SOCK_DGRAM, 0);
    if (ioctl(fd, SIOCSIFFLAGS, &up) || bind(fd, address, sizeof self)) return 99;
    for (int sent = 0; sent < 25; sent++)
        if (sendto(fd, payload, sizeof payload, 0, address, sizeof self) < 0) return 99;
}
