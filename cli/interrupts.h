/*
 * Lets a long job come to a safe stop on SIGINT, SIGTERM, SIGHUP, SIGUSR1 or SIGUSR2, instead of
 * dying at once.
 */
#ifndef CLI_INTERRUPTS_H
#define CLI_INTERRUPTS_H

/*
 * Between these, the first such signal is only noted. A second one still kills, unless a launcher
 * of ranks may have repeated it. SIGPIPE is ignored, since Ctrl-C also ends the reader of a pipe,
 * and a message to it must not prevent that stop.
 */
void interrupts_defer(void);
void interrupts_restore(void);

/* The signal that this process has noted, or 0. */
int interrupt_pending(void);

/* "SIGTERM" and the like. */
const char *interrupt_name(int signal_number);

#endif
