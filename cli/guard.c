#include "guard.h"

#include <signal.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "error.h"
#include "staged_file.h"
#include "team.h"

static const int signals[] = {SIGSEGV, SIGFPE, SIGABRT, SIGVTALRM};

enum { SIGNALS = sizeof signals / sizeof *signals, LEADERS_TURN_SECONDS = 4 };

static struct sigaction former[SIGNALS];
static const char *volatile guarded_file;
static volatile sig_atomic_t depth;
static timer_t timer;
static bool has_timer, is_limited;

static void say(const char *text)
{
    if (write(STDERR_FILENO, text, strlen(text)) < 0) _exit(CLI_EXIT_FAILED);
}

/* Outside a pair the fault is our own, and goes where it would have gone. */
static void give_up(int signal_number)
{
    if (depth == 0) {
        for (int k = 0; k < SIGNALS; k++) sigaction(signals[k], &former[k], NULL);
        if (signal_number != SIGSEGV) raise(signal_number); /* That one recurs on return. */
        return;
    }
    staged_remove_unfinished();
    if (!team_leads()) sleep(LEADERS_TURN_SECONDS); /* Its end, on the same file, ends this rank. */
    say("pentad: ");
    say(guarded_file);
    say(": is so damaged that reading it broke down; copy the file again\n");
    _exit(CLI_EXIT_FAILED);
}

static void prepare(void)
{
    /* A cycle in a file has the library recur until the stack is full. */
    static char spare_stack[1 << 16];
    stack_t present;
    if (sigaltstack(NULL, &present) == 0 && present.ss_flags & SS_DISABLE)
        sigaltstack(&(stack_t){.ss_sp = spare_stack, .ss_size = sizeof spare_stack}, NULL);
    const struct sigaction action = {.sa_handler = give_up, .sa_flags = SA_ONSTACK};
    for (int k = 0; k < SIGNALS; k++) sigaction(signals[k], &action, &former[k]);

    /* Other threads may be computing meanwhile, and their time must not count. */
    struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGVTALRM};
    has_timer = timer_create(CLOCK_THREAD_CPUTIME_ID, &event, &timer) == 0;
}

void guard_begin(const char *file)
{
    if (!guarded_file) prepare();
    guarded_file = file;
    depth++;
}

void guard_end(void)
{
    if (depth == 1 && is_limited) guard_limit(0);
    depth--;
}

const char *guard_file(void)
{
    return guarded_file;
}

void guard_limit(int seconds)
{
    is_limited = seconds > 0;
    if (has_timer) timer_settime(timer, 0, &(struct itimerspec){.it_value.tv_sec = seconds}, NULL);
}
