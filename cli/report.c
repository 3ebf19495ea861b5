#include "report.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "arena.h"
#include "error.h"
#include "formats/text.h"
#include "progress.h"
#include "team.h"

/* Kept by Jansson and not the arena, since they outlive the marks that commands release to. */
static json_t *values, *lines, *notes;
static json_t *premises; /* Some of the very items of `lines`. */
static json_t *said;     /* Has each of `notes` as a key. */
static size_t notes_announced, premises_announced;
static bool notes_are_muted;

enum { MOST_LONG_VALUES = 2 };

static struct long_value {
    const char *key;
    report_printer *print;
    const void *user;
} long_values[MOST_LONG_VALUES];

static int long_value_count;

static void check_stored(int result)
{
    if (result != 0) cli_error(CLI_EXIT_FAILED, "no memory for the report");
}

static void append(json_t **list, json_t *item)
{
    if (!*list) *list = json_array();
    check_stored(json_array_append_new(*list, item));
}

json_t *report_text(const char *text)
{
    json_t *string = json_string(text);
    if (string) return string;

    const char *end = text + strlen(text);
    char *mended = cli_alloc(end - text, 3), *out = mended;
    if (!mended) return NULL;
    while (text < end) {
        const size_t length = (size_t)utf8_length(text, end);
        out = length ? mempcpy(out, text, length) : mempcpy(out, "\ufffd", 3);
        text += length ? length : 1;
    }
    return json_stringn(mended, (size_t)(out - mended));
}

/* A line may quote a file, whose line breaks and escape codes must not reach the terminal. */
static json_t *printable_line(const char *format, va_list arguments)
{
    char *line = text_copy(text_of(cli_format_list(format, arguments)));
    if (line) text_make_printable(line);
    json_t *string = json_string(line);
    cli_free(line);
    return string;
}

void report_line(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    append(&lines, printable_line(format, arguments));
    va_end(arguments);
}

void report_premise(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    json_t *line = printable_line(format, arguments);
    va_end(arguments);
    append(&premises, json_incref(line));
    append(&lines, line);
}

void report_mute_notes(bool is_muted)
{
    notes_are_muted = is_muted;
}

void report_note(const char *format, ...)
{
    if (notes_are_muted) return;
    va_list arguments;
    va_start(arguments, format);
    json_t *note = printable_line(format, arguments);
    va_end(arguments);

    /* A file that is read as two inputs would say everything twice. */
    if (json_object_get(said, json_string_value(note))) {
        json_decref(note);
        return;
    }
    if (!said) said = json_object();
    check_stored(json_object_set_new(said, json_string_value(note), json_true()));
    append(&notes, note);
}

size_t report_note_count(void)
{
    return json_array_size(notes);
}

void report_drop_notes(size_t kept)
{
    for (size_t count = json_array_size(notes); count > kept; count--) {
        json_object_del(said, json_string_value(json_array_get(notes, count - 1)));
        json_array_remove(notes, count - 1);
    }
}

void report_forget(void)
{
    json_decref(values), json_decref(lines), json_decref(notes), json_decref(premises);
    json_decref(said);
    values = lines = notes = premises = said = NULL;
    notes_announced = premises_announced = 0;
    long_value_count = 0;
    notes_are_muted = false;
}

void report_value(const char *key, json_t *value)
{
    if (!values) values = json_object();
    if (json_is_object(values))
        check_stored(json_object_set_new(values, key, value));
    else
        json_decref(value);
}

void report_long_value(const char *key, report_printer *print, const void *user)
{
    if (long_value_count == MOST_LONG_VALUES)
        check_stored(-1);
    else
        long_values[long_value_count++] = (struct long_value){key, print, user};
}

void report_values(json_t *object)
{
    if (!values) values = json_object();
    check_stored(json_object_update(values, object));
    json_decref(object);
}

void report_as_list(json_t *list)
{
    json_decref(values);
    values = list;
}

json_t *report_number(double value)
{
    return isfinite(value) ? json_real(value) : json_null();
}

json_t *report_shape(const pentad_array *array)
{
    json_t *shape = json_array();
    for (int axis = 0; axis < array->rank; axis++) append(&shape, json_integer(array->shape[axis]));
    return shape;
}

json_t *report_verdict(const pentad_verification *v)
{
    return json_pack("{so so sb so sI sI}", "error", report_number(v->error), "bound",
                     report_number(v->bound), "passed", v->passed, "worst",
                     v->worst < 0 ? json_null() : json_integer(v->worst), "checked",
                     (json_int_t)v->checked, "skipped", (json_int_t)v->skipped);
}

const char *report_error_and_bound(const pentad_verification *v)
{
    if (v->checked == 0) return "nothing could be checked";
    if (v->passed && v->bound == 0) return "every bit matches";
    return cli_format("error %.3g, bound %.3g", v->error, v->bound);
}

/* `worst` follows the error and its bound. */
static void tell_verdict(const pentad_verification *v, const char *items, const char *worst)
{
    const char *skipped = v->skipped ? cli_format(", %" PRId64 " skipped", v->skipped) : "";
    const char *count =
        items ? cli_format(" (%s checked: %" PRId64 "%s)", items, v->checked, skipped) : "";
    const char *verdict =
        cli_format("%s%s%s", report_error_and_bound(v), items ? worst : "", count);
    if (v->passed)
        report_line("verified: %s", verdict);
    else
        cli_error(CLI_EXIT_UNVERIFIED, "the result failed verification: %s", verdict);
}

void report_verification(const pentad_verification *v, const char *items)
{
    report_value("verify", report_verdict(v));
    tell_verdict(v, items, v->worst < 0 ? "" : cli_format(", worst at index %" PRId64, v->worst));
}

void report_verification_of_cells(const pentad_verification *v, const char *worst_id)
{
    json_t *verdict = report_verdict(v);
    json_t *cell = v->worst < 0 ? json_null() : report_text(worst_id);
    check_stored(json_object_set_new(verdict, "worst", json_null()));
    check_stored(json_object_set_new(verdict, "worst_cell", cell));
    report_value("verify", verdict);
    tell_verdict(v, "cells", v->worst < 0 ? "" : cli_format(", such as cell %s", worst_id));
}

void report_join_verifications(pentad_verification *all, const pentad_verification *part,
                               int64_t first)
{
    const int64_t checked = all->checked, skipped = all->skipped;
    if (checked + skipped == 0 || (all->passed && (!part->passed || part->error > all->error))) {
        *all = *part;
        if (part->worst >= 0) all->worst += first;
    }
    all->checked = checked + part->checked;
    all->skipped = skipped + part->skipped;
}

const char *report_duration(double seconds)
{
    if (seconds < 999.5e-6) return cli_format("%.3g us", seconds * 1e6);
    if (seconds < 999.5e-3) return cli_format("%.3g ms", seconds * 1e3);
    return cli_format(seconds < 999.5 ? "%.3g s" : "%.0f s", seconds);
}

static bool finish_printing(FILE *stream)
{
    if (fflush(stream) == 0 && !ferror(stream)) return true;
    return cli_fail("cannot print the result: %s", strerror(errno));
}

static void print_item(FILE *stream, const char *prefix, const json_t *list, size_t index)
{
    progress_clear();
    fprintf(stream, "%s%s\n", prefix, json_string_value(json_array_get(list, index)));
}

void report_announce(void)
{
    if (!team_leads()) return;
    while (notes_announced < json_array_size(notes))
        print_item(stderr, "note: ", notes, notes_announced++);
    while (premises_announced < json_array_size(premises))
        print_item(stderr, "", premises, premises_announced++);
}

static bool leads_to_standard_error(FILE *stream)
{
    struct stat ours, errors;
    return fstat(fileno(stream), &ours) == 0 && fstat(STDERR_FILENO, &errors) == 0 &&
           ours.st_dev == errors.st_dev && ours.st_ino == errors.st_ino;
}

bool report_print_lines(FILE *stream)
{
    const bool has_heard = leads_to_standard_error(stream);
    for (size_t k = has_heard ? notes_announced : 0; k < json_array_size(notes); k++)
        print_item(stream, "note: ", notes, k);
    for (size_t k = 0, premise = 0; k < json_array_size(lines); k++) {
        if (has_heard && premise < premises_announced &&
            json_array_get(lines, k) == json_array_get(premises, premise))
            premise++;
        else
            print_item(stream, "", lines, k);
    }
    return finish_printing(stream);
}

/* Jansson escapes only the controls that JSON forbids, and a terminal obeys more. */
static int print_json_piece(const char *piece, size_t size, void *stream)
{
    for (const char *at = piece, *end = piece + size; at < end; at++) {
        const int length = (uint8_t)*at < ' ' ? 0 : text_control_length(at, end);
        if (length == 0) {
            putc_unlocked(*at, stream);
            continue;
        }
        at += length - 1;
        fprintf(stream, "\\u%04x", (uint8_t)*at);
    }
    return 0;
}

bool report_print_json(FILE *stream)
{
    report_value("notes", notes ? json_incref(notes) : json_array());
    for (int k = 0; k < long_value_count; k++) {
        fprintf(stream, "%s\n  \"%s\": ", k == 0 ? "{" : "", long_values[k].key);
        long_values[k].print(stream, long_values[k].user);
        fputc(',', stream);
    }
    json_dump_callback(values, print_json_piece, stream,
                       JSON_INDENT(2) | (long_value_count ? JSON_EMBED : 0));
    fputs(long_value_count ? "}\n" : "\n", stream);
    return finish_printing(stream);
}
