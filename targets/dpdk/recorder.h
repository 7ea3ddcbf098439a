/* What `-w` writes. The wire's frames go to its file, and those of any other port, such as a
 * collector's, to NAME.portN.pcap beside it. */
#ifndef WEIR_DPDK_RECORDER_H
#define WEIR_DPDK_RECORDER_H

#include "targets/dpdk/capture/capture.h"
#include "targets/dpdk/options.h"
#include "targets/dpdk/p4/pipeline.h"

#define RECORDER_PORTS 512

struct recorder {
    const struct options *options;
    bool has_failed;
    bool was_tried[RECORDER_PORTS];
    struct capture_writer *writers[RECORDER_PORTS];
};

/* Both return false after saying why. */
bool recorder_open(struct recorder *recorder, const struct options *options);
bool recorder_close(struct recorder *recorder);

/* `cause` is the frame that was read last. */
void recorder_write(struct recorder *recorder, const struct p4_output *out,
                    const struct capture_frame *cause);

#endif
