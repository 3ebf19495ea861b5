#include "pictures.h"

#include <fcntl.h>
#include <ftw.h>
#include <stdlib.h>
#include <unistd.h>

#include "formats/element.h"
#include "formats/npy.h"
#include "report.h"

static char folder[4096];

int enter_folder(void **state)
{
    (void)state;
    const char *temporary = getenv("TMPDIR");
    snprintf(folder, sizeof folder, "%s/pentad-XXXXXX", temporary ? temporary : "/tmp");
    return mkdtemp(folder) ? chdir(folder) : -1;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)kind, (void)place;
    return remove(path);
}

int leave_folder(void **state)
{
    release_everything(state);
    return chdir("/") || nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

/* A new file each time, since an earlier one may still be mapped. */
static FILE *create(const char *name)
{
    remove(name);
    FILE *stream = fopen(name, "w+");
    assert_non_null(stream);
    return stream;
}

const char *saved_with_header(const char *name, const char *header, const void *bytes, size_t size)
{
    FILE *stream = create(name);
    fputs(header, stream);
    fwrite(bytes, 1, size, stream);
    assert_int_equal(fclose(stream), 0);
    return name;
}

const char *saved(const char *name, const void *bytes, size_t size)
{
    return saved_with_header(name, "", bytes, size);
}

const char *saved_text(const char *name, const char *text)
{
    return saved(name, text, strlen(text));
}

const char *saved_image(const char *name, image_data image)
{
    FILE *stream = create(name);
    assert_true(strstr(name, ".png")   ? image_write_png(stream, &image)
                : strstr(name, ".tif") ? image_write_tiff(stream, &image)
                                       : npy_write(stream, &image.pixels));
    assert_int_equal(fclose(stream), 0);
    return name;
}

input_file contents_of(const char *name)
{
    struct stat status;
    assert_int_equal(stat(name, &status), 0);
    uint8_t *bytes = cli_alloc(status.st_size, 1);
    const int descriptor = open(name, O_RDONLY);
    assert_true(descriptor >= 0 &&
                read(descriptor, bytes, (size_t)status.st_size) == status.st_size);
    close(descriptor);
    return (input_file){.name = name, .bytes = bytes, .size = (size_t)status.st_size};
}

const image_data *try_to_read(const char *name, image_form form)
{
    image_data *image = cli_alloc(1, sizeof *image);
    return image_read(name, &(image_request){.form = form}, image) ? image : NULL;
}

image_data picture_in(const char *name, image_form form)
{
    image_data image;
    if (!image_read(name, &(image_request){.form = form}, &image))
        fail_msg("%s", cli_error_message());
    return image;
}

pentad_array random_pixels(pentad_type type, int rank, const int64_t *shape)
{
    pentad_array pixels;
    assert_true(cli_array(type, rank, shape, &pixels));
    for (size_t k = 0; k < (size_t)pentad_array_count(&pixels) * pentad_type_size(type); k++)
        ((uint8_t *)pixels.data)[k] = (uint8_t)random_uniform(0, 255.9);
    return pixels;
}

const char *reported(void)
{
    FILE *stream = capture_begin();
    report_print_lines(stream);
    return (const char *)capture_end(stream).bytes;
}

void assert_same_pixels(pentad_array got, pentad_array wanted)
{
    assert_string_equal(cli_shape_text(&got), cli_shape_text(&wanted));
    assert_int_equal(got.type, wanted.type);
    assert_true(cli_array_as(&wanted, wanted.type, &wanted));
    assert_memory_equal(got.data, wanted.data,
                        (size_t)pentad_array_count(&got) * pentad_type_size(got.type));
}

const char *pixels_text(pentad_array pixels)
{
    const char *text = cli_shape_text(&pixels);
    for (int64_t k = 0; k < pentad_array_count(&pixels); k++)
        text = cli_format("%s %g", text, element_real(&pixels, k));
    return text;
}

static void read_damaged(const uint8_t *bytes, size_t size, const pentad_array *wanted)
{
    const cli_arena_mark mark = cli_mark();
    const image_data *image = try_to_read(saved("damaged", bytes, size), IMAGE_CHANNELS);
    if (!image) assert_int_equal(cli_exit_status(), CLI_EXIT_FAILED);
    if (!image && wanted) assert_contains(cli_error_message(), "damaged: ");
    if (image && wanted) assert_same_pixels(image->pixels, *wanted);
    cli_error_reset();
    cli_release_to(mark);
}

void assert_survives_damage(const char *name)
{
    const pentad_array wanted = picture_in(name, IMAGE_CHANNELS).pixels;
    const input_file file = contents_of(name);
    uint8_t *bytes = (uint8_t *)file.bytes;
    for (size_t k = 0; k < file.size; k++) {
        read_damaged(bytes, k, &wanted);
        const uint8_t change = k % 2 ? 0xff : 1 << k / 2 % 8;
        bytes[k] ^= change;
        read_damaged(bytes, file.size, NULL);
        bytes[k] ^= change;
    }
}
