"""A plan that the caller keeps."""

from __future__ import annotations

from .. import _c
from .._arguments import PRECISION_NAMES, Backend
from .._call import place_of
from .._families import Array
from .._owner import Owner
from ._doppler import Doppler, Series, from_echoes
from ._given import Given
from ._grid import Grid, grid_from
from ._header import DEMODULATIONS
from ._imaging import form_images, form_iq
from ._keywords import ImageKeywords, Unpack, takes
from ._recipe import Prepared, recipe_for


class Plan(Owner):
    """A probe, its transmits and a grid, prepared once for many recordings.

    The keywords are those of `image`. With no echoes to look at, it needs `samples`, `elements`
    unless there are `positions`, and `signal` unless that is "rf". "auto" expects many frames, and
    moves to the GPU when it meets arrays that are there. `gpu` is the number of the one to prepare
    for from the start.
    """

    @takes(ImageKeywords)
    def __init__(
        self,
        *,
        backend: Backend = "auto",
        threads: int | None = None,
        gpu: int | None = None,
        **keywords: Unpack[ImageKeywords],
    ) -> None:
        self._recipe = recipe_for(keywords)
        super().__init__(backend, threads, gpu)
        self._context.plan_for(self._recipe)

    def image(self, echoes: Array, *, out: Array | None = None, verify: bool = False) -> Array:
        """As `pentad.beamform.image`."""
        with self._lock, self._call(place_of(out, echoes)) as call:
            return form_images(call, self._recipe, call.input(echoes, "echoes"), out, verify)

    def demodulate(self, echoes: Array, *, out: Array | None = None) -> Array:
        """As `pentad.beamform.demodulate`, for echoes of a shape that `image` takes."""
        with self._lock, self._call(place_of(out, echoes)) as call:
            traces = call.input(echoes, "echoes")
            return form_iq(call, self._recipe, traces, out, traces.shape[:-1])

    def doppler(
        self,
        echoes: Array,
        *,
        prf: float,
        ensemble: int | None = None,
        stride: int | None = None,
        clutter: int = 0,
        threshold: float | None = None,
        verify: bool = False,
    ) -> Doppler:
        """As `pentad.beamform.doppler` of echoes."""
        series = Series(prf, ensemble, stride, clutter, threshold)
        with self._lock, self._call(place_of(echoes)) as call:
            return from_echoes(call, self._recipe, call.input(echoes, "echoes"), series, verify)

    @property
    def grid(self) -> Grid:
        """Where the pixels are, default axes included."""
        return grid_from(self._prepared().grid, Given(self._recipe.keywords))

    @property
    def backend(self) -> str:
        """What it has settled on: "cuda", "cpu" or "reference"."""
        return _c.BACKENDS.names[self._prepared().info.backend]

    @property
    def precision(self) -> str:
        """The coarsest that any call runs in: "f16", "f32", or "f64" on the reference."""
        return PRECISION_NAMES[self._prepared().info.precision]

    @property
    def demodulation(self) -> str:
        """What it has settled on: "butterworth", "analytic" or "none"."""
        return DEMODULATIONS.names[self._prepared().info.demodulation]

    @property
    def batch_frames(self) -> int:
        """Calls run fastest on multiples of so many frames."""
        return int(self._prepared().info.batch_frames)

    def _prepared(self) -> Prepared:
        with self._lock, self._call() as call:
            call.context.plan_for(self._recipe)
            prepared: Prepared = call.context.plan_info
            return prepared
