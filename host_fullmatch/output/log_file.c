#include "host_fullmatch/output/log_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

bool log_file_open(struct log_file *file, const char *path, char error[HOST_ERROR_SIZE])
{
    char *copy = strdup(path);
    file->descriptor = copy ? open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666) : -1;
    if (file->descriptor < 0) {
        snprintf(error, HOST_ERROR_SIZE, "cannot write %s: %s", path, strerror(errno));
        free(copy);
        return false;
    }
    file->path = copy;
    return true;
}

/* Returns an errno, or 0. */
static int write_all(int descriptor, const struct text *text)
{
    for (size_t done = 0; done < text->length;) {
        ssize_t count = write(descriptor, text->bytes + done, text->length - done);
        if (count > 0)
            done += count;
        else if (count == 0 || errno != EINTR)
            return count == 0 ? EIO : errno;
    }
    return 0;
}

static void note_error(struct log_file *file, int error)
{
    if (!file->first_error)
        file->first_error = error;
}

void log_file_flush(struct log_file *file)
{
    struct text *text = &file->unwritten;
    note_error(file, text->is_short ? ENOMEM : write_all(file->descriptor, text));
    text->length = 0;
    text->is_short = false;
}

bool log_file_close(struct log_file *file, char error[HOST_ERROR_SIZE])
{
    if (!file->path)
        return true;
    log_file_flush(file);
    note_error(file, close(file->descriptor) == 0 ? 0 : errno);
    if (file->first_error)
        snprintf(error, HOST_ERROR_SIZE, "alerts are missing from %s: %s", file->path,
                 strerror(file->first_error));
    text_free(&file->unwritten);
    free(file->path);
    return !file->first_error;
}
