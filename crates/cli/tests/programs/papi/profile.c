// PAPI_profil and PAPI_sprofil put each sample in the right bucket.
#include "sets.h"

#include <stdint.h>

static int set, faults;
static uint64_t buffer[4096];

static void count(long pages) {
    memset(buffer, 0, sizeof buffer);
    settle();
    OK(PAPI_start(set));
    touch(pages);
    EQUAL(stopped(set), pages);
}

// The one store of `touch` takes every fault. Returns the index of its bucket.
static long only_bucket(size_t bytes, long long samples) {
    long found = -1;
    for (size_t index = 0; index < sizeof buffer / bytes; index++) {
        uint64_t bucket = 0;
        memcpy(&bucket, (char *)buffer + index * bytes, bytes);
        if (bucket == 0) continue;
        CHECK(found == -1);
        EQUAL(bucket, samples);
        found = index;
    }
    return found;
}

static void profile(size_t bytes, unsigned scale, int threshold, int flags) {
    OK(PAPI_profil(buffer, bytes, __start_touching, scale, set, faults, threshold, flags));
}

int main(void) {
    start_library();
    set = SET(FAULTS), faults = code_of(FAULTS);
    profile(sizeof buffer, 0x20000, 10, PAPI_PROFIL_POSIX);
    EQUAL(state_of(set), PAPI_STOPPED | PAPI_OVERFLOWING | PAPI_PROFILING);
    count(1000);
    long offset = only_bucket(2, 100);
    CHECK(offset > 0 && offset < __stop_touching - __start_touching);

    profile(sizeof buffer, 0x10000, 10, PAPI_PROFIL_BUCKET_32), count(1000);
    EQUAL(only_bucket(4, 100), offset / 2);
    profile(sizeof buffer, 0x4000, 10, PAPI_PROFIL_BUCKET_64 | PAPI_PROFIL_WEIGHTED), count(1000);
    EQUAL(only_bucket(8, 100), offset / 8);
    // The bucket would straddle the buffer's end.
    profile(offset * 2 + 1, 0x20000, 10, 0), count(1000);
    EQUAL(only_bucket(2, 100), -1);

    uint16_t *bucket = (uint16_t *)buffer + offset;
    profile(sizeof buffer, 0x20000, 1, PAPI_PROFIL_RANDOM), count(2000);
    ABOUT(*bucket, 1400, 200);
    for (int flags = 0; flags <= PAPI_PROFIL_COMPRESS; flags += PAPI_PROFIL_COMPRESS) {
        profile(sizeof buffer, 0x20000, 1, flags);
        *bucket = 65000;
        OK(PAPI_start(set));
        touch(1000), stopped(set);
        if (flags) ABOUT(*bucket, 65001, 30);
        else EQUAL(*bucket, 65535);
    }

    uint16_t elsewhere[64] = {0}, rest = 0;
    PAPI_sprofil_t regions[] = {
        {&rest, 1, NULL, 2},
        {elsewhere, sizeof elsewhere, __stop_touching, 0x10000},
        {buffer, sizeof buffer, __start_touching, 0x20000},
    };
    OK(PAPI_sprofil(regions, 3, set, faults, 10, 0));
    count(1000);
    CHECK(only_bucket(2, 100) == offset && rest == 0);
    OK(PAPI_sprofil(regions, 2, set, faults, 10, 0));
    count(1000);
    CHECK(only_bucket(2, 100) == -1 && rest == 100);

    EQUAL(PAPI_profil(buffer, 8, NULL, 0x20001, set, faults, 1, 0), PAPI_EINVAL);
    EQUAL(PAPI_profil(buffer, 8, NULL, 2, set, faults, 1, PAPI_PROFIL_BUCKETS), PAPI_EINVAL);
    EQUAL(PAPI_profil(buffer, 8, NULL, 2, set, faults, 1, PAPI_PROFIL_DATA_EAR), PAPI_ENOSUPP);
    profile(0, 0, 0, 0);
    EQUAL(state_of(set), PAPI_STOPPED);
}
