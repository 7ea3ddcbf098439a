/* Where each raw rule's literal stands among its tests. With that, the places at which a scan has
 * found the literal bound the rule's search. */
#ifndef WEIR_HOST_FOOTINGS_H
#define WEIR_HOST_FOOTINGS_H

#include <stdbool.h>

#include "host_fullmatch/database.h"

struct footing {
    bool is_known;
    uint8_t step;   /* A content, wherever it matches, has a find of the literal */
    uint8_t offset; /* this far into it. */
};

/* One for each `db_rule_ref`. To be freed with `free`. NULL when memory is out. */
struct footing *footings_find(const struct db_image *db);

#endif
