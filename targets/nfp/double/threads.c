/* Sheet 206: threads are cooperative. Sheet 189: each has its own copy of a plain global. */
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <ucontext.h>

#include "targets/nfp/double/chip.h"

#define STACK_BYTES 65536

/* Far more than any round of packets needs, unless its threads wait for each other. */
#define MOST_SWITCHES_IN_A_RUN 200000000

#define MEMBER(qualifiers, declaration) declaration;

static struct context {
    WEIR_PRIVATE_SYMBOLS(MEMBER)
    struct pktio_meta pkt;
    ucontext_t registers;
    char stack[STACK_BYTES];
} contexts[MOST_THREADS];

struct pktio_meta pkt;
struct thread threads[MOST_THREADS];
struct thread *current;

static ucontext_t scheduler;
static struct thread *runnable[MOST_THREADS];
static uint32_t runnable_count;
static uint64_t switches, switches_in_run;
static uint32_t random_state;

void violation(const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    fputs("card double: ", stderr);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    exit(EXIT_FAILURE);
}

void seed_random(uint32_t seed)
{
    random_state = seed;
}

uint32_t random_below(uint32_t limit)
{
    random_state = random_state * 1664525 + 1013904223;
    return (uint32_t)((uint64_t)random_state * limit >> 32);
}

void fill_with_garbage(void *to, size_t size)
{
    for (size_t i = 0; i < size; i++)
        ((uint8_t *)to)[i] = (uint8_t)random_below(256);
}

static struct context *context_of(const struct thread *thread)
{
    return &contexts[thread - threads];
}

static void make_current(struct thread *thread)
{
    struct context *context;

    if (current) {
        context = context_of(current);
        context->weir_thread = weir_thread;
        context->weir_scratch = weir_scratch;
        context->pkt = pkt;
    }
    current = thread;
    if (current) {
        context = context_of(current);
        weir_thread = context->weir_thread;
        weir_scratch = context->weir_scratch;
        pkt = context->pkt;
    }
}

/* Low numbers come up more often, so that some threads run far ahead of others. */
static struct thread *pick(void)
{
    return runnable[random_below(random_below(runnable_count) + 1)];
}

static uint32_t place_of_current(void)
{
    uint32_t at = 0;

    while (runnable[at] != current)
        at++;
    return at;
}

void threads_start(uint32_t count, uint32_t islands)
{
    for (uint32_t i = 0; i < count; i++) {
        threads[i].island = i % islands;
        fill_with_garbage(&contexts[i], offsetof(struct context, registers));
    }
}

void threads_switch(void)
{
    struct thread *from = current;
    struct thread *to = pick();

    REQUIRE(++switches_in_run < MOST_SWITCHES_IN_A_RUN, "the threads make no progress");
    if (to == from)
        return;
    switches++;
    make_current(to);
    swapcontext(&context_of(from)->registers, &context_of(to)->registers);
}

/* A sleep takes time, in which the others get on. So the sleeper becomes the least likely. */
void threads_give_way(void)
{
    uint32_t at = place_of_current();

    for (; at + 1 < runnable_count; at++)
        runnable[at] = runnable[at + 1];
    runnable[at] = current;
    threads_switch();
}

void threads_run(struct thread *const *chosen, uint32_t count, void (*work)(void))
{
    for (runnable_count = 0; runnable_count < count; runnable_count++) {
        struct context *context = context_of(runnable[runnable_count] = chosen[runnable_count]);

        getcontext(&context->registers);
        context->registers.uc_stack = (stack_t){.ss_sp = context->stack, .ss_size = STACK_BYTES};
        context->registers.uc_link = &scheduler;
        makecontext(&context->registers, work, 0);
    }
    switches_in_run = 0;
    while (runnable_count) {
        make_current(pick());
        swapcontext(&scheduler, &context_of(current)->registers);
        REQUIRE(!current->transfers_under_way, "a transfer was never waited for (sheet 196)");
        runnable[place_of_current()] = runnable[runnable_count - 1];
        runnable_count--;
    }
    make_current(NULL);
}

static bool is_within(const void *address, const void *start, size_t size)
{
    return (uintptr_t)address - (uintptr_t)start < size;
}

bool threads_own(const void *address)
{
    return is_within(address, &weir_thread, sizeof weir_thread) ||
           is_within(address, context_of(current)->stack, STACK_BYTES) ||
           is_within(address, &current->headers, sizeof current->headers) ||
           is_within(address, &pkt, sizeof pkt);
}

uint64_t threads_switches(void)
{
    return switches;
}
