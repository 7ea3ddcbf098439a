/* Evaluates the rules on a suspect whose window is there, and acts on those that match. */
#ifndef WEIR_HOST_INSPECTOR_H
#define WEIR_HOST_INSPECTOR_H

#include "host_fullmatch/bank.h"
#include "host_fullmatch/flows.h"
#include "host_fullmatch/output/eve.h"
#include "host_fullmatch/policy.h"

struct inspector;

/* With `expects_reloads`, parsers keep bodies that only later rules may read. */
struct inspector *inspector_open(const struct host_config *config, bool expects_reloads,
                                 struct flows *flows, struct eve *eve, struct counters *counters);
void inspector_close(struct inspector *inspector);

/* Forgets its earlier banks and policy. One bank may be NULL. */
void inspector_adopt(struct inspector *inspector, struct bank *const banks[BANKS],
                     const struct policy *policy);

/* Turns to the rules of that generation. If they are not loaded it takes the newest, and returns
 * false. */
bool inspector_select(struct inspector *inspector, uint8_t generation);

/* The gates that a verdict of that generation opens. */
uint32_t inspector_gates(struct inspector *inspector, struct flow *flow, uint8_t generation);

#endif
