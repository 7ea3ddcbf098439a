#include "targets/dpdk/p4/description.h"

const struct p4_table_description *p4_find_table(uint32_t id)
{
    for (size_t i = 0; i < p4_program.table_count; i++)
        if (p4_program.tables[i].id == id)
            return &p4_program.tables[i];
    return NULL;
}

const struct p4_action_description *p4_find_action(const struct p4_table_description *table,
                                                   uint32_t id)
{
    for (size_t i = 0; i < table->action_count; i++)
        if (table->actions[i].id == id)
            return &table->actions[i];
    return NULL;
}

const struct p4_array_description *p4_find_array(const struct p4_array_list *list, uint32_t id)
{
    for (size_t i = 0; i < list->count; i++)
        if (list->items[i].id == id)
            return &list->items[i];
    return NULL;
}
