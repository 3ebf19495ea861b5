#include "interrupts.h"

#include <signal.h>
#include <stdatomic.h>
#include <stddef.h>

#include "fatal_signals.h"
#include "progress.h"
#include "team.h"

static const struct {
    int number;
    const char *name;
} signals[] = {{SIGINT, "SIGINT"},
               {SIGTERM, "SIGTERM"},
               {SIGHUP, "SIGHUP"},
               {SIGUSR1, "SIGUSR1"},
               {SIGUSR2, "SIGUSR2"}};

enum { SIGNALS = sizeof signals / sizeof *signals };

/* timeout(1) signals the process and then its group. Signals this close are one request. */
static const double echo_seconds = 0.1;

static struct sigaction former[SIGNALS], former_for_pipes;
static atomic_int noted;
static _Atomic double noted_at;

static void note_or_die(int signal_number)
{
    const double now = progress_clock();
    if (noted == 0) {
        noted_at = now;
        noted = signal_number;
    } else if (now - noted_at > echo_seconds) {
        fatal_signal_obey(signal_number);
    }
}

/* A scheduler signals the ranks and mpirun, which passes its own on a second later. */
static void only_note(int signal_number)
{
    if (noted == 0) noted = signal_number;
}

void interrupts_defer(void)
{
    const struct sigaction noting = {.sa_handler = team_is_joined() ? only_note : note_or_die,
                                     .sa_flags = SA_RESTART};
    for (int k = 0; k < SIGNALS; k++) {
        sigaction(signals[k].number, NULL, &former[k]);
        if (former[k].sa_handler != SIG_IGN) sigaction(signals[k].number, &noting, NULL);
    }
    sigaction(SIGPIPE, &(struct sigaction){.sa_handler = SIG_IGN}, &former_for_pipes);
}

void interrupts_restore(void)
{
    for (int k = 0; k < SIGNALS; k++) sigaction(signals[k].number, &former[k], NULL);
    sigaction(SIGPIPE, &former_for_pipes, NULL);
}

int interrupt_pending(void)
{
    return noted;
}

const char *interrupt_name(int signal_number)
{
    for (int k = 0; k < SIGNALS; k++)
        if (signals[k].number == signal_number) return signals[k].name;
    return "a signal";
}
