#include "progress.h"

#include <math.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#include "team.h"

static const double first_delay = 1, interval = 0.2;

static double started, next_update, last_fraction = 1;
static double part_first, part_last = 1;
static double watched_since, next_count;
static bool is_watching, is_shown, shows_residuals, shows_simulation;

double progress_clock(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static void print_share(double fraction, double seconds_spent)
{
    const double left = round(seconds_spent * (1 - fraction) / fraction);
    fprintf(stderr, "%3.0f %%, ", 100 * fraction);
    if (left < 100)
        fprintf(stderr, "%.0f s", left);
    else if (left < 100 * 60)
        fprintf(stderr, "%.0f min", left / 60);
    else if (left < 100 * 3600)
        fprintf(stderr, "%.1f h", left / 3600);
    else
        fprintf(stderr, "%.3g days", left / 86400);
    fputs(" left\033[K", stderr);
    is_shown = true;
}

static bool show_progress(void *user, double fraction)
{
    (void)user;
    if (shows_residuals) return true;
    fraction = part_first + fraction * (part_last - part_first);
    const double now = progress_clock();

    const bool is_new_call = fraction < last_fraction;
    last_fraction = fraction;
    if (is_new_call) {
        started = now;
        next_update = now + first_delay;
    }
    if (now < next_update || fraction <= 0) return true;
    next_update = now + interval;
    fputc('\r', stderr);
    print_share(fraction, now - started);
    return true;
}

void progress_watch(pentad_context *ctx)
{
    is_watching = team_leads() && isatty(STDERR_FILENO);
    watched_since = progress_clock();
    if (is_watching) pentad_context_set_progress(ctx, show_progress, NULL);
}

void progress_show(double fraction)
{
    if (is_watching) show_progress(NULL, fraction);
}

void progress_part(double first, double last)
{
    part_first = first;
    part_last = last;
    progress_show(0);
}

void progress_count(int64_t count, const char *items)
{
    part_first = part_last = 0;
    const double now = is_watching ? progress_clock() : 0;
    if (!is_watching || now < watched_since + first_delay || now < next_count) return;
    next_count = now + interval;
    fprintf(stderr, "\r%.1f million %s\033[K", (double)count / 1e6, items);
    is_shown = true;
}

void progress_residual(const char *label, int iteration, double residual)
{
    shows_residuals = true;
    if (!is_watching || progress_clock() < watched_since + first_delay) return;
    fprintf(stderr, "\r%s%siteration %d, residual %.2e\033[K", label ? label : "",
            label ? ": " : "", iteration, residual);
    is_shown = true;
}

void progress_simulation(double time, double fraction)
{
    if (!is_watching) return;
    const double now = progress_clock();
    if (!shows_simulation) {
        shows_simulation = true;
        started = now;
        next_update = now + first_delay;
    }
    if (now < next_update || !(fraction > 0)) return;
    next_update = now + interval;
    fprintf(stderr, "\rtime %-10.6g ", time);
    print_share(fraction, now - started);
}

void progress_end_call(void)
{
    if (part_last >= 1 && !shows_simulation) progress_clear();
}

void progress_clear(void)
{
    if (is_shown) fputs("\r\033[K", stderr);
    is_shown = false;
}
