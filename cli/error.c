#include "error.h"

#include <stdarg.h>
#include <stdio.h>

#include "formats/text.h"
#include "progress.h"

static cli_exit exit_status;
static char message[1024];
static void (*say_first)(void);
static bool holds_errors;

void cli_before_error(void (*say)(void))
{
    say_first = say;
}

void cli_hold_errors(void)
{
    holds_errors = true;
}

void cli_print_held_error(const char *ending)
{
    if (say_first) say_first();
    progress_clear();
    fprintf(stderr, "pentad: %s%s\n", message, ending);
}

void cli_error(cli_exit status, const char *format, ...)
{
    if (exit_status != CLI_EXIT_OK) return;
    exit_status = status;

    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);

    /* It may quote a file, whose line breaks and escape codes must not reach the terminal. */
    text_make_printable(message);
    if (!holds_errors) cli_print_held_error("");
}

cli_exit cli_exit_status(void)
{
    return exit_status;
}

const char *cli_error_message(void)
{
    return message;
}

void cli_error_reset(void)
{
    exit_status = CLI_EXIT_OK;
    message[0] = '\0';
}

bool cli_check(pentad_status status, const char *subject)
{
    if (status == PENTAD_OK) return true;
    const bool has_subject = subject && status != PENTAD_ERROR_DEVICE;
    cli_error(status == PENTAD_ERROR_NOT_CONVERGED ? CLI_EXIT_UNVERIFIED : CLI_EXIT_FAILED,
              "%s%s%s", has_subject ? subject : "", has_subject ? ": " : "", pentad_last_error());
    return false;
}
