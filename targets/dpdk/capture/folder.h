/* A folder of captures, read as one. */
#ifndef WEIR_CAPTURE_FOLDER_H
#define WEIR_CAPTURE_FOLDER_H

#include "targets/dpdk/capture/reader.h"

/* Finds the folder's captures, and begins the earliest. Returns false with `problem` set. */
bool folder_begin(struct capture *capture, const char *path);

/* Follows the last frame of a file. After the last file, `problem` sums up those of them all. */
bool folder_next(struct capture *capture, struct capture_frame *frame);

uint64_t folder_bytes_done(const struct folder *folder);
uint64_t folder_size(const struct folder *folder);
void folder_free(struct folder *folder);

#endif
