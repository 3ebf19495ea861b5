"""pentad laplace tortuosity, on samples whose answers are known."""

import numpy as np
import pytest
from resources import too_large_to_sanitize

TORTUOSITY = ["laplace", "tortuosity"]
EXACT = ["--tolerance", 1e-10]


def measure(pentad, volume, *options):
    np.save(pentad.folder / "in.npy", volume)
    return pentad.json(*TORTUOSITY, "in.npy", *options)


def speckle(shape):
    return (np.random.default_rng(0).random(shape) < 0.7).astype(np.uint8)


def layers():
    """Labels 0, 85 and 170 in equal layers along z."""
    return np.zeros((6, 4, 5), np.uint8) + np.uint8([0, 0, 85, 85, 170, 170])[:, None, None]


def test_an_empty_box_has_a_tortuosity_of_one(pentad, backend):
    options = ["--phase", 0, "--backend", backend, "--verify"]
    report = measure(pentad, np.zeros((7, 14, 9), np.uint8), *options)
    ones = pytest.approx(dict.fromkeys("xyz", 1), rel=1e-12)
    assert report["porosity"] == 1
    assert report["tortuosity_factor"] == ones
    assert report["effective_conductivity"] == ones
    assert report["connected_porosity"] == ones
    assert report["verify"]["passed"]


def test_a_bent_channel_beside_a_closed_pore(pentad):
    picture = np.zeros((5, 6), bool)
    picture[0, :3] = picture[:3, 2] = picture[2, 2:] = picture[4, 1] = True
    report = measure(
        pentad, picture, "--phase", 1, "--axis", "x", "-o", "u.npy", "-o", "flux=q.npy"
    )
    assert report["porosity"] == pytest.approx(9 / 30)
    assert report["connected_porosity"] == pytest.approx({"x": 8 / 30})
    assert report["effective_conductivity"] == pytest.approx({"x": 6 / (8 * 5)})
    assert report["tortuosity_factor"] == pytest.approx({"x": 2})
    u = np.load(pentad.folder / "u.npy")
    assert np.isfinite(u).sum() == 8
    assert u[0, 0] == pytest.approx(15 / 16)
    assert np.load(pentad.folder / "q.npy")[1, 2] == pytest.approx([0, 1 / 8], abs=1e-6)


@pytest.mark.parametrize("k", [(1, 2, 4), (0.5, 300, 2), (0.1, 1, 1e-3)])
def test_each_label_has_its_conductivity(pentad, k):
    rules = ["--conductivity", f"0={k[0]},85={k[1]}", "--conductivity", f"170={k[2]}"]
    report = measure(pentad, layers(), *rules, *EXACT)
    means = {"x": np.mean(k), "y": np.mean(k), "z": 1 / np.mean(np.reciprocal(k, dtype=float))}
    assert report["effective_conductivity"] == pytest.approx(means, rel=1e-9)
    assert report["notes"] == []

    own = measure(pentad, np.array(k)[layers() // 85], "--conductivity", "values", *EXACT)
    assert own["effective_conductivity"] == pytest.approx(means, rel=1e-9)


@pytest.mark.parametrize("dtype", [np.uint8, ">i2", np.float32])
@pytest.mark.parametrize("phase", ["0,170", "-5:80,100:255"])
def test_a_phase_is_a_list_of_labels_or_ranges(pentad, dtype, phase):
    report = measure(pentad, layers().astype(dtype), "--phase", phase, "--axis", 2)
    assert report["effective_conductivity"] == pytest.approx({"x": 2 / 3})


@pytest.mark.parametrize(
    ("phase", "why"),
    [
        ("0,170", "no path joins side z- to z+: the deepest reaches 2 of 6 layers"),
        ("0,85", "no cell on side z+ conducts"),
        ("170", "no cell on side z- conducts"),
        ("7", "no cell conducts"),
    ],
)
def test_a_blocked_sample_gives_null_and_says_why(pentad, phase, why):
    report = measure(pentad, layers(), "--phase", phase, "--axis", 0, "--verify")
    assert report["tortuosity_factor"] == {"z": None}
    assert report["effective_conductivity"] == report["connected_porosity"] == {"z": 0}
    assert report["blockage"] == {"z": why}
    assert report["verify"]["passed"]
    assert why in pentad(*TORTUOSITY, "in.npy", "--phase", phase).stdout


def test_the_labels_are_listed_when_they_are_missing_or_mistaken(pentad):
    held = "holds the labels 0 (33.3 %), 85 (33.3 %), 170 (33.3 %)"
    assert (
        measure(pentad, layers(), "--phase", "0,86")["notes"][0]
        == f"no cell has the label 86: in.npy {held}"
    )
    assert "taken as 0" in measure(pentad, layers(), "--conductivity", "85=2")["notes"][0]
    pentad.fails(*TORTUOSITY, "in.npy", status=2, says=[held, "--phase"])
    np.save(pentad.folder / "gray.npy", np.arange(100).reshape(10, 10))
    pentad.fails(*TORTUOSITY, "gray.npy", status=2, says="many values, from 0 to 99")


@pytest.mark.parametrize(
    ("crop", "part"),
    [
        ("8", np.s_[:8, :8, :8]),
        ("[2:9, :-1, 3:]", np.s_[2:9, :-1, 3:]),
        ("x=1:7,z=4:", np.s_[4:, :, 1:7]),
        ("1::2", np.s_[1::2, 1::2, 1::2]),
    ],
)
def test_a_crop_is_numpys_slice(pentad, crop, part):
    volume = speckle((10, 12, 14))
    got = measure(pentad, np.asfortranarray(volume), "--phase", 1, "--crop", crop, *EXACT)
    wanted = measure(pentad, volume[part], "--phase", 1, *EXACT)
    assert (got["shape"], got["porosity"]) == (wanted["shape"], wanted["porosity"])
    assert got["tortuosity_factor"] == pytest.approx(wanted["tortuosity_factor"], rel=1e-9)


def test_raw_bytes_and_bits_equal_the_array(pentad):
    volume = speckle((5, 7, 9))
    wanted = measure(pentad, volume, "--phase", 1)["tortuosity_factor"]
    given = [*TORTUOSITY, "-", "--phase", 1, "--size", "x=9,y=7,z=5"]
    bits = pentad.json(*given, "--input-type", "bits", stdin=np.packbits(volume).tobytes())
    words = b"abc" + volume.astype(">u2").tobytes()
    wide = pentad.json(*given, "--input-type", "uint16be", "--skip-bytes", 3, stdin=words)
    assert bits["tortuosity_factor"] == wide["tortuosity_factor"] == wanted
    pentad.fails(*given, stdin=words, says="give --input-type TYPE")
    pentad.fails(*given, "--input-type", "uint8", stdin=words, says="633 bytes")


def test_the_spacing_stretches_the_sample(pentad):
    picture = speckle((9, 12))
    stretched = measure(
        pentad, picture, "--phase", 1, "--axis", "y", "--spacing", "x=3,y=1", *EXACT
    )
    sides = ["--side", "y-=dirichlet:1", "--side", "y+=dirichlet:0", "--spacing", "x=3,y=1"]
    solved = pentad.json("laplace", "solve", "--conductivity", "in.npy", *sides)
    assert stretched["effective_conductivity"] == pytest.approx(solved["effective_conductivity"])
    assert stretched["effective_conductivity"]["y"] > 0


def test_not_converging_is_status_3(pentad):
    np.save(pentad.folder / "in.npy", speckle((20, 20, 20)))
    options = ["--phase", 1, "--axis", "y", "--max-iterations", 1, "-o", "u.npy"]
    pentad.fails(*TORTUOSITY, "in.npy", *options, status=3, says="along y: not converged")


@pytest.mark.parametrize(
    ("options", "status", "says"),
    [
        (["--phase", "pore"], 2, "use labels such as"),
        (["--phase", "0:100,85"], 2, "85 is named twice"),
        (["--phase", 0, "--conductivity", "0=1"], 2, "one or the other"),
        (["--conductivity", "0=-1"], 2, "0 or more"),
        (["--conductivity", "0=nan"], 2, "finite K"),
        (["--phase", 0, "-o", "u.npy"], 2, "choose one with --axis"),
        (["--phase", 0, "--crop", "0:2,0:2"], 2, "each of the 3 axes"),
        (["--phase", 0, "--crop", "y=0:5"], 1, "y has the cells 0:4"),
        (["--phase", 0, "--view", "xy", "--layer", 6], 1, "numbered 0 to 5"),
        (["--phase", 0, "--tolerance", 0], 2, "1e-12 to 0.1"),
    ],
)
def test_bad_options_say_what_to_type(pentad, options, status, says):
    np.save(pentad.folder / "in.npy", layers())
    pentad.fails(*TORTUOSITY, "in.npy", *options, status=status, says=says)


@pytest.mark.parametrize("axis", ["z", 2])
def test_a_picture_has_no_third_axis(pentad, axis):
    np.save(pentad.folder / "in.npy", speckle((4, 4)))
    pentad.fails(*TORTUOSITY, "in.npy", "--phase", 1, "--axis", axis, says="is 2D")


@pytest.mark.parametrize(
    ("side", "porosity", "factor"),
    [
        (64, "0.43572998", "2.14638905"),
        (128, "0.45350790", "2.08961207"),
        pytest.param(256, "0.44991738", "2.0772419", marks=too_large_to_sanitize),
    ],
)
def test_a_battery_electrode(pentad, data, tiff, side, porosity, factor):
    decimals = len(factor) - 2
    options = ["--phase", 0, "--axis", 0, "--crop", side, "--tolerance", 10.0 ** -(decimals + 1)]
    report = pentad.json(*TORTUOSITY, data / "laplace" / "electrode.tiff", *options)
    assert f"{report['porosity']:.8f}" == porosity
    assert f"{report['tortuosity_factor']['z']:.{decimals}f}" == factor


def test_every_fourth_voxel_of_taufactors_speed_test(pentad, data, xz):
    path = data / "laplace" / "tf500.bits.xz"
    options = [
        "--input-type",
        "bits",
        "--size",
        "500x500x500",
        "--crop",
        "::4",
        "--tolerance",
        1e-8,
    ]
    factors = pentad.json(*TORTUOSITY, path, "--phase", 1, *options)["tortuosity_factor"]
    assert [f"{factors[axis]:.6f}" for axis in "zyx"] == ["5.990350", "1.343232", "2.057026"]
