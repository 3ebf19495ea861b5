"""NumPy, PyTorch, JAX and CuPy: the same kind of array comes back, on the same device."""

import numpy as np
import pytest
from libraries import cupy_library, jax_library, torch_library
from oracles import (
    CELLS,
    GRID,
    LAT,
    LON,
    PROBE,
    decibels,
    delay_and_sum,
    exact_dot,
    gravity,
    jacobi,
    noise,
    relative_error,
)

import pentad


def ran_where_the_arrays_are(library):
    return pentad.last_report().backend == ("cuda" if library.on_gpu else "cpu")


def test_reduce(library):
    x, y = noise(5, 300), noise(5, 300, seed=2)
    results = [pentad.reduce.dotu(library.array(x), library.array(v), verify=True) for v in (x, y)]
    assert ran_where_the_arrays_are(library)
    assert results[0].shape == ()
    assert [library.numpy(result) for result in results] == [exact_dot(x, x), exact_dot(x, y)]
    assert library.numpy(pentad.reduce.sum(library.array(x > 0))) == np.sum(x > 0)
    assert library.numpy(pentad.reduce.sum(library.array(x[:0]))) == 0


def test_qtm(library):
    cells = pentad.qtm.index(lat=library.array(LAT), lon=library.array(LON), level=5, verify=True)
    assert ran_where_the_arrays_are(library)
    assert library.numpy(cells).tolist() == CELLS
    around = library.numpy(pentad.qtm.neighbors(cells, verify=True))
    assert np.array_equal(around, pentad.qtm.neighbors(CELLS, backend="reference"))
    crossed = pentad.qtm.index(lat=library.array(LAT)[:, None], lon=library.array(LON), level=5)
    assert library.numpy(crossed).diagonal().tolist() == CELLS


def test_qtm_questions_about_cells(library):
    qtm, cells = pentad.qtm, library.array(CELLS)
    for ask in (
        qtm.centers,
        qtm.is_valid,
        qtm.children,
        lambda cells: qtm.areas(cells, unit="km2"),
        lambda cells: qtm.discs(cells, 2),
        qtm.CellSet(CELLS[0]).contains,
    ):
        assert np.array_equal(library.numpy(ask(cells)), ask(CELLS))
    assert qtm.CellSet(cells) == qtm.CellSet(CELLS)
    assert qtm.to_geojson(cells) == qtm.to_geojson(CELLS)


def test_qtm_bins_joins_and_sites(library):
    qtm, points = pentad.qtm, {"lat": library.array(LAT), "lon": library.array(LON)}
    totals = qtm.bin(**points, values=library.array([3, 4]), level=5, verify=True)
    assert ran_where_the_arrays_are(library)
    assert (library.numpy(totals.cells).tolist(), library.numpy(totals.mean).tolist()) == (
        CELLS,
        [3, 4],
    )
    assert library.numpy(totals.density_per_km2) == pytest.approx(1 / 62263.87)

    south = {"type": "Polygon", "coordinates": [[(0, 0), (180, 0), (180, -90), (0, -90)]]}
    with qtm.Shapes(south) as shapes:
        assert shapes.join(lat=LAT, lon=LON).tolist() == [-1, 0]
        assert library.numpy(shapes.join(**points, verify=True)).tolist() == [-1, 0]
        assert ran_where_the_arrays_are(library)

    found = qtm.voronoi(**points, level=2, distances="km", verify=True)
    assert ran_where_the_arrays_are(library)
    assert np.allclose(
        [*map(library.numpy, found)], qtm.voronoi(lat=LAT, lon=LON, level=2, distances="km")
    )


def test_laplace(library):
    grid = noise(37, 70, dtype=np.float32)
    result = pentad.laplace.relax(library.array(grid).T, sweeps=20, verify=True)
    assert ran_where_the_arrays_are(library)
    assert library.numpy(result).dtype == np.float32
    assert np.array_equal(library.numpy(result), jacobi(grid.T, 20))


def test_nbody(library):
    bodies = pentad.nbody.make("plummer", 200)
    x, v, m = map(library.array, bodies)
    expected = gravity(bodies.positions, bodies.masses, softening=0.01)
    got = pentad.nbody.forces(x, m, softening=0.01, potentials=True, verify=True)
    assert ran_where_the_arrays_are(library)
    for one, other in zip(got, expected, strict=True):
        assert relative_error(library.numpy(one), other) < 1e-14
    assert pentad.nbody.energy(x, v, m) == pytest.approx(pentad.nbody.energy(*bodies), rel=1e-14)

    options = {"dt": 0.01, "steps": 5, "softening": 0.1, "density": 4, "box": (-1, 1)}
    end = pentad.nbody.run(x, v, m, **options, verify=True)
    right = pentad.nbody.run(*bodies, **options, backend="reference")
    assert relative_error(library.numpy(end.velocities), right.velocities) < 1e-14
    assert relative_error(library.numpy(end.density_sum), right.density_sum) < 1e-14


def test_nbody_with_softenings_and_its_measures(library):
    nbody, bodies = pentad.nbody, pentad.nbody.make("plummer", 200)
    lengths, points = np.linspace(0.1, 0.2, 200), noise(7, 3)
    x, v, m = map(library.array, bodies)
    got = nbody.field(x, m, library.array(points), softening=library.array(lengths), verify=True)
    right = nbody.field(bodies.positions, bodies.masses, points, softening=lengths)
    assert relative_error(library.numpy(got), right) < 1e-14

    simulation = nbody.Simulation(x, v, m, integrator="hermite", softening=library.array(lengths))
    assert np.array_equal(library.numpy(simulation.softening), lengths)
    loaded = nbody.Simulation.from_bytes(simulation.to_bytes())
    assert np.array_equal(library.numpy(simulation.potentials()), loaded.potentials())

    assert nbody.measure(x, v, m).kinetic_energy == nbody.measure(*bodies).kinetic_energy
    assert np.array_equal(nbody.lagrangian_radii(x, m), nbody.lagrangian_radii(*bodies[::2]))
    assert np.array_equal(
        library.numpy(nbody.density(x, m, 4, box=(0, 1))),
        nbody.density(*bodies[::2], 4, box=(0, 1)),
    )


def test_beamform(library):
    echoes = noise(3, 1, 16, 150, dtype=np.complex64)
    images = pentad.beamform.image(library.array(echoes), **PROBE, **GRID, verify=True)
    assert ran_where_the_arrays_are(library)
    assert decibels(library.numpy(images), delay_and_sum(echoes)) < -70


def test_a_plan_follows_its_arrays_to_the_gpu(library):
    echoes = noise(2, 1, 16, 150, dtype=np.complex64)
    plan = pentad.beamform.Plan(elements=16, samples=150, signal="iq", **PROBE, **GRID)
    assert decibels(library.numpy(plan.image(library.array(echoes))), delay_and_sum(echoes)) < -70
    assert plan.backend == ("cuda" if library.on_gpu else "cpu")
    assert decibels(plan.image(echoes), delay_and_sum(echoes)) < -70


def test_no_array_is_copied(library, spy):
    calls, grid = spy("pentad_laplace_relax"), library.array(noise(8, 16))
    result = pentad.laplace.relax(grid, sweeps=1)
    _, source, _, target = calls[0]
    assert (source.data, target.data) == (library.address(grid), library.address(result))


def test_lists_and_numpy_arrays_may_stand_beside_the_others(library):
    assert (
        library.numpy(pentad.qtm.index(lat=LAT, lon=library.array(LON), level=5)).tolist() == CELLS
    )
    positions = noise(9, 3)
    got = library.numpy(pentad.nbody.forces(library.array(positions), 2))
    assert relative_error(got, gravity(positions, 2)[0]) < 1e-14


def test_out_is_written_in_place_unless_the_library_forbids_it(library):
    grid = library.array(noise(8, 16))
    if library.name == "jax":
        with pytest.raises(pentad.ArgumentError, match="cannot change"):
            pentad.laplace.relax(grid, sweeps=5, out=grid)
        return
    assert pentad.laplace.relax(grid, sweeps=5, out=grid, verify=True) is grid
    assert np.array_equal(library.numpy(grid), jacobi(noise(8, 16), 5))


@pytest.mark.parametrize("backend", ["cpu", "reference"])
def test_another_back_end_still_answers_on_the_gpu(gpu_library, backend):
    result = pentad.laplace.relax(gpu_library.array(noise(9, 9)), sweeps=2, backend=backend)
    assert pentad.last_report().backend == backend
    assert np.array_equal(gpu_library.numpy(result), jacobi(noise(9, 9), 2))


def test_bad_data_is_raised_by_its_own_call(library):
    bad = library.array([[0.0, 91.0], [np.nan, 0.0]])
    with pytest.raises(pentad.DataError, match="latitude"):
        pentad.qtm.index(lat=bad[0], lon=bad[0], level=3)
    with pytest.raises(pentad.DataError, match=r"grid\[1, 0\] is NaN"):
        pentad.laplace.relax(bad, sweeps=1)
    with pytest.raises(pentad.DataError, match="body 1"):
        pentad.nbody.forces(bad, 1)
    assert library.numpy(pentad.reduce.sum(bad[0], verify=True)) == 91


@pytest.mark.parametrize("device", ["cpu", "cuda"])
def test_the_lazy_conjugates_of_pytorch_count(device):
    library = torch_library(device)
    x = library.array([1 + 2j, 3 - 5j])
    assert library.numpy(pentad.reduce.sum(x)) == 4 - 3j
    assert library.numpy(pentad.reduce.sum(x.imag)) == -3
    assert library.numpy(pentad.reduce.sum(x.conj())) == 4 + 3j
    assert library.numpy(pentad.reduce.sum(x.conj().imag)) == 3
    with pytest.raises((BufferError, RuntimeError), match="detach"):
        pentad.reduce.sum(x.requires_grad_())


@pytest.mark.parametrize("platform", ["cpu", "gpu"])
def test_jax_without_64_bits_gets_float32_and_no_truncated_ids(platform):
    library = jax_library(platform)
    jax = pytest.importorskip("jax")
    jax.config.update("jax_enable_x64", False)
    positions = library.array(noise(9, 3, dtype=np.float32))
    assert pentad.nbody.forces(positions, 1, verify=True).dtype == np.float32
    total = pentad.reduce.sum(positions, verify=True)
    assert total != 0
    assert jax.numpy.zeros((), total.dtype, device=total.device) == 0
    with pytest.raises(pentad.ArgumentError, match="jax_enable_x64"):
        pentad.qtm.index(lat=positions[0], lon=positions[1], level=20)


def test_arrays_of_two_gpu_libraries_may_meet():
    x, y = noise(1000), noise(1000, seed=2)
    libraries = cupy_library(), torch_library("cuda"), jax_library("gpu")
    for first in libraries:
        for second in libraries:
            result = pentad.reduce.dotu(first.array(x), second.array(y))
            assert first.numpy(result) == exact_dot(x, y)


def test_arrays_of_one_layout_keep_their_own_values(library):
    arrays = [library.array(np.full((3, 4), value + 1j))[:, 1::2] for value in range(4)]
    totals = [pentad.reduce.sum(array) for array in arrays]
    assert [library.numpy(total) for total in totals] == [6 * value + 6j for value in range(4)]


def test_a_pinned_tensor_is_known_to_be_pinned(spy):
    library = torch_library("cuda")
    pinned, calls = library.array(np.arange(9.0)).cpu().pin_memory(), spy("pentad_reduce")
    for tensor in (pinned, pinned.clone()):
        assert pentad.reduce.sum(tensor, backend="cuda").item() == 36
    assert [pentad._c.MEMORIES.names[call[1].memory] for call in calls] == ["pinned", "host"]


def test_reversed_and_broadcast_cupy_views():
    library, cupy = cupy_library(), pytest.importorskip("cupy")
    grid = noise(6, 8)
    for part in (np.s_[::-1], np.s_[::2, ::-3]) * 2:
        result = pentad.laplace.relax(library.array(grid)[part], sweeps=2)
        assert np.array_equal(library.numpy(result), jacobi(grid[part], 2))
    out = library.array(grid)[::-1, ::-1]
    pentad.laplace.relax(cupy.broadcast_to(library.array(grid[0]), (6, 8)), sweeps=2, out=out)
    assert np.array_equal(library.numpy(out), jacobi(np.broadcast_to(grid[0], (6, 8)), 2))


def test_cupy_strides_that_dlpack_cannot_hold_are_refused():
    pairs = cupy_library().array(noise(4, 3))[:, :2].view(complex)
    for _ in range(2):
        with pytest.raises(pentad.ArgumentError, match="not whole elements"):
            pentad.reduce.sum(pairs)


def test_autograd_refuses_a_tensor_that_was_overwritten():
    library = torch_library("cpu")
    weights, grid = library.array(noise(3, 3)).requires_grad_(), library.array(noise(3, 3))
    loss = (weights * grid).sum()
    pentad.laplace.relax(grid, sweeps=1, out=grid)
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        loss.backward()


def test_jax_reaches_pentad_only_through_a_callback():
    library, jax = jax_library("cpu"), pytest.importorskip("jax")
    x = library.array(np.arange(5, dtype=np.float32))
    with pytest.raises(TypeError, match="pure_callback"):
        jax.jit(pentad.reduce.sum)(x)
    scalar = jax.ShapeDtypeStruct((), np.float32)
    assert (
        jax.jit(lambda v: jax.pure_callback(lambda a: pentad.reduce.sum(np.asarray(a)), scalar, v))(
            x
        )
        == 10
    )


def test_both_results_follow_out(library):
    out = np.empty((9, 3))
    results = pentad.nbody.forces(library.array(noise(9, 3)), 1, potentials=True, out=out)
    for got, expected in zip(results, gravity(noise(9, 3), 1), strict=True):
        assert type(got) is np.ndarray
        assert relative_error(got, expected) < 1e-14


def test_a_plan_for_a_named_gpu_is_made_once(gpu_library, spy):
    made = spy("pentad_nbody_create")
    plan = pentad.nbody.Plan(9, gpu=0)
    assert plan.backend == "cuda"
    got = gpu_library.numpy(plan.forces(gpu_library.array(noise(9, 3)), 1))
    assert relative_error(got, gravity(noise(9, 3), 1)[0]) < 1e-14
    assert len(made) == 1
    with pytest.raises(pentad.DeviceError, match="device is 99"):
        pentad.nbody.Plan(9, gpu=99)
