"""What laplace.h declares."""

from __future__ import annotations

from ctypes import CFUNCTYPE, POINTER, c_bool, c_double, c_int, c_int64, c_size_t, c_uint8, c_void_p

from .._c import Array, Enum, Struct, Verification, declare, declare_init

LAPLACE_SIDES = 6

AXES = Enum("PENTAD_LAPLACE_AXIS_", "x y z")
CONDITIONS = Enum("PENTAD_LAPLACE_CONDITION_", "insulated dirichlet neumann robin periodic ghost")
FIXED_RULES = Enum("PENTAD_LAPLACE_FIXED_RULE_", "surface center")
BLOCKAGES = Enum("PENTAD_LAPLACE_BLOCKAGE_", "open no-phase no-inlet no-outlet no-path")

LaplaceMonitor = CFUNCTYPE(None, c_void_p, c_int, c_double)

_array = POINTER(Array)


class LaplaceValues(Struct):
    _fields_ = (("constant", c_double), ("array", _array))


class LaplaceDomain(Struct):
    _fields_ = (
        ("size", c_size_t),
        ("rank", c_int),
        ("fixed_rule", c_int),
        ("shape", c_int64 * 3),
        ("spacing", c_double * 3),
        ("conductivity", LaplaceValues),
        ("fixed", _array),
        ("sides", c_int * LAPLACE_SIDES),
        ("transfer", LaplaceValues * LAPLACE_SIDES),
    )


class LaplaceLoad(Struct):
    _fields_ = (
        ("size", c_size_t),
        ("source", LaplaceValues),
        ("fixed", _array),
        ("sides", LaplaceValues * LAPLACE_SIDES),
    )


class LaplaceOptions(Struct):
    _fields_ = (
        ("size", c_size_t),
        ("residual", c_double),
        ("max_iterations", c_int),
        ("allow_rounding", c_bool),
        ("reserved", c_uint8 * 3),
        ("monitor", LaplaceMonitor),
        ("monitor_user", c_void_p),
    )


class LaplaceReport(Struct):
    _fields_ = (
        ("size", c_size_t),
        ("iterations", c_int),
        ("levels", c_int),
        ("unknowns", c_int64),
        ("floating_regions", c_int64),
        ("residual", c_double),
        ("dissipation", c_double),
        ("outflow", c_double * LAPLACE_SIDES),
    )


class LaplaceInfo(Struct):
    _fields_ = (
        ("size", c_size_t),
        ("backend", c_int),
        ("levels", c_int),
        ("unknowns", c_int64),
        ("floating_regions", c_int64),
    )


class LaplaceTortuosityOptions(Struct):
    _fields_ = (
        ("size", c_size_t),
        ("axis", c_int),
        ("max_iterations", c_int),
        ("spacing", c_double * 3),
        ("tolerance", c_double),
        ("monitor", LaplaceMonitor),
        ("monitor_user", c_void_p),
    )


class LaplaceTortuosityReport(Struct):
    _fields_ = (
        ("size", c_size_t),
        ("porosity", c_double),
        ("connected_porosity", c_double),
        ("mean_conductivity", c_double),
        ("effective_conductivity", c_double),
        ("tortuosity_factor", c_double),
        ("error", c_double),
        ("residual", c_double),
        ("iterations", c_int),
        ("blockage", c_int),
        ("depth", c_int64),
    )


class LaplaceMode(Struct):
    _fields_ = (
        ("impedance", c_double),
        ("capacitance", c_double),
        ("inductance", c_double),
        ("velocity", c_double),
        ("effective_permittivity", c_double),
    )


class LaplaceImpedanceReport(Struct):
    _fields_ = (
        ("size", c_size_t),
        ("conductors", c_int),
        ("iterations", c_int),
        ("residual", c_double),
        ("driven", LaplaceMode),
        ("even", LaplaceMode),
    )


_handle = c_void_p
_verdict = POINTER(Verification)
_domain = POINTER(LaplaceDomain)
_load = POINTER(LaplaceLoad)
_options = POINTER(LaplaceOptions)
_sample = (_handle, _array, POINTER(LaplaceTortuosityOptions))

declare_init("laplace_domain", LaplaceDomain)
declare_init("laplace_load", LaplaceLoad)
declare_init("laplace_options", LaplaceOptions)
declare_init("laplace_report", LaplaceReport)
declare_init("laplace_tortuosity_options", LaplaceTortuosityOptions)
declare_init("laplace_tortuosity_report", LaplaceTortuosityReport)
declare_init("laplace_impedance_report", LaplaceImpedanceReport)
declare("laplace_create", _handle, _domain, POINTER(c_void_p))
declare("laplace_destroy", _handle, result=None)
declare("laplace_describe", _handle, POINTER(LaplaceInfo), c_size_t)
declare("laplace_solve", _handle, _load, _array, _options, _array, POINTER(LaplaceReport))
declare("laplace_solve_verify", _handle, _domain, _load, _options, _array, _verdict)
declare("laplace_flux", _handle, _domain, _load, _array, _array)
declare("laplace_field", _handle, _domain, _load, _array, _array)
declare("laplace_tortuosity", *_sample, _array, POINTER(LaplaceTortuosityReport))
declare("laplace_tortuosity_verify", *_sample, POINTER(LaplaceTortuosityReport), _verdict)
declare(
    "laplace_impedance",
    *(_handle, _domain, _options, _array, POINTER(LaplaceImpedanceReport), _verdict),
)
declare("laplace_relax", _handle, _array, c_int64, _array)
declare("laplace_relax_verify", _handle, _array, c_int64, _array, _verdict)
