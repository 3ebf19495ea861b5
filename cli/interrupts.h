/* Lets a long job come to a safe stop on SIGINT, SIGTERM or SIGHUP, instead of dying at once. */
#ifndef CLI_INTERRUPTS_H
#define CLI_INTERRUPTS_H

/* Between these, the first such signal is only noted. A second one still kills. */
void interrupts_defer(void);
void interrupts_restore(void);

/* The name of the signal that was noted, or NULL. */
const char *interrupt_pending(void);

#endif
