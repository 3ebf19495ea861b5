"""What qtm.h declares, but for the calls on one cell that an array call stands for."""

from __future__ import annotations

from ctypes import POINTER, c_bool, c_char, c_char_p, c_double, c_int, c_int64, c_size_t, c_void_p

from .._c import Array, Enum, Struct, Verification, declare, declare_init

QTM_MAX_LEVEL = 29
QTM_MAX_HTM_LEVEL = 24
QTM_ANY_LEVEL = -1
QTM_MAX_SEGMENTS = 65536
QTM_MAX_STEPS = 1000
QTM_TEXT_SIZE = 32
QTM_ALL_SHAPES = -2
QTM_EARTH_RADIUS_KM = 6371.007180918474

GEOMETRIES = Enum("PENTAD_QTM_GEOMETRY_", "equal-area wgs84 linear htm")
IDS = Enum("PENTAD_QTM_IDS_", "native row-major dutton htm vgrid")
STEPS = Enum("PENTAD_QTM_STEP_", "edge vertex")
STATISTICS = Enum("PENTAD_QTM_STATISTIC_", "count density-per-sr sum mean min max value-count")
MODES = Enum("PENTAD_QTM_MODE_", "center inside touching")


class QtmOptions(Struct):
    _fields_ = (
        ("size", c_size_t),
        ("geometry", c_int),
        ("ids", c_int),
        ("skip_invalid", c_bool),
        ("reserved", c_char * 7),
    )


class QtmCircle(Struct):
    _fields_ = (("latitude", c_double), ("longitude", c_double), ("radius", c_double))


_handle = c_void_p
_new_handle = POINTER(c_void_p)
_array = POINTER(Array)
_report = POINTER(Verification)
_options = POINTER(QtmOptions)
_circle = POINTER(QtmCircle)
_points = (_handle, _array, _array)
_cells = (_handle, _array, c_int)

declare_init("qtm_options", QtmOptions)
declare("qtm_no_cell", c_int, result=c_int64)
declare("qtm_cell_level", c_int64)
declare("qtm_disc_size", c_int, c_int, result=c_int64)
declare("qtm_cell_to_text", c_int64, c_int, c_char_p, result=c_size_t)
declare("qtm_cell_from_text", c_char_p, c_size_t, c_int, result=c_int64)

declare("qtm_index", *_points, c_int, _options, _array)
declare("qtm_index_verify", *_points, c_int, _options, _array, _report)
for _name in ("levels", "centers", "areas", "children", "neighbors", "vertex_neighbors"):
    declare(f"qtm_{_name}", *_cells, _options, _array)
for _name in ("convert", "boundaries", "parents", "descendants"):
    declare(f"qtm_{_name}", *_cells, c_int, _options, _array)
declare("qtm_discs", *_cells, c_int, c_int, _options, _array)
declare("qtm_neighbors_verify", *_cells, _options, _array, _report)

declare("qtm_voronoi", *_points, c_int, c_int64, _options, _array, _array)
declare("qtm_voronoi_verify", *_points, c_int, c_int64, _options, _array, _array, _report)

declare("qtm_bins_create", _handle, c_int, _options, _new_handle)
declare("qtm_bins_destroy", _handle, result=None)
declare("qtm_bins_clear", _handle)
declare("qtm_bins_add", *_points, _array)
declare("qtm_bins_add_cells", _handle, _array, _array)
declare("qtm_bins_occupied", _handle, POINTER(c_int64))
declare("qtm_bins_cells", _handle, _array)
declare("qtm_bins_read", _handle, _array, c_int, _array)
declare("qtm_bins_verify", *_points, _array, _report)

declare("qtm_set_from_cells", *_cells, _options, _new_handle)
declare("qtm_set_from_ranges", *_cells, _options, _new_handle)
declare("qtm_set_destroy", _handle, result=None)
for _name in ("union", "intersection", "difference"):
    declare(f"qtm_set_{_name}", _handle, _handle, _new_handle)
declare("qtm_set_level", _handle)
declare("qtm_set_count", _handle, c_int, result=c_int64)
declare("qtm_set_compact", _handle, _options, _array)
declare("qtm_set_ranges", _handle, c_int, _options, _array)
declare("qtm_set_expand", _handle, c_int, _options, _array)
declare("qtm_set_contains", *_cells, _options, _array)

declare("qtm_shapes_create", _handle, c_int64, _new_handle)
declare("qtm_shapes_destroy", _handle, result=None)
declare("qtm_shapes_add", _handle, c_int64, _array, _array, _array)
declare("qtm_join", *_points, _options, _array)
declare("qtm_join_verify", *_points, _options, _array, _report)

declare("qtm_cover", _handle, c_int64, c_int, c_int, _options, _new_handle)
declare("qtm_cover_verify", _handle, c_int64, c_int, c_int, _options, _handle, _report)
declare("qtm_cover_estimate", _handle, c_int64, c_int, POINTER(c_double), POINTER(c_double))
declare("qtm_cover_circle", _handle, _circle, c_int, c_int, _options, _new_handle)
declare("qtm_cover_circle_verify", _handle, _circle, c_int, c_int, _options, _handle, _report)
declare("qtm_cover_circle_estimate", _circle, c_int, POINTER(c_double), POINTER(c_double))
