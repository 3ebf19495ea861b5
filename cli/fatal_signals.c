#include "fatal_signals.h"

#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "staged_file.h"

/* Each side sets its own and then reads the other, so at least one of them acts. */
static atomic_int holds, received;

static void die_if_due(void)
{
    const int signal_number = received;
    if (signal_number == 0 || holds > 0) return;
    staged_remove_unfinished(); // NOLINT(bugprone-signal-handler): it only unlinks.
    signal(signal_number, SIG_DFL);
    raise(signal_number);
}

void fatal_signal_obey(int signal_number)
{
    received = signal_number;
    die_if_due();
}

void fatal_signals_catch(void)
{
    /* The last two come from libhdf5, when it runs out of memory. */
    static const int fatal[] = {SIGINT,  SIGTERM, SIGHUP,  SIGQUIT, SIGUSR1, SIGUSR2,
                                SIGALRM, SIGXCPU, SIGPIPE, SIGBUS,  SIGSEGV, SIGABRT};
    for (size_t k = 0; k < sizeof fatal / sizeof *fatal; k++) {
        struct sigaction present;
        if (sigaction(fatal[k], NULL, &present) == 0 && present.sa_handler == SIG_DFL)
            signal(fatal[k], fatal_signal_obey);
    }
    signal(SIGXFSZ, SIG_IGN); /* The write then fails, and says why. */

    static bool watches_exit; /* OpenMP calls exit() when it cannot start a thread. */
    if (!watches_exit) watches_exit = atexit(staged_remove_unfinished) == 0;
}

void fatal_signals_hold(void)
{
    /* Another thread may be removing the files already, and would miss a new one. */
    if (holds++ == 0 && received) fatal_signals_release();
}

void fatal_signals_release(void)
{
    holds--;
    die_if_due();
}
