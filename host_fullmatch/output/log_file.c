#include "host_fullmatch/output/log_file.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "host_fullmatch/output/outlet.h"

#define MOST_QUEUED_BYTES ((size_t)32 << 20)
#define MOST_IDLE_BYTES ((size_t)1 << 20)
#define LEAST_BATCH_BYTES (64u << 10)
#define GATHERING_MILLISECONDS 2
#define POLL_MILLISECONDS 100

/* How long a reader that has stopped may delay the end. */
#define MOST_POLLS_AT_CLOSE 10

struct log_file {
    char *path;
    void (*warn)(const char *line);
    bool has_writer;
    pthread_t writer;
    struct outlet outlet; /* The writer's, if there is one. */

    pthread_mutex_t lock; /* For all below. */
    pthread_cond_t has_work;
    struct text queue;
    struct outlet successor; /* Its descriptor is negative while there is none. */
    bool is_closing;
    uint64_t lines_lost;
    int first_error;
    int current_error; /* 0 once lines get through again. */
    bool has_warned;
};

static void lose(struct log_file *file, const char *lines, size_t length, int error)
{
    for (size_t i = 0; i < length; i++)
        file->lines_lost += lines[i] == '\n';
    file->current_error = error;
    if (!file->first_error)
        file->first_error = error;
}

static void describe_loss(const struct log_file *file, int error, char line[HOST_ERROR_SIZE])
{
    snprintf(line, HOST_ERROR_SIZE, "alerts are missing from %s: %s", file->path,
             error == EAGAIN ? "it does not take them fast enough" : strerror(error));
}

/* Once for each spell of losses. The lock is let go meanwhile, as the warning may block too. */
static void warn_of_loss(struct log_file *file)
{
    char line[HOST_ERROR_SIZE];
    if (!file->current_error || file->has_warned || !file->warn)
        return;
    file->has_warned = true;
    describe_loss(file, file->current_error, line);
    pthread_mutex_unlock(&file->lock);
    file->warn(line);
    pthread_mutex_lock(&file->lock);
}

static void adopt_successor(struct log_file *file)
{
    if (file->successor.descriptor < 0)
        return;
    close(file->outlet.descriptor);
    file->outlet = file->successor;
    file->successor.descriptor = -1;
}

/* Waits a little for a full pipe. False if it is time to give up. */
static bool wait_for_room(struct log_file *file, uint32_t *polls_at_close)
{
    poll(&(struct pollfd){file->outlet.descriptor, POLLOUT, 0}, 1, POLL_MILLISECONDS);
    pthread_mutex_lock(&file->lock);
    warn_of_loss(file);
    if (!file->outlet.is_mid_line)
        adopt_successor(file);
    *polls_at_close += file->is_closing;
    pthread_mutex_unlock(&file->lock);
    return *polls_at_close < MOST_POLLS_AT_CLOSE;
}

/* Returns an errno, or 0. `done` then counts the bytes of the lines that were written whole. */
static int write_lines(struct log_file *file, const struct text *lines, size_t *done)
{
    uint32_t polls_at_close = 0;
    while (*done < lines->length) {
        int error = outlet_write(&file->outlet, lines->bytes, lines->length, done);
        if (!error) {
            polls_at_close = 0;
        } else if (error != EAGAIN || !file->has_writer || !wait_for_room(file, &polls_at_close)) {
            const char *end = memrchr(lines->bytes, '\n', *done);
            size_t whole = end ? (size_t)(end + 1 - lines->bytes) : 0;
            outlet_abandon_line(&file->outlet, *done - whole);
            *done = whole;
            return error;
        }
    }
    return 0;
}

/* To wake the writer for each line of a flood would cost more than the lines do. */
static void gather_lines(struct log_file *file)
{
    if (file->queue.length >= LEAST_BATCH_BYTES)
        return;
    pthread_mutex_unlock(&file->lock);
    poll(NULL, 0, GATHERING_MILLISECONDS);
    pthread_mutex_lock(&file->lock);
}

static void *run_writer(void *argument)
{
    struct log_file *file = argument;
    struct text batch = {0};
    pthread_mutex_lock(&file->lock);
    for (;;) {
        warn_of_loss(file);
        adopt_successor(file);
        if (file->queue.length == 0) {
            if (file->is_closing)
                break;
            pthread_cond_wait(&file->has_work, &file->lock);
            continue;
        }
        struct text empty = batch;
        batch = file->queue;
        file->queue = empty;
        uint64_t lost_before = file->lines_lost;
        pthread_mutex_unlock(&file->lock);

        size_t done = 0;
        int error = write_lines(file, &batch, &done);
        pthread_mutex_lock(&file->lock);
        if (error)
            lose(file, batch.bytes + done, batch.length - done, error);
        else if (file->lines_lost == lost_before)
            file->current_error = file->has_warned = 0;
        batch.length = 0;
        if (batch.capacity > MOST_IDLE_BYTES) {
            text_free(&batch);
            batch = (struct text){0};
        }
        gather_lines(file);
    }
    pthread_mutex_unlock(&file->lock);
    text_free(&batch);
    return NULL;
}

/* The writer takes no signal, so a closed pipe is an error like any other. */
static int start_writer(struct log_file *file)
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    file->has_writer = true;
    int error = pthread_create(&file->writer, NULL, run_writer, file);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (error)
        close(file->outlet.descriptor);
    return error;
}

static bool cannot_write(const char *path, int cause, char error[HOST_ERROR_SIZE])
{
    snprintf(error, HOST_ERROR_SIZE, "cannot write %s: %s", path, strerror(cause));
    return false;
}

struct log_file *log_file_open(const char *path, const struct host_group_config *config,
                               char error[HOST_ERROR_SIZE])
{
    struct log_file *file = malloc(sizeof *file);
    char *copy = strdup(path);
    int cause = ENOMEM;
    if (file && copy) {
        *file = (struct log_file){
            .path = copy,
            .warn = config->warn,
            .lock = PTHREAD_MUTEX_INITIALIZER,
            .has_work = PTHREAD_COND_INITIALIZER,
            .successor.descriptor = -1,
        };
        cause = outlet_open(&file->outlet, path, config->is_live);
        if (!cause && config->is_live)
            cause = start_writer(file);
        if (!cause)
            return file;
    }
    cannot_write(path, cause, error);
    free(copy);
    free(file);
    return NULL;
}

static int enqueue(struct log_file *file, const struct text *lines)
{
    if (file->queue.length + lines->length > MOST_QUEUED_BYTES)
        return EAGAIN;
    text_append(&file->queue, lines);
    bool is_short = file->queue.is_short;
    file->queue.is_short = false;
    return is_short ? ENOMEM : 0;
}

void log_file_take(struct log_file *file, struct text *lines)
{
    size_t done = 0;
    int error = ENOMEM;
    if (lines->length == 0 && !lines->is_short)
        return;
    pthread_mutex_lock(&file->lock);
    if (!lines->is_short)
        error = file->has_writer ? enqueue(file, lines) : write_lines(file, lines, &done);
    if (error)
        lose(file, done ? lines->bytes + done : lines->bytes, lines->length - done, error);
    pthread_mutex_unlock(&file->lock);
    pthread_cond_signal(&file->has_work);
    lines->length = 0;
    lines->is_short = false;
}

bool log_file_reopen(struct log_file *file, char error[HOST_ERROR_SIZE])
{
    struct outlet outlet;
    int cause = file->has_writer ? outlet_open(&outlet, file->path, true) : ENOTSUP;
    if (cause)
        return cannot_write(file->path, cause, error);
    pthread_mutex_lock(&file->lock);
    if (file->successor.descriptor >= 0)
        close(file->successor.descriptor);
    file->successor = outlet;
    pthread_mutex_unlock(&file->lock);
    pthread_cond_signal(&file->has_work);
    return true;
}

uint64_t log_file_lines_lost(struct log_file *file)
{
    pthread_mutex_lock(&file->lock);
    uint64_t lines = file->lines_lost;
    pthread_mutex_unlock(&file->lock);
    return lines;
}

bool log_file_close(struct log_file *file, char error[HOST_ERROR_SIZE])
{
    if (!file)
        return true;
    if (file->has_writer) {
        pthread_mutex_lock(&file->lock);
        file->is_closing = true;
        pthread_mutex_unlock(&file->lock);
        pthread_cond_signal(&file->has_work);
        pthread_join(file->writer, NULL);
    }
    if (close(file->outlet.descriptor) != 0)
        lose(file, NULL, 0, errno);
    int cause = file->first_error;
    if (cause)
        describe_loss(file, cause, error);
    text_free(&file->queue);
    free(file->path);
    free(file);
    return !cause;
}
