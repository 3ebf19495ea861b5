/* libFuzzer's way in. Limits count processor time, so a busy machine gives the same run. */
#include <signal.h>
#include <stdlib.h>
#include <sys/time.h>
#include <unistd.h>

#include "fuzz.h"

static const int signals[] = {SIGINT, SIGTERM, SIGUSR1};

enum { SIGNALS = sizeof signals / sizeof *signals, SECONDS_FOR_AN_INPUT = 20 };

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

static volatile sig_atomic_t is_time_up;

static void end_run(int signal_number)
{
    (void)signal_number;
    is_time_up = true;
}

/* It keeps the input that was running at an abort. */
static void report_slow_input(int signal_number)
{
    static const char message[] = "the input takes too long\n";
    (void)signal_number, (void)!write(STDERR_FILENO, message, sizeof message - 1);
    abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    signal(SIGXCPU, end_run);
    signal(SIGPROF, report_slow_input);
    setitimer(ITIMER_PROF, &(struct itimerval){.it_value.tv_sec = SECONDS_FOR_AN_INPUT}, NULL);

    /* A command that fails may leave libFuzzer's signals with its own handlers. */
    struct sigaction actions[SIGNALS];
    for (int k = 0; k < SIGNALS; k++) sigaction(signals[k], NULL, &actions[k]);
    fuzz_run(bytes, size);
    for (int k = 0; k < SIGNALS; k++) sigaction(signals[k], &actions[k], NULL);
    setitimer(ITIMER_PROF, &(struct itimerval){0}, NULL);

    /* It has libFuzzer print its totals and stop. */
    if (is_time_up) raise(SIGUSR1);
    return 0;
}
