"""What every engine shares: keywords, reports, errors, annotations and docstrings."""

import ctypes
import inspect
import pickle
import re
import typing
from pathlib import Path

import numpy as np
import pytest
from command import command
from libraries import gpu_problem
from oracles import CELLS, GRID, LAT, LON, PROBE, decibels, noise

import pentad

ENGINES = [pentad.beamform, pentad.laplace, pentad.nbody, pentad.qtm, pentad.reduce]
BODIES = pentad.nbody.make("plummer", 10)
TRIANGLE = {"type": "Polygon", "coordinates": [[(-10, 40), (10, 40), (0, 60)]]}

# The C function that writes the result, the result's place among its arguments, and a call.
COMPUTATIONS = {
    "reduce": ("pentad_reduce", 4, lambda **k: pentad.reduce.sum([1.0, 2.0], **k)),
    "index": ("pentad_qtm_index", 5, lambda **k: pentad.qtm.index(lat=LAT, lon=LON, level=5, **k)),
    "neighbors": ("pentad_qtm_neighbors", 4, lambda **k: pentad.qtm.neighbors(CELLS, **k)),
    "join": ("pentad_qtm_join", 4, lambda **k: pentad.qtm.join(TRIANGLE, lat=LAT, lon=LON, **k)),
    "voronoi": (
        "pentad_qtm_voronoi",
        6,
        lambda **k: pentad.qtm.voronoi(lat=LAT, lon=LON, level=2, **k),
    ),
    "relax": ("pentad_laplace_relax", 3, lambda **k: pentad.laplace.relax(noise(4, 4), 2, **k)),
    "solve": (
        "pentad_laplace_solve",
        4,
        lambda **k: pentad.laplace.solve(source=noise(4, 4), side={"x": ("ghost", 0)}, **k),
    ),
    "fill": ("pentad_laplace_solve", 4, lambda **k: pentad.laplace.fill([[1, np.nan, 2]], **k)),
    "forces": ("pentad_nbody_forces", 3, lambda **k: pentad.nbody.forces(BODIES[0], 1, **k)),
    "field": (
        "pentad_nbody_field",
        4,
        lambda **k: pentad.nbody.field(BODIES[0], 1, noise(3, 3), **k),
    ),
    "energy": ("pentad_nbody_forces", 4, lambda **k: pentad.nbody.energy(*BODIES, **k)),
    "run": (
        "pentad_nbody_simulation_state",
        1,
        lambda **k: pentad.nbody.run(*BODIES, dt=0.01, steps=2, **k),
    ),
    "image": (
        "pentad_beamform_image",
        2,
        lambda **k: pentad.beamform.image(noise(16, 150), **PROBE, **GRID, **k),
    ),
    "doppler": (
        "pentad_beamform_doppler",
        3,
        lambda **k: pentad.beamform.doppler(noise(6, 9, dtype=np.complex64), prf=1e3, fc=5e6, **k),
    ),
}


@pytest.mark.parametrize("name", COMPUTATIONS)
def test_the_report_says_what_ran_and_what_the_check_found(name, backend):
    compute = COMPUTATIONS[name][2]
    compute(backend=backend, threads=1)
    report, system = pentad.last_report(), pentad.system()
    assert (report.backend, report.verify) == (backend, None)
    assert report.device == (system.gpus[0].name if backend == "cuda" else system.cpu)

    compute(backend=backend, verify=True)
    verdict = pentad.last_report().verify
    assert verdict.passed
    assert verdict.error <= verdict.bound
    assert verdict.checked > 0


@pytest.mark.parametrize("name", COMPUTATIONS)
def test_a_corrupted_result_fails_verification(name, backend, spy):
    function, place, compute = COMPUTATIONS[name]

    def corrupt(*arguments):
        if arguments[place]:
            ctypes.memset(arguments[place].data, 0x41, 8)

    spy(function, corrupt)
    with pytest.raises(pentad.VerificationError, match="failed verification") as caught:
        compute(backend=backend, verify=True)
    error = pickle.loads(pickle.dumps(caught.value))
    assert error.verify == pentad.last_report().verify
    assert error.verify.error > error.verify.bound
    assert error.verify.worst == 0
    assert type(error.result) is type(compute(backend=backend))


@pytest.mark.parametrize(
    ("options", "error", "says"),
    [
        ({"backend": "gpu"}, ValueError, "backend is 'gpu'; use 'auto', 'cuda', 'cpu' or 'ref"),
        ({"threads": -1}, ValueError, "threads is -1"),
        ({"threads": 2**32 + 1}, ValueError, "threads is 4294967297"),
        ({"threads": 1.5}, TypeError, "threads is 1.5"),
    ],
)
def test_a_wrong_shared_keyword_is_named(options, error, says):
    with pytest.raises(error, match=says):
        pentad.reduce.sum([1], **options)


def test_asking_for_an_absent_gpu_is_an_error(program):
    printed = program("""
        import os
        os.environ["CUDA_VISIBLE_DEVICES"] = ""
        import pentad
        try:
            pentad.reduce.sum([1], backend="cuda")
        except pentad.DeviceError as error:
            print(str(error) == pentad.system().gpu_problem, pentad.system().gpus)
        """)
    assert printed == "True ()\n"
    assert bool(gpu_problem()) != bool(pentad.system().gpus)


def test_a_job_beyond_any_memory_is_a_memory_error():
    with pytest.raises(pentad.OutOfMemoryError, match="GB") as caught:
        pentad.nbody.Simulation(*[np.broadcast_to(0.0, (2**30, 3))] * 2, 1, dt=1, backend="cpu")
    assert isinstance(caught.value, MemoryError)


def test_work_space_is_kept_until_it_is_freed(spy):
    pentad.free_work_space()
    made, freed = spy("pentad_nbody_create"), spy("pentad_nbody_destroy")
    for _ in range(3):
        pentad.nbody.forces(BODIES.positions, 1)
    assert (len(made), len(freed)) == (1, 0)
    pentad.free_work_space()
    assert len(freed) == 1


def test_importing_loads_no_array_library_but_numpy(program):
    loaded = program("import sys, pentad; print(*sys.modules)").split()
    assert not {"cupy", "jax", "torch", "scipy"} & set(loaded)


def public_callables():
    for module in (pentad, *ENGINES):
        for value in map(vars(module).get, module.__all__):
            if inspect.isfunction(value) or inspect.isclass(value):
                yield value
            if inspect.isclass(value) and hasattr(value, "close"):
                members = (v for name, v in inspect.getmembers(value) if not name.startswith("_"))
                yield from (getattr(member, "fget", member) for member in members)


def test_everything_public_is_annotated_and_documented():
    assert (Path(pentad.__file__).parent / "py.typed").exists()
    for value in public_callables():
        assert value.__doc__, value
        if inspect.isclass(value):
            assert set(typing.get_type_hints(value)) >= set(getattr(value, "__match_args__", ()))
        if inspect.isfunction(value):
            named, _, rest = inspect.getargs(value.__code__)  # As written, with any `**keywords`.
            expected = {*named, rest, "return"} - {"self", None}
            assert set(typing.get_type_hints(value)) == expected


ABOUT_FILES = {"json", "quiet", "column", "variable", "beamformed", "preset", "dynamic-range"}
ABOUT_FILES |= {
    "scan",
    "frames",
    "transmits",
    "view",
    "slice",
    "layer",
    "crop",
}  # An array is sliced.
ABOUT_FILES |= {"input-type", "skip-bytes", "byte-order"}
ABOUT_FILES |= {"compare", "compare-tolerance", "compare-type", "compare-shape"}
ABOUT_FILES |= {"checkpoint", "checkpoint-every", "every", "snapshots", "log", "pictures", "smooth"}
ABOUT_FILES |= {"extent", "outline", "segments", "property", "value", "label", "statistic"}
VERBS_ABOUT_FILES = {("nbody", "info"), ("nbody", "convert"), ("nbody", "resume")}
VERBS_ABOUT_FILES |= {("reduce", "merge")}  # An Accumulator does that, and --save.
VERBS_ABOUT_FILES |= {("qtm", "cells")}  # Each of its options is a function, or a CellSet's method.

# An array has its own type, and is sliced or reshaped in place of the rest.
ABOUT_RECORDINGS = {"sample-rate", "channel", "annotation", "save"}
ABOUT_RECORDINGS |= {"start", "count", "lag", "block"}

# No keyword stands for these, since the function computes nothing that they could change.
WITHOUT_EFFECT = {
    ("laplace", "solve"): {"nodata"},  # It stands for NaN in files that have none.
    ("laplace", "tortuosity"): {"size"},  # That of a raw file.
    ("laplace", "fill"): {"size"},
    ("qtm", "neighbors"): {"vertex", "disc"},  # Those are `vertex_neighbors` and `discs`.
    ("qtm", "cover"): {"circle", "compact"},  # And these `cover_circle` and `CellSet.compact`.
    ("qtm", "voronoi"): {"unit", "ids"},  # `distances` names the unit, and the result has no ids.
    ("nbody", "make"): {"backend", "threads", "verify"},
    ("nbody", "forces"): {"seed", "points"},  # The second is `field`.
    ("nbody", "energy"): {"seed"},
    ("nbody", "run"): {"seed", "types"},  # Arrays have none.
    ("beamform", "image"): {"prf"},
    ("beamform", "info"): {"prf", "backend", "threads", "verify"},
    ("beamform", "simulate"): {"backend", "verify"},
}


@pytest.mark.parametrize("engine", ENGINES, ids=lambda engine: engine.__name__)
def test_each_verb_is_a_function_with_its_options_as_keywords(engine):
    name = engine.__name__.removeprefix("pentad.")
    verbs = re.findall(r"^  ([a-z]+)  ", command(name, "--help"), re.M)
    assert verbs
    for verb in verbs:
        if (name, verb) in VERBS_ABOUT_FILES:
            continue
        listing = command(name, verb, "--help").split("Options:")[1].split("\n\n")[0]
        options = set(re.findall(r"^  --([\w-]+)", listing, re.M)) - ABOUT_FILES
        options -= WITHOUT_EFFECT.get((name, verb), set())
        options -= ABOUT_RECORDINGS if name == "reduce" else set()
        keywords = inspect.signature(getattr(engine, verb)).parameters
        assert {option.replace("-", "_") for option in options} <= set(keywords)


@pytest.mark.parametrize(
    "keywords",
    [
        {"angles": [-5, 5]},
        {"angles": [-5, 5], "focus": -4e-3, "window": "hann"},
        {"angles": [-5, 5], "focus": -4e-3, "x": (-3e-3, 3e-3, 9), "z": (3e-3, 6e-3, 7)},
        {"angles": [-5, 5], "azimuth": (-40, 40, 9)},
        {"angles": [-5, 5], "radius": 9e-3, "range": (12e-3, 15e-3, 7)},
        {"angles": [-5, 5], "rows": 4, "interpolation": "cubic", "decimation": 2},
        {"firing_elements": [3, 9], "compounding": "incoherent"},
    ],
    ids=str,
)
def test_the_beamformer_has_the_commands_defaults(tmp_path, keywords):
    rf, keywords = noise(3, 2, 16, 150, dtype=np.float32), PROBE | keywords | {"backend": "cpu"}
    np.save(tmp_path / "rf.npy", rf)
    options = [
        f"--{name.replace('_', '-')}=" + {tuple: ":", list: ","}[type(value)].join(map(str, value))
        if isinstance(value, tuple | list)
        else f"--{name}={value}"
        for name, value in keywords.items()
    ]
    command("beamform", "image", tmp_path / "rf.npy", *options, "-o", tmp_path / "images.npy")
    assert decibels(pentad.beamform.image(rf, **keywords), np.load(tmp_path / "images.npy")) < -100


@pytest.mark.parametrize(
    "keywords", [{}, {"seed": 3, "halo_cutoff": 9, "mass_ratio": 0.5, "nodes": (10, -70)}], ids=str
)
def test_a_merger_has_the_commands_bits(tmp_path, keywords):
    options = [
        f"--{name.replace('_', '-')}={str(value).strip('()').replace(' ', '')}"
        for name, value in keywords.items()
    ]
    command("nbody", "make", "merger", "-n", "99", *options, "-o", tmp_path / "made.npy")
    x, v, m = pentad.nbody.make("merger", 99, **keywords)
    assert np.array_equal(np.column_stack([m, x, v]), np.load(tmp_path / "made.npy"))


def test_the_version_is_the_commands():
    assert command("--version").split()[-1] == pentad.__version__
