#include "team.h"

#include <string.h>

#include "arena.h"
#include "error.h"
#include "report.h"

static const pentad_transport *transport;
static team_context_maker make_context = pentad_context_create;

void team_join(pentad_context *ctx, team_context_maker make)
{
    transport = pentad_context_transport(ctx);
    make_context = make;
}

bool team_is_joined(void)
{
    return transport != NULL;
}

pentad_status team_create_context(const pentad_context_options *options, pentad_context **out)
{
    return make_context(options, out);
}

int team_rank(void)
{
    return transport ? transport->rank : 0;
}

int team_size(void)
{
    return transport ? transport->ranks : 1;
}

team_share team_share_of(int64_t count, int rank)
{
    const int64_t first = pentad_share_start(count, rank, team_size());
    return (team_share){first, pentad_share_start(count, rank + 1, team_size()) - first};
}

bool team_refuse(const char *what)
{
    return team_size() == 1 ||
           cli_fail_usage("%s is not distributed; run it with pentad, or on one rank", what);
}

/* ---- Collectives ---- */

bool team_combine(int64_t *values, int64_t count, pentad_combination how)
{
    return !transport ||
           cli_check(transport->all_reduce(transport->user, values, count, how), NULL);
}

bool team_any(bool *flag)
{
    int64_t any = *flag;
    if (!team_combine(&any, 1, PENTAD_COMBINE_MAX)) return false;
    *flag = any != 0;
    return true;
}

void *team_gather(const void *own, size_t size)
{
    void *all = cli_alloc(team_size(), size);
    if (!all) return NULL;
    if (!transport) return memcpy(all, own, size);
    return cli_check(transport->all_gather(transport->user, own, size, all), NULL) ? all : NULL;
}

bool team_broadcast(int from, void *bytes, size_t size)
{
    return !transport || cli_check(transport->broadcast(transport->user, from, bytes, size), NULL);
}

bool team_join_verifications(pentad_verification *verification, int64_t first)
{
    if (verification->worst >= 0) verification->worst += first;
    const pentad_verification *parts = team_gather(verification, sizeof *verification);
    if (!parts) return false;
    *verification = parts[0];
    for (int rank = 1; rank < team_size(); rank++)
        if (parts[rank].checked + parts[rank].skipped > 0)
            report_join_verifications(verification, &parts[rank], 0);
    return true;
}

/* ---- Between two ranks ---- */

bool team_begin_send(int to, const void *bytes, size_t size)
{
    return cli_check(transport->send(transport->user, to, bytes, size), NULL);
}

bool team_begin_receive(int from, void *bytes, size_t size)
{
    return cli_check(transport->receive(transport->user, from, bytes, size), NULL);
}

bool team_wait(void)
{
    return !transport || cli_check(transport->wait(transport->user), NULL);
}

bool team_send(int to, const void *bytes, size_t size)
{
    return team_begin_send(to, bytes, size) && team_wait();
}

bool team_receive(int from, void *bytes, size_t size)
{
    return team_begin_receive(from, bytes, size) && team_wait();
}

bool team_send_sized(int to, const void *bytes, size_t size)
{
    return team_send(to, &size, sizeof size) && team_send(to, bytes, size);
}

void *team_receive_sized(int from, size_t *size)
{
    void *bytes = team_receive(from, size, sizeof *size) ? cli_alloc((int64_t)*size, 1) : NULL;
    return bytes && team_receive(from, bytes, *size) ? bytes : NULL;
}
