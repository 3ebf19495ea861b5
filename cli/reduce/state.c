/*
 * The library makes and checks the sums of each part, as a state of its own. Here parts are only
 * joined and cut apart, which takes the header, the lengths of the sums, and the checksum.
 */
#include "reduce/state.h"

#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#include "formats/input_stream.h"
#include "outputs.h"
#include "paths.h"
#include "reduce/feed.h"
#include "reduce/reduce.h"
#include "staged_file.h"
#include "team.h"

enum {
    VERSION = 1,
    WORD = sizeof(int64_t),
    SUM_WORDS = 3,     /* Before its digits. The last is their signed number. */
    LONGEST_SUM = 256, /* In words, and more than any has. */
};

static const char MAGIC[] = "PENTADRD";

static size_t header_size(int64_t rank)
{
    return offsetof(state_header, shape) + (size_t)rank * WORD;
}

bool state_round(cli_job *job, pentad_reduce_accumulator *sums, const pentad_array *values,
                 int64_t *count)
{
    pentad_array counts;
    if (!cli_array(PENTAD_INT64, values->rank, values->shape, &counts) || !job_start_clock(job) ||
        !cli_check(pentad_reduce_accumulator_round(sums, values, &counts), NULL) ||
        !job_stop_clock(job))
        return false;
    const int64_t *each = counts.data;
    for (int64_t k = pentad_array_count(&counts) - 1; k >= 0; k--)
        if (__builtin_add_overflow(*count, each[k], count)) *count = INT64_MAX;
    cli_free(counts.data);
    return true;
}

/* In the arena. `name` is for messages, and may be NULL. */
static uint8_t *saved_bytes(pentad_reduce_accumulator *sums, const char *name, size_t *size)
{
    if (!cli_check(pentad_reduce_accumulator_save(sums, NULL, 0, size), name)) return NULL;
    uint8_t *bytes = cli_alloc((int64_t)*size, 1);
    return bytes && cli_check(pentad_reduce_accumulator_save(sums, bytes, *size, size), name)
               ? bytes
               : NULL;
}

static bool send_sums(pentad_reduce_accumulator *sums)
{
    size_t size = 0;
    uint8_t *bytes = saved_bytes(sums, NULL, &size);
    const bool ok = bytes && team_send_sized(0, bytes, size);
    cli_free(bytes);
    return ok;
}

static bool merge_from(int rank, pentad_context *ctx, pentad_reduce_accumulator *sums)
{
    size_t size = 0;
    void *bytes = team_receive_sized(rank, &size);
    pentad_reduce_accumulator *other = NULL;
    const bool ok = bytes &&
                    cli_check(pentad_reduce_accumulator_load(ctx, bytes, size, &other), NULL) &&
                    cli_check(pentad_reduce_accumulator_merge(sums, other), NULL);
    pentad_reduce_accumulator_destroy(other);
    cli_free(bytes);
    return ok;
}

bool state_merge_on_leader(pentad_context *ctx, pentad_reduce_accumulator *sums)
{
    if (!team_leads()) return send_sums(sums);
    for (int rank = 1; rank < team_size(); rank++)
        if (!merge_from(rank, ctx, sums)) return false;
    return true;
}

/* ---- Writing ---- */

struct state_writer {
    staged_file file;
    state_header header;
    size_t values_size;
    uLong values_checksum;
};

/* `--save *.npy` makes the first of a user's arrays the target. */
static bool check_is_replaceable(const char *path, const struct stat *status)
{
    FILE *file = S_ISREG(status->st_mode) && status->st_size > 0 ? fopen(path, "rb") : NULL;
    if (!file) return true;
    char start[WORD];
    const bool is_state = fread(start, WORD, 1, file) == 1 && memcmp(start, MAGIC, WORD) == 0;
    fclose(file);
    return is_state || cli_fail("%s: is not a saved state, so it is never overwritten by --save; "
                                "use another name",
                                path);
}

bool state_plan(const cli_job *job, state_writer **out)
{
    const char *path = option_text(job->options, "save");
    *out = NULL;
    if (!path) return true;
    if (strcmp(path, "-") == 0) return cli_fail_usage("--save needs the name of a file");
    for (int k = 0; option_operand(job->options, k); k++)
        if (path_is_same_file(path, option_operand(job->options, k)))
            return input_refuse_overwriting(path);
    for (int k = 0; outputs_at(job, k).path; k++)
        if (path_is_same_target(path, outputs_at(job, k).path))
            return cli_fail_usage("--save and -o both name %s", path);

    struct stat existing;
    if (stat(path, &existing) == 0 && !check_is_replaceable(path, &existing)) return false;
    *out = cli_alloc(1, sizeof **out);
    return *out && (!team_leads() || staged_plan(path, &(*out)->file)) &&
           staged_open_on_leader(&(*out)->file);
}

bool state_append(state_writer *writer, int rank, pentad_reduce_accumulator *sums)
{
    staged_file *file = &writer->file;
    size_t size = 0;
    uint8_t *bytes = saved_bytes(sums, file->path, &size);
    if (!bytes) return false;

    state_header *header = &writer->header;
    memcpy(header, bytes, header_size(0));
    const uint8_t *values = bytes + header_size(header->rank);
    size -= header_size(header->rank) + WORD;
    header->rank = rank;
    if (ftell(file->stream) == 0) fwrite(header, 1, header_size(rank), file->stream);
    fwrite(values, 1, size, file->stream);
    writer->values_size += size;
    writer->values_checksum = crc32_z(writer->values_checksum, values, size);
    cli_free(bytes);
    return !ferror(file->stream) || cannot_write(file->path);
}

bool state_finish(state_writer *writer, const int64_t *shape)
{
    if (!writer) return true;
    state_header *header = &writer->header;
    const size_t size = header_size(header->rank);
    memcpy(header->shape, shape, (size_t)header->rank * WORD);
    header->size = (int64_t)(size + writer->values_size + WORD);
    const uint64_t checksum = crc32_combine(crc32_z(0, (const uint8_t *)header, size),
                                            writer->values_checksum, (z_off_t)writer->values_size);
    FILE *stream = writer->file.stream;
    fwrite(&checksum, WORD, 1, stream);
    if (fseek(stream, 0, SEEK_SET) != 0) return cannot_write(writer->file.path);
    fwrite(header, 1, size, stream);
    return staged_close(&writer->file);
}

bool state_commit(state_writer *writer)
{
    if (!writer) return true;
    if (!staged_commit(&writer->file)) return false;
    report_line("saved the exact sums in %s", writer->file.path);
    report_value("state", report_text(writer->file.path));
    return true;
}

/* ---- Reading ---- */

static bool refuse_damaged(const state_reader *r, const char *cause)
{
    return cli_fail("%s: the state is damaged or cut short: %s", input_name(r->path), cause);
}

static bool read_on(state_reader *r, input_stream *stream, size_t size, void *into)
{
    size_t got = 0;
    if (!input_stream_read(stream, r->position, size, into, &got)) return false;
    if (got < size) return refuse_damaged(r, "it ends before its last sum and checksum");
    r->position += (int64_t)size;
    r->checksum = (uint32_t)crc32_z(r->checksum, into, size);
    return true;
}

static bool read_header(const cli_job *job, state_reader *r, input_stream *stream)
{
    state_header *header = &r->header;
    input_file head;
    if (!input_stream_peek(stream, header_size(0), &head)) return false;
    memcpy(header, head.bytes, (size_t)lesser((int64_t)head.size, (int64_t)header_size(0)));
    if (memcmp(header->magic, MAGIC, WORD) != 0 || header->version > VERSION) {
        /* The library says what the file is instead. */
        pentad_reduce_accumulator *none = NULL;
        const pentad_status status =
            pentad_reduce_accumulator_load(job->ctx, head.bytes, head.size, &none);
        pentad_reduce_accumulator_destroy(none);
        return cli_check(status, head.name) && refuse_damaged(r, "its version cannot be right");
    }
    if (header->rank < 0 || header->rank > PENTAD_MAX_RANK)
        return refuse_damaged(r, "its rank cannot be right");
    input_stream_settle(stream);
    if (!read_on(r, stream, header_size(header->rank), header)) return false;

    /* The other axes of an empty result must fit an array too, as the library has it. */
    int64_t extent = (int64_t)pentad_type_size(PENTAD_COMPLEX128);
    r->values_left = 1;
    for (int axis = 0; axis < header->rank; axis++) {
        const int64_t length = header->shape[axis];
        if (length < 0 || __builtin_mul_overflow(extent, length ? length : 1, &extent))
            return refuse_damaged(r, "its shape cannot be right");
        r->values_left *= length;
    }
    return r->values_left <= header->size / WORD || refuse_damaged(r, "its shape cannot be right");
}

/*
 * Reads `count` values into `part`, after the `*size` bytes that it has. A pipe cannot take back
 * what is read ahead, so each read goes only as far as the values are known to reach.
 */
static bool read_values(state_reader *r, input_stream *stream, int64_t count, buffer *part,
                        int64_t *size)
{
    const int sums = reduce_has_ddof((pentad_reduce_operation)r->header.operation) ? 3 : 2;
    int64_t next = *size, reach = next + count * (1 + sums * SUM_WORDS) * WORD;
    for (int64_t k = 0; k <= count * sums; k++) {
        const bool is_past_last = k == count * sums;
        if (!is_past_last) next += (int64_t)((k % sums == 0) + SUM_WORDS) * WORD;
        if (next > *size) {
            if (!buffer_reserve(part, reach + WORD) ||
                !read_on(r, stream, (size_t)(reach - *size), part->bytes + *size))
                return false;
            *size = reach;
        }
        if (is_past_last) break;
        int64_t length = 0;
        memcpy(&length, part->bytes + next - WORD, WORD);
        if (length < -LONGEST_SUM || length > LONGEST_SUM)
            return refuse_damaged(r, "its sums cannot be right");
        next += llabs(length) * WORD;
        reach += llabs(length) * WORD;
    }
    return true;
}

static bool check_end(state_reader *r, input_stream *stream)
{
    const uint32_t wanted = r->checksum;
    uint64_t stored = 0;
    if (!read_on(r, stream, WORD, &stored)) return false;
    if (stored != wanted) return refuse_damaged(r, "its checksum does not match");
    r->checksum = wanted;
    char more = 0;
    size_t got = 0;
    if (!input_stream_read(stream, r->position, 1, &more, &got)) return false;
    return (got == 0 && r->position == r->header.size) ||
           refuse_damaged(r, "its size is not the one that it states");
}

static bool load_part(const cli_job *job, state_reader *r, input_stream *stream,
                      pentad_reduce_accumulator **out)
{
    state_header header = r->header;
    header.rank = 1;
    header.shape[0] = lesser(r->values_left, MOST_OPEN_SUMS);
    r->values_left -= header.shape[0];

    buffer part = {0};
    int64_t size = (int64_t)header_size(1);
    if (!buffer_reserve(&part, size + WORD) ||
        !read_values(r, stream, header.shape[0], &part, &size) ||
        (r->values_left == 0 && !check_end(r, stream)))
        return false;
    header.size = size + WORD;
    memcpy(part.bytes, &header, header_size(1));
    const uint64_t checksum = crc32_z(0, (const uint8_t *)part.bytes, (size_t)size);
    memcpy(part.bytes + size, &checksum, WORD);
    return cli_check(pentad_reduce_accumulator_load(job->ctx, part.bytes, (size_t)header.size, out),
                     input_name(r->path));
}

bool state_read_part(const cli_job *job, state_reader *reader, pentad_reduce_accumulator **out)
{
    const cli_arena_mark before = cli_mark();
    input_stream *stream = reader->pipe ? reader->pipe : input_stream_open(reader->path);
    if (!stream || (reader->position == 0 && !read_header(job, reader, stream))) return false;

    const cli_arena_mark opened = cli_mark();
    if (!load_part(job, reader, stream, out)) return false;
    if (reader->values_left > 0 && !input_stream_is_seekable(stream)) reader->pipe = stream;
    cli_release_to(reader->pipe ? opened : before);
    return true;
}
