#include "beamform/selection.h"

#include <inttypes.h>
#include <string.h>

#include "arena.h"
#include "error.h"
#include "quantity.h"

/* Gives how many whole numbers `text` holds, or 0 if one is not 0 or more. */
static int64_t read_numbers(const char *text, char separator, int64_t *numbers)
{
    for (int64_t count = 0;; text++) {
        const char *end = strchrnul(text, separator);
        int64_t *number = &numbers[count++];
        if (!parse_count(cli_format("%.*s", (int)(end - text), text), number) || *number < 0)
            return 0;
        text = end;
        if (!*text) return count;
    }
}

static bool make_run(const int64_t *numbers, int64_t given, selection *out)
{
    if (given < 2 || given > 3) return false;
    const int64_t span = numbers[1] - numbers[0], gaps = given == 3 ? numbers[2] - 1 : span;
    if (span < 0 || span == INT64_MAX || gaps < 0 || (gaps == 0) != (span == 0)) return false;
    *out = (selection){.count = gaps + 1, .first = numbers[0], .step = gaps ? span / gaps : 1};
    return true;
}

static bool make_list(const int64_t *numbers, int64_t given, selection *out)
{
    int64_t step = given > 1 ? numbers[1] - numbers[0] : 1;
    for (int64_t k = 1; k < given; k++)
        if (step < 0 || numbers[k] - numbers[k - 1] != step) step = 0;
    *out = (selection){given, numbers[0], step, numbers};
    return given > 0;
}

bool selection_read(const option_values *options, const char *name, int64_t available,
                    const char *noun, selection *out)
{
    *out = (selection){.count = available, .step = 1};
    const char *text = option_text(options, name);
    if (!text) return true;

    int64_t *numbers = cli_alloc((int64_t)strlen(text) + 1, sizeof *numbers);
    if (!numbers) return false;
    const bool is_run = strchr(text, ':') != NULL;
    const int64_t given = read_numbers(text, is_run ? ':' : ',', numbers);
    if (!(is_run ? make_run(numbers, given, out) : make_list(numbers, given, out)))
        return cli_fail_usage("--%s is '%s'; use whole numbers from 0, as I,J,... or FIRST:LAST, "
                              "or FIRST:LAST:N for N that are evenly spaced",
                              name, text);
    if (is_run && selection_at(out, out->count - 1) != numbers[1])
        return cli_fail_usage("--%s is '%s', but %" PRId64
                              " evenly spaced %ss would not fall on whole "
                              "numbers; move an end, or list them as I,J,...",
                              name, text, out->count, noun);

    for (int64_t k = 0; k < (is_run ? 2 : given); k++)
        if (numbers[k] >= available)
            return cli_fail("--%s is '%s', but there is no %s %" PRId64
                            "; they are numbered 0 to %" PRId64,
                            name, text, noun, numbers[k], available - 1);
    return true;
}
