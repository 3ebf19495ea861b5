"""Bodies to start from."""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .. import _c
from .._arguments import UINT64, choice, integer, real
from .._c import library
from .._call import PlainCall
from .._errors import ArgumentError
from ._header import PROBLEMS, NbodyEncounter, NbodyGalaxy
from ._law import FLOAT64

Model = Literal[
    "plummer",
    "square",
    "galaxy",
    "merger",
    "figure-eight",
    "pythagorean",
    "kepler",
    "outer-solar-system",
]

_RANDOM = ("n", "seed")
_GALAXY = tuple(name for name, *_ in NbodyGalaxy._fields_[1:])
_ENCOUNTER = tuple(name for name, *_ in NbodyEncounter._fields_[1:])

# Each model's number of bodies, unless n gives it, and its keywords.
_MODELS: dict[str, tuple[int | None, tuple[str, ...]]] = {
    "plummer": (None, _RANDOM),
    "square": (None, _RANDOM),
    "galaxy": (None, _RANDOM + _GALAXY),
    "merger": (None, _RANDOM + _GALAXY + _ENCOUNTER),
    "figure-eight": (3, ()),
    "pythagorean": (3, ()),
    "kepler": (2, ("eccentricity",)),
    "outer-solar-system": (6, ()),
}


class _Arrays(NamedTuple):
    positions: NDArray[np.float64]
    velocities: NDArray[np.float64]
    masses: NDArray[np.float64]


class Bodies(_Arrays):
    """(n, 3) `positions` and `velocities`, and (n,) `masses`.

    It always unpacks to these three, as `run`, `energy` and `Simulation` take them.
    """

    components: NDArray[np.int32] | None = None
    """(n,), for galaxies: 1 in the halo, 2 in the disc and 3 in the bulge, as GADGET's types."""

    def _replace(self, **arrays: NDArray[np.float64]) -> Bodies:
        replaced = super()._replace(**arrays)
        replaced.components = self.components
        return replaced


def make(
    model: Model,
    n: int | None = None,
    *,
    seed: int | None = None,
    disc_mass: float | None = None,
    disc_length: float | None = None,
    disc_height: float | None = None,
    toomre_q: float | None = None,
    bulge_mass: float | None = None,
    bulge_length: float | None = None,
    halo_mass: float | None = None,
    halo_length: float | None = None,
    halo_cutoff: float | None = None,
    softening: float | None = None,
    mass_ratio: float | None = None,
    pericenter: float | None = None,
    separation: float | None = None,
    inclinations: Iterable[float] | None = None,
    nodes: Iterable[float] | None = None,
    eccentricity: float | None = None,
) -> Bodies:
    """Makes bodies, as NumPy arrays in 3 dimensions. G is 1 but for the solar system.

    Args:
        model: "plummer" is a star cluster in equilibrium, of mass 1 and energy near -1/4. "square"
            is bodies at rest in the unit square. "galaxy" is a disc, a bulge and a halo in
            equilibrium, and "merger" is two of them on their way to meet. "figure-eight",
            "pythagorean" and "kepler" are the problems of those names. "outer-solar-system" is the
            Sun and Jupiter to Pluto in AU, days and solar masses, for `G=SOLAR_GRAVITY`.
        n: The number of bodies, for the first four.
        seed: For those too; by default 0. It gives the same bits on every machine.
        disc_mass: 1 by default. In a merger, a galaxy's keywords describe the first.
        disc_length: The disc's density falls as exp(-R / length); 1.
        disc_height: And as sech^2(z / height); 0.2.
        toomre_q: The disc's stability at 2.5 lengths; 1.5.
        bulge_mass: 0 for none; 0.25.
        bulge_length: Of its Hernquist profile; 0.2.
        halo_mass: 0 for none; 6.
        halo_length: Of its Hernquist profile; 6.
        halo_cutoff: That profile is tapered by exp(-(r / cutoff)^2); 15.
        softening: The Plummer length under which a galaxy is in equilibrium, and should run; 0.1.
        mass_ratio: Of a merger's second galaxy to its first, at most 1; 1.
        pericenter: Of the Kepler orbit on which they start; 3.
        separation: At the start; 24.
        inclinations: Of each spin to the orbit's, in degrees; (15, 60).
        nodes: From the pericenter to each disc's ascending node, in degrees; (0, 0).
        eccentricity: Of the orbit; 1 for "merger" and 0.5 for "kepler".
    """
    given = {name: value for name, value in locals().items() if value is not None}
    given.pop("model", None)
    count, keywords = choice("model", model, _MODELS)
    for name in given:
        if name not in keywords:
            raise ArgumentError(f"the model {model!r} takes no {name}")
    if count is None:
        if n is None:
            raise ArgumentError(f"the model {model!r} needs n, the number of bodies")
        if (count := integer("n", n)) < 0:
            raise ArgumentError(f"n is {n}; use 0 or more")

    function, *parameters = _function_and_parameters(model, given)
    with PlainCall("cpu", None) as call:
        made = [call.new(shape, FLOAT64) for shape in ((count, 3), (count, 3), (count,))]
        bodies = Bodies(*(array for array, _ in made))
        if model in ("galaxy", "merger"):
            made.append(call.new((count,), _c.TYPES["int32"]))
            bodies.components = made[-1][0]
        call.context.check(function(call.ctx, *parameters, *(view.c for _, view in made)))
    return bodies


def _function_and_parameters(model: Model, given: dict[str, Any]) -> tuple[Any, ...]:
    if model in PROBLEMS:
        return library.pentad_nbody_make_problem, PROBLEMS[model]
    if model == "kepler":
        return library.pentad_nbody_make_kepler, real(
            "eccentricity", given.get("eccentricity", 0.5)
        )
    seed = integer("seed", given.get("seed", 0), UINT64)
    if model == "plummer":
        return library.pentad_nbody_make_plummer, seed
    if model == "square":
        return library.pentad_nbody_make_square, seed
    galaxy = _struct(NbodyGalaxy, _GALAXY, given)
    if model == "galaxy":
        return library.pentad_nbody_make_galaxy, seed, galaxy
    encounter = _struct(NbodyEncounter, _ENCOUNTER, given)
    return library.pentad_nbody_make_merger, seed, galaxy, encounter


def _struct(struct: type[_c.Struct], names: tuple[str, ...], given: dict[str, Any]) -> Any:
    fields = {name: _field(name, given[name]) for name in names if name in given}
    return _c.make(struct, **fields)


def _field(name: str, value: Any) -> float | tuple[float, ...]:
    if name not in ("inclinations", "nodes"):
        return real(name, value)
    degrees = list(value) if isinstance(value, Iterable) else []
    if len(degrees) != 2:
        raise ArgumentError(f"{name} is {value!r}; use two angles, one for each galaxy")
    return tuple(math.radians(real(f"an angle of {name}", angle)) for angle in degrees)
