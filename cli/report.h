/*
 * What a command tells its user: readable lines, or with --json one object. Nothing is printed
 * until the command has succeeded, but by report_announce().
 */
#ifndef CLI_REPORT_H
#define CLI_REPORT_H

#include <jansson.h>
#include <pentad/core.h>
#include <stdio.h>

/* One readable line of the result. */
void report_line(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Such a line that says what the work rests on, and so is announced with the notes. */
void report_premise(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Something assumed or worth a warning: a line, or an item of the JSON `notes`. */
void report_note(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Drops the notes that follow, or with false stops doing so. */
void report_mute_notes(bool is_muted);

/* How many notes there are; and a way back to that, for work that is undone. */
size_t report_note_count(void);
void report_drop_notes(size_t kept);

/* For tests, which make many reports in one run. */
void report_forget(void);

/* One value of the JSON object, which takes ownership of it. */
void report_value(const char *key, json_t *value);

/*
 * A value that may be too long to hold as JSON, and that `print` writes when its turn comes. Such
 * values are the first in the object. `key` and `user` last as long as the command.
 */
typedef void report_printer(FILE *stream, const void *user);
void report_long_value(const char *key, report_printer *print, const void *user);

/* Every value of `object`, of which it takes ownership. */
void report_values(json_t *object);

/* A JSON number, or null for one that is not finite. */
json_t *report_number(double value);

/* A JSON string, even of text that is not UTF-8, such as some file names. */
json_t *report_text(const char *text);

/* The array's shape as a JSON list. */
json_t *report_shape(const pentad_array *array);

/*
 * The verdict of --verify; a failure is status 3. `items` is what it counted, such as "bodies", or
 * NULL for a single value.
 */
void report_verification(const pentad_verification *verification, const char *items);

/* The same where `worst` is no position but the id of a cell, which `worst_id` spells. */
void report_verification_of_cells(const pentad_verification *verification, const char *worst_id);

/* Adds the verdict on a part of a result, which starts at element `first`, to that on the rest. */
void report_join_verifications(pentad_verification *all, const pentad_verification *part,
                               int64_t first);

/* A verdict as JSON, with no effect on the status. */
json_t *report_verdict(const pentad_verification *verification);

/* "error 1e-07, bound 2e-06" and the like. */
const char *report_error_and_bound(const pentad_verification *verification);

/* "1.23 ms" and the like. */
const char *report_duration(double seconds);

/* Makes the JSON this list, of which it takes ownership, instead of the object. */
void report_as_list(json_t *list);

/* For a long job: prints the notes and premises that are new to standard error. */
void report_announce(void);

/* Print all of the above, in one form or the other. No line goes to the same place twice. */
bool report_print_lines(FILE *stream);
bool report_print_json(FILE *stream);

#endif
