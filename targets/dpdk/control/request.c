#include "targets/dpdk/control/request.h"

#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "targets/dpdk/complain.h"

#define LONGEST_TEXT 4096

static bool read_all(int descriptor, void *into, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t count = read(descriptor, (uint8_t *)into + done, size - done);
        if (count == 0 || (count < 0 && errno != EINTR))
            return false;
        done += count > 0 ? count : 0;
    }
    return true;
}

static bool write_all(int descriptor, const void *from, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t count = write(descriptor, (const uint8_t *)from + done, size - done);
        if (count < 0 && errno != EINTR)
            return false;
        done += count > 0 ? count : 0;
    }
    return true;
}

bool request_read(struct request *request, int descriptor)
{
    uint32_t sizes[2];
    char text[LONGEST_TEXT];

    *request = (struct request){.reply = json_object()};
    if (!read_all(descriptor, sizes, sizeof sizes) || ntohl(sizes[0]) > sizeof text ||
        !read_all(descriptor, text, ntohl(sizes[0])))
        return false;
    request->fields = json_loadb(text, ntohl(sizes[0]), 0, NULL);
    return request->fields && region_reserve(&request->data, ntohl(sizes[1])) &&
           read_all(descriptor, request->data.start, request->data.size);
}

bool request_run(struct request *request, const struct service *services)
{
    const char *name = json_string_value(json_object_get(request->fields, "command"));

    request->is_pending = false;
    for (; name && services->commands; services++)
        for (const struct command *command = services->commands; command->name; command++)
            if (!strcmp(command->name, name))
                return command->run(services->subject, request);
    return request_refuse(request, "the data plane has no command \"%s\"", name ? name : "");
}

bool request_reply(const struct request *request, int descriptor)
{
    char *text = json_dumps(request->reply, JSON_COMPACT | JSON_REAL_PRECISION(6));

    if (!text)
        return false;
    uint32_t sizes[] = {htonl(strlen(text)), htonl(request->answer_size)};
    bool is_sent = write_all(descriptor, sizes, sizeof sizes) &&
                   write_all(descriptor, text, strlen(text)) &&
                   write_all(descriptor, request->answer, request->answer_size);
    free(text);
    return is_sent;
}

void request_release(struct request *request)
{
    json_decref(request->fields);
    json_decref(request->reply);
    region_release(&request->data);
    free(request->answer);
}

bool request_refuse(struct request *request, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    json_t *message = json_vsprintf(format, arguments);
    va_end(arguments);
    /* A path in it may not be UTF-8. */
    json_object_set_new(request->reply, "error",
                        message ? message : json_string("a file could not be opened"));
    return false;
}

bool request_number(struct request *request, const char *name, uint64_t most, uint64_t *number)
{
    const json_t *field = json_object_get(request->fields, name);

    *number = json_integer_value(field);
    return (json_is_integer(field) && *number <= most) ||
           request_refuse(request, "%s must be from 0 to %llu", name, (unsigned long long)most);
}

bool requests_run_file(const char *path, const struct service *services)
{
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return complain("%s: %s", path, strerror(errno));

    off_t end = lseek(descriptor, 0, SEEK_END);
    bool succeeded = !lseek(descriptor, 0, SEEK_SET);
    while (succeeded && lseek(descriptor, 0, SEEK_CUR) < end) {
        struct request request;

        if (!request_read(&request, descriptor))
            succeeded = complain("the rules could not be read: %s", strerror(errno));
        else if (!request_run(&request, services))
            succeeded = complain("%s", json_string_value(json_object_get(request.reply, "error")));
        request_release(&request);
    }
    close(descriptor);
    return succeeded;
}
