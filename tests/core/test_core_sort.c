/* The radix sort, against the definition of a stable sort. */
#include "core/call.h"
#include "core/sort.h"
#include "support.h"

static void *in_backend(pentad_context *ctx, void *values, pentad_type type, int64_t count,
                        pentad_array *copy)
{
    const pentad_array array = pentad_vector(values, type, count);
    *copy = copy_to_backend(ctx, &array);
    return copy->data;
}

static void check_sort(pentad_context *ctx, int64_t count, int bits, uint64_t mask)
{
    uint64_t *keys = test_memory(count, sizeof *keys);
    int32_t *values = test_memory(pentad_max(count, pentad_sort_tallies(count)), sizeof *values);
    for (int32_t k = 0; k < count; k++) {
        keys[k] = random_bits() >> (64 - bits) & mask;
        values[k] = k;
    }
    pentad_array sorted_keys, sorted_values, unused;
    pentad_sorting sorting = {
        count,
        {in_backend(ctx, keys, PENTAD_UINT64, count, &sorted_keys),
         in_backend(ctx, values, PENTAD_INT32, count, &sorted_values)},
        {in_backend(ctx, keys, PENTAD_UINT64, count, &unused),
         in_backend(ctx, values, PENTAD_INT32, count, &unused)},
        in_backend(ctx, values, PENTAD_INT32, pentad_sort_tallies(count), &unused)};
    pentad_call call;
    pentad_call_begin(&call, ctx, backend_under_test());
    call.status = pentad_sort(ctx, backend_under_test(), &sorting, bits);
    assert_ok(pentad_call_end(&call));

    sorted_keys.data = sorting.items.keys;
    sorted_values.data = sorting.items.values;
    const uint64_t *key = copy_to_host(ctx, &sorted_keys).data;
    const int32_t *value = copy_to_host(ctx, &sorted_values).data;
    for (int64_t k = 0; k < count; k++) {
        assert_true(value[k] >= 0 && value[k] < count && key[k] == keys[value[k]]);
        assert_true(k == 0 || key[k - 1] < key[k] ||
                    (key[k - 1] == key[k] && value[k - 1] < value[k]));
    }
}

static void keys_come_out_in_order_and_ties_keep_theirs(void **state)
{
    pentad_context *ctx = context_or_skip(state);
    static const int64_t counts[] = {1, 33, SORT_TILE - 1, SORT_TILE, SORT_TILE + 1, 70001};
    for (size_t k = 0; k < LENGTH(counts); k++) {
        check_sort(ctx, counts[k], 64, UINT64_MAX);
        check_sort(ctx, counts[k], 19, 0x4000F);
    }
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(keys_come_out_in_order_and_ties_keep_theirs)};
    return run_on_every_backend(tests, argc, argv);
}
