#ifndef WEIR_DPDK_CLOCK_H
#define WEIR_DPDK_CLOCK_H

#include <stdint.h>
#include <time.h>

#define MICROSECOND UINT64_C(1000)
#define MILLISECOND (1000 * MICROSECOND)
#define SECOND (1000 * MILLISECOND)

static inline uint64_t nanoseconds_of(const struct timespec *time)
{
    return (uint64_t)time->tv_sec * SECOND + (uint64_t)time->tv_nsec;
}

static inline struct timespec timespec_of(uint64_t nanoseconds)
{
    return (struct timespec){(time_t)(nanoseconds / SECOND), (long)(nanoseconds % SECOND)};
}

static inline uint64_t clock_read(clockid_t clock)
{
    struct timespec now;

    clock_gettime(clock, &now);
    return nanoseconds_of(&now);
}

static inline double cpu_seconds(void)
{
    return (double)clock_read(CLOCK_PROCESS_CPUTIME_ID) / (double)SECOND;
}

static inline void nap(uint64_t nanoseconds)
{
    struct timespec time = timespec_of(nanoseconds);

    nanosleep(&time, NULL);
}

#endif
