/* libFuzzer's way in. Limits count processor time, so a busy machine gives the same run. */
#include <signal.h>
#include <stdlib.h>
#include <sys/time.h>
#include <unistd.h>

#include "fuzz.h"

enum { SECONDS_FOR_AN_INPUT = 20 };

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

/* libFuzzer takes SIGUSR1 as a request to print its totals and stop. */
static void end_run(int signal_number)
{
    (void)signal_number;
    raise(SIGUSR1);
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
    fuzz_run(bytes, size);
    setitimer(ITIMER_PROF, &(struct itimerval){0}, NULL);
    return 0;
}
