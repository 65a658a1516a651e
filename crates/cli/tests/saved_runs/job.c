// The program of the saved runs. They name its lines, so leave those where they are.
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>
#ifdef RANKS
#include <mpi.h>
#include <nonius.h>
#endif

static char block[4096];

static void *load(void *path) {
    int fd = open(path, O_RDONLY);
    while (read(fd, block, 1024) > 0)
        continue;
    close(fd);
    return NULL;
}

static void save(const char *path) {
    int fd = open(path, O_WRONLY | O_CREAT, 0644);
    for (int count = 0; count < 10; count++)
        write(fd, block, sizeof block);
    fsync(fd);
    close(fd);
}

#ifdef RANKS
static void spin(clock_t ms) {
    for (clock_t end = clock() + ms * (CLOCKS_PER_SEC / 1000); clock() < end;)
        for (volatile int count = 0; count < 100000; count++)
            continue;
}

int main(void) {
    int rank;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    nonius_region_begin("solve");
    for (int step = 0; step < 3; step++) {
        nonius_region_begin("step");
        spin(rank == 0 ? 60 : 20);
        if (rank == 0)
            MPI_Send(block, 1000, MPI_BYTE, 1, step, MPI_COMM_WORLD);
        else
            MPI_Recv(block, 1000, MPI_BYTE, 0, step, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        nonius_region_end("step");
    }
    nonius_region_end("solve");
    if (rank == 0)
        save("payload.dat");
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 1)
        load("payload.dat");
    return MPI_Finalize();
}
#else
int main(void) {
    if (fork() == 0) {
        save("payload.dat");
        return 3;
    }
    wait(NULL);
    pthread_t thread;
    pthread_create(&thread, NULL, load, "payload.dat");
    return pthread_join(thread, NULL);
}
#endif
