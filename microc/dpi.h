/* The extern: one packet in, one result out. */
#ifndef WEIR_MICROC_DPI_H
#define WEIR_MICROC_DPI_H

#include "microc/scan.h"
#include "microc/state.h"

/* A thread's local state. The target sets the first six members. */
struct weir_job {
    weir_engine_ptr engine;
    WEIR_MEM struct weir_scratch *scratch;
    WEIR_LOCAL struct weir_frame *frame;
    const WEIR_LOCAL struct weir_dpi_request *request;
    WEIR_LOCAL struct weir_host *message; /* A suspect takes shape here. */
    WEIR_LOCAL struct weir_dpi_result *result;

    const WEIR_MEM struct weir_bank *bank;
    weir_flow_ptr flow;
    uint32_t locks;
    weir_side_ptr own; /* The side being inspected. */
    weir_side_ptr peer;
    uint32_t stage;

    /* The current pass, and what the filter needs for it. */
    uint32_t views;
    uint32_t from;
    uint32_t to;
    weir_watch_ptr watch;
    uint32_t facts;
    uint32_t source_groups;
    uint32_t destination_groups;
    uint32_t source_port;
    uint32_t destination_port;
    struct weir_scan scan;
};

typedef WEIR_LOCAL struct weir_job *weir_job_ptr;

#define WEIR_COUNT(job, name) weir_increment(&(job)->engine->counters[WEIR_COUNT_##name])

#define WEIR_TCP_FIN 0x01u
#define WEIR_TCP_SYN 0x02u
#define WEIR_TCP_RST 0x04u
#define WEIR_TCP_ACK 0x10u

/* Handles a frame from the wire, an offer, a fetch or a verdict, and fills the result. */
void weir_dpi(weir_job_ptr job);

#endif
