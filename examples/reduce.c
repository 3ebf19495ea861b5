/*
 * The sum of z^2 for z = k + (k + 1)i, k < n, which is -n^2 + (2/3)(n^3 - n)i. From the same
 * float32 data, a plain loop gets four digits of the imaginary part and Pentad all eighteen.
 */
#include <pentad/reduce.h>
#include <stdio.h>

enum { COUNT = 1 << 20 };

static float z[COUNT][2];

static void print_plain_loop(void)
{
    float real = 0;
    float imaginary = 0;
    for (int k = 0; k < COUNT; k++) {
        real += z[k][0] * z[k][0] - z[k][1] * z[k][1];
        imaginary += 2 * z[k][0] * z[k][1];
    }
    printf("float32 loop: %.0f + %.0fi\n", real, imaginary);
}

int main(void)
{
    for (int k = 0; k < COUNT; k++) {
        z[k][0] = (float)k;
        z[k][1] = (float)(k + 1);
    }
    print_plain_loop();

    double sum[2];
    const pentad_array samples = pentad_vector(z, PENTAD_COMPLEX64, COUNT);
    const pentad_array result = pentad_vector(sum, PENTAD_COMPLEX128, 1);
    pentad_reduce_options options;
    pentad_reduce_options_init(&options, sizeof options);
    options.operation = PENTAD_REDUCE_SUMSQ;
    pentad_verification report;
    pentad_verification_init(&report, sizeof report);

    pentad_context *ctx = NULL;
    pentad_status status = pentad_context_create(NULL, &ctx);
    if (status == PENTAD_OK) status = pentad_reduce(ctx, &samples, NULL, &options, &result);
    if (status == PENTAD_OK)
        status = pentad_reduce_verify(ctx, &samples, NULL, &options, &result, &report);
    pentad_context_destroy(ctx);
    if (status != PENTAD_OK) {
        fprintf(stderr, "%s\n", pentad_last_error());
        return 1;
    }
    printf("exact:        %.0f + %.0fi (%s)\n", sum[0], sum[1],
           report.passed ? "verified" : "WRONG");
    return report.passed ? 0 : 1;
}
