#include "targets/dpdk/live/thread.h"

#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <sys/eventfd.h>

#include "targets/dpdk/clock.h"
#include "targets/dpdk/eal.h"

#define SPIN (20 * MICROSECOND)
#define SPIN_WHEN_POLLING (2 * MILLISECOND)
#define SHORT_SLEEP (100 * MICROSECOND)
#define LONGEST_POLLING_SLEEP MILLISECOND
#define LONG_SLEEP (100 * MILLISECOND)

void bell_ring(struct bell bell)
{
    /* Pairs with the sleeper, who says so before a last look for work. */
    atomic_thread_fence(memory_order_seq_cst);
    if (*bell.is_asleep && atomic_exchange(bell.is_asleep, false))
        eventfd_write(bell.descriptor, 1);
}

void thread_watch(struct thread *thread, int descriptor)
{
    if (descriptor < 0)
        thread->must_poll = true;
    else
        thread->descriptors[thread->descriptor_count++] = descriptor;
}

static uint64_t sleep_length(const struct thread *thread, uint64_t idle)
{
    if (thread->must_poll)
        return idle < SECOND ? SHORT_SLEEP : LONGEST_POLLING_SLEEP;
    return thread->ignores_descriptors ? LONGEST_POLLING_SLEEP : LONG_SLEEP;
}

static void sleep_until_woken(const struct thread *thread, uint64_t idle)
{
    struct pollfd watched[1 + MOST_PORTS] = {{.fd = thread->bell.descriptor, .events = POLLIN}};
    uint32_t count = thread->ignores_descriptors ? 0 : thread->descriptor_count;
    struct timespec longest = timespec_of(sleep_length(thread, idle));
    eventfd_t rings;

    for (uint32_t i = 0; i < count; i++)
        watched[1 + i] = (struct pollfd){.fd = thread->descriptors[i], .events = POLLIN};
    ppoll(watched, 1 + count, &longest, NULL);
    if (watched[0].revents)
        eventfd_read(watched[0].fd, &rings);
}

static bool do_round(struct thread *thread, uint64_t now)
{
    if (thread->errand) {
        thread->errand(thread->errand_subject, thread->errand_argument);
        thread->errand = NULL;
        sem_post(&thread->errand_done);
    }
    return thread->work(thread, now);
}

static void *run(void *argument)
{
    struct thread *thread = argument;
    uint64_t spin = thread->must_poll ? SPIN_WHEN_POLLING : SPIN;
    uint64_t busy_at = 0;

    eal_adopt_thread(thread->number);
    while (!thread->stops) {
        uint64_t now = clock_read(CLOCK_MONOTONIC);
        bool is_drowsy = now - busy_at > spin;

        if (is_drowsy)
            *thread->bell.is_asleep = true;
        if (do_round(thread, now))
            busy_at = clock_read(CLOCK_MONOTONIC);
        else if (is_drowsy && !thread->stops)
            sleep_until_woken(thread, now - busy_at);
        if (is_drowsy)
            *thread->bell.is_asleep = false;
    }
    return NULL;
}

bool thread_start(struct thread *thread, const char *role, uint32_t number)
{
    char name[16];

    thread->number = number;
    pthread_mutex_init(&thread->errand_turn, NULL);
    sem_init(&thread->errand_done, 0, 0);
    if ((errno = pthread_create(&thread->id, NULL, run, thread)))
        return false;
    thread->is_running = true;
    (void)snprintf(name, sizeof name, "%s-%u", role, number);
    pthread_setname_np(thread->id, name);
    return true;
}

void thread_stop(struct thread *thread)
{
    if (!thread->is_running)
        return;
    thread->stops = true;
    bell_ring(thread->bell);
    pthread_join(thread->id, NULL);
    thread->is_running = false;
}

void thread_visit(struct thread *thread, void (*errand)(void *subject, void *argument),
                  void *subject, void *argument)
{
    if (!thread || !thread->is_running) {
        errand(subject, argument);
        return;
    }
    pthread_mutex_lock(&thread->errand_turn);
    thread->errand_subject = subject;
    thread->errand_argument = argument;
    thread->errand = errand;
    bell_ring(thread->bell);
    while (sem_wait(&thread->errand_done))
        continue;
    pthread_mutex_unlock(&thread->errand_turn);
}
