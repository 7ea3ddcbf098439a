#include "targets/dpdk/p4/worker.h"

static void add_one(_Atomic uint64_t *own_count, memory_order order)
{
    atomic_store_explicit(own_count, atomic_load_explicit(own_count, memory_order_relaxed) + 1,
                          order);
}

static void adopt(struct p4_worker *worker, const struct p4_version *version)
{
    struct p4_version adopted = *version;

    for (size_t i = 0; i < P4_TABLE_SLOTS; i++)
        if (worker->is_overridden[i])
            memcpy(adopted.default_actions[i], worker->version.default_actions[i],
                   sizeof adopted.default_actions[i]);
    worker->version = adopted;
}

void p4_worker_enter(struct p4_worker *worker)
{
    /* Either a load sees that this worker has entered, or the worker sees the load's version. */
    atomic_fetch_add(&worker->crossings, 1);

    const struct p4_version *current = atomic_load(&worker->pipeline->current);

    if (current->number != worker->version.number)
        adopt(worker, current);
}

void p4_worker_leave(struct p4_worker *worker)
{
    add_one(&worker->crossings, memory_order_release);
}

bool p4_worker_override(struct p4_worker *worker, uint32_t table_id, uint32_t action_id,
                        const uint64_t *parameters)
{
    const struct p4_table_description *table = p4_find_table(table_id);
    const struct p4_action_description *action = table ? p4_find_action(table, action_id) : NULL;

    if (!action || table->const_default)
        return false;

    uint64_t *words = worker->version.default_actions[p4_table_index(table)];

    worker->is_overridden[p4_table_index(table)] = true;
    *words++ = (uint64_t)(action - table->actions);
    for (size_t i = 0; i < action->parameter_count; i++) {
        unsigned width = action->parameter_widths[i];

        if (width > 64) {
            *words++ = *parameters++ & (uint64_t)p4_ones(width - 64);
            width = 64;
        }
        *words++ = *parameters++ & (uint64_t)p4_ones(width);
    }
    return true;
}

struct p4_saved_packet *p4_worker_copy(struct p4_worker *worker, enum p4_instance_type type,
                                       uint32_t list)
{
    const struct p4_replicas *replicas = &worker->version.replicas;
    size_t first = worker->copy_count;

    for (size_t i = p4_replicas_start(replicas, list);
         i < replicas->count && replicas->items[i].list == list; i++) {
        if (worker->copy_count == P4_COPY_SLOTS) {
            add_one(&worker->lost_copies, memory_order_relaxed);
            continue;
        }

        struct p4_copy *copy = &worker->copies[worker->copy_count++];

        copy->type = type;
        copy->replica = replicas->items[i];
        copy->saved = &worker->saved[first];
    }
    return worker->copy_count > first ? &worker->saved[first] : NULL;
}

uint8_t *p4_worker_stage_digest(struct p4_worker *worker, uint32_t id, uint64_t nanoseconds,
                                size_t size)
{
    struct p4_digest *digest = &worker->staged_digest;

    digest->size = (uint16_t)(P4_DIGEST_HEAD_BYTES + size);
    p4_store_32(digest->bytes, id);
    p4_store_64(digest->bytes + sizeof id, nanoseconds);
    return memset(digest->bytes + P4_DIGEST_HEAD_BYTES, 0, size);
}

void p4_worker_send_digest(struct p4_worker *worker)
{
    uint64_t made = atomic_load_explicit(&worker->digests_made, memory_order_relaxed);
    uint64_t taken = atomic_load_explicit(&worker->digests_taken, memory_order_acquire);

    if (made - taken == P4_DIGEST_SLOTS) {
        add_one(&worker->lost_digests, memory_order_relaxed);
        return;
    }
    worker->digests[made % P4_DIGEST_SLOTS] = worker->staged_digest;
    add_one(&worker->digests_made, memory_order_release);
}

/* SplitMix64. */
uint64_t p4_worker_random(struct p4_worker *worker, uint64_t low, uint64_t high)
{
    uint64_t mixed = worker->random_state += 0x9e3779b97f4a7c15U;

    mixed = (mixed ^ mixed >> 30) * 0xbf58476d1ce4e5b9U;
    mixed = (mixed ^ mixed >> 27) * 0x94d049bb133111ebU;
    mixed ^= mixed >> 31;
    return low + (uint64_t)(((p4_uint128)(high - low) + 1) * mixed >> 64);
}
