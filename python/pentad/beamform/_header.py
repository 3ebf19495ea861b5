"""What beamform.h declares."""

from ctypes import POINTER, c_bool, c_double, c_int, c_int64, c_size_t, c_void_p

from .._c import Array, Enum, Struct, Verification, declare, declare_init

BEAMFORM_SENSITIVITIES = 101

PROBES = Enum("PENTAD_BEAMFORM_PROBE_", "linear convex matrix custom")
WAVES = Enum("PENTAD_BEAMFORM_WAVE_", "plane diverging focused element delays table")
CLOCKS = Enum("PENTAD_BEAMFORM_CLOCK_", "first-fire origin")
SIGNALS = Enum("PENTAD_BEAMFORM_SIGNAL_", "rf iq quadrature")
GRIDS = Enum("PENTAD_BEAMFORM_GRID_", "cartesian sector points auto")
DEMODULATIONS = Enum("PENTAD_BEAMFORM_DEMODULATION_", "auto butterworth analytic none")
WINDOWS = Enum("PENTAD_BEAMFORM_WINDOW_", "boxcar hann hamming tukey")
INTERPOLATIONS = Enum("PENTAD_BEAMFORM_INTERPOLATION_", "nearest linear cubic lanczos")
COMPOUNDINGS = Enum("PENTAD_BEAMFORM_COMPOUNDING_", "coherent incoherent")

_handle = c_void_p
_array = POINTER(Array)
_report = POINTER(Verification)
_doubles = POINTER(c_double)


class BeamformProbe(Struct):
    _fields_ = (
        ("size", c_size_t),
        ("kind", c_int),
        ("elements", c_int64),
        ("pitch", c_double),
        ("radius", c_double),
        ("rows", c_int64),
        ("row_pitch", c_double),
        ("positions", _doubles),
        ("normals", _doubles),
        ("sensitivity", _doubles),
        ("lens_delay", c_double),
    )


class BeamformTransmits(Struct):
    _fields_ = (
        ("size", c_size_t),
        ("kind", c_int),
        ("clock", c_int),
        ("count", c_int64),
        ("kinds", POINTER(c_int)),
        ("angles", _doubles),
        ("elevations", _doubles),
        ("sources", _doubles),
        ("firing_elements", POINTER(c_int64)),
        ("delays", _doubles),
        ("apodization", _doubles),
        ("times", _doubles),
        ("weights", _doubles),
        ("time_offsets", _doubles),
        ("pulse_delay", c_double),
    )


class BeamformRecording(Struct):
    _fields_ = (
        ("size", c_size_t),
        ("signal", c_int),
        ("samples", c_int64),
        ("sampling_frequency", c_double),
        ("center_frequency", c_double),
        ("fractional_bandwidth", c_double),
        ("start_time", c_double),
        ("sound_speed", c_double),
        ("offset", c_double),
    )


class BeamformAxis(Struct):
    _fields_ = (("first", c_double), ("last", c_double), ("count", c_int64))


class BeamformGrid(Struct):
    _fields_ = (
        ("size", c_size_t),
        ("kind", c_int),
        ("x", BeamformAxis),
        ("y", BeamformAxis),
        ("z", BeamformAxis),
        ("azimuth", BeamformAxis),
        ("range", BeamformAxis),
        ("apex", c_double * 3),
        ("points", _doubles),
        ("point_count", c_int64),
    )


class BeamformOptions(Struct):
    _fields_ = (
        ("size", c_size_t),
        ("f_number", c_double),
        ("window", c_int),
        ("interpolation", c_int),
        ("taper", c_double),
        ("sensitivity_cutoff", c_double),
        ("compounding", c_int),
        ("demodulation", c_int),
        ("decimation", c_int64),
        ("remove_mean", c_bool),
        ("precision", c_int),
        ("expected_memory", c_int),
        ("expected_frames", c_int64),
    )


class BeamformInfo(Struct):
    _fields_ = (
        ("size", c_size_t),
        ("backend", c_int),
        ("precision", c_int),
        ("demodulation", c_int),
        ("image_type", c_int),
        ("image_rank", c_int),
        ("image_shape", c_int64 * 3),
        ("iq_samples", c_int64),
        ("batch_frames", c_int64),
        ("least_float16_frames", c_int64),
        ("irregular_waves", c_int64),
        ("first_pixel", c_int64),
    )


class BeamformDopplerOptions(Struct):
    _fields_ = (
        ("size", c_size_t),
        ("ensemble", c_int64),
        ("stride", c_int64),
        ("clutter", c_int64),
        ("prf", c_double),
        ("center_frequency", c_double),
        ("sound_speed", c_double),
    )


_scene = (POINTER(BeamformProbe), POINTER(BeamformTransmits), POINTER(BeamformRecording))
_grid = POINTER(BeamformGrid)
_options = POINTER(BeamformOptions)
_doppler = (_handle, _array, POINTER(BeamformDopplerOptions), _array, _array)

declare_init("beamform_probe", BeamformProbe)
declare_init("beamform_transmits", BeamformTransmits)
declare_init("beamform_recording", BeamformRecording)
declare_init("beamform_grid", BeamformGrid)
declare_init("beamform_options", BeamformOptions)
declare_init("beamform_doppler_options", BeamformDopplerOptions)
declare("beamform_probe_elements", POINTER(BeamformProbe), _doubles, _doubles)
declare("beamform_complete_grid", *_scene, _options, _grid)
declare("beamform_suggest_f_number", *_scene, _grid, _options, _doubles)
declare("beamform_create", _handle, *_scene, _grid, _options, POINTER(c_void_p))
declare("beamform_destroy", _handle, result=None)
declare("beamform_describe", _handle, POINTER(BeamformInfo), c_size_t)
declare("beamform_image", _handle, _array, _array)
declare("beamform_demodulate", _handle, _array, _array)
declare("beamform_image_verify", _handle, _array, _array, _report)
declare("beamform_scan_convert", _handle, _array, _grid, _grid, c_double, _array)
declare("beamform_enclose_sector", _grid, _grid)
declare("beamform_doppler", *_doppler)
declare("beamform_doppler_verify", *_doppler, _report)
declare("beamform_simulate", _handle, _array, _array, *_scene, _array)
