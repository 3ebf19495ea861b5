/* The saved sums of `reduce`, in the library and in the command; and the ids of cells as text. */
#include <pentad/qtm.h>
#include <pentad/reduce.h>

#include "fuzz.h"

/* A state has one spelling, so it saves as the bytes that it came from. */
static bool load_in_library(const uint8_t *bytes, size_t size)
{
    pentad_reduce_accumulator *sums = NULL;
    if (!cli_check(pentad_reduce_accumulator_load(fuzz_context(), bytes, size, &sums), NULL))
        return false;
    uint8_t *again = cli_alloc((int64_t)size, 1);
    size_t saved = 0;
    fuzz_require(pentad_reduce_accumulator_save(sums, again, size, &saved) == PENTAD_OK);
    fuzz_require(saved == size && memcmp(again, bytes, size) == 0);
    pentad_reduce_accumulator_destroy(sums);
    return true;
}

static bool read_state(uint8_t *bytes, size_t size)
{
    fuzz_mend_envelope(bytes, size);
    const bool is_loaded = load_in_library(bytes, size);
    fuzz_start_over();
    fuzz_save("a", bytes, size);
    fuzz_save("b", bytes, size);
    const bool is_merged = fuzz_command("reduce merge a b -o out.npy --save both");
    fuzz_require(is_loaded || !is_merged);
    if (is_merged) fuzz_require(fuzz_command("reduce merge both"));
    return is_merged;
}

static bool read_id(const char *text, size_t length)
{
    bool is_id = false;
    for (int ids = PENTAD_QTM_IDS_NATIVE; ids <= PENTAD_QTM_IDS_VGRID; ids++) {
        char spelled[PENTAD_QTM_TEXT_SIZE];
        const int64_t id = pentad_qtm_cell_from_text(text, length, (pentad_qtm_ids)ids);
        const size_t spelled_length = pentad_qtm_cell_to_text(id, (pentad_qtm_ids)ids, spelled);
        if (spelled_length == 0) continue;
        fuzz_require(pentad_qtm_cell_from_text(spelled, spelled_length, (pentad_qtm_ids)ids) == id);
        is_id = true;
    }
    return is_id || cli_fail("it is no id");
}

bool fuzz_target(uint8_t *bytes, size_t size)
{
    return size < 2 * PENTAD_QTM_TEXT_SIZE ? read_id((const char *)bytes, size)
                                           : read_state(bytes, size);
}
