#include "targets/dpdk/region.h"

#include <errno.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>

#define HUGE_PAGE ((size_t)2 << 20)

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

void region_release(struct region *region)
{
    if (region->start)
        munmap(region->start, whole_pages(region->size));
    *region = (struct region){0};
}
