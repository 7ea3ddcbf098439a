#include "targets/dpdk/control/server.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <unistd.h>

#include "targets/dpdk/clock.h"
#include "targets/dpdk/complain.h"
#include "targets/dpdk/control/unix_socket.h"

#define TEND_INTERVAL (100 * MILLISECOND)
#define RETRY_INTERVAL (20 * MILLISECOND)

struct client {
    int descriptor;
    const struct service *services;
};

static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;
static sigset_t endings;

void server_claim_signals(void)
{
    (void)signal(SIGHUP, SIG_IGN);
    sigemptyset(&endings);
    sigaddset(&endings, SIGTERM);
    sigaddset(&endings, SIGINT);
    pthread_sigmask(SIG_BLOCK, &endings, NULL);
}

static bool has_hung_up(int descriptor)
{
    struct pollfd watched = {.fd = descriptor, .events = POLLRDHUP};

    return poll(&watched, 1, 0) > 0;
}

static void answer(const struct client *client, struct request *request)
{
    double wait = json_number_value(json_object_get(request->fields, "wait"));
    uint64_t deadline = clock_read(CLOCK_MONOTONIC) + (uint64_t)(wait * (double)SECOND);

    /* A client that has given up must not see its request take effect after a later one. */
    while (!has_hung_up(client->descriptor)) {
        pthread_mutex_lock(&turn);
        request_run(request, client->services);
        pthread_mutex_unlock(&turn);
        if (!request->is_pending || clock_read(CLOCK_MONOTONIC) >= deadline)
            return;
        nap(RETRY_INTERVAL);
    }
    request_refuse(request, "the client has hung up");
}

static void *serve(void *argument)
{
    struct client *client = argument;

    for (bool is_open = true; is_open;) {
        struct request request;

        if ((is_open = request_read(&request, client->descriptor))) {
            answer(client, &request);
            is_open = request_reply(&request, client->descriptor);
        }
        request_release(&request);
    }
    close(client->descriptor);
    free(client);
    return NULL;
}

static void welcome(int listener, const struct service *services)
{
    struct client *client = malloc(sizeof *client);
    int descriptor = accept4(listener, NULL, NULL, SOCK_CLOEXEC);
    pthread_t thread;

    if (client && descriptor >= 0) {
        *client = (struct client){descriptor, services};
        if (!pthread_create(&thread, NULL, serve, client)) {
            pthread_detach(thread);
            return;
        }
    }
    if (descriptor >= 0)
        close(descriptor);
    free(client);
    nap(RETRY_INTERVAL);
}

bool server_run(const char *folder, const char *name, const struct service *services,
                bool (*tend)(void *subject), void *subject)
{
    struct pollfd watched[2] = {{.fd = signalfd(-1, &endings, SFD_CLOEXEC), .events = POLLIN},
                                {.fd = unix_listen(folder, name), .events = POLLIN}};

    if (watched[0].fd < 0 || watched[1].fd < 0)
        return complain("%s/%s: %s", folder, name, strerror(errno));
    for (bool goes_on = true; goes_on && !watched[0].revents;) {
        poll(watched, 2, TEND_INTERVAL / MILLISECOND);
        if (watched[1].revents)
            welcome(watched[1].fd, services);
        if (!pthread_mutex_trylock(&turn)) {
            goes_on = tend(subject);
            pthread_mutex_unlock(&turn);
        }
    }
    pthread_mutex_lock(&turn);
    close(watched[0].fd);
    close(watched[1].fd);
    return true;
}
