/* Evaluates the rules on a suspect whose window is there, and acts on those that match. */
#ifndef WEIR_HOST_INSPECTOR_H
#define WEIR_HOST_INSPECTOR_H

#include "host_fullmatch/counters.h"
#include "host_fullmatch/flows.h"
#include "host_fullmatch/output/eve.h"
#include "host_fullmatch/window.h"

struct inspector;

struct inspector *inspector_open(const struct db_image *db, struct flows *flows, struct eve *eve,
                                 struct counters *counters, char error[HOST_ERROR_SIZE]);
void inspector_close(struct inspector *inspector);

#endif
