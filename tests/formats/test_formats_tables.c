/* Columns of a table, and the writer. */
#include <math.h>

#include "fixtures.h"
#include "formats/table_writer.h"
#include "formats/text.h"

static int find(const table *t, const char *name, const char *other)
{
    int column;
    assert_true(table_find(t, (const char *const[]){name, other, NULL}, &column));
    return column;
}

static void names_match_whatever_their_case_punctuation_and_unit(void **state)
{
    (void)state;
    const table *t = table_of("LATITUDE (°N),V_x [km/s],HÖHE,lon°,m,M\n1,2,3,4,5,6\n", NULL);
    assert_int_equal(find(t, "lat", "latitude"), 0);
    assert_int_equal(find(t, "vx", NULL), 1);
    assert_int_equal(find(t, "höhe", NULL), 2);
    assert_int_equal(find(t, "ho\u0308he", NULL), 2); /* As macOS spells it. */
    assert_int_equal(find(t, "lon", NULL), 3);
    assert_int_equal(find(t, "v", NULL), -1);
    int column;
    assert_refused(table_find(t, (const char *const[]){"m", NULL}, &column), "columns 5");
}

static void a_user_picks_a_column_by_name_or_number(void **state)
{
    (void)state;
    const table *t = table_of("m,M,Speed,2020\n1.5,2.5,3.5,4.5\n", NULL);
    static const char *const choices[] = {"1", "M", "speed", "2020"};
    int column;
    for (int k = 0; k < 4; k++) {
        assert_true(table_pick(t, "--x", choices[k], &column));
        assert_int_equal(column, k);
    }
    assert_refused(table_pick(t, "--x", "5", &column), "from 1 to 4");
    assert_refused(table_pick(t, "--x", "mass", &column), "choose from m, M, Speed, 2020");
    assert_refused(table_pick(table_of("1 2\n", NULL), "--x", "m", &column), "no header");
    assert_refused(table_pick(table_of(",0,1\n0,5,6\n", NULL), "--x", "1", &column), "may be");
}

static void missing_cells_differ_from_a_written_nan(void **state)
{
    (void)state;
    const table *t = table_of("name,x\na,1\nb,\nc,N/A\nd,nan\n", NULL);
    bool missing[4];
    const double *x = numbers_of(t, 1, missing);
    assert_true(x[0] == 1 && isnan(x[1]) && isnan(x[2]) && isnan(x[3]));
    assert_memory_equal(missing, ((bool[]){false, true, true, false}), sizeof missing);
    assert_refused(numbers_of(t, 1, NULL), "line 3, column x: the empty cell is a missing value");
    assert_true(table_column_seems_numeric(t, 1));
    assert_false(table_column_seems_numeric(t, 0));
}

static void a_damaged_column_still_seems_numeric(void **state)
{
    (void)state;
    const table *t = table_of("day,x\n2024-01-01,1\n2024-01-02,?\n", NULL);
    assert_true(table_column_seems_numeric(t, 1));
    assert_false(table_column_seems_numeric(t, 0));
}

static void integers_fill_a_strided_vector(void **state)
{
    (void)state;
    int64_t ids[6] = {0};
    pentad_array every_other = pentad_vector(ids, PENTAD_INT64, 3);
    every_other.strides[0] = 2;
    bool missing[3];
    assert_true(table_integers(table_of("id\n9007199254740993\nNA\n0xff\n", NULL), 0, &every_other,
                               missing));
    assert_memory_equal(ids, ((int64_t[]){9007199254740993, 0, 0, 0, 255, 0}), sizeof ids);
    assert_true(!missing[0] && missing[1]);
    assert_refused(table_integers(table_of("1\n2\n1.2E+17\n", NULL), 0, &every_other, NULL),
                   "may have lost digits");
    assert_refused(table_integers(table_of("1\n2\n2.5\n", NULL), 0, &every_other, NULL),
                   "not a whole number");
}

/* Long enough for threads, with its one fault far past the rows that decide the layout. */
static void a_long_table_reads_back_and_a_late_fault_is_found(void **state)
{
    (void)state;

    enum { ROWS = 40000, COLUMNS = 3 };

    pentad_array written, read;
    assert_true(cli_array(PENTAD_FLOAT64, 2, (int64_t[]){ROWS, COLUMNS}, &written));
    for (int k = 0; k < ROWS * COLUMNS; k++)
        ((double *)written.data)[k] = random_normal() * pow(10, k % 11 - 5);
    for (const char *separator = ",\t "; *separator; separator++) {
        FILE *stream = capture_begin();
        assert_true(table_write_array(stream, *separator, &written));
        input_file file = capture_end(stream);
        const table *t = table_read(&file, NULL);
        assert_true(t && table_matrix(t, &read) && table_separator(t) == *separator);
        assert_memory_equal(read.data, written.data, sizeof(double[ROWS][COLUMNS]));
        assert_int_equal(table_line(t, ROWS - 1), ROWS);
        assert_int_equal(table_line(t, 1), 2);

        *(char *)table_cell(t, 31234, 1).start = '?';
        assert_refused(table_matrix(t, &read), "line 31235, column 2");
    }
}

static const char *written(char separator, table_content content)
{
    FILE *stream = capture_begin();
    assert_true(table_write(stream, separator, &content));
    return (const char *)capture_end(stream).bytes;
}

/* Row `number` of a table of "k,text,k.5", in one of the forms that plain rows are mixed with. */
static int put_row(char *out, int number, bool is_odd)
{
    static const char *const forms[] = {
        "%d,a,%d.5\r",       "%d,\"a\",%d.5\n",       "%d,\"a\n1,b,2\n\"\"\",%d.5\n",
        "\n\n%d,a,%d.5\n",   "# 1,b,2\n%d,a,%d.5\n",  " %d ,a,\t%d.5\n",
        ",,\n%d,a,%d.5\r\n", "%d,\"a,\r\",\"%d.5\"\n"};
    const char *plain = number / 9000 % 2 ? "%d,a,%d.5\r\n" : "%d,a,%d.5\n";
    return sprintf(out, is_odd ? forms[random_bits() % LENGTH(forms)] : plain, number, number);
}

static void plain_rows_and_others_may_mix_in_any_way(void **state)
{
    (void)state;

    enum { ROWS = 30000 };

    char *text = cli_alloc(ROWS, 40);
    double *values = cli_alloc(2 * (int64_t)ROWS, sizeof *values);
    for (uint64_t rarity = 2; rarity < ROWS; rarity *= 5) {
        int length = sprintf(text, "k,text,x\n");
        for (int row = 0; row < ROWS; row++)
            length += put_row(text + length, row, row > 1000 && random_bits() % rarity == 0);
        const table *t = table_of(text, NULL);
        assert_int_equal(table_rows(t), ROWS);
        assert_true(table_chosen_numbers(t, &(table_choice){(int[]){2, 0}, 2, values, ROWS}));
        for (int row = 0; row < ROWS; row++)
            assert_true(values[row] == row + 0.5 && values[ROWS + row] == row &&
                        table_cell(t, row, 1).start[0] == 'a');
    }

    /* As many cells as there should be, but not in each row. */
    int length = sprintf(text, "k,text,x\n");
    for (int row = 0; row < ROWS; row++) {
        if (row == 20000) length += sprintf(text + length, "1,a\n2,3,a,4\n");
        length += put_row(text + length, row, false);
    }
    const input_file file = file_of(text);
    assert_refused(table_read(&file, NULL), "line 20002: \"1,a\" has 2 cells");
}

static void columns_of_any_type_are_written_plainly(void **state)
{
    (void)state;
    const table_column columns[] = {
        {.heading = "a", .values = pentad_vector((float[]){0.1F, -INFINITY}, PENTAD_FLOAT32, 2)},
        {.heading = "b", .values = pentad_vector((int64_t[]){INT64_MIN, 0}, PENTAD_INT64, 2)},
        {.heading = "c", .values = pentad_vector((uint64_t[]){UINT64_MAX, 7}, PENTAD_UINT64, 2)},
        {.heading = "d", .values = pentad_vector((uint16_t[]){0x3c00, 0xb800}, PENTAD_FLOAT16, 2)},
        {"e", pentad_vector((int64_t[]){255, 1}, PENTAD_INT64, 2), true,
         .missing = (bool[]){false, true}}};
    assert_string_equal(written(',', (table_content){NULL, columns, 5}),
                        "a,b,c,d,e\n"
                        "0.1,-9223372036854775808,18446744073709551615,1,0x00000000000000ff\n"
                        "-inf,0,7,-0.5,\n");
    assert_string_equal(written(' ', (table_content){NULL, columns + 3, 2}),
                        "# d e\n1 0x00000000000000ff\n-0.5 \"\"\n");
    assert_string_equal(written(',', (table_content){NULL, columns + 4, 1}),
                        "e\n0x00000000000000ff\n\"\"\n");
}

static void a_complex_value_takes_two_columns(void **state)
{
    (void)state;
    pentad_array array = pentad_matrix((float[]){1, 2, 3, 4, 5, 6, 7, 8}, PENTAD_COMPLEX64, 2, 2);
    array.strides[0] = 1;
    array.strides[1] = 2;
    FILE *stream = capture_begin();
    assert_true(table_write_array(stream, '\t', &array));
    array.rank = 3;
    assert_refused(table_write_array(stream, '\t', &array), "write it as .npy");
    assert_string_equal((const char *)capture_end(stream).bytes, "1\t2\t5\t6\n3\t4\t7\t8\n");
}

static const char *with_new_column(const char *input, char separator)
{
    const table *kept = table_of(input, NULL);
    table_column column = {
        .heading = "n", .values = pentad_vector(&(double){0.5}, PENTAD_FLOAT64, table_rows(kept))};
    column.values.strides[0] = 0;
    return written(separator, (table_content){kept, &column, 1});
}

static void kept_columns_stay_unambiguous(void **state)
{
    (void)state;
    assert_string_equal(with_new_column("a;b\n1,25;x,y\n", ','), "a,b,n\n1.25,\"x,y\",0.5\n");
    assert_string_equal(with_new_column("N,n_2\n007,1.50\n", ','), "N,n_2,n_3\n007,1.50,0.5\n");
    assert_string_equal(with_new_column("1 2\n", ','), "column1,column2,n\n1,2,0.5\n");
    assert_string_equal(with_new_column(",a\n7,1\n", ','), ",a,n\n7,1,0.5\n");
    assert_string_equal(with_new_column("a,b\n=1+1,-2\n@SUM(A1),-3\n-5 m,+4\n", ','),
                        "a,b,n\n'=1+1,-2,0.5\n'@SUM(A1),-3,0.5\n'-5 m,+4,0.5\n");
}

static void a_cell_longer_than_the_writers_block_stays_in_place(void **state)
{
    (void)state;
    const char *cell = cli_format("x%0100000d", 7);
    assert_string_equal(with_new_column(cli_format("a,b\n1,%s\n", cell), ','),
                        cli_format("a,b,n\n1,%s,0.5\n", cell));
}

static void kept_text_reads_back_with_every_separator(void **state)
{
    (void)state;
    const char *input = "my name,note,x\n\"#1\",\"a,b;c\",1\n\"say \"\"hi\"\"\",\"two\nlines\",2\n"
                        ",\"tab\there\",3\n\"% é\",#2,4\n\"\"\"\",NA,5\n";
    const table *before = table_of(input, NULL);
    for (const char *separator = ",\t "; *separator; separator++) {
        const table *after = table_of(with_new_column(input, *separator), NULL);
        assert_int_equal(table_rows(after), 5);
        assert_int_equal(table_columns(after), 4);
        assert_string_equal(table_heading(after, 0), "my name");
        for (int k = 0; k < 15; k++)
            assert_string_equal(text_copy(table_cell(after, k / 3, k % 3)),
                                text_copy(table_cell(before, k / 3, k % 3)));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        format_test(names_match_whatever_their_case_punctuation_and_unit),
        format_test(a_user_picks_a_column_by_name_or_number),
        format_test(missing_cells_differ_from_a_written_nan),
        format_test(a_damaged_column_still_seems_numeric),
        format_test(integers_fill_a_strided_vector),
        format_test(a_long_table_reads_back_and_a_late_fault_is_found),
        format_test(plain_rows_and_others_may_mix_in_any_way),
        format_test(columns_of_any_type_are_written_plainly),
        format_test(a_complex_value_takes_two_columns),
        format_test(kept_columns_stay_unambiguous),
        format_test(a_cell_longer_than_the_writers_block_stays_in_place),
        format_test(kept_text_reads_back_with_every_separator),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
