/* A file that several threads append whole lines to, and that remembers why some were lost. */
#ifndef WEIR_OUTPUT_LOG_FILE_H
#define WEIR_OUTPUT_LOG_FILE_H

#include "host_fullmatch/host.h"
#include "host_fullmatch/output/text.h"

struct log_file;

/* Empties the file, unless the group is live. Returns NULL with one line in `error`. */
struct log_file *log_file_open(const char *path, const struct host_group_config *config,
                               char error[HOST_ERROR_SIZE]);

/* Empties `lines`. On live ports they only join a queue, so this never waits for the file. */
void log_file_take(struct log_file *file, struct text *lines);

/* Lines that are taken from now on go to what the path names now. */
bool log_file_reopen(struct log_file *file, char error[HOST_ERROR_SIZE]);

uint64_t log_file_lines_lost(struct log_file *file);

/* Returns false, with one line in `error`, if lines were lost. Takes NULL. */
bool log_file_close(struct log_file *file, char error[HOST_ERROR_SIZE]);

#endif
