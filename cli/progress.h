/* A line on the terminal that shows how far a long computation is. */
#ifndef CLI_PROGRESS_H
#define CLI_PROGRESS_H

#include <pentad/core.h>

/* Shows the progress of the context's calls, if standard error is a terminal. */
void progress_watch(pentad_context *ctx);

/* For a callback that stands in for that one: shows the share of the call that is done. */
void progress_show(double fraction);

/* For a job of many calls: those that follow do its share from `first` to `last`, of 0 to 1. */
void progress_part(double first, double last);

/* For a stream, whose end is unknown: how many `items` it has given. */
void progress_count(int64_t count, const char *items);

/* For a solve, whose end is unknown: its latest residual, after `label` unless that is NULL. */
void progress_residual(const char *label, int iteration, double residual);

/* For a simulation: the time that it has reached, and its share done since the first such call. */
void progress_simulation(double time, double fraction);

/* Clears the line, unless more parts are to come. */
void progress_end_call(void);

void progress_clear(void);

/* Seconds of wall time since some moment. A signal handler may ask. */
double progress_clock(void);

#endif
