#include "targets/dpdk/capture/folder.h"

#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

/* Room for a count after a message. */
#define LONGEST_PROBLEM (CAPTURE_ERROR_SIZE - 64)

struct member {
    char *path;
    uint64_t size;
    uint64_t first_nanoseconds;
};

struct folder {
    uint64_t size;
    uint64_t bytes_done;
    size_t count;
    size_t begun;
    size_t skipped;
    size_t damaged;
    char first_skipped[CAPTURE_ERROR_SIZE];
    char first_damage[CAPTURE_ERROR_SIZE];
    struct member members[];
};

static int is_visible(const struct dirent *entry)
{
    return entry->d_name[0] != '.';
}

/* A ring of files reuses its names, so only their frames tell the order. */
static int by_first_frame(const void *left, const void *right)
{
    const struct member *a = left, *b = right;

    if (a->first_nanoseconds != b->first_nanoseconds)
        return a->first_nanoseconds < b->first_nanoseconds ? -1 : 1;
    return strverscmp(a->path, b->path);
}

/* Returns false for a capture that Weir cannot read, which must not go unnoticed. */
static bool consider(struct capture *capture, const char *path)
{
    struct folder *folder = capture->folder;
    struct capture_frame first = {0};
    struct stat status;

    reader_reset(capture, path);
    if (stat(path, &status) == 0 && !S_ISREG(status.st_mode))
        reader_fail_as_other_file(capture, "is not a file");
    else if (reader_begin(capture, path))
        capture->next(capture, &first);
    if (capture->is_other_file) {
        if (folder->skipped++ == 0)
            memcpy(folder->first_skipped, capture->problem, CAPTURE_ERROR_SIZE);
        return true;
    }
    if (capture->failed)
        return false;

    struct member member = {strdup(path), status.st_size, first.nanoseconds};
    if (member.path == NULL)
        return reader_fail(capture, "%s", strerror(ENOMEM));
    folder->members[folder->count++] = member;
    folder->size += member.size;
    return true;
}

static bool find_members(struct capture *capture, const char *path)
{
    struct dirent **entries;
    int count = scandir(path, &entries, is_visible, versionsort);

    if (count < 0)
        return reader_fail(capture, "%s", strerror(errno));
    capture->folder = calloc(1, sizeof(struct folder) + count * sizeof(struct member));

    bool succeeded = capture->folder != NULL || reader_fail(capture, "%s", strerror(ENOMEM));
    for (int i = 0; i < count; i++) {
        char member[PATH_MAX + NAME_MAX + 2];

        snprintf(member, sizeof member, "%s/%s", path, entries[i]->d_name);
        succeeded = succeeded && consider(capture, member);
        free(entries[i]);
    }
    free((void *)entries);
    return succeeded;
}

bool folder_begin(struct capture *capture, const char *path)
{
    reader_reset(capture, path);
    if (!find_members(capture, path))
        return false;

    struct folder *folder = capture->folder;
    if (folder->count == 0) {
        reader_reset(capture, path);
        return reader_fail(capture, "is a folder that holds no capture");
    }
    qsort(folder->members, folder->count, sizeof *folder->members, by_first_frame);
    return reader_begin(capture, folder->members[folder->begun++].path);
}

static void sum_up(struct capture *capture)
{
    const struct folder *folder = capture->folder;

    if (folder->damaged + folder->skipped > 1)
        snprintf(capture->problem, CAPTURE_ERROR_SIZE, "%.*s; in all, %zu damaged and %zu skipped",
                 LONGEST_PROBLEM, folder->damaged ? folder->first_damage : folder->first_skipped,
                 folder->damaged, folder->skipped);
    else if (folder->skipped)
        snprintf(capture->problem, CAPTURE_ERROR_SIZE, "%.*s, and was skipped", LONGEST_PROBLEM,
                 folder->first_skipped);
    else
        memcpy(capture->problem, folder->first_damage, CAPTURE_ERROR_SIZE);
}

bool folder_next(struct capture *capture, struct capture_frame *frame)
{
    struct folder *folder = capture->folder;

    while (!capture->failed && folder->begun <= folder->count) {
        if (capture->problem[0] != '\0' && folder->damaged++ == 0)
            memcpy(folder->first_damage, capture->problem, CAPTURE_ERROR_SIZE);
        if (folder->begun++ == folder->count) {
            sum_up(capture);
            break;
        }
        folder->bytes_done += folder->members[folder->begun - 2].size;
        if (reader_begin(capture, folder->members[folder->begun - 1].path) &&
            capture->next(capture, frame))
            return true;
    }
    return false;
}

uint64_t folder_bytes_done(const struct folder *folder)
{
    return folder->bytes_done;
}

uint64_t folder_size(const struct folder *folder)
{
    return folder->size;
}

void folder_free(struct folder *folder)
{
    for (size_t i = 0; folder != NULL && i < folder->count; i++)
        free(folder->members[i].path);
    free(folder);
}
