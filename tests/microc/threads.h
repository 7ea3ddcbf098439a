/* Cooperative threads, as on the card. */
#ifndef WEIR_TEST_THREADS_H
#define WEIR_TEST_THREADS_H

/* Returns when `count` threads have each finished `work`. They switch at each weir_yield. */
void run_threads(int count, void (*work)(void));

#endif
