#include "targets/nfp/double/rounds.h"

#include "p4src/constants.h"

#define NANOSECONDS 1000000000

static ucontext_t caller;
static struct flight *starting;

void p4_extern_weir_dpi(void *context, struct weir_dpi_request *request, struct weir_host *host,
                        struct weir_dpi_result *result)
{
    struct flight *flight = context;

    flight->request = request;
    flight->host = host;
    flight->result = result;
    swapcontext(&flight->context, &caller);
    flight->request = NULL;
}

static void run(void)
{
    struct flight *flight = starting;

    p4_worker_enter(flight->worker);
    flight->output = p4_worker_run(flight->worker, flight->port, flight->bytes, flight->length,
                                   flight->stamp.nanoseconds, flight);
    p4_worker_leave(flight->worker);
}

void flight_start(struct flight *flight)
{
    getcontext(&flight->context);
    flight->context.uc_stack = (stack_t){.ss_sp = flight->stack, .ss_size = sizeof flight->stack};
    flight->context.uc_link = &caller;
    makecontext(&flight->context, run, 0);
    starting = flight;
    swapcontext(&caller, &flight->context);
}

static void send_packet(const struct flight *flight, FILE *card)
{
    put_word(card, flight->port == WEIR_HOST_PORT);
    put_word(card, flight->stamp.nanoseconds / NANOSECONDS);
    put_word(card, flight->stamp.nanoseconds % NANOSECONDS);
#define PUT(header, field) put_word(card, flight->header->field);
    PIF_FIELDS(PUT)
    put_word(card, flight->length);
    fwrite(flight->bytes, 1, flight->length, card);
}

static bool receive_packet(struct flight *flight, FILE *card)
{
#define GET(header, field) flight->header->field = get_word(card);
    PIF_FIELDS(GET)
    return get_word(card) == flight->length &&
           fread(flight->bytes, 1, flight->length, card) == flight->length;
}

bool flights_finish(struct flight *const *flights, uint32_t count, FILE *to_card, FILE *from_card)
{
    uint32_t waiting = 0;

    for (uint32_t i = 0; i < count; i++)
        waiting += flights[i]->request != NULL;
    put_word(to_card, COMMAND_PACKETS);
    put_word(to_card, waiting);
    for (uint32_t i = 0; i < count; i++)
        if (flights[i]->request)
            send_packet(flights[i], to_card);
    fflush(to_card);

    for (uint32_t i = 0; i < count; i++) {
        if (!flights[i]->request)
            continue;
        if (!receive_packet(flights[i], from_card))
            return false;
        swapcontext(&caller, &flights[i]->context);
    }
    return true;
}
