#include "nbody/run/attachment.h"

#include <inttypes.h>
#include <math.h>
#include <stddef.h>
#include <string.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "records need a little-endian host");

enum { VERSION = 1, NAME_SIZE = 16, ALIGNMENT = 8 };

/* The first record, whose value is the version. */
static const char signature[] = "pentad nbody run";

/* Then come `size` bytes, and zeros up to a multiple of ALIGNMENT. */
typedef struct record_head {
    char name[NAME_SIZE];
    uint64_t size;
} record_head;

static size_t padded(size_t size)
{
    return (size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
}

/* The records that are a member of run_state as it lies in memory: int64 and float64 only. */
#define FIELD(name, member) {name, offsetof(run_state, member), sizeof((run_state *)0)->member}

static const struct field {
    const char *name;
    size_t offset, size;
} fields[] = {FIELD("start", schedule.start),
              FIELD("every", schedule.every),
              FIELD("outputs", schedule.outputs),
              FIELD("steps", schedule.steps),
              FIELD("until", schedule.until),
              FIELD("interval", checkpoint.interval),
              FIELD("initial energy", drift.initial),
              FIELD("drift kind", drift.kind),
              FIELD("drift reference", drift.reference),
              FIELD("drift scale", drift.scale),
              FIELD("worst drift", drift.worst),
              FIELD("worst drift time", drift.worst_time),
              FIELD("log length", log.length),
              FIELD("log checksum", log.checksum),
              FIELD("map cells", camera.grid.cells),
              FIELD("map axes", camera.grid.axes),
              FIELD("map low", camera.grid.low),
              FIELD("map high", camera.grid.high),
              FIELD("map quantity", camera.quantity),
              FIELD("map types", camera.types),
              FIELD("map glow", camera.glow),
              FIELD("film faintest", film.range.faintest),
              FIELD("film brightest", film.range.brightest),
              {0}};

/* ---- Writing ---- */

typedef struct writer {
    char *bytes;
    size_t size;
} writer;

/* Gives the place of the value, or NULL. */
static void *add_record(writer *w, const char *name, size_t size)
{
    record_head head = {.size = size};
    memcpy(head.name, name, strnlen(name, NAME_SIZE));
    const size_t start = w->size, length = sizeof head + padded(size);
    char *bytes = cli_resize(w->bytes, (int64_t)(start + length), 1);
    if (!bytes) return NULL;
    *w = (writer){bytes, start + length};
    memset(bytes + w->size - ALIGNMENT, 0, ALIGNMENT);
    memcpy(bytes + start, &head, sizeof head);
    return bytes + start + sizeof head;
}

/* No value, no record. */
static bool put(writer *w, const char *name, const void *value, size_t size)
{
    if (!value) return true;
    void *place = add_record(w, name, size);
    if (place) memcpy(place, value, size);
    return place != NULL;
}

static bool put_text(writer *w, const char *name, const char *text)
{
    return !text || put(w, name, text, strlen(text) + 1);
}

static bool put_flag(writer *w, const char *name, bool is_set)
{
    return !is_set || add_record(w, name, 0);
}

static bool put_bodies(writer *w, const bodies *b)
{
    return put(w, "length unit", &b->units.length, sizeof(double)) &&
           put(w, "mass unit", &b->units.mass, sizeof(double)) &&
           put(w, "velocity unit", &b->units.velocity, sizeof(double)) &&
           put(w, "ids", b->ids, (size_t)b->count * sizeof *b->ids) &&
           put(w, "types", b->types, (size_t)b->count * sizeof *b->types) &&
           put_flag(w, "softenings", b->softenings) &&
           put_flag(w, "little-endian", b->is_little_endian);
}

static bool put_paths(writer *w, const stored_paths *paths)
{
    return put_text(w, "input", paths->input) && put_text(w, "log", paths->log) &&
           put_text(w, "snapshots", paths->snapshots) && put_text(w, "pictures", paths->pictures) &&
           put(w, "results", paths->results, paths->results_size);
}

static bool put_frames(writer *w, const film *f)
{
    if (!film_is_kept(f)) return true;
    void *place = add_record(w, "frames", (size_t)f->reel.size);
    return place && reel_copy(&f->reel, place);
}

const void *attachment_write(const run_state *run, size_t *size)
{
    writer w = {0};
    bool ok = put(&w, signature, &(int64_t){VERSION}, sizeof(int64_t));
    for (const struct field *f = fields; ok && f->name; f++)
        ok = put(&w, f->name, (const char *)run + f->offset, f->size);
    if (ok && run->snapshot_checksum != NO_CHECKSUM)
        ok = put(&w, "last snapshot", &run->snapshot_checksum, sizeof(int64_t));
    ok = ok && put_paths(&w, &run->stored) && put_bodies(&w, &run->bodies) &&
         put_frames(&w, &run->film);
    *size = w.size;
    return ok ? w.bytes : NULL;
}

/* ---- Reading ---- */

typedef struct span {
    const char *bytes; /* NULL if there is no such record. */
    size_t size;
} span;

typedef struct reader {
    span all;
    const char *file;
} reader;

/* Moves `rest` past its first record. False if that is not whole. */
static bool next_record(span *rest, record_head *head, span *value)
{
    if (rest->size < sizeof *head) return false;
    memcpy(head, rest->bytes, sizeof *head);
    const size_t left = rest->size - sizeof *head;
    if (head->size > left || padded(head->size) > left) return false;
    *value = (span){rest->bytes + sizeof *head, head->size};
    *rest = (span){value->bytes + padded(head->size), left - padded(head->size)};
    return true;
}

static span find(const reader *r, const char *name)
{
    record_head head;
    for (span rest = r->all, value; next_record(&rest, &head, &value);)
        if (strncmp(head.name, name, NAME_SIZE) == 0) return value;
    return (span){0};
}

static bool require(const reader *r, bool is_sound, const char *what)
{
    return is_sound || cli_fail("%s: the run's settings in it are damaged (%s); use an earlier "
                                "copy of the checkpoint",
                                r->file, what);
}

static bool get(const reader *r, const char *name, void *out, size_t size)
{
    const span value = find(r, name);
    if (!value.bytes || value.size != size) return require(r, false, name);
    memcpy(out, value.bytes, size);
    return true;
}

/* Leaves `*out` NULL if there is no such record. `size` may be NULL, for a single text. */
static bool get_texts(const reader *r, const char *name, const char **out, size_t *size)
{
    const span value = find(r, name);
    if (!value.bytes) return true;
    char *copy = cli_alloc((int64_t)value.size, 1);
    *out = copy;
    if (size) *size = value.size;
    return copy && get(r, name, copy, value.size) &&
           require(r, value.size > 1 && copy[value.size - 1] == '\0', name);
}

static bool get_paths(const reader *r, stored_paths *paths)
{
    return get_texts(r, "input", &paths->input, NULL) && get_texts(r, "log", &paths->log, NULL) &&
           get_texts(r, "snapshots", &paths->snapshots, NULL) &&
           get_texts(r, "pictures", &paths->pictures, NULL) &&
           get_texts(r, "results", &paths->results, &paths->results_size);
}

static bool is_size(double value)
{
    return value >= 0 && isfinite(value);
}

static bool get_unit(const reader *r, const char *name, double *unit)
{
    return get(r, name, unit, sizeof *unit) && require(r, is_size(*unit), "units");
}

static bool get_bodies(const reader *r, bodies *b)
{
    const size_t count = (size_t)b->count;
    if (!get_unit(r, "length unit", &b->units.length) ||
        !get_unit(r, "mass unit", &b->units.mass) ||
        !get_unit(r, "velocity unit", &b->units.velocity))
        return false;
    if (find(r, "softenings").bytes && !b->softenings && !bodies_add(b, WITH_SOFTENINGS))
        return false;
    if (find(r, "ids").bytes) {
        b->ids = cli_alloc(b->count, sizeof *b->ids);
        if (!b->ids || !get(r, "ids", b->ids, count * sizeof *b->ids)) return false;
    }
    if (!find(r, "types").bytes) return true;
    b->types = cli_alloc(b->count, sizeof *b->types);
    bool ok = b->types && get(r, "types", b->types, count * sizeof *b->types);
    for (size_t k = 0; ok && k < count; k++)
        ok = require(r, b->types[k] >= 0 && b->types[k] < BODY_TYPES, "types");
    return ok;
}

static bool get_frames(const reader *r, run_state *run)
{
    const span frames = find(r, "frames");
    if (!frames.bytes) return require(r, !run->stored.pictures, "frames");
    return require(r,
                   camera_is_on(&run->camera) &&
                       reel_count_frames(frames.bytes, frames.size) == run->schedule.outputs,
                   "frames") &&
           (!team_leads() ||
            reel_open(&run->film.reel, run->checkpoint.path, frames.bytes, frames.size));
}

static bool is_sound_schedule(const schedule *plan)
{
    return isfinite(plan->start) && isfinite(plan->every) && isfinite(plan->until) &&
           plan->outputs >= 0 && plan->outputs < INT64_MAX / 2 && plan->steps >= ENDS_AT_A_TIME &&
           (plan->every == 0 || (plan->steps == ENDS_AT_A_TIME && schedule_is_resolved(plan)));
}

/* The bodies lie between the last output and the next, or the run would turn back to write more. */
static bool is_on_schedule(const schedule *plan, double time)
{
    return plan->every == 0 || fabs((time - plan->start) / plan->every - (double)plan->outputs) < 2;
}

static bool is_sound_drift(const energy_drift *drift)
{
    return isfinite(drift->initial) && isfinite(drift->reference) && is_size(drift->scale) &&
           drift->kind >= DRIFT_OF_TOTAL && drift->kind <= DRIFT_INTERNAL;
}

/* The library judges the box and its axes. */
static bool is_sound_camera(const map_camera *camera)
{
    const int64_t *cells = camera->grid.cells;
    return cells[0] >= 0 && cells[0] <= MOST_CELLS && cells[1] >= 0 && cells[1] <= MOST_CELLS &&
           (cells[0] == 0) == (cells[1] == 0) && camera->quantity >= MAP_OF_MASS &&
           camera->quantity <= MAP_OF_ACTIVITY && camera->glow >= 0 && camera->glow <= WIDEST_GLOW;
}

static bool check_fields(const reader *r, const run_state *run)
{
    const map_range *range = &run->film.range;
    return require(r, is_sound_schedule(&run->schedule), "schedule") &&
           require(r, run->checkpoint.interval > 0, "interval") &&
           require(r, is_sound_drift(&run->drift), "energy") &&
           require(r, run->log.length >= 0, "log length") &&
           require(r, is_sound_camera(&run->camera), "map") &&
           require(r, is_size(range->faintest) && is_size(range->brightest), "film");
}

static bool check_records(const reader *r)
{
    int64_t version;
    if (!get(r, signature, &version, sizeof version)) return false;
    if (version > VERSION)
        return cli_fail("%s: its settings have version %" PRId64
                        ", and this release reads up to %d; use a later release",
                        r->file, version, VERSION);
    record_head head;
    span rest = r->all, value;
    while (next_record(&rest, &head, &value)) continue;
    return require(r, version > 0 && rest.size == 0, "records");
}

bool attachment_is_ours(const void *bytes, size_t size)
{
    return size >= NAME_SIZE && memcmp(bytes, signature, NAME_SIZE) == 0;
}

bool attachment_read_bodies(const void *bytes, size_t size, bodies *b)
{
    const reader r = {{bytes, size}, b->name};
    return check_records(&r) && get_bodies(&r, b);
}

bool attachment_read(const void *bytes, size_t size, run_state *run)
{
    const reader r = {{bytes, size}, run->bodies.name};
    bool ok = check_records(&r);
    for (const struct field *f = fields; ok && f->name; f++)
        ok = get(&r, f->name, (char *)run + f->offset, f->size);
    if (ok && find(&r, "last snapshot").bytes)
        ok = get(&r, "last snapshot", &run->snapshot_checksum, sizeof(int64_t));
    run->bodies.is_little_endian = find(&r, "little-endian").bytes != NULL;
    return ok && check_fields(&r, run) && get_paths(&r, &run->stored) &&
           get_bodies(&r, &run->bodies) && get_frames(&r, run) &&
           require(&r, is_on_schedule(&run->schedule, run->bodies.time), "count of outputs");
}
