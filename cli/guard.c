#include "guard.h"

#include <signal.h>
#include <string.h>
#include <sys/time.h>
#include <unistd.h>

#include "error.h"
#include "staged_file.h"
#include "team.h"

static const int signals[] = {SIGSEGV, SIGFPE, SIGABRT, SIGVTALRM};

enum { SIGNALS = sizeof signals / sizeof *signals, LEADERS_TURN_SECONDS = 4 };

static struct sigaction former[SIGNALS];
static const char *volatile guarded_file;
static volatile sig_atomic_t depth;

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

void guard_begin(const char *file)
{
    for (int k = 0; k < SIGNALS && !guarded_file; k++)
        sigaction(signals[k], &(struct sigaction){.sa_handler = give_up}, &former[k]);
    guarded_file = file;
    depth++;
}

void guard_end(void)
{
    depth--;
}

const char *guard_file(void)
{
    return guarded_file;
}

void guard_limit(int seconds)
{
    setitimer(ITIMER_VIRTUAL, &(struct itimerval){.it_value.tv_sec = seconds}, NULL);
}
