/* Eclipse's keyword files, with a grid of their own or with one of six cells. */
#include "fuzz.h"
#include "laplace/grdecl.h"

bool fuzz_target(uint8_t *bytes, size_t size)
{
    const input_file file = fuzz_file("in.grdecl", bytes, size);
    const grid_box six = box_of_shape(2, (int64_t[]){2, 3});
    pentad_array cells;
    if (grdecl_read(&file, "poro", &(grid_box){0}, &cells)) fuzz_touch(&cells);
    fuzz_start_over();
    if (!grdecl_read(&file, NULL, &six, &cells)) return false;
    fuzz_require(cells.rank == 3 || pentad_array_count(&cells) == box_cells(&six));
    fuzz_touch(&cells);
    return true;
}
