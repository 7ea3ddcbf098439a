/* What the SDK's firmware calls. */
#include <nfp/mem_bulk.h>
#include <pif_plugin.h>

#include "targets/nfp/plugin/variables.h"

#define CONFIG (weir_engine.config)

#define BANK_WORD(name) (offsetof(struct weir_bank_control, name) / 4)

void pif_plugin_init_master(void)
{
    weir_zero(&weir_engine, sizeof weir_engine);
    weir_zero(weir_buckets, sizeof weir_buckets);
    weir_zero(weir_flows, sizeof weir_flows);
    weir_zero(weir_blocks, sizeof(struct weir_block));
    CONFIG.buckets = weir_buckets;
    CONFIG.bucket_mask = WEIR_BUCKETS - 1;
    CONFIG.flows = weir_flows;
    CONFIG.blocks = weir_blocks;
    CONFIG.block_count = WEIR_BLOCKS;

    WEIR_DESCRIBE_FIRMWARE(weir_firmware)
    weir_firmware.stages_at = offsetof(struct weir_engine, stages);
    weir_firmware.counters_at = offsetof(struct weir_engine, counters);
    /* The host loads no bank before it sees this, and no packet meets the engine without one. */
    weir_firmware.format = WEIR_FIRMWARE_FORMAT;
}

void pif_plugin_init(void)
{
    weir_thread.job.engine = &weir_engine;
    weir_thread.job.scratch = &weir_scratch;
    weir_thread.job.frame = &weir_thread.frame;
}

/* Only the card knows what its pointers look like, so the first packets after a load make them.
 * Those that race here write the same values. */
static void open_bank(uint32_t number, uint32_t edition)
{
    WEIR_MEM struct weir_bank *bank = &CONFIG.banks[number];
    WEIR_MEM struct weir_bank_control *control = &weir_control.banks[number];
    WEIR_MEM uint8_t *image = weir_tables[number];

#define WORD(index) (((WEIR_MEM uint32_t *)image)[index])
#define OPEN(part, section, index)                                         \
    bank->part.section = (WEIR_MEM void *)(image + WORD(2 + 2 * (index))); \
    bank->part.section##_count = WORD(3 + 2 * (index));
    NIC_SECTIONS(OPEN, tables)
    if (WEIR_WITH_CLASSIFIERS) {
        image += control->classifiers_at;
        CLASSIFIER_SECTIONS(OPEN, classifiers)
    }
#undef OPEN
#undef WORD
    bank->edition = edition;

    CONFIG.midstream = weir_control.midstream;
    CONFIG.trust_checksums = weir_control.trust_checksums;
    CONFIG.send_everything = weir_control.send_everything;
    weir_copy(CONFIG.secret, weir_control.secret, sizeof CONFIG.secret);
    control->opened = edition;
}

/* False if the host has never loaded it. */
static int enter_bank(uint32_t number)
{
    __xread uint32_t control[sizeof(struct weir_bank_control) / 4];
    uint32_t edition;

    mem_read32(control, &weir_control.banks[number], sizeof control);
    edition = control[BANK_WORD(edition)];
    weir_thread.bank = number;
    weir_thread.hot = (WEIR_MEM uint16_t *)(weir_tables[number] + control[BANK_WORD(hot_at)]);
    if (edition != control[BANK_WORD(opened)])
        open_bank(number, edition);
    return edition != 0;
}

/* The engine works on the firmware's own copies of the three headers: local memory has no room for
 * a second set. */
int pif_plugin_weir_inspect(EXTRACTED_HEADERS_T *headers, MATCH_DATA_T *data)
{
    weir_job_ptr job = &weir_thread.job;

    (void)data;
    job->request = pif_plugin_hdr_readonly_get_request(headers);
    job->message = pif_plugin_hdr_get_host(headers);
    job->result = pif_plugin_hdr_get_result(headers);
    if (enter_bank(job->request->generation & 1)) {
        weir_frame_open(job->frame, job->message->kind == WEIR_KIND_WIRE ? 0 : WEIR_HOST_BYTES);
        weir_dpi(job);
    } else {
        WEIR_CLEAR_RESULT(job->result)
        job->result->next = job->request->enforce ? WEIR_NEXT_FAULT : WEIR_NEXT_POLICY;
    }
    return PIF_PLUGIN_RETURN_FORWARD;
}
