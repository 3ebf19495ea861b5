/*
 * A scenario is a short use of the library that can be played again and again, with any allocation
 * failing or on any thread, and whose answers can be compared. None of this uses cmocka.
 */
#ifndef TESTS_FAULTS_TRIAL_H
#define TESTS_FAULTS_TRIAL_H

#include <pentad/pentad.h>

enum { MOST_ARRAYS = 24, MOST_ANSWERS = 32 };

/* Where a scenario's arrays are. Each back end uses one kind in place, and stages the others. */
typedef enum layout { ON_HOST, STRIDED_ON_HOST, ON_DEVICE } layout;

typedef struct answers {
    int count;
    uint32_t checksums[MOST_ANSWERS];
    const char *names[MOST_ANSWERS];
} answers;

typedef struct trial_array {
    pentad_array storage, view;
    bool is_output;
} trial_array;

/* Give it a context and a layout, and zero the rest. */
typedef struct trial {
    pentad_context *ctx;
    layout layout;

    answers answers;
    char complaint[1024]; /* The first, or "". */
    bool is_abandoned;    /* A failure spoiled an object, in a way that its header allows. */

    const char *call; /* The latest. */
    int tries;
    pentad_verification verdict;
    int arrays_made, arrays_used; /* They are kept from one play to the next. */
    trial_array arrays[MOST_ARRAYS];
} trial;

typedef struct scenario {
    const char *name;
    void (*play)(trial *t);
} scenario;

#define SCENARIO(function) {#function, function}

/* Each ends with a zeroed one. */
extern const scenario core_scenarios[], beamform_scenarios[], nbody_scenarios[],
    laplace_scenarios[], qtm_scenarios[], reduce_scenarios[], ranks_scenarios[];

/* Call first: it makes the scenarios' small jobs take the paths of large ones too. */
void take_every_path(void);

/* Leaves the answers, and complains of any leak. A trial plays only one scenario. */
void trial_play(trial *t, const scenario *s);

/* Complains unless the answers have the same bits. */
void trial_expect(trial *t, const answers *wanted);

void trial_complain(trial *t, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Collective: whether the condition holds on any rank. */
bool trial_holds_anywhere(trial *t, bool condition);

/* Frees its arrays. */
void trial_close(trial *t);

const char *layout_name(layout which);

/* ---- For scenarios ---- */

/*
 * Makes a call with no work space left from earlier ones. If a shortage fails it, it must say so,
 * and then succeed when it is made again. After a complaint, later calls are left out.
 */
#define ATTEMPT(t, call)                                                                           \
    for (bool goes_on = trial_begin_call(t, #call); goes_on;) goes_on = trial_judge(t, (call))

/* The same for a call that fills `t->verdict`, which must pass. */
#define VERIFY(t, call) ATTEMPT(t, trial_check_verdict(t, (call)))

bool trial_begin_call(trial *t, const char *call);
bool trial_judge(trial *t, pentad_status status);
pentad_status trial_check_verdict(trial *t, pentad_status status);

/* Before a collective call: if any rank has abandoned the play, all do. */
void trial_agree_to_go_on(trial *t);

/* Adds a variable to the answers, among which every output is anyway. */
#define NOTE(t, variable) trial_note(t, #variable, &(variable), sizeof(variable))
void trial_note(trial *t, const char *name, const void *bytes, size_t size);

/* A rank and a shape, as two arguments. */
#define SHAPE(...)                                                                                 \
    (int)(sizeof((int64_t[]){__VA_ARGS__}) / 8), (int64_t[])                                       \
    {                                                                                              \
        __VA_ARGS__                                                                                \
    }

const pentad_array *random_input(trial *t, double low, double high, pentad_type type, int rank,
                                 const int64_t *shape);
const pentad_array *given_input(trial *t, pentad_array on_host);
const pentad_array *output(trial *t, pentad_type type, int rank, const int64_t *shape);

#endif
