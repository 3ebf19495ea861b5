"""The solver's keywords, plans, arrays and failures."""

import os
import pickle
import signal

import numpy as np
import pytest
from oracles import noise

import pentad
from pentad.laplace import Plan, fill, impedance, solve, tortuosity

ENDS = {"x-": ("dirichlet", 1), "x+": ("dirichlet", 0)}
K = 1 + noise(30, 41) ** 2
RED, GREEN, BLUE, WHITE = (255, 0, 0), (0, 255, 0), (0, 0, 255), (255, 255, 255)


def stripes(*layers):
    """A picture 40 wide, from (colour, rows)."""
    return np.concatenate([np.full((rows, 40, 3), colour, np.uint8) for colour, rows in layers])


ITERATIONS = {
    "solve": lambda **k: solve(conductivity=K, side=ENDS, **k),
    "plan": lambda **k: Plan(conductivity=K, side=ENDS).solve(**k),
    "fill": lambda **k: fill(np.where(K > 6, K, np.nan), **k),
    "tortuosity": lambda **k: tortuosity(K, axis="x", tolerance=1e-10, **k),
    "impedance": lambda **k: impedance(stripes((RED, 1), (WHITE, 30), (GREEN, 1)), **k),
}


@pytest.mark.parametrize(
    "spacing", [(2, 5), np.array([2, 5]), {"x": 5, "y": 2}, {"x": 2.5}], ids=str
)
def test_size_and_spacing_are_in_the_arrays_order(spacing):
    assert solve(size=(3, 6), spacing=spacing, side=ENDS).dissipation == pytest.approx(6 / 30)


def test_the_narrowest_name_of_a_side_counts():
    side = {"x+": ("dirichlet", 0), "y": "insulated", "all": ("dirichlet", 1)}
    assert np.array_equal(
        solve(conductivity=K, side=side).potential, solve(conductivity=K, side=ENDS).potential
    )


def test_a_plan_sets_up_once_for_many_loads(backend, spy):
    fixed = np.full(K.shape, np.nan)
    fixed[7, 9] = 3
    loads = [{}, {"source": noise(30, 41)}, {"fixed": -fixed}, {"side": {"x+": noise(30)}}, {}]
    made = spy("pentad_laplace_create")
    with Plan(conductivity=K, fixed=fixed, side=ENDS, backend=backend) as plan:
        results = [plan.solve(**load, verify=True).potential for load in loads]
        assert (plan.backend, len(made)) == (backend, 1)
        assert plan.solve(guess=results[0], out=results[0]).iterations == 0
    for load, u in zip(loads, results, strict=True):
        side = ENDS | {name: ("dirichlet", U) for name, U in load.get("side", {}).items()}
        keywords = {"fixed": fixed} | load | {"side": side}
        assert np.array_equal(u, solve(conductivity=K, **keywords, backend=backend).potential)
    with pytest.raises(pentad.ArgumentError, match="closed"):
        plan.solve()


def test_results_have_the_precision_of_out():
    out = np.empty(K.shape, np.float32)
    got = solve(conductivity=K, side=ENDS, out=out, field=True)
    assert got.potential is out
    assert (got.field.dtype, got.field.shape, got.flux) == (np.float32, (30, 41, 2), None)
    assert np.array_equal(out, solve(conductivity=K, side=ENDS, result_type="f32").potential)


def test_arrays_stay_in_their_library_and_on_their_device(library):
    def assert_same(got, wanted):
        np.testing.assert_allclose(library.numpy(got), wanted, rtol=0, atol=1e-6)

    wanted = solve(conductivity=K, side=ENDS, residual=1e-11, flux=True)
    side = ENDS | {"x-": ("dirichlet", library.array(np.ones(30)))}
    got = solve(conductivity=library.array(K), side=side, residual=1e-11, flux=True, verify=True)
    assert (pentad.last_report().backend == "cuda") == library.on_gpu
    assert_same(got.potential, wanted.potential)
    assert_same(got.flux, wanted.flux)

    plan = Plan(conductivity=K, side=ENDS)
    assert_same(plan.solve(guess=library.array(K), residual=1e-11).potential, wanted.potential)
    assert (plan.backend == "cuda") == library.on_gpu

    labels = np.minimum(K, 3).astype(np.uint8)
    assert_same(fill(library.array(labels), nodata=1), fill(labels, nodata=1))
    assert_same(
        fill(library.array(labels), mask=library.array(labels == 1)), fill(labels, nodata=1)
    )
    for which in {"phase": [1, 2]}, {"conductivity": {1: 0.1, 3: 7}}:
        keywords = {"axis": 0, "tolerance": 1e-12, "potential": True, **which}
        got = tortuosity(library.array(labels), **keywords, verify=True)
        assert_same(got.potential, tortuosity(labels, **keywords).potential)

    picture = stripes((RED, 1), (WHITE, 30), (GREEN, 1))
    wanted = impedance(picture, potential=True).potential
    assert_same(impedance(library.array(picture), potential=True).potential, wanted)


@pytest.mark.parametrize("name", ITERATIONS)
def test_falling_short_raises_with_the_last_iterate(name):
    heard = []
    with pytest.raises(pentad.NotConvergedError, match="2 iterations") as caught:
        ITERATIONS[name](max_iterations=2, monitor=lambda *each: heard.append(each))
    assert [iteration for iteration, _ in heard] == [0, 1, 2]
    result = pickle.loads(pickle.dumps(caught.value)).result
    assert type(result) is type(ITERATIONS[name]())
    if name != "fill":
        assert (result.iterations, result.residual) == pytest.approx(heard[-1], rel=1e-3)


@pytest.fixture
def heard_ctrl_c():
    """A shell has its background jobs ignore it."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


@pytest.mark.parametrize("name", ITERATIONS)
def test_a_monitor_can_end_the_call_and_so_can_ctrl_c(name, heard_ctrl_c):
    with pytest.raises(ZeroDivisionError):
        ITERATIONS[name](monitor=lambda iteration, _: 1 / (1 - iteration))
    with pytest.raises(KeyboardInterrupt):
        ITERATIONS[name](monitor=lambda *_: os.kill(os.getpid(), signal.SIGINT))
    ITERATIONS[name](verify=True)


def test_labels_axes_and_blockages():
    labels = np.zeros((4, 5, 6), np.uint16)
    labels[:, 1], labels[:, 2] = 300, 7
    found = tortuosity(labels, conductivity={300: 2, 7: 0.5}, verify=True)
    assert list(found) == ["x", "y", "z"]
    assert (found["x"].effective_conductivity, found["x"].porosity) == pytest.approx((0.5, 0.4))
    assert (found["y"].tortuosity_factor, found["y"].blockage) == (np.inf, "no-inlet")
    assert tortuosity(labels, phase=[0, 7], axis=1).blockage == "no-path"
    assert vars(tortuosity(labels, phase=7, axis=-1)) == vars(tortuosity(labels == 7, axis="x"))


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16, np.int32])
def test_labels_are_not_taken_for_conductivities(library, dtype):
    labels = np.repeat(np.array([[0], [85], [170]], dtype), 4, axis=1)
    with pytest.raises(pentad.ArgumentError, match=r"the labels 0, 85, 170; .*phase.*floats"):
        tortuosity(library.array(labels))
    with pytest.raises(pentad.ArgumentError, match="20 labels, from 0 to 19"):
        tortuosity(library.array(np.arange(20, dtype=dtype).reshape(4, 5)))
    for cells in labels > 0, np.sign(labels), 255 * np.sign(labels), labels.astype(np.float32):
        assert tortuosity(library.array(cells), axis="x").tortuosity_factor == pytest.approx(1)


def test_a_wrong_tortuosity_fails_verification(spy):
    def corrupt(*arguments):
        arguments[-1].tortuosity_factor *= 1.001

    spy("pentad_laplace_tortuosity", corrupt)
    with pytest.raises(pentad.VerificationError, match="failed verification") as caught:
        tortuosity(K, axis="y", verify=True)
    assert caught.value.verify.error == pytest.approx(1e-3, rel=0.02)


def test_a_picture_has_atlcs_dielectrics_and_the_callers(backend):
    ptfe, other = (0x82, 0x35, 0xEF), (1, 2, 3)
    picture = stripes((RED, 1), (ptfe, 21), (other, 9), (GREEN, 1))
    line = impedance(picture, dielectric={"010203": 4.5}, backend=backend, verify=True)
    assert line.effective_permittivity == pytest.approx(30 / 12)
    assert (line.odd, line.even) == (None, None)

    picture = stripes(
        (GREEN, 1), (WHITE, 5), (RED, 1), (WHITE, 20), (BLUE, 1), (WHITE, 5), (GREEN, 1)
    )
    line = impedance(picture, backend=backend)
    assert line.impedance == line.odd.impedance == pytest.approx(376.7303 / 12)
    assert line.even.impedance == pytest.approx(376.7303 / 8)


@pytest.mark.parametrize(
    ("call", "error", "says"),
    [
        (solve, ValueError, "no array gives the grid its shape"),
        (lambda: solve(source=[1, 2]), ValueError, r"source has shape \(2,\)"),
        (lambda: solve(conductivity=K, source=K.T), ValueError, r"source has shape \(41, 30\)"),
        (lambda: solve(size=5), TypeError, "size is 5"),
        (lambda: solve(source=K, spacing=(1, 2, 3)), ValueError, "spacing has 3 lengths"),
        (lambda: solve(source=K, side={"left": "periodic"}), ValueError, "a side is 'left'"),
        (lambda: solve(source=K, side={"x": ("robin", 1)}), ValueError, "'robin', transfer, value"),
        (lambda: solve(source=K, side={"z": "periodic"}), ValueError, "a 2D grid has no side z-"),
        (lambda: solve(source=K), pentad.DataError, "balance"),
        (lambda: solve(conductivity=[[1, -2]]), pentad.DataError, r"conductivity\[0, 1\] is -2"),
        (lambda: solve(size=(2, 2), monitor=1), TypeError, "monitor is 1"),
        (lambda: tortuosity(K, axis="z"), ValueError, "axis is 'z'"),
        (lambda: tortuosity(K, phase=1, conductivity={1: 1}), ValueError, "give one"),
        (lambda: tortuosity(K, conductivity={1: -1}), ValueError, r"conductivity\[1\] is -1"),
        (lambda: fill([[0, 0]], nodata=0), pentad.DataError, "every cell of the grid is a void"),
        (lambda: fill(K, mask=K.T), ValueError, r"mask has shape \(41, 30\)"),
        (impedance, ValueError, "give the line as an image"),
        (lambda: impedance(stripes((RED, 2), ((1, 2, 3), 1))), ValueError, r"\[2, 0\].* 010203"),
        (lambda: impedance(stripes((RED, 2), (GREEN, 1))), pentad.DataError, "a short"),
        (lambda: impedance(stripes((RED, 1)), dielectric={"f00": 2}), ValueError, "'RRGGBB'"),
        (lambda: impedance(stripes((RED, 1)), side=ENDS), ValueError, "no value but 0"),
    ],
)
def test_mistakes_are_named(call, error, says):
    with pytest.raises(error, match=says):
        call()


def test_the_voids_of_a_terrain_model(data):
    heights = np.load(data / "laplace/jacksboro_dem_voids.npy")
    filled, voids = fill(heights, nodata=-32768, verify=True), heights == -32768
    found = [filled[170, 200], filled[0, 0], filled[301, 100], filled[voids].mean()]
    assert found == pytest.approx([641.215672, 455.554902, 456.544410, 594.477918], abs=5e-7)
    assert np.array_equal(filled[~voids], heights[~voids])
