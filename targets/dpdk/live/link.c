#include "targets/dpdk/live/link.h"

#include <errno.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

/* The size of the memory goes with the descriptors, so that two builds cannot misread each other.
 */
struct gift {
    uint64_t size;
    struct iovec vector;
    struct msghdr message;
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof((struct link *)0)->descriptors)];
};

static size_t memory_size(const struct link *link)
{
    return link->lane_count * sizeof *link->lanes;
}

static size_t descriptors_size(const struct link *link)
{
    return (1 + 2 * (size_t)link->lane_count) * sizeof(int);
}

static bool map(struct link *link)
{
    link->lanes = mmap(NULL, memory_size(link), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_POPULATE,
                       link->descriptors[0], 0);
    return link->lanes != MAP_FAILED;
}

bool link_create(struct link *link, uint32_t lane_count)
{
    link->lane_count = lane_count;
    for (uint32_t i = 1; i <= 2 * lane_count; i++)
        if ((link->descriptors[i] = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) < 0)
            return false;
    link->descriptors[0] = memfd_create("weir-link", MFD_CLOEXEC);
    return link->descriptors[0] >= 0 &&
           !ftruncate(link->descriptors[0], (off_t)memory_size(link)) && map(link);
}

static struct cmsghdr *wrap(struct gift *gift, const struct link *link)
{
    *gift = (struct gift){.size = memory_size(link), .vector = {&gift->size, sizeof gift->size}};
    gift->message = (struct msghdr){.msg_iov = &gift->vector,
                                    .msg_iovlen = 1,
                                    .msg_control = gift->control,
                                    .msg_controllen = CMSG_SPACE(descriptors_size(link))};
    return (struct cmsghdr *)gift->control;
}

bool link_give(const struct link *link, int connection)
{
    struct gift gift;
    struct cmsghdr *rights = wrap(&gift, link);

    *rights = (struct cmsghdr){.cmsg_len = CMSG_LEN(descriptors_size(link)),
                               .cmsg_level = SOL_SOCKET,
                               .cmsg_type = SCM_RIGHTS};
    memcpy(CMSG_DATA(rights), link->descriptors, descriptors_size(link));
    return sendmsg(connection, &gift.message, 0) == sizeof gift.size;
}

bool link_take(struct link *link, uint32_t lane_count, int connection)
{
    struct gift gift;

    link->lane_count = lane_count;
    struct cmsghdr *rights = wrap(&gift, link);
    ssize_t received = recvmsg(connection, &gift.message, MSG_CMSG_CLOEXEC);
    if (received < 0)
        return false;
    errno = EPROTO;
    if (received != sizeof gift.size || gift.size != memory_size(link) ||
        rights->cmsg_len != CMSG_LEN(descriptors_size(link)))
        return false;
    memcpy(link->descriptors, CMSG_DATA(rights), descriptors_size(link));
    return map(link);
}
