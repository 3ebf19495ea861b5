/*
 * What a command tells its user: readable lines, or with --json one object. Nothing is printed
 * until the command has succeeded.
 */
#ifndef CLI_REPORT_H
#define CLI_REPORT_H

#include <jansson.h>
#include <pentad/core.h>

/* One readable line of the result. */
void report_line(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Something assumed or worth a warning: a line, or an item of the JSON `notes`. */
void report_note(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* One value of the JSON object, which takes ownership of it. */
void report_value(const char *key, json_t *value);

/* A JSON number, or null for one that is not finite. */
json_t *report_number(double value);

/* The array's shape as a JSON list. */
json_t *report_shape(const pentad_array *array);

/* The verdict of --verify; `items` is what it counted, such as "bodies". A failure is status 3. */
void report_verification(const pentad_verification *verification, const char *items);

/* "1.23 ms" and the like. */
const char *report_duration(double seconds);

/* Prints all of the above. */
bool report_print(bool as_json, bool quiet);

#endif
