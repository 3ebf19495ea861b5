/* .npy files, plain or in gzip or xz: whole, by rows, as a node and as a stream. */
#include "formats/npy.h"
#include "fuzz.h"

static bool read_in_parts(const input_file *file, const pentad_array *whole)
{
    const int64_t start[PENTAD_MAX_RANK] = {0};
    tree_node node;
    pentad_array copy, rows;
    if (!npy_open(file, &node) || !cli_array(whole->type, whole->rank, whole->shape, &copy) ||
        !tree_read(&node, start, &copy))
        return false;
    if (whole->rank == 0) return true;
    const int64_t first = whole->shape[0] / 2;
    if (!npy_read_rows(file, first, whole->shape[0] - first, &rows)) return false;
    fuzz_touch(&rows);
    return true;
}

bool fuzz_target(uint8_t *bytes, size_t size)
{
    input_file file = fuzz_file(fuzz_save("in.npy", bytes, size), bytes, size);
    const bool is_summed = fuzz_command("reduce sum in.npy");
    fuzz_start_over();

    pentad_array whole;
    if (!input_starts_with(&file, "\x93") && !input_open("in.npy", &file)) return false;
    if (!npy_read(&file, &whole)) return false;
    fuzz_touch(&whole);
    fuzz_require(read_in_parts(&file, &whole));
    if (is_summed && whole.rank > 1) fuzz_command("reduce mean in.npy --axis 1 -o out.npy");
    fuzz_start_over();
    return true;
}
