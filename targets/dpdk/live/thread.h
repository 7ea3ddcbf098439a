/* A packet thread. It polls while there is work, then sleeps, and runs errands between rounds. */
#ifndef WEIR_DPDK_LIVE_THREAD_H
#define WEIR_DPDK_LIVE_THREAD_H

#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#include "targets/dpdk/options.h"

/* How to wake a thread, also from another process. */
struct bell {
    int descriptor;
    atomic_bool *is_asleep;
};

struct thread {
    /* Does one round, and returns whether there was any work. */
    bool (*work)(struct thread *thread, uint64_t now);
    struct bell bell;

    /* Whose becoming readable ends a sleep. Work that announces itself by neither those nor the
     * bell must be polled for. */
    int descriptors[MOST_PORTS];
    uint32_t descriptor_count;
    bool must_poll;
    bool ignores_descriptors; /* For the coming sleep, which is then short. */

    uint32_t number;
    pthread_t id;
    bool is_running;
    atomic_bool stops;
    pthread_mutex_t errand_turn;
    void (*_Atomic errand)(void *subject, void *argument);
    void *errand_subject, *errand_argument;
    sem_t errand_done;
};

/* Call it after publishing work. */
void bell_ring(struct bell bell);

/* A descriptor of -1 stands for a source that must be polled. */
void thread_watch(struct thread *thread, int descriptor);

/* Returns false with errno set. */
bool thread_start(struct thread *thread, const char *role, uint32_t number);
void thread_stop(struct thread *thread);

/* Has the thread call `errand`, and waits for that. Without a running thread it is called here. */
void thread_visit(struct thread *thread, void (*errand)(void *subject, void *argument),
                  void *subject, void *argument);

#endif
