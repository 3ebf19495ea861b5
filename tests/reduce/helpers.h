/* What the reduction tests share. */
#ifndef TESTS_REDUCE_HELPERS_H
#define TESTS_REDUCE_HELPERS_H

#include <pentad/reduce.h>

#include "support.h"

/* A host vector of these values. A complex one takes real and imaginary parts in turn. */
#define VECTOR_OF(Part, type, ...)                                                                 \
    pentad_vector((const Part[]){__VA_ARGS__}, type,                                               \
                  (int64_t)(sizeof((const Part[]){__VA_ARGS__}) / pentad_type_size(type)))
#define DOUBLES(...) VECTOR_OF(double, PENTAD_FLOAT64, __VA_ARGS__)
#define FLOATS(...) VECTOR_OF(float, PENTAD_FLOAT32, __VA_ARGS__)
#define COMPLEXES(...) VECTOR_OF(double, PENTAD_COMPLEX128, __VA_ARGS__)

enum { OPERATIONS = PENTAD_REDUCE_STD + 1 };

pentad_reduce_options options_for(pentad_reduce_operation operation);

/* A result of either precision, widened. */
typedef struct value {
    double real, imaginary;
} value;

/* The result, by way of the back end's own memory. Only a dot product looks at `y`. */
value reduce_to(pentad_context *ctx, pentad_array x, pentad_array y,
                pentad_reduce_operation operation, pentad_type precision);

bool have_same_bits(value a, value b);

/* These two try host arrays as they are, and again copied to the back end's memory. */
void check_result(pentad_context *ctx, pentad_array x, pentad_array y,
                  pentad_reduce_operation operation, pentad_type precision, value wanted, int line);
void assert_all_match_reference(pentad_context *ctx, pentad_context *reference, pentad_array x,
                                pentad_array y, const char *what);

/* Every operation in both precisions, on arrays wherever they lie. */
void assert_views_match_reference(pentad_context *ctx, pentad_context *reference, pentad_array x,
                                  pentad_array y, const char *what);

/* A vector of float32, float64 or a complex type, whose components are normal, or `draw(k)`. */
pentad_array normal_vector(pentad_type type, int64_t count);
pentad_array drawn_vector(pentad_type type, int64_t count, double (*draw)(int64_t k));

#endif
