#include "tests/microc/threads.h"

#include <stdlib.h>
#include <ucontext.h>

#include "microc/platform.h"
#include "tests/microc/check.h"

#define MOST_THREADS 64
#define STACK_BYTES 65536

static ucontext_t caller;
static ucontext_t *runnable[MOST_THREADS];
static uint32_t runnable_count;
static uint32_t current;

/* Low numbers come up more often, so that some threads run far ahead of others. */
static uint32_t pick(void)
{
    return random_below(random_below(runnable_count) + 1);
}

void weir_yield(void)
{
    if (runnable_count > 1) {
        ucontext_t *from = runnable[current];

        current = pick();
        if (runnable[current] != from)
            CHECK(!swapcontext(from, runnable[current]));
    }
}

void run_threads(int count, void (*work)(void))
{
    static ucontext_t threads[MOST_THREADS];
    static char stacks[MOST_THREADS][STACK_BYTES];

    CHECK(count <= MOST_THREADS);
    for (runnable_count = 0; runnable_count < (uint32_t)count; runnable_count++) {
        ucontext_t *thread = runnable[runnable_count] = &threads[runnable_count];

        CHECK(!getcontext(thread));
        thread->uc_stack = (stack_t){.ss_sp = stacks[runnable_count], .ss_size = STACK_BYTES};
        thread->uc_link = &caller;
        makecontext(thread, work, 0);
    }
    while (runnable_count) {
        current = pick();
        CHECK(!swapcontext(&caller, runnable[current]));
        runnable[current] = runnable[--runnable_count];
    }
}
