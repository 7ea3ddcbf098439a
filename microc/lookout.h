/* Scans a followed side in its parser's place: a plain body, or commands that seldom matter. */
#ifndef WEIR_MICROC_LOOKOUT_H
#define WEIR_MICROC_LOOKOUT_H

#include "microc/dpi.h"

#define WEIR_SCANS_FOR_PARSERS (WEIR_WITH_FILTER && WEIR_WITH_BODIES)

/* All but the first two functions are only for a side that has one. */
#define WEIR_HAS_SCAN(side) (WEIR_SCANS_FOR_PARSERS && (side)->scan)

/* Begins, keeps or ends the scans of both sides, as a verdict says. Needs both locks. */
void weir_lookout_obey(weir_job_ptr job);

/* The blocks set aside for bytes that the host may yet need, and only a scan keeps. */
uint32_t weir_lookout_reserved(weir_job_ptr job, weir_flow_ptr flow);

/* Scans the window's new bytes. True if the parser can do without them. */
int weir_lookout_spares(weir_job_ptr job);

/* Tells the parser, in a suspect that is on its way to it, of the bytes that it was spared. */
void weir_lookout_report(weir_job_ptr job);

/* Whether the host has ended the side's scan, and has yet to hear of such bytes. */
int weir_lookout_is_due(weir_job_ptr job, weir_side_ptr side);

/* Lowers `keep` to the first byte that the scan needs. Frees a scan that has no more use. */
uint32_t weir_lookout_keep(weir_job_ptr job, weir_side_ptr side, uint32_t keep);

/* Whether the job's side holds a body, and so much else that it may have to give way. */
int weir_lookout_is_at_risk(weir_job_ptr job);

void weir_lookout_free(weir_job_ptr job, weir_side_ptr side);

#endif
