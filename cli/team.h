/*
 * The ranks of pentad-mpi, as a command sees them. Under plain pentad there is one, and nothing
 * here communicates, so a command is written once.
 *
 * Every rank runs the command. Only the leader, rank 0, has the output files open, and only its
 * report and progress are printed; the others' writing and reporting do nothing. A rank that fails
 * just returns false, as ever: one message is then printed and all ranks are ended, wherever they
 * are waiting. The exception is status 3 from report_verification(), after which the command goes
 * on.
 */
#ifndef CLI_TEAM_H
#define CLI_TEAM_H

#include <pentad/ranks.h>

int team_rank(void);
int team_size(void);

static inline bool team_leads(void)
{
    return team_rank() == 0;
}

typedef struct team_share {
    int64_t first, count;
} team_share;

/* That rank's part of `count` things in a row. It may be empty. */
team_share team_share_of(int64_t count, int rank);

/* Fails with status 2 if there are several ranks: "`what` is not distributed; ...". */
bool team_refuse(const char *what);

/* ---- Collectives, which all ranks call in the same order ---- */

bool team_combine(int64_t *values, int64_t count, pentad_combination how);

/* Whether `*flag` is true on any rank. */
bool team_any(bool *flag);

/* The `size` bytes of each rank, in order, in the arena. */
void *team_gather(const void *own, size_t size);

bool team_broadcast(int from, void *bytes, size_t size);

/* Makes it the verdict on all ranks' parts. This rank's part starts at element `first`. */
bool team_join_verifications(pentad_verification *verification, int64_t first);

/* ---- Between two ranks. Transfers pair off in order, and have equal sizes. ---- */

/* These wait for every transfer that has begun. */
bool team_send(int to, const void *bytes, size_t size);
bool team_receive(int from, void *bytes, size_t size);

/* These only begin one, whose bytes are left alone until team_wait(). */
bool team_begin_send(int to, const void *bytes, size_t size);
bool team_begin_receive(int from, void *bytes, size_t size);
bool team_wait(void);

/* For bytes whose number the receiver does not know. It gets them in the arena. */
bool team_send_sized(int to, const void *bytes, size_t size);
void *team_receive_sized(int from, size_t *size);

/* ---- For main() and the job ---- */

typedef pentad_status (*team_context_maker)(const pentad_context_options *options,
                                            pentad_context **out);

/* From here on the command has the ranks of `ctx`, and `make` gives its job a context on them. */
void team_join(pentad_context *ctx, team_context_maker make);

/* Whether that was called, even for one rank. */
bool team_is_joined(void);

/* Collective. */
pentad_status team_create_context(const pentad_context_options *options, pentad_context **out);

#endif
