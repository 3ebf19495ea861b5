#include "support.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/random.h"

typedef struct target {
    const char *name;
    pentad_backend backend;
    const char *isa;
} target;

static const target targets[] = {
    {"reference", PENTAD_BACKEND_REFERENCE, ""}, {"cpu-baseline", PENTAD_BACKEND_CPU, "baseline"},
    {"cpu-avx2", PENTAD_BACKEND_CPU, "avx2"},    {"cpu-avx512", PENTAD_BACKEND_CPU, "avx512"},
    {"cuda", PENTAD_BACKEND_CUDA, ""},
};

/* Something to release after the test: a context, an array of one, or plain memory. */
typedef struct holding {
    struct holding *earlier;
    pentad_context *ctx;
    pentad_array array;
    void *memory;
} holding;

static const target *current = targets;
static holding *holdings;
static uint64_t random_state;

static void hold(holding item)
{
    holding *node = malloc(sizeof *node);
    if (!node) abort();
    *node = item;
    node->earlier = holdings;
    holdings = node;
}

static int begin_test(void **state)
{
    (void)state;
    random_state = 0;
    return 0;
}

static int end_test(void **state)
{
    (void)state;
    while (holdings) {
        holding *node = holdings;
        holdings = node->earlier;
        if (node->array.data)
            pentad_array_free(node->ctx, &node->array);
        else
            pentad_context_destroy(node->ctx);
        free(node->memory);
        free(node);
    }
    return 0;
}

static bool is_set(const char *variable)
{
    const char *value = getenv(variable);
    return value && strcmp(value, "1") == 0;
}

int run_suite(const struct CMUnitTest *tests, size_t count, int argc, char **argv)
{
    struct CMUnitTest *wrapped = calloc(count, sizeof *wrapped);
    if (!wrapped) abort();
    for (size_t k = 0; k < count; k++) {
        wrapped[k] = tests[k];
        wrapped[k].setup_func = begin_test;
        wrapped[k].teardown_func = end_test;
    }
    if (argc > 2) cmocka_set_test_filter(argv[2]);

    int failures = 0, groups = 0;
    for (current = targets; current < targets + LENGTH(targets); current++) {
        if (argc > 1 && strncmp(current->name, argv[1], strlen(argv[1])) != 0) continue;
        setenv("PENTAD_ISA", current->isa, 1);
        print_message("[ BACK END ] %s\n", current->name);
        failures += _cmocka_run_group_tests(current->name, wrapped, count, NULL, NULL);
        groups++;
    }
    free(wrapped);
    if (groups == 0) fprintf(stderr, "usage: %s [reference|cpu[-ISA]|cuda [PATTERN]]\n", argv[0]);
    return failures > 0 || groups == 0;
}

static pentad_status make_context(pentad_backend backend, int threads, pentad_context **ctx)
{
    pentad_context_options options;
    pentad_context_options_init(&options, sizeof options);
    options.backend = backend;
    options.threads = threads;
    const pentad_status status = pentad_context_create(&options, ctx);
    if (status == PENTAD_OK) hold((holding){.ctx = *ctx});
    return status;
}

pentad_context *context_or_skip(void **state)
{
    (void)state;
    pentad_context *ctx;
    const pentad_status status = make_context(current->backend, 0, &ctx);
    if (status == PENTAD_ERROR_DEVICE && !is_set("PENTAD_REQUIRE_GPU")) skip();
    if (status == PENTAD_ERROR_ARGUMENT && strstr(pentad_last_error(), "processor lacks")) skip();
    assert_ok(status);
    return ctx;
}

pentad_context *gpu_or_skip(void **state)
{
    if (current->backend != PENTAD_BACKEND_CUDA) skip();
    return context_or_skip(state);
}

pentad_context *extra_context(pentad_backend backend, int threads)
{
    pentad_context *ctx;
    assert_ok(make_context(backend, threads, &ctx));
    return ctx;
}

pentad_backend backend_under_test(void)
{
    return current->backend;
}

bool small_cases_only(void)
{
    return is_set("PENTAD_TEST_SMALL");
}

void *test_memory(int64_t count, size_t size)
{
    void *memory = calloc(count > 0 ? (size_t)count : 1, size);
    if (!memory) abort();
    hold((holding){.memory = memory});
    return memory;
}

pentad_array test_array(pentad_context *ctx, pentad_memory memory, pentad_type type, int rank,
                        const int64_t *shape)
{
    pentad_array array;
    assert_ok(pentad_array_alloc(ctx, memory, type, rank, shape, &array));
    hold((holding){.ctx = ctx, .array = array});

    const int64_t count = pentad_array_count(&array);
    if (memory == PENTAD_DEVICE) {
        void *zeros = calloc((size_t)count + 1, pentad_type_size(type));
        const pentad_array from = pentad_array_view(zeros, type, rank, shape);
        const pentad_status status = pentad_array_copy(ctx, &from, &array);
        free(zeros);
        assert_ok(status);
    } else {
        memset(array.data, 0, (size_t)count * pentad_type_size(type));
    }
    return array;
}

static pentad_array copy_into(pentad_context *ctx, pentad_memory memory, const pentad_array *array)
{
    pentad_array copy;
    assert_ok(pentad_array_alloc(ctx, memory, array->type, array->rank, array->shape, &copy));
    hold((holding){.ctx = ctx, .array = copy});
    assert_ok(pentad_array_copy(ctx, array, &copy));
    return copy;
}

pentad_array copy_to_backend(pentad_context *ctx, const pentad_array *array)
{
    const bool on_gpu = current->backend == PENTAD_BACKEND_CUDA;
    return copy_into(ctx, on_gpu ? PENTAD_DEVICE : PENTAD_HOST, array);
}

pentad_array copy_to_host(pentad_context *ctx, const pentad_array *array)
{
    return copy_into(ctx, PENTAD_HOST, array);
}

uint64_t random_bits(void)
{
    return pentad_random_bits(1, random_state++);
}

double random_uniform(double low, double high)
{
    return low + (high - low) * pentad_random_uniform(1, random_state++);
}

double random_normal(void)
{
    const double radius = sqrt(-2 * log(1 - random_uniform(0, 1)));
    return radius * cos(random_uniform(0, 2 * M_PI));
}

void check_status(pentad_status got, pentad_status wanted, const char *words, const char *file,
                  int line)
{
    if (got == wanted && (got == PENTAD_OK || strstr(pentad_last_error(), words))) return;
    print_error("status %d (\"%s\"); wanted %d (\"%s\")\n", (int)got,
                got == PENTAD_OK ? "" : pentad_last_error(), (int)wanted, words);
    _fail(file, line);
}

void check_bound(double error, double bound, const char *what, const char *file, int line)
{
    if (error <= bound) return;
    print_error("%s is %.6g, over the bound of %.6g\n", what, error, bound);
    _fail(file, line);
}
