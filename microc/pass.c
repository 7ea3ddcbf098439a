#include "microc/pass.h"

#include "microc/store.h"

void weir_pass_begin(weir_job_ptr job, uint32_t views)
{
    const WEIR_LOCAL struct weir_host *message = job->message;

    job->views = views;
    if (views & WEIR_VIEW_STREAM) {
        job->from = message->new_from;
        job->to = message->window_to;
    } else {
        job->from = message->payload_at;
        job->to = message->payload_at + message->payload_length;
    }
}

uint32_t weir_pass_scan(weir_job_ptr job, uint32_t at, int in_lanes)
{
    WEIR_LOCAL struct weir_scan *scan = &job->scan;
    const WEIR_MEM uint8_t *bytes;
    uint32_t length = WEIR_MIN(job->to - at, WEIR_PIECE);
    uint32_t run;

    if (job->views & WEIR_VIEW_PACKET) {
        uint32_t offset = job->message->payload_offset + (at - job->from);

        bytes = weir_frame_bytes(job->frame, offset);
        run = weir_frame_run(job->frame, offset);
    } else {
        bytes = weir_store_bytes(job, at);
        run = WEIR_STORE_RUN(job, at);
    }
    length = WEIR_MIN(length, run);

    scan->next_hit = job->scratch->hits;
    if (WEIR_WITH_FILTER && WEIR_WITH_LANES && in_lanes)
        weir_find_literals(job, bytes, length);
    else
        weir_scan_lane(scan, bytes, 0, length);
    *scan->next_hit = 0;
    return length;
}
