/* How the reader understands a table: the same data however it is saved, or an error. */
#include "fixtures.h"
#include "formats/text.h"

/* "a|b: 1|2 / 3|4", with each column read as numbers if it seems meant so. NULL after an error. */
static const char *describe(input_file file, table_hints hints)
{
    const table *t = table_read(&file, &hints);
    if (!t) return NULL;
    const char *text = "";
    int last = table_columns(t) - 1;
    for (int k = 0; table_has_header(t) && k <= last; k++)
        text = cli_format("%s%s%s", text, table_heading(t, k), k < last ? "|" : ": ");
    bool *missing = cli_alloc(table_rows(t), sizeof *missing);
    for (int64_t row = 0; row < table_rows(t); row++) {
        for (int k = 0; k <= last; k++) {
            const char *cell = text_copy(table_cell(t, row, k));
            if (table_column_seems_numeric(t, k)) {
                const double *values = numbers_of(t, k, missing);
                if (!values) return NULL;
                cell = missing[row] ? "" : cli_format("%g", values[row]);
            }
            text = cli_format("%s%s%s", text, k ? "|" : row ? " / " : "", cell);
        }
    }
    return text;
}

typedef struct example {
    const char *text, *outcome;
} example;

static void assert_all_read(const example *examples, size_t count, table_hints hints)
{
    for (const example *e = examples; e < examples + count; e++) {
        const char *got = describe(file_of(e->text), hints);
        if (!got || strcmp(got, e->outcome) != 0)
            fail_msg("\n%s\nreads as \"%s\", not \"%s\"", e->text, got ? got : "", e->outcome);
    }
}

static void assert_all_refused(const example *examples, size_t count, table_hints hints)
{
    for (const example *e = examples; e < examples + count; e++) {
        const char *got = describe(file_of(e->text), hints);
        if (got) fail_msg("\n%s\nreads as \"%s\"", e->text, got);
        assert_refused(got, e->outcome);
    }
}

static const table_hints usual;

static void one_table_reads_the_same_however_it_is_saved(void **state)
{
    (void)state;
    static const char *const texts[] = {
        "x,y\n1.5,-2\n3,40\n",
        "x,y\r\n1.5,-2\r\n3,40",
        "x,y\r1.5,-2\r3,40\r",
        "\xef\xbb\xbfx,y\n1.5,-2\n3,40\n\x1a",
        "x;y\n1,5;-2\n3;40\n",
        "sep=;\nx;y\n1.5;-2\n3;40\n",
        "x\ty\n1,5\t-2\n3\t40\n",
        "x y\n1,5 -2\n3 40\n",
        "x|y\n1,5|-2\n3|40\n",
        "| x | y |\n|:--|--:|\n| 1.5 | -2 |\n| 3 | 40 |\n",
        " x  | y\n----+---\n1.5 | -2\n  3 | 40\n",
        "    x    y\n  1.5   -2 \n    3\t  40 # the last\n",
        "x\ty\n1.5\t\t-2\n3\t40\n",
        "x , y\n 1.5 , -2\n3,\u00a040\n",
        "\"x\",\"y\"\n\"1,5\",\"-2\"\n\"3\", \" 40\"\n",
        "x,y,\n1.5,-2,\n3,40,\n,,\n,,\n",
        "x,y\n1.5,-2,\n3,40,\n",
        ",,\n,x,y\n,1.5,-2\n,3,40\n",
        "\n# one\nx,y\n\n1.5,-2\n  \n#9,9\n% two\n// three\n! four\n3,40\n\n",
        "```csv\nx,y\n1.5,-2\n3,40\n```\n",
        "Results of run 7\n\nx,y\n1.5,-2\n3,40\n",
        "Results,\n,\nx,y\n1.5,-2\n3,40\n",
        "Rate,1000\nDate,2024-01-01\n\nx,y\n1.5,-2\n3,40\n",
        "A \"quoted title\n\nx,y\n1.5,-2\n3,40\n",
        "Two words\nx y\n--- ---\n1.5 -2\n3 40\n=======\n",
        "x,y\nm,km/s\n1.5,-2\n3,40\n",
        "x,y\n°,-\n1.5,-2\n3,40\n",
        "Position,Position\nx,y\n1.5,-2\n3,40\n",
        "# made by a script\n# x y\n1.5 -2\n3 40\n",
        "# x y\n1.5,-2\n3,40\n",
        ",x,y\n0,1.5,-2\n1,3,40\n",
        "Unnamed: 0,x,y\n4,1.5,-2\n9,3,40\n",
        "\"x\" \"y\"\n\"1\" 1.5 -2\n\"2\" 3 40\n",
        "x y\n0.15D+01 -2.0d0\n3.f 4E1\n",
    };
    for (size_t k = 0; k < LENGTH(texts); k++)
        assert_all_read(&(example){texts[k], "x|y: 1.5|-2 / 3|40"}, 1, usual);
}

static void headers_are_told_from_data(void **state)
{
    (void)state;
    static const example examples[] = {
        {"5", "5"},
        {"1,2\n3,4\n", "1|2 / 3|4"},
        {"1,5;2,5\n", "1.5|2.5"},
        {"0,1,2\n3,4,5\n6,7,8\n9,10,11\n", "0|1|2 / 3|4|5 / 6|7|8 / 9|10|11"},
        {"0,1,2,3,4\n5,6,7,8,9\n", "0|1|2|3|4 / 5|6|7|8|9"},
        {"0,1\n1,0.5\n", "0|1 / 1|0.5"},
        {"# t y\n0 1\n0.5 0.25\n", "t|y: 0|1 / 0.5|0.25"},
        {"nan inf\n1 2\n", "nan|inf / 1|2"},
        {"NA\n1\n", " / 1"},
        {"#N/A,2\n1,3\n", "|2 / 1|3"},
        {"Sun 1 2\nEarth 3 4\n", "Sun|1|2 / Earth|3|4"},
        {"Signal level (V)\n1\n", "Signal level (V): 1"},
        {"x (m) y [s]\n1 2\n", "x (m)|y [s]: 1|2"},
        {"lat,lon,2020\n1.5,2.5,7\n", "lat|lon|2020: 1.5|2.5|7"},
        {",0,1\n0,5,6\n1,7,8\n", "0|1: 5|6 / 7|8"},
        {"# some of them\n1 2 3\n", "1|2|3"},
        {"# float x, float y\n1.5, 2\n", "1.5|2"},
        {"name,lat,lon\nNowhere,,\nRome,42,12\n", "name|lat|lon: Nowhere|| / Rome|42|12"},
        {"abcdef0123456789\n16b67ba809dc0000\n", "abcdef0123456789 / 16b67ba809dc0000"},
        {"cell\n0x10\n", "cell: 16"},
        {"Set: tides\n  2 Gauges : a, b\n  3 Readings\nMean: 2.0\n\nData: Y\n-----\n 1\n 3\n",
         "Data: Y: 1 / 3"},
    };
    assert_all_read(examples, LENGTH(examples), usual);
}

static void any_comment_above_the_data_can_name_its_columns(void **state)
{
    (void)state;
    static const char *const naming[] = {
        "# lon lat\n# WGS84, exported 2024\n",
        "# lon,lat\n# Tide gauges\n",
        "# lon lat\n\n# deg deg\n",
        "# lon lat\nGauges of the North Sea\n",
        "# columns: lon lat\n",
        "# Gauges\n% Format = ['lon', 'lat']\n# Author: A Smith\n",
        "# lon lat; WGS84\n",
        "# lon lat in degrees\n",
        "# points (lon, lat)\n",
        "# lon/lat of each gauge\n",
        "# lon-lat pairs, from 2024\n",
        "# Each line has lon and lat.\n",
        "# converted from lat lon\n# lon lat\n# in 2024\n",
        "# Column 1: lon\n# Column 2: lat\n",
    };
    for (size_t k = 0; k < LENGTH(naming); k++)
        assert_all_read(&(example){cli_format("%s1.5 2\n", naming[k]), "lon|lat: 1.5|2"}, 1, usual);

    static const example examples[] = {
        {"# x y m (SI units)\n1 2 3\n", "x|y|m (SI units): 1|2|3"},
        {"# x y GM\n# units: m, m, kg\n1 2 3\n", "x|y|GM: 1|2|3"},
        {"# lon in degrees, lat too\n1 2\n", "lon in degrees|lat too: 1|2"},
        {"# columns: time volts\n# run 7\n1 2\n", "time|volts: 1|2"},
        {"# lon lat\nlat lon\n1 2\n", "lat|lon: 1|2"},
        {"# Tide gauges\n# Author: Ann Smith\n1 2\n", "1|2"},
        {"# x y z\n1 2\n", "1|2"},
        {"# m x y, SI units\n1 2 3 4\n", "1|2|3|4"},
    };
    assert_all_read(examples, LENGTH(examples), usual);
    assert_all_refused(&(example){"# lon lat\n# lat lon\n1 2\n", "line 2: \"lat lon\" and the"}, 1,
                       usual);
}

static void text_does_not_mislead_the_choice_of_separator(void **state)
{
    (void)state;
    static const example examples[] = {
        {"Site 1\t4\t5\nSite 2\t6\t7\n", "Site 1|4|5 / Site 2|6|7"},
        {"ch 1\tname\n5\tSite 4\n", "ch 1|name: 5|Site 4"},
        {"Run 7 at night\n\nz v a y1\nA 1 B 2\n", "z|v|a|y1: A|1|B|2"},
        {"\"Site 2\" 1,5\n", "Site 2|1.5"},
        {"12 High St,1.5,2\n", "12 High St|1.5|2"},
        {"2024-01-01 12:00,5\n", "2024-01-01 12:00|5"},
        {"place;h\nRome, 12;4,5\n", "place|h: Rome, 12|4.5"},
        {"id,tags\n7,a;b;c\n", "id|tags: 7|a;b;c"},
        {"id,shape\n7,\"POLYGON ((1 2 3, 4 5 6))\"\n", "id|shape: 7|POLYGON ((1 2 3, 4 5 6))"},
        {"1\t\t3\n4\t5\t6\n", "1||3 / 4|5|6"},
        {"a,b\n\"say \"\"hi\"\",\nthen go\",1\n5\" pipe,2\n\"Big\" Apple,3\n",
         "a|b: say \"hi\",\nthen go|1 / 5\" pipe|2 / \"Big\" Apple|3"},
        {"t\tv\n12:00:00,100\t19,5\n", "t|v: 12:00:00,100|19.5"},
        {"2024-01-05;12,50 %\n", "2024-01-05|12,50 %"},
        {"at;v\nMain St 1, 10115 Berlin;4,5\n", "at|v: Main St 1, 10115 Berlin|4.5"},
        {"Sales, 2024\n\nrent,3\n", "rent|3"},
        {"Sales, 2024\n\nitem,cost\nrent,3\n", "item|cost: rent|3"},
        {"Sun, 2024\n\nMoon, 3\n", "Sun|2024 / Moon|3"},
        {"a b\n\"New York\" 1\n\"#2\" 2\n", "a|b: New York|1 / #2|2"},
    };
    assert_all_read(examples, LENGTH(examples), usual);
}

static void thousands_are_read_where_they_cannot_be_decimals(void **state)
{
    (void)state;
    static const char *const texts[] = {
        "a;v\nx;-1.200,5\ny;3,75\n",      "a\tv\nx\t-1,200.5\ny\t3.75\n",
        "a,v\nx,\"-1,200.50\"\ny,3.75\n", "a;v\nx;-1\u00a0200,5\ny;3,75\n",
        "a;v\nx;-1\u202f200,5\ny;3,75\n", "a,v\nx,-1'200.5\ny,3.75\n",
        "a|v\nx|-1\u2019200.5\ny|3.75\n"};
    for (size_t k = 0; k < LENGTH(texts); k++)
        assert_all_read(&(example){texts[k], "a|v: x|-1200.5 / y|3.75"}, 1, usual);

    static const example lone[] = {{"v\n3,00\n-2.335,20\n", "v: 3 / -2335.2"},
                                   {"v\n4\u00a0957,5\n1\u00a0000,5\n", "v: 4957.5 / 1000.5"},
                                   {"v\n1'234'000\n2\n", "v: 1.234e+06 / 2"}};
    assert_all_read(lone, LENGTH(lone), (table_hints){.one_column_is_usual = true});
}

static void damage_is_reported_with_its_line(void **state)
{
    (void)state;
    static const example examples[] = {
        {"1 2 3\n4 5\n",
         "line 2: \"4 5\" has 2 cells where the table has 3; the file may be trunc"},
        {"1 2\n3 4 5\n6 7 8\n", "line 1: \"1 2\" has 2 cells"},
        {"x,y\n1,2\n3\n", "line 3: \"3\" has 1 cell"},
        {"1,2,3\n4,5\n", "line 2: \"4,5\" has 2 cells"},
        {"1;2;3\n4,5,6\n7,8,9\n", "line 1"},
        {"name,x\nParis, France,1\nRome,2\nOslo,3\n", "put quotes round a cell that has a comma"},
        {"name m\nAlpha Centauri 2\nSun 1\nMoon 3\n", "line 2"},
        {"lat,lon\n48,85,2,35\n", "has 2 names, but the rows below have 4 cells"},
        {"a,b\n\"x,1\ny,2\n\"z\",3\n", "line 2: a quote opens"},
        {"a,b\n\"x\ny\",1\r\nz,oops\nw,2\n", "line 4, column b: \"oops\" is not a number"},
        {"12x\n3\n", "line 1, column 1: \"12x\""},
        {"O.5\n3\n", "line 1, column 1"},
        {"#DIV/0!\n3\n", "line 1, column 1"},
        {"x;y\n4,000;1\n6.5;2\n", "line 2, column x: \"4,000\" is not a plain number"},
        {"x\n1e999\n", "too large for float64"},
        {"x;y\n1 234,5;2\n", "without thousands separators"},
        {"x;y\n1.234.567;2\n", "without thousands separators"},
        {"x;y\n1.234,5;2\n1.234;2\n", "line 3, column x: \"1.234\" mixes points and commas"},
        {"x;y\n1.234,5;2.345\n", "line 2, column y: \"2.345\" may have decimals or a thousands"},
        {"x;y\n1.23.456,5;2\n1;2\n", "is not a number"},
        {"x;y\n12\u2013345;2\n", "line 2, column x"},
        {"7 8\nx y z\n1 2 3\n", "line 1: these numbers stand apart"},
        {"x,y\n1,2\nx,y\n3,4\n", "line 3, column x"},
        {"x,y\n", "no rows of data"},
        {"# nothing\n\n", "no rows of data"},
    };
    assert_all_refused(examples, LENGTH(examples), usual);
}

static void what_can_be_read_two_ways_is_refused(void **state)
{
    (void)state;
    static const example examples[] = {
        {"1,2,x\n3,4,5\n", "may be a header or a damaged row"},
        {"x\noops\n2\n", "if this is the header, put # before line 1"},
        {"name,v\nA,\nB,oops\nC,1\n", "if this is the header, put # before line 1"},
        {"Run 7 of 9\n\nz v a y\nA 1 B 2\n", "line 3, column 2: \"v\" is not a number"},
        {"id\tname\tx\n\t#1\t3\n2\tB\t4\n", "may be a comment or a row"},
        {"name,x\n#1 Dock,3\nPier,1\n", "may be a comment or a row"},
        {"name,x\nA,1\nB,2\nTotal,3\n", "line 4: \"Total\" may be a row of totals"},
        {"0,1\n0.1,0.2\n0.3,0.4\n0.5,0.6\n", "the column numbers that pandas writes"},
        {"0,1\n51.5,0.1\n", "the column numbers that pandas writes"},
        {"0,1,2\nRome,42.0,12.5\n", "the column numbers that pandas writes"},
        {"0 1 2 3 4\n7 7 7 7 7\n", "the column numbers that pandas writes"},
        {"0,1,2,3,4\n0,1,2,3,4\n5,6,7,8,9\n", "the column numbers that pandas writes"},
        {"name x y\nNew York 1 2\nSan Jose 3 4\n", "put quotes round a cell that has a space"},
        {"a\tb\n1,234\t2\n", "may have decimals or a thousands separator"},
        {"a;b\n1.234;2,5\n", "may have decimals or a thousands separator"},
        {"a,b\n\"1,234\",2.5\n", "may have decimals or a thousands separator"},
        {"a;b\n1,5;1\n2.5;1\n", "line 3, column a: \"2.5\" mixes points and commas"},
        {"v\n1,234.5\n2,345.6\n", "may be one number or several"},
        {"v\n1,5\n2,5\n", "may be two numbers, or one with a decimal comma"},
    };
    assert_all_refused(examples, LENGTH(examples), usual);
}

static void a_lone_column_of_decimal_commas_needs_evidence(void **state)
{
    (void)state;
    const table_hints hints = {.one_column_is_usual = true};
    static const example read[] = {{"v\n1,5\n2,5\n", "v: 1.5 / 2.5"},
                                   {"1,05\n2\n", "1.05 / 2"},
                                   {"\"1,5\"\n\"2,5\"\n", "1.5 / 2.5"},
                                   {"re,im\n1,5\n2,5\n", "re|im: 1|5 / 2|5"},
                                   {"1.5,2\n", "1.5|2"}};
    static const example refused[] = {{"1,5\n2,5\n", "line 1: \"1,5\" may be two numbers"},
                                      {"1,2\n3\n", "may be two numbers"},
                                      {"Sales, 2024\n\n1,5\n2,5\n", "may be two numbers"},
                                      {"# Sales, 2024\n1,5\n2,5\n", "may be two numbers"},
                                      {"v\n1,234\n", "thousands separator"}};
    assert_all_read(read, LENGTH(read), hints);
    assert_all_refused(refused, LENGTH(refused), hints);
}

static void empty_rows_are_data_on_request(void **state)
{
    (void)state;
    static const example examples[] = {{",,\n,,\n", "|| / ||"},
                                       {"0.5f, 1f, \n,,\n\n2,,\n", "0.5|1| / || / 2||"},
                                       {"x\ty\n\t\n1\t2\n", "x|y: | / 1|2"}};
    assert_all_read(examples, LENGTH(examples), (table_hints){.keep_empty_rows = true});
    assert_all_read(&(example){"x,y,\n,,\n1,2,\n,,\n3,4,\n,,\n,,\n", "x|y: | / 1|2 / | / 3|4"}, 1,
                    (table_hints){.keep_inner_empty_rows = true});
}

static void a_format_of_fixed_width_keeps_its_empty_columns(void **state)
{
    (void)state;
    static const example examples[] = {{",1.5,,\n", "|1.5||"}, {"1.5,2,\n", "1.5|2"}};
    assert_all_read(examples, LENGTH(examples), (table_hints){.fixed_width = 4});
}

static void encodings_become_utf8(void **state)
{
    (void)state;
    assert_all_read(&(example){"caf\xe9 \x80,x\nA,1\n", "café €|x: A|1"}, 1, usual);

    static const uint16_t units[] = {0xfeff, 0xe9, 0xd83c, 0xdf0d, '\r', '\n', '1', '\r', '\n'};
    static const uint16_t unmarked[] = {'x', '\n', '1', '\n'};
    for (int big_endian = 0; big_endian < 2; big_endian++) {
        uint8_t bytes[sizeof units];
        for (size_t i = 0; i < LENGTH(bytes); i++)
            bytes[i] = ((const uint8_t *)units)[i ^ big_endian];
        assert_string_equal(describe(file_of_bytes(bytes, sizeof units), usual), "é🌍: 1");
        assert_refused(describe(file_of_bytes(bytes, sizeof units - 1), usual), "truncated");
    }
    assert_string_equal(describe(file_of_bytes(unmarked, sizeof unmarked), usual), "x: 1");
}

static void binary_files_are_refused_as_such(void **state)
{
    (void)state;
    float samples[100];
    for (size_t i = 0; i < LENGTH(samples); i++) samples[i] = (float)random_normal();
    assert_refused(describe(file_of_bytes(samples, sizeof samples), usual), "binary");
    assert_refused(describe(file_of_bytes("PK\3\4\0\0", 6), usual), "save the sheet as CSV");
    assert_refused(describe(file_of_bytes("1\n2\n\0\0\0", 7), usual), "binary");
}

/* One byte of a grid of numbers becomes a letter, wherever it is. */
static void a_stray_letter_never_passes(void **state)
{
    (void)state;
    for (int trial = 0; trial < (small_cases_only() ? 300 : 3000); trial++) {
        cli_arena_mark mark = cli_mark();
        int rows = 2 + trial % 3, columns = 1 + trial / 3 % 4;
        char separator = ",;\t "[trial / 12 % 4];
        const char *text = "";
        for (int k = 0; k < rows * columns; k++)
            text = cli_format("%s%.4f%c", text, random_normal() * 100,
                              (k + 1) % columns ? separator : '\n');
        char *damaged = text_copy(text_of(text));
        damaged[random_bits() % (strlen(text) - 1)] = 'z';

        input_file file = file_of(damaged);
        const table *t = table_read(&file, NULL);
        pentad_array matrix;
        if (t && table_matrix(t, &matrix)) fail_msg("accepted:\n%s", damaged);
        cli_error_reset();
        cli_release_to(mark);
    }
}

static void any_jumble_is_read_or_refused_with_a_message(void **state)
{
    (void)state;
    static const char *const pieces[] = {"1",    "0",  "2.5", "-",   "x",   "NA", ",",  ",",
                                         ";",    "\t", " ",   "\n",  "\n",  "\n", "\r", "\"",
                                         "\"\"", "#",  "(m)", "---", "lon", ":",  "2j", "\xe9"};
    for (int trial = 0; trial < (small_cases_only() ? 500 : 3000); trial++) {
        cli_arena_mark mark = cli_mark();
        const char *text = "";
        for (int k = 0; k <= trial % 24; k++)
            text = cli_format("%s%s", text, pieces[random_bits() % LENGTH(pieces)]);
        table_hints hints = {.keep_empty_rows = trial % 5 == 0,
                             .keep_inner_empty_rows = trial % 5 == 1,
                             .one_column_is_usual = trial % 7 == 0};
        const char *got = describe(file_of(text), hints);
        assert_int_equal(got == NULL, cli_exit_status() == CLI_EXIT_FAILED);
        cli_error_reset();
        cli_release_to(mark);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        format_test(one_table_reads_the_same_however_it_is_saved),
        format_test(headers_are_told_from_data),
        format_test(any_comment_above_the_data_can_name_its_columns),
        format_test(text_does_not_mislead_the_choice_of_separator),
        format_test(thousands_are_read_where_they_cannot_be_decimals),
        format_test(damage_is_reported_with_its_line),
        format_test(what_can_be_read_two_ways_is_refused),
        format_test(a_lone_column_of_decimal_commas_needs_evidence),
        format_test(empty_rows_are_data_on_request),
        format_test(a_format_of_fixed_width_keeps_its_empty_columns),
        format_test(encodings_become_utf8),
        format_test(binary_files_are_refused_as_such),
        format_test(a_stray_letter_never_passes),
        format_test(any_jumble_is_read_or_refused_with_a_message),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
