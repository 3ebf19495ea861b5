"""Doppler against numpy.linalg.svd, moving scatterers and PyMUST; and scan conversion."""

import beamform_oracles as oracle
import numpy as np
import pytest
from oracles import DISK, GRID, PROBE, decibels, noise

import pentad
from pentad import beamform

FLOW = {"prf": 4e3, "fc": 5e6, "c": 1500}
NYQUIST = 1500 * 4e3 / (4 * 5e6)


def blood_under_tissue(frames, *shape, dtype=np.complex64):
    """The tissue has rank two, and is 60 dB stronger."""
    turns = np.exp(2j * np.pi * np.multiply.outer(np.arange(frames), [0.004, -0.03]))
    tissue = 1000 * np.tensordot(turns, noise(2, *shape, dtype=complex, seed=2), 1)
    return (tissue + noise(frames, *shape, dtype=complex)).astype(dtype)


def assert_is_flow_of(maps, ensembles, clutter):
    power, velocity = zip(*(oracle.flow(each, clutter, **FLOW) for each in ensembles), strict=True)
    assert decibels(maps.power, np.array(power)) < -70
    turns = [np.exp(1j * np.pi * np.array(v, float) / NYQUIST) for v in (maps.velocity, velocity)]
    assert decibels(*turns) < -60  # As a phase, since it wraps.


@pytest.mark.parametrize("clutter", [0, 2, 5])
@pytest.mark.parametrize("shape", [(131,), (11, 9), (3, 4, 5)], ids=str)
def test_the_filter_drops_the_largest_singular_components(backend, clutter, shape):
    images = blood_under_tissue(13, *shape)
    maps = beamform.doppler(images, **FLOW, clutter=clutter, backend=backend, verify=True)
    assert maps.power.dtype == maps.velocity.dtype == np.float32
    assert_is_flow_of(maps, [images], clutter)


@pytest.mark.parametrize(("stride", "firsts"), [(None, [0, 8]), (5, [0, 5, 10]), (11, [0, 11])])
def test_ensembles_follow_each_other_by_the_stride(backend, stride, firsts):
    images = blood_under_tissue(21, 6, 7, dtype=np.complex128)
    maps = beamform.doppler(images, **FLOW, ensemble=8, stride=stride, clutter=2, backend=backend)
    assert maps.power.dtype == np.float64
    assert_is_flow_of(maps, [images[first : first + 8] for first in firsts], 2)
    assert np.allclose(maps.times, (np.array(firsts) + 3.5) / 4e3, 1e-15, 0)


@pytest.mark.parametrize("stride", [3, 6, 7])
@pytest.mark.parametrize("frames_held", [1, 10, 100])
def test_echoes_give_the_maps_of_their_images(backend, monkeypatch, stride, frames_held):
    monkeypatch.setattr(beamform._doppler, "_BATCH_BYTES", frames_held * 8 * 11 * 9)
    rf, scan = noise(21, 16, 150), PROBE | GRID | {"c": 1500, "backend": backend}
    series = {"prf": 4e3, "ensemble": 6, "stride": stride, "clutter": 1}
    maps = beamform.doppler(rf, **scan, **series, verify=True)
    images = beamform.image(rf, **scan)
    assert_is_flow_of(maps, [images[first : first + 6] for first in range(0, 16, stride)], 1)

    with beamform.Plan(elements=16, samples=150, **scan) as plan:
        assert decibels(plan.doppler(rf, **series).power, maps.power) < -100


def test_a_threshold_blanks_the_velocity_of_each_maps_faint_pixels(library):
    gains = np.repeat([[1, 0.11, 0.09], [0.9, 10, 1.1]], 4, axis=0)
    images = (gains * np.exp(0.5j * np.arange(8))[:, None]).astype(np.complex64)
    maps = beamform.doppler(library.array(images), **FLOW, ensemble=4, threshold=20)
    expected = 0.5 / np.pi * NYQUIST * np.array([[1, 1, np.nan], [np.nan, 1, 1]])
    assert np.allclose(library.numpy(maps.velocity), expected, equal_nan=True)
    assert np.allclose(library.numpy(maps.power), gains[::4] ** 2)


def test_echoes_of_any_library_give_its_maps(library):
    rf = noise(6, 16, 150)
    maps = beamform.doppler(library.array(rf), **PROBE, **GRID, c=1500, prf=4e3, clutter=1)
    maps = maps._replace(power=library.numpy(maps.power), velocity=library.numpy(maps.velocity))
    assert_is_flow_of(maps, [beamform.image(rf, **PROBE, **GRID, c=1500, backend="reference")], 1)


@pytest.mark.parametrize("speed", [0.1, -0.05])
def test_a_scatterer_that_nears_the_probe_has_a_positive_velocity(backend, speed):
    """The band is narrow, since an aperture lowers a wide band's mean frequency."""
    scan = {"fs": 20e6, "fc": 5e6, "bandwidth": 20, "pitch": 0.3e-3, "elements": 16, "prf": 20e3}
    rf = beamform.simulate([0, 20e-3], velocities=[0, -speed], frame_count=4, **scan)
    maps = beamform.doppler(rf, **scan, points=[0, 20e-3], backend=backend)
    assert maps.velocity.item() == pytest.approx(speed, rel=0.01)


def test_a_rotating_disk_moves_as_pymust_finds(data, backend):
    rf = pytest.importorskip("scipy.io").loadmat(data / "beamform/PWI_disk.mat")["RF"].T
    middle = {name: np.linspace(*DISK[name])[33:93:4] for name in "xz"}
    maps = beamform.doppler(rf, **DISK | middle, prf=10e3, backend=backend)
    expected = np.load(data / "beamform/expected/disk_pymust_velocity.npy")[33:93:4, 33:93:4]
    assert decibels(maps.velocity[0], expected) < -50


@pytest.mark.parametrize(
    ("images", "change", "says"),
    [
        (noise(6, 5), {}, "use complex images"),
        (noise(6, dtype=complex), {}, "use complex images"),
        (noise(6, 5, dtype=complex), {"fc": None}, "give fc="),
        (noise(6, 5, dtype=complex), {"ensemble": 7}, "ensemble is 7, of 6 frames"),
        (noise(6, 5, dtype=complex), {"stride": 0}, "stride is 0"),
        (noise(6, 5, dtype=complex), {"clutter": 6}, "clutter is 6"),
        (noise(6, 5, dtype=complex), {"prf": 0}, "prf is 0"),
        (noise(6, 5, dtype=complex), {"threshold": -20}, "threshold is -20"),
        (noise(6, 16, 150), PROBE | GRID | {"compounding": "incoherent"}, "compound coherently"),
    ],
)
def test_mistakes_are_named(images, change, says):
    with pytest.raises(pentad.ArgumentError, match=says):
        beamform.doppler(images, **FLOW | change)


def test_a_value_that_is_not_finite_is_an_error(backend):
    images = noise(6, 5, dtype=np.complex64)
    images[4, 2] = np.nan
    with pytest.raises(pentad.DataError):
        beamform.doppler(images, **FLOW, clutter=1, backend=backend)


# ---- Scan conversion ----

SECTOR = beamform.Grid(azimuth=(-30, 40, 15), range=(5e-3, 20e-3, 12), apex=(1e-3, -2e-3))


def test_scan_conversion_is_exact_for_a_bilinear_map(backend):
    def bilinear(distance, azimuth):
        return (3 + 100 * distance) * (50 + azimuth)

    maps = np.multiply.outer([1, -2], bilinear(SECTOR.range[:, None], SECTOR.azimuth))
    converted = beamform.scan_convert(maps, SECTOR, backend=backend)

    across, down = np.meshgrid(SECTOR.x - 1e-3, SECTOR.z + 2e-3)
    distance, azimuth = np.hypot(across, down), np.degrees(np.arctan2(across, down))
    margin = np.minimum(1 - abs(distance - 12.5e-3) / 7.5e-3, 1 - abs(azimuth - 5) / 35)
    inside, outside = margin > 1e-5, margin < -1e-5
    assert 0.3 < inside.mean() < 0.8
    assert np.allclose(converted[1, inside], -2 * bilinear(distance, azimuth)[inside], 1e-5, 0)
    assert np.isnan(converted[:, outside]).all()

    one = beamform.scan_convert(maps[0].astype(np.float32), SECTOR, fill=-1, backend=backend)
    assert (one.dtype, one.shape) == (np.float32, margin.shape)
    assert np.all(one[outside] == -1)


@pytest.mark.parametrize(
    ("maps", "grid", "says"),
    [
        (noise(15, 12), SECTOR, r"the sector's \(12, 15\)"),
        (noise(12, 15, dtype=complex), SECTOR, "complex"),
        (noise(11, 9), beamform.Grid(**GRID), "no sector"),
    ],
)
def test_what_cannot_be_converted_is_refused(maps, grid, says):
    with pytest.raises(pentad.ArgumentError, match=says):
        beamform.scan_convert(maps, grid)
