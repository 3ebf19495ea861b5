/* Lets a long job come to a safe stop on SIGINT, SIGTERM or SIGHUP, instead of dying at once. */
#ifndef CLI_INTERRUPTS_H
#define CLI_INTERRUPTS_H

/*
 * Between these, the first such signal is only noted. A second one still kills. SIGPIPE is ignored,
 * since Ctrl-C also ends the reader of a pipe, and a message to it must not prevent that stop.
 */
void interrupts_defer(void);
void interrupts_restore(void);

/* The name of the signal that was noted, or NULL. */
const char *interrupt_pending(void);

/* Ends the command as that signal would have. */
void interrupt_obey(void);

#endif
