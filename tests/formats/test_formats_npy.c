/* The .npy reader and writer on their own. tests/cli/test_formats.py holds them against NumPy. */
#include "fixtures.h"
#include "formats/npy.h"

/* A version 1 file with no padding, so its data may be misaligned. */
static input_file npy_of(const char *dictionary, const void *data, size_t size)
{
    FILE *stream = capture_begin();
    fprintf(stream, "\x93NUMPY%c%c%c%c%s", 1, 0, (int)strlen(dictionary), 0, dictionary);
    fwrite(data, 1, size, stream);
    return capture_end(stream);
}

static bool reads(const char *type, const char *shape, size_t size)
{
    static const char zeros[64];
    input_file file =
        npy_of(cli_format("{'descr': %s, 'fortran_order': False, 'shape': %s, }", type, shape),
               zeros, size);
    pentad_array array;
    return npy_read(&file, &array);
}

static input_file written(const pentad_array *array)
{
    FILE *stream = capture_begin();
    assert_true(npy_write(stream, array));
    return capture_end(stream);
}

static void every_type_and_rank_reads_back(void **state)
{
    (void)state;
    uint64_t bits[48];
    for (size_t k = 0; k < LENGTH(bits); k++) bits[k] = random_bits();
    for (pentad_type type = PENTAD_INT8; type <= PENTAD_COMPLEX128; type++) {
        for (int rank = 0; rank <= 4; rank++) {
            pentad_array array = pentad_array_view(bits, type, rank, (int64_t[]){2, 3, 4, 0}), read;
            input_file file = written(&array);
            assert_true(npy_matches(&file) && npy_read(&file, &read));
            assert_true(read.type == type && read.rank == rank);
            assert_int_equal(((const uint8_t *)read.data - file.bytes) % 64, 0);
            assert_memory_equal(read.shape, array.shape, rank * sizeof *read.shape);
            assert_memory_equal(read.data, bits,
                                pentad_array_count(&array) * pentad_type_size(type));
        }
    }
}

static void a_strided_array_is_written_in_c_order(void **state)
{
    (void)state;

    enum { ROWS = 3, COLUMNS = 5000 };

    int32_t *values = cli_alloc(ROWS * COLUMNS, sizeof *values);
    for (int k = 0; k < ROWS * COLUMNS; k++) values[k] = k;
    pentad_array turned = pentad_matrix(values + COLUMNS - 1, PENTAD_INT32, COLUMNS, ROWS), read;
    turned.strides[0] = -1;
    turned.strides[1] = COLUMNS;
    input_file file = written(&turned);
    assert_true(npy_read(&file, &read));
    for (int k = 0; k < ROWS * COLUMNS; k++)
        assert_int_equal(((int32_t *)read.data)[k], k % ROWS * COLUMNS + COLUMNS - 1 - k / ROWS);
}

static void other_writers_orders_and_spellings_are_read(void **state)
{
    (void)state;
    input_file file = npy_of("{\"shape\":(2L,3L),\"fortran_order\":True,\"descr\":\">u2\"} \n",
                             (uint8_t[]){1, 0, 0, 2, 0, 3, 0, 4, 0, 5, 0, 6}, 12);
    pentad_array array;
    assert_true(npy_read(&file, &array));
    assert_true(array.strides[0] == 1 && array.strides[1] == 2);
    assert_memory_equal(array.data, ((uint16_t[]){256, 2, 3, 4, 5, 6}), 12);

    file = npy_of("{'descr':'<f8','fortran_order':False,'shape':()}\n", &(double){2.5}, 8);
    assert_true(npy_read(&file, &array));
    assert_true((uintptr_t)array.data % 8 == 0 && *(double *)array.data == 2.5);
}

static void what_is_not_an_array_of_numbers_is_named(void **state)
{
    (void)state;
    assert_refused(reads("'|O'", "(1,)", 8), "pickled");
    assert_refused(reads("[('x', '<f8')]", "(1,)", 8), "structured");
    assert_refused(reads("'<U2'", "(1,)", 8), "text");
    assert_refused(reads("'<f16'", "(1,)", 16), "astype('float64')");
    assert_refused(reads("'<f8'", "(3,)", 23), "truncated");
    assert_refused(reads("'<f8'", "(3,)", 32), "8 bytes follow");
    assert_refused(reads("'<f8'", "(-1,)", 8), "damaged");
    assert_refused(reads("'<f8'", "(4294967296, 4294967296)", 0), "impossibly large");
    assert_refused(reads("'<f8'", "(99999999999999999999,)", 0), "impossibly large");
    assert_refused(reads("'<f8'", "(1,1,1,1,1,1,1,1,1)", 8), "more than 8 axes");

    pentad_array array;
    input_file archive = file_of("PK\3\4"), text = file_of("1,2,3\n");
    assert_refused(npy_read(&archive, &array), ".npz");
    assert_refused(npy_read(&text, &array), "not a .npy file");
}

static void every_cut_and_every_changed_header_byte_is_caught(void **state)
{
    (void)state;
    pentad_array array = pentad_matrix((int16_t[]){1, 2, 3, 4, 5, 6}, PENTAD_INT16, 2, 3);
    const input_file whole = written(&array);
    for (size_t size = 1; size < whole.size; size++) {
        input_file cut = file_of_bytes(whole.bytes, size);
        assert_refused(npy_read(&cut, &array), "truncated");
    }
    for (size_t at = 10; whole.bytes[at - 1] != '}'; at++) {
        input_file changed = file_of_bytes(whole.bytes, whole.size);
        ((uint8_t *)changed.bytes)[at] = '?';
        assert_refused(npy_read(&changed, &array), "data: ");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        format_test(every_type_and_rank_reads_back),
        format_test(a_strided_array_is_written_in_c_order),
        format_test(other_writers_orders_and_spellings_are_read),
        format_test(what_is_not_an_array_of_numbers_is_named),
        format_test(every_cut_and_every_changed_header_byte_is_caught),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
