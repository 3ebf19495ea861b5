/* Has the signals that end the command remove its hidden files first. */
#ifndef CLI_FATAL_SIGNALS_H
#define CLI_FATAL_SIGNALS_H

/* A signal that is ignored, or has a handler, is left so. */
void fatal_signals_catch(void);

/* Ends the command as the signal would have. It returns only while signals are held. */
void fatal_signal_obey(int signal_number);

/*
 * Between these a hidden file may exist that is not yet listed for removal, so the end waits. A
 * mask would not do, since any thread may take a signal. Pairs may nest, and keep errno.
 */
void fatal_signals_hold(void);
void fatal_signals_release(void);

#endif
