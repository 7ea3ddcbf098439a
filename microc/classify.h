/* Runs the classifiers of the packet's rule set. Their matches are final and need no host. */
#ifndef WEIR_MICROC_CLASSIFY_H
#define WEIR_MICROC_CLASSIFY_H

#include "microc/dpi.h"

#define WEIR_MAY_CLASSIFY(job) \
    (WEIR_WITH_CLASSIFIERS && (job)->request->rule_set < (job)->bank->classifiers.automaton_count)

/* Needs WEIR_MAY_CLASSIFY. Reads the bytes of a STREAM or LONE view, and adds their matches to the
 * message, which takes them to the host and back, and to the job's own side. */
void weir_classify(weir_job_ptr job, uint32_t views);

#endif
