#include "fixtures.h"

#include <stdlib.h>

static char *captured;
static size_t captured_size;

int release_everything(void **state)
{
    (void)state;
    cli_release_to(0);
    cli_error_reset();
    return 0;
}

input_file file_of_bytes(const void *bytes, size_t size)
{
    uint8_t *copy = cli_alloc((int64_t)size, 1);
    memcpy(copy, bytes, size);
    return (input_file){.name = "data", .extension = "", .bytes = copy, .size = size};
}

input_file file_of(const char *text)
{
    return file_of_bytes(text, strlen(text));
}

FILE *capture_begin(void)
{
    return open_memstream(&captured, &captured_size);
}

input_file capture_end(FILE *stream)
{
    assert_int_equal(fclose(stream), 0);
    input_file file = file_of_bytes(captured, captured_size + 1);
    file.size--;
    free(captured);
    return file;
}

const table *table_of(const char *text, const table_hints *hints)
{
    input_file file = file_of(text);
    const table *t = table_read(&file, hints);
    if (!t) fail_msg("refused:\n%s", text);
    return t;
}

double *numbers_of(const table *t, int column, bool *missing)
{
    pentad_array values;
    assert_true(cli_array(PENTAD_FLOAT64, 1, (int64_t[]){table_rows(t)}, &values));
    return table_numbers(t, column, &values, missing) ? values.data : NULL;
}

void check_contains(const char *text, const char *words, const char *file, int line)
{
    if (strstr(text, words)) return;
    print_error("\"%.2000s\" lacks \"%s\"\n", text, words);
    _fail(file, line);
}

void check_refused(bool failed, const char *words, const char *file, int line)
{
    check_contains(failed ? cli_error_message() : "(it was accepted)", words, file, line);
    cli_error_reset();
}
