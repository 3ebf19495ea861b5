"""What nbody.h declares."""

from __future__ import annotations

from ctypes import POINTER, c_double, c_int, c_int32, c_int64, c_size_t, c_uint64, c_void_p

from .._c import Array, Enum, Struct, Verification, declare, declare_init

KERNELS = Enum("PENTAD_NBODY_KERNEL_", "plummer spline")
METHODS = Enum("PENTAD_NBODY_METHOD_", "direct fmm auto")
INTEGRATORS = Enum("PENTAD_NBODY_INTEGRATOR_", "leapfrog euler symplectic-euler hermite adaptive")
WEIGHTS = Enum("PENTAD_NBODY_WEIGHT_", "mass number")
COMPONENTS = Enum("PENTAD_NBODY_COMPONENT_", "halo disc bulge", first=1)
PROBLEMS = Enum("PENTAD_NBODY_PROBLEM_", "figure-eight pythagorean outer-solar-system")

SOLAR_GRAVITY = 2.95912208286e-4

_array = POINTER(Array)


class NbodyOptions(Struct):
    _fields_ = (
        ("size", c_size_t),
        ("gravity", c_double),
        ("softening", c_double),
        ("softenings", _array),
        ("kernel", c_int),
        ("precision", c_int),
        ("tolerance", c_double),
        ("method", c_int),
        ("expected_memory", c_int),
        ("expected_calls", c_int64),
    )


class NbodyInfo(Struct):
    _fields_ = (
        ("size", c_size_t),
        ("backend", c_int),
        ("precision", c_int),
        ("count", c_int64),
        ("dimensions", c_int32),
        ("kernel", c_int),
        ("gravity", c_double),
        ("least_softening", c_double),
        ("largest_softening", c_double),
        ("tolerance", c_double),
        ("method", c_int),
        ("reserved", c_int32),
    )


class NbodyTotals(Struct):
    _fields_ = (
        ("size", c_size_t),
        ("mass", c_double),
        ("center_of_mass", c_double * 3),
        ("momentum", c_double * 3),
        ("angular_momentum", c_double * 3),
        ("kinetic_energy", c_double),
        ("internal_kinetic_energy", c_double),
    )


class NbodyStepping(Struct):
    _fields_ = (
        ("size", c_size_t),
        ("integrator", c_int),
        ("reserved", c_int32),
        ("time_step", c_double),
        ("eta", c_double),
        ("step_tolerance", c_double),
        ("start_time", c_double),
    )


class NbodyCheckpointInfo(Struct):
    _fields_ = (
        ("size", c_size_t),
        ("version", c_int32),
        ("backend", c_int),
        ("attachment", c_void_p),
        ("attachment_size", c_size_t),
    )


class NbodyGrid(Struct):
    _fields_ = (
        ("size", c_size_t),
        ("cells", c_int64 * 2),
        ("axes", c_double * 9),  # Row after row.
        ("low", c_double * 3),
        ("high", c_double * 3),
        ("weight", c_int),
        ("reserved", c_int32),
    )


class NbodyGalaxy(Struct):
    _fields_ = (
        ("size", c_size_t),
        ("disc_mass", c_double),
        ("disc_length", c_double),
        ("disc_height", c_double),
        ("toomre_q", c_double),
        ("bulge_mass", c_double),
        ("bulge_length", c_double),
        ("halo_mass", c_double),
        ("halo_length", c_double),
        ("halo_cutoff", c_double),
        ("softening", c_double),
    )


class NbodyEncounter(Struct):
    _fields_ = (
        ("size", c_size_t),
        ("mass_ratio", c_double),
        ("pericenter", c_double),
        ("eccentricity", c_double),
        ("separation", c_double),
        ("inclinations", c_double * 2),
        ("nodes", c_double * 2),
    )


_handle = c_void_p
_new_handle = POINTER(c_void_p)
_double = POINTER(c_double)
_verdict = POINTER(Verification)
_options = POINTER(NbodyOptions)
_stepping = POINTER(NbodyStepping)
_grid = POINTER(NbodyGrid)
_galaxy = POINTER(NbodyGalaxy)
_bodies = (_array, _array, _array)
_bytes = (c_void_p, c_size_t)

declare_init("nbody_options", NbodyOptions)
declare("nbody_create", _handle, c_int64, c_int, _options, _new_handle)
declare("nbody_destroy", _handle, result=None)
declare("nbody_describe", _handle, POINTER(NbodyInfo), c_size_t)
declare("nbody_forces", _handle, _array, _array, _array, _array)
declare("nbody_forces_verify", _handle, _array, _array, _array, _array, _verdict)
declare("nbody_field", _handle, _array, _array, _array, _array, _array)
declare("nbody_field_verify", _handle, _array, _array, _array, _array, _array, _verdict)

declare("nbody_energy", _handle, _array, _array, _array, _double, _double)
declare("nbody_measure", _handle, *_bodies, POINTER(NbodyTotals), c_size_t)
declare("nbody_lagrangian_radii", _handle, _array, _array, _double, _double, c_int64, _double)

declare_init("nbody_stepping", NbodyStepping)
declare("nbody_simulation_create", _handle, *_bodies, _stepping, _options, _new_handle)
declare("nbody_simulation_destroy", _handle, result=None)
declare("nbody_simulation_advance", _handle, c_int64)
declare("nbody_simulation_advance_to", _handle, c_double)
declare("nbody_simulation_describe", _handle, POINTER(NbodyInfo), c_size_t)
declare("nbody_simulation_stepping", _handle, _stepping, c_size_t)
declare("nbody_simulation_time", _handle, result=c_double)
declare("nbody_simulation_steps", _handle, result=c_int64)
declare("nbody_simulation_body_steps", _handle, result=c_int64)
declare("nbody_simulation_state", _handle, _array, _array)
declare("nbody_simulation_bodies", _handle, _array, _array)
declare("nbody_simulation_potentials", _handle, _array)
declare("nbody_simulation_energy", _handle, _double, _double)
declare("nbody_simulation_verify", _handle, _array, _array, _verdict)

declare("nbody_simulation_save", _handle, *_bytes, *_bytes, POINTER(c_size_t))
declare("nbody_checkpoint_describe", *_bytes, POINTER(NbodyCheckpointInfo), c_size_t)
declare("nbody_simulation_load", _handle, *_bytes, _new_handle)

declare_init("nbody_grid", NbodyGrid)
declare("nbody_density", _handle, _array, _array, _grid, _array)
declare("nbody_simulation_set_grid", _handle, _grid)
declare("nbody_simulation_grid", _handle, _grid, c_size_t)
declare("nbody_simulation_density", _handle, _array, _array)

declare_init("nbody_galaxy", NbodyGalaxy)
declare_init("nbody_encounter", NbodyEncounter)
declare("nbody_make_plummer", _handle, c_uint64, *_bodies)
declare("nbody_make_square", _handle, c_uint64, *_bodies)
declare("nbody_make_galaxy", _handle, c_uint64, _galaxy, *_bodies, _array)
declare("nbody_make_merger", _handle, c_uint64, _galaxy, POINTER(NbodyEncounter), *_bodies, _array)
declare("nbody_make_problem", _handle, c_int, *_bodies)
declare("nbody_make_kepler", _handle, c_double, *_bodies)
