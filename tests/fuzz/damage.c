#include "tests/fuzz/damage.h"

#include <limits.h>
#include <rte_common.h>

#include "targets/dpdk/sieve.h"
#include "targets/hosted/tables.h"
#include "tests/fuzz/check.h"

#define IMAGE_ALIGNMENT 64
#define NEXT_GENERATION 1

enum image {
    TABLES,
    CLASSIFIERS,
    DATABASE,
    IMAGES
};
enum change {
    SET_SMALL,
    ADD_SMALL,
    SET_WORD,
    FLIP_BIT,
    CHANGES
};

struct patch {
    uint8_t section;
    uint8_t change;
    uint16_t word;
    uint32_t value;
};

static struct region sound[IMAGES];
static uint32_t *damaged;
static struct sieve *sieves;

void damage_open(const char *folder)
{
    static const char *const names[IMAGES] = {"tables", "classifiers", "database"};
    char path[PATH_MAX];

    for (enum image image = 0; image < IMAGES; image++) {
        (void)snprintf(path, sizeof path, "%s/%s", folder, names[image]);
        CHECK(region_load(&sound[image], path));
    }
}

/* Sections differ in size a thousandfold, so a patch names one. The list of them counts as 0. */
static void apply(struct patch patch, const struct region *image)
{
    const uint32_t *head = image->start;
    uint32_t count = head[1], section = patch.section % (count + 1);
    uint32_t first = section ? head[2 * section] / 4 : 0;
    uint32_t end = (section < count ? head[2 * section + 2] : image->size) / 4;

    if (first == end)
        return;
    uint32_t *word = damaged + first + patch.word % (end - first);
    switch (patch.change % CHANGES) {
    case SET_SMALL:
        *word = (int32_t)(int8_t)patch.value;
        break;
    case ADD_SMALL:
        *word += (int8_t)patch.value;
        break;
    case SET_WORD:
        *word = patch.value;
        break;
    default:
        *word ^= 1u << patch.value % 32;
    }
}

static bool load_on_nic(enum image image, struct weir_bank *bank)
{
    if (weir_bank_open(bank, image == TABLES ? damaged : sound[TABLES].start, sound[TABLES].size,
                       image == CLASSIFIERS ? damaged : sound[CLASSIFIERS].start,
                       sound[CLASSIFIERS].size))
        return false;
    CHECK(sieves_make(&bank->tables, &sieves));
    bank->sieves = sieves;
    return true;
}

static bool load_on_host(void)
{
    struct host_rules rules = {NEXT_GENERATION, damaged, sound[DATABASE].size};
    char error[HOST_ERROR_SIZE];

    return host_group_load(rig.matcher.group, rules, error);
}

void damage_load(uint8_t image, struct bytes patches)
{
    struct weir_bank *banks = rig.core->engine.config.banks;
    struct patch patch;

    if (damaged)
        return;
    image %= IMAGES;
    CHECK(!posix_memalign((void **)&damaged, IMAGE_ALIGNMENT, sound[image].size));
    memcpy(damaged, sound[image].start, sound[image].size);
    for (uint32_t at = 0; at + sizeof patch <= patches.length; at += sizeof patch) {
        memcpy(&patch, patches.data + at, sizeof patch);
        apply(patch, &sound[image]);
    }
    banks[NEXT_GENERATION] = banks[0];
    if (image == DATABASE ? load_on_host() : load_on_nic(image, &banks[NEXT_GENERATION]))
        rig_use_generation(NEXT_GENERATION);
}

void damage_end(void)
{
    char error[HOST_ERROR_SIZE];

    if (!damaged)
        return;
    CHECK(host_group_free(rig.matcher.group, NEXT_GENERATION, error));
    sieves_free(sieves);
    free(damaged);
    sieves = NULL;
    damaged = NULL;
}
