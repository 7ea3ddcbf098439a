/* Puts one side's segments in order, and shows the filter each byte once. */
#ifndef WEIR_MICROC_STREAM_H
#define WEIR_MICROC_STREAM_H

#include "microc/dpi.h"

/* Begins a side's stream at `start`. It must hold no bytes after its edge. */
void weir_stream_open(weir_job_ptr job, weir_side_ptr side, uint32_t start);

/* Notes the packet's ACK and FIN. */
void weir_stream_track(weir_job_ptr job);

/* Stores and filters the payload. False if the packet must not be forwarded. */
int weir_stream_segment(weir_job_ptr job);

/* If early bytes wait, how far past the edge no hole will be seen filled. Else 0. */
uint32_t weir_stream_overdue(weir_job_ptr job, weir_side_ptr side, weir_side_ptr receiver);

/* Skips one such hole of the job's own side, and filters what follows. False if there is none. */
int weir_stream_skip_gap(weir_job_ptr job);

/* Describes the last bytes in order as a window once more, new from the latest turn on. */
void weir_stream_repeat_window(weir_job_ptr job);

/* Frees the bytes that no window, retransmission or fetch can still need. */
void weir_stream_trim(weir_job_ptr job, weir_side_ptr side, weir_side_ptr receiver);

/* Frees all of a side's bytes, needed or not. */
void weir_stream_forget(weir_job_ptr job, weir_side_ptr side);

/* Whether both ends have acknowledged the other's FIN. */
int weir_stream_is_closed(weir_job_ptr job);

/* Sets the message's `stream_size` values. */
void weir_stream_report_sizes(weir_job_ptr job);

#endif
