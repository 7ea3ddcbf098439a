/* A file that is written in whole lines, and that remembers why some were lost. */
#ifndef WEIR_OUTPUT_LOG_FILE_H
#define WEIR_OUTPUT_LOG_FILE_H

#include "host_fullmatch/host.h"
#include "host_fullmatch/output/text.h"

struct log_file {
    struct text unwritten;
    char *path; /* NULL unless it is open. */
    int descriptor;
    int first_error;
};

/* `file` begins zeroed. Empties the file. Returns false with one line in `error`. */
bool log_file_open(struct log_file *file, const char *path, char error[HOST_ERROR_SIZE]);

void log_file_flush(struct log_file *file);

/* Returns false, with one line in `error`, if lines were lost. Takes a file that never opened. */
bool log_file_close(struct log_file *file, char error[HOST_ERROR_SIZE]);

#endif
