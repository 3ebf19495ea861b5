/* A line on the terminal that shows how far a long computation is. */
#ifndef CLI_PROGRESS_H
#define CLI_PROGRESS_H

#include <pentad/core.h>

/* Shows the progress of the context's calls, if standard error is a terminal. */
void progress_watch(pentad_context *ctx);

void progress_clear(void);

#endif
