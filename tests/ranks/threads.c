#include "ranks/threads.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "support.h"

enum { MOST_TRANSFERS = 64 };

typedef struct transfer {
    int peer;
    void *bytes;
    size_t size;
    bool is_done;
} transfer;

typedef struct member {
    struct meeting *all;
    int rank;
    pentad_context *copier; /* Which moves bytes on the device. */
    transfer sends[MOST_TRANSFERS], receives[MOST_TRANSFERS];
    int send_count, receive_count;
    const void *offered; /* To a collective. */
} member;

typedef struct meeting {
    crew *crew;
    rank_task task;
    void *user;
    /* Held by the one rank that runs, since racecheck loses track of launches that come at once. */
    pthread_mutex_t turn;
    pthread_cond_t change;
    pthread_barrier_t barrier;
    member members[MOST_RANKS];
} meeting;

/* ---- Between two ranks ---- */

static pentad_status post(member *m, transfer *list, int *count, transfer t)
{
    if (*count == MOST_TRANSFERS) abort();
    list[(*count)++] = t;
    pthread_cond_broadcast(&m->all->change);
    return PENTAD_OK;
}

static pentad_status begin_send(void *user, int to, const void *bytes, size_t size)
{
    member *m = user;
    m->all->crew->sent_bytes[m->rank] += size;
    m->all->crew->sends[m->rank]++;
    return post(m, m->sends, &m->send_count, (transfer){to, (void *)bytes, size, false});
}

static pentad_status begin_receive(void *user, int from, void *bytes, size_t size)
{
    member *m = user;
    return post(m, m->receives, &m->receive_count, (transfer){from, bytes, size, false});
}

static void count_poll(void *user)
{
    const member *m = user;
    m->all->crew->polls[m->rank]++;
}

/* CUDA's copy tells host from device by the address, so calling both the device's suits either. */
static void deliver(const member *m, transfer *sent, const transfer *wanted)
{
    if (sent->size != wanted->size) abort();
    pentad_array from = pentad_vector(sent->bytes, PENTAD_UINT8, (int64_t)sent->size);
    pentad_array to = pentad_vector(wanted->bytes, PENTAD_UINT8, (int64_t)sent->size);
    from.memory = to.memory = m->all->crew->takes_device_memory ? PENTAD_DEVICE : PENTAD_HOST;
    if (pentad_array_copy(m->copier, &from, &to) || pentad_wait(m->copier)) abort();
    sent->is_done = true;
}

static transfer *first_open_send(member *from, int to)
{
    for (transfer *t = from->sends; t < from->sends + from->send_count; t++)
        if (t->peer == to && !t->is_done) return t;
    return NULL;
}

static pentad_status wait_for_transfers(void *user)
{
    member *m = user;
    meeting *all = m->all;
    for (const transfer *wanted = m->receives; wanted < m->receives + m->receive_count; wanted++) {
        member *peer = &all->members[wanted->peer];
        while (!first_open_send(peer, m->rank)) pthread_cond_wait(&all->change, &all->turn);
        deliver(m, first_open_send(peer, m->rank), wanted);
        pthread_cond_broadcast(&all->change);
    }
    for (const transfer *sent = m->sends; sent < m->sends + m->send_count; sent++)
        while (!sent->is_done) pthread_cond_wait(&all->change, &all->turn);
    m->send_count = m->receive_count = 0;
    return PENTAD_OK;
}

/* ---- Collectives ---- */

static void await_all(meeting *all)
{
    pthread_mutex_unlock(&all->turn);
    pthread_barrier_wait(&all->barrier);
    pthread_mutex_lock(&all->turn);
}

static pentad_status all_gather(void *user, const void *own, size_t size, void *gathered)
{
    member *m = user;
    m->offered = own;
    await_all(m->all);
    for (int rank = 0; rank < m->all->crew->ranks && size > 0; rank++)
        memcpy((char *)gathered + rank * size, m->all->members[rank].offered, size);
    await_all(m->all);
    return PENTAD_OK;
}

static pentad_status broadcast(void *user, int from, void *bytes, size_t size)
{
    member *m = user;
    m->offered = bytes;
    await_all(m->all);
    if (m->rank != from && size > 0) memcpy(bytes, m->all->members[from].offered, size);
    await_all(m->all);
    return PENTAD_OK;
}

static int64_t combine(int64_t a, int64_t b, pentad_combination how)
{
    if (how == PENTAD_COMBINE_SUM) return a + b;
    return (a < b) == (how == PENTAD_COMBINE_MIN) ? a : b;
}

static pentad_status all_reduce(void *user, int64_t *values, int64_t count, pentad_combination how)
{
    const int ranks = ((member *)user)->all->crew->ranks;
    int64_t *gathered = calloc((size_t)(ranks * count + 1), sizeof *gathered);
    if (!gathered) abort();
    all_gather(user, values, (size_t)count * sizeof *values, gathered);
    for (int64_t k = 0; k < count; k++) {
        values[k] = gathered[k];
        for (int rank = 1; rank < ranks; rank++)
            values[k] = combine(values[k], gathered[rank * count + k], how);
    }
    free(gathered);
    return PENTAD_OK;
}

/* ---- Running ---- */

static void *run_rank(void *user)
{
    member *m = user;
    crew *c = m->all->crew;
    const pentad_transport transport = {.size = sizeof transport,
                                        .rank = m->rank,
                                        .ranks = c->ranks,
                                        .rank_on_node = m->rank,
                                        .threads = 1 + m->rank % 2,
                                        .takes_device_memory = c->takes_device_memory,
                                        .user = m,
                                        .send = begin_send,
                                        .receive = begin_receive,
                                        .poll = count_poll,
                                        .wait = wait_for_transfers,
                                        .all_reduce = all_reduce,
                                        .all_gather = all_gather,
                                        .broadcast = broadcast};
    pentad_context_options options;
    pentad_context_options_init(&options, sizeof options);
    options.backend = c->backend;
    pentad_context *ctx;
    pthread_mutex_lock(&m->all->turn);
    if (pentad_context_create(NULL, &m->copier) != PENTAD_OK) abort();
    pentad_status status = pentad_context_create_with(&transport, &options, &ctx);
    if (status == PENTAD_OK) status = m->all->task(ctx, m->all->user);
    c->statuses[m->rank] = status;
    snprintf(c->messages[m->rank], sizeof c->messages[0], "%s", status ? pentad_last_error() : "");
    pentad_context_destroy(ctx);
    pentad_context_destroy(m->copier);
    pthread_mutex_unlock(&m->all->turn);
    return NULL;
}

void crew_run(crew *c, rank_task task, void *user)
{
    assert_true(c->ranks >= 1 && c->ranks <= MOST_RANKS);
    meeting all = {c, task, user, .turn = PTHREAD_MUTEX_INITIALIZER,
                   .change = PTHREAD_COND_INITIALIZER};
    pthread_barrier_init(&all.barrier, NULL, (unsigned)c->ranks);
    pthread_t threads[MOST_RANKS] = {0};
    for (int rank = 0; rank < c->ranks; rank++) {
        all.members[rank].all = &all;
        all.members[rank].rank = rank;
        c->sent_bytes[rank] = 0;
        c->sends[rank] = c->polls[rank] = 0;
    }
    for (int rank = 0; rank < c->ranks; rank++)
        assert_int_equal(pthread_create(&threads[rank], NULL, run_rank, &all.members[rank]), 0);
    for (int rank = 0; rank < c->ranks; rank++) pthread_join(threads[rank], NULL);
    pthread_barrier_destroy(&all.barrier);
}

void assert_crew_ended(const crew *c, pentad_status status, const char *words)
{
    for (int rank = 0; rank < c->ranks; rank++)
        if (c->statuses[rank] != status || strcmp(c->messages[rank], c->messages[0]) != 0 ||
            (status != PENTAD_OK && !strstr(c->messages[rank], words)))
            fail_msg("rank %d of %d gave %d: %s", rank, c->ranks, c->statuses[rank],
                     c->messages[rank]);
}
