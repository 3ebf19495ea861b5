/* What the C tests share. Each program is one suite, run on every back end and instruction set. */
#ifndef TESTS_SUPPORT_H
#define TESTS_SUPPORT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <pentad/core.h>

#define LENGTH(array) (sizeof(array) / sizeof *(array))

/*
 * Runs the tests on reference, cpu (each instruction set) and cuda, or on the one that the first
 * argument names. A second argument is a pattern for the tests' names. Gives main's result.
 */
#define run_on_every_backend(tests, argc, argv) run_suite(tests, LENGTH(tests), argc, argv)
int run_suite(const struct CMUnitTest *tests, size_t count, int argc, char **argv);

/*
 * A context on the back end under test, destroyed after the test. An absent back end skips the
 * test; an absent GPU fails it under PENTAD_REQUIRE_GPU=1.
 */
pentad_context *context_or_skip(void **state);

/* The same for a test of the GPU alone, which other back ends skip. */
pentad_context *gpu_or_skip(void **state);

/* Another context, for comparisons; also destroyed after the test. 0 threads is the default. */
pentad_context *extra_context(pentad_backend backend, int threads);

pentad_backend backend_under_test(void);

/* Whether PENTAD_TEST_SMALL=1 asks for cases small enough for compute-sanitizer and ASan. */
bool small_cases_only(void);

/* Zeroed memory and arrays that are freed after the test. */
void *test_memory(int64_t count, size_t size);
pentad_array test_array(pentad_context *ctx, pentad_memory memory, pentad_type type, int rank,
                        const int64_t *shape);

/* A contiguous copy in the memory of the back end under test, or on the host. */
pentad_array copy_to_backend(pentad_context *ctx, const pentad_array *array);
pentad_array copy_to_host(pentad_context *ctx, const pentad_array *array);

/* A generator that restarts with each test. */
uint64_t random_bits(void);
double random_uniform(double low, double high);
double random_normal(void);

#define assert_ok(call) check_status((call), PENTAD_OK, "", __FILE__, __LINE__)

/* The call fails with `status`, and its message holds `words`. */
#define assert_fails(call, status, words) check_status((call), status, words, __FILE__, __LINE__)

/* Unlike cmocka's own comparison, this fails on a NaN. */
#define assert_at_most(error, bound) check_bound((error), (bound), #error, __FILE__, __LINE__)

void check_status(pentad_status got, pentad_status wanted, const char *words, const char *file,
                  int line);
void check_bound(double error, double bound, const char *what, const char *file, int line);

#endif
