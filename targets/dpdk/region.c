#include "targets/dpdk/region.h"

#include <errno.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/stat.h>

#define HUGE_PAGE ((size_t)2 << 20)
#define INTERVALS_AHEAD 3
#define MOST_BYTES_AHEAD ((size_t)128 << 20)

static size_t whole_pages(size_t size)
{
    return (size / HUGE_PAGE + 1) * HUGE_PAGE;
}

bool region_reserve(struct region *region, size_t size)
{
    size_t mapped = whole_pages(size);
    uint8_t *start = mmap(NULL, mapped + HUGE_PAGE, PROT_READ | PROT_WRITE,
                          MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (start == MAP_FAILED)
        return false;

    size_t misalignment = -(uintptr_t)start % HUGE_PAGE;
    if (misalignment)
        munmap(start, misalignment);
    munmap(start + misalignment + mapped, HUGE_PAGE - misalignment);
    *region = (struct region){.start = start + misalignment, .size = size};
    /* Small pages are only slower. */
    (void)madvise(region->start, mapped, MADV_HUGEPAGE);
    return true;
}

bool region_load(struct region *region, const char *path)
{
    FILE *file = fopen(path, "rbe");
    if (!file)
        return false;

    struct stat status;
    errno = EIO;
    bool loaded = !fstat(fileno(file), &status) && region_reserve(region, status.st_size) &&
                  fread(region->start, 1, region->size, file) == region->size;
    int cause = errno;
    (void)fclose(file);
    errno = cause;
    return loaded;
}

void region_anticipate(struct region *region, size_t used)
{
    size_t growth = used - region->used_before, from = used - used % HUGE_PAGE;
    size_t ahead = MIN(INTERVALS_AHEAD * growth, MOST_BYTES_AHEAD);

    region->used_before = used;
    /* It changes no byte. A kernel that is too old for it leaves the pages to their first use. */
    if (growth >= HUGE_PAGE)
        (void)madvise((uint8_t *)region->start + from, MIN(used + ahead, region->size) - from,
                      MADV_POPULATE_WRITE);
}

void region_release(struct region *region)
{
    if (region->start)
        munmap(region->start, whole_pages(region->size));
    *region = (struct region){0};
}
