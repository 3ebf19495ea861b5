/*
 * How the command fails. A function that can fail gives false, or NULL, after it has printed the
 * one line that says why; its callers only pass the failure up.
 */
#ifndef CLI_ERROR_H
#define CLI_ERROR_H

#include <pentad/core.h>

typedef enum cli_exit {
    CLI_EXIT_OK = 0,
    CLI_EXIT_FAILED = 1,
    CLI_EXIT_USAGE = 2,
    CLI_EXIT_UNVERIFIED = 3 /* Or not converged. */
} cli_exit;

/* Only the first error of a run is printed, and it sets the exit status. */
void cli_error(cli_exit status, const char *format, ...) __attribute__((format(printf, 2, 3)));
cli_exit cli_exit_status(void);

/* Has `say` called before that error is printed, which so stays the last line. */
void cli_before_error(void (*say)(void));

/* From here on that error is not printed at once, since of several ranks only one may speak. */
void cli_hold_errors(void);
void cli_print_held_error(const char *ending);

/* For tests, which make many errors in one run. */
const char *cli_error_message(void);
void cli_error_reset(void);

/* Write "FILE: line N: the cause; what to do". Both give false. */
#define cli_fail(...) (cli_error(CLI_EXIT_FAILED, __VA_ARGS__), false)
#define cli_fail_usage(...) (cli_error(CLI_EXIT_USAGE, __VA_ARGS__), false)

/* Passes on the library's message, after `subject` (a file's name) unless that is NULL. */
bool cli_check(pentad_status status, const char *subject);

#endif
