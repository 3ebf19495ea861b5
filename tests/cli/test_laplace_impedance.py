"""pentad laplace impedance, on drawn lines and on atlc's own examples."""

import numpy as np
import pytest
from PIL import Image

IMPEDANCE = ["laplace", "impedance"]
RED, GREEN, BLUE, WHITE = (255, 0, 0), (0, 255, 0), (0, 0, 255), (255, 255, 255)
VACUUM_OHMS, LIGHT = 376.730313, 299792458


def plates(*rows):
    """Ten columns of the rows' colours."""
    return np.repeat(np.uint8(rows)[:, None], 10, axis=1)


def measure(pentad, picture, *options, name="line.png"):
    Image.fromarray(picture).save(pentad.folder / name)
    return pentad.json(*IMPEDANCE, name, *options)


def refuse(pentad, picture, *options, **expected):
    Image.fromarray(picture).save(pentad.folder / "line.bmp")
    pentad.fails(*IMPEDANCE, "line.bmp", *options, "-o", "u.npy", **expected)


def test_a_square_coaxial_line(pentad, backend):
    picture = np.full((66, 66, 3), GREEN, np.uint8)
    picture[1:-1, 1:-1] = WHITE
    picture[17:49, 17:49] = RED
    report = measure(pentad, picture, "--backend", backend, "--verify", name="line.bmp")
    assert f"{VACUUM_OHMS / report['impedance']:.6f}" == "10.201542"
    assert report["capacitance"] == pytest.approx(
        1 / (LIGHT * report["impedance"]), rel=1e-8, abs=0
    )
    assert report["inductance"] == pytest.approx(report["impedance"] / LIGHT, rel=1e-8, abs=0)
    assert report["verify"]["passed"]
    assert report["notes"] == []
    assert "odd" not in report


@pytest.mark.parametrize(("rule", "gap"), [("surface", 4), ("center", 5)])
def test_a_built_in_dielectric_fills_the_gap_under_either_rule(pentad, rule, gap):
    report = measure(pentad, plates(RED, *[(0x82, 0x35, 0xEF)] * 4, GREEN), "--fixed-rule", rule)
    assert report["impedance"] == pytest.approx(VACUUM_OHMS * gap / 10 / np.sqrt(2.1))
    assert report["velocity"] == pytest.approx(LIGHT / np.sqrt(2.1))
    assert "reaches the picture's edge" in report["notes"][0]
    assert "8235ef is PTFE" in report["notes"][1]


def test_given_dielectrics_in_series(pentad):
    colors = ["--dielectric", "#0A0b0c=4", "--dielectric", "ffffff=2,123456=9"]
    outputs = ["-o", "u.npy", "-o", "field=e.npy", "-o", "u.svg", "-o", "u.png", "--spacing", "1mm"]
    report = measure(pentad, plates(RED, (10, 11, 12), WHITE, GREEN), *colors, *outputs)
    assert report["effective_permittivity"] == pytest.approx(8 / 3)
    assert report["notes"][-1] == "line.png has no pixel of 123456"
    assert np.load(pentad.folder / "u.npy")[:, 0] == pytest.approx([1, 5 / 6, 1 / 3, 0])
    assert np.load(pentad.folder / "e.npy")[1:3, 0, 1] == pytest.approx([1000 / 3, 2000 / 3])
    with Image.open(pentad.folder / "u.png") as picture:
        live, gap, ground = np.asarray(picture.convert("RGB"))[
            [0, picture.height // 3, -1], 0
        ].tolist()
    assert live == ground == live[:1] * 3 != gap
    assert f"{report['impedance']:.2f} ohm" in (pentad.folder / "u.svg").read_text()


def test_a_coupler_has_two_modes(pentad):
    report = measure(pentad, plates(GREEN, WHITE, RED, WHITE, WHITE, BLUE, WHITE, GREEN))
    odd, even = VACUUM_OHMS / 20, VACUUM_OHMS / 10
    assert report["impedance"] == report["odd"]["impedance"] == pytest.approx(odd)
    assert report["even"]["impedance"] == pytest.approx(even)
    assert report["differential_impedance"] == pytest.approx(2 * odd)
    assert report["common_impedance"] == pytest.approx(even / 2)
    assert report["system_impedance"] == pytest.approx(np.sqrt(odd * even))
    assert report["coupling"] == pytest.approx(1 / 3)


def test_red_and_blue_without_a_ground_are_one_line(pentad):
    report = measure(pentad, plates(RED, WHITE, BLUE))
    assert report["impedance"] == pytest.approx(VACUUM_OHMS / 10)
    assert "two wires" in report["notes"][-1]


def test_an_unknown_color_says_where_it_is(pentad):
    picture = plates(RED, WHITE, WHITE, GREEN)
    picture[1, 7] = picture[2, 0] = (0xC0, 0xC0, 0xC1)
    says = ["line.bmp: column 7, row 1", "c0c0c1, of 2 pixels", "--dielectric c0c0c1=ER"]
    refuse(pentad, picture, says=says)
    picture[2, 5] = (254, 0, 0)
    refuse(pentad, picture, says="anti-aliasing")


def test_a_short_says_where_it_is(pentad):
    picture = plates(RED, WHITE, GREEN)
    picture[1, 4] = RED
    refuse(
        pentad,
        picture,
        says=["column 4, row 1", "red (+1 V) touches green (ground) at column 4, row 2"],
    )


def test_a_missing_conductor_says_how_to_draw_it(pentad):
    refuse(pentad, plates(WHITE, GREEN), says=["no live conductor", "ff0000"])
    refuse(pentad, plates(RED, WHITE), says=["no ground", "00ff00"])


@pytest.mark.parametrize(
    ("text", "says"),
    [
        ("c0c0=2", "use RRGGBB=ER"),
        ("c0c0c0=0", "above 0"),
        ("ff0000=2", "is a conductor"),
        ("c0c0c0=2,c0c0c0=3", "twice"),
    ],
)
def test_a_bad_dielectric_is_bad_usage(pentad, text, says):
    refuse(pentad, plates(RED, WHITE, GREEN), "--dielectric", text, status=2, says=says)


def test_not_converging_is_status_3(pentad):
    picture = plates(RED, *[WHITE] * 200, GREEN)
    refuse(pentad, picture, "--max-iterations", 1, status=3, says="not converged")


@pytest.mark.parametrize(
    ("name", "surface", "center"),
    [
        ("coax-500-200.bmp.gz", ["54.8599"], ["55.2173"]),
        ("50ohm-201h.bmp.gz", ["49.6975"], ["50.3513"]),
        ("100ohm-201h.bmp.gz", ["99.4802"], ["101.1380"]),
        ("ushape.bmp", ["43.1129"], ["45.2985"]),
        ("coupler.bmp.gz", ["56.7894", "215.7424"], ["60.2229", "219.6192"]),
    ],
)
def test_atlcs_examples(pentad, data, name, surface, center):
    for rule, wanted in [("surface", surface), ("center", center)]:
        report = pentad.json(*IMPEDANCE, data / "laplace" / name, "--fixed-rule", rule)
        modes = [report["odd"], report["even"]] if "odd" in report else [report]
        assert [f"{mode['impedance']:.4f}" for mode in modes] == wanted


def test_atlcs_coaxial_line_with_two_dielectrics(pentad, data):
    path = data / "laplace" / "dual-dielectric-coax.bmp.gz"
    assert "impedance 50.2346 ohm" in pentad(*IMPEDANCE, path, "--dielectric", "c0c0c0=2.0").stdout
    pentad.fails(*IMPEDANCE, path, says="--dielectric c0c0c0=ER")


def test_the_short_that_atlc_overlooks(pentad, data):
    path = data / "laplace" / "ground-negative-short.bmp"
    pentad.fails(*IMPEDANCE, path, says=["blue (-1 V)", "green (ground)", "short"])


def test_a_permittivity_below_one_gets_a_note(pentad):
    report = measure(pentad, plates(RED, WHITE, GREEN), "--dielectric", "ffffff=0.5")
    assert report["velocity"] > LIGHT
    assert "permittivity of 0.5, below the vacuum's 1" in report["notes"][-1]


@pytest.mark.parametrize("form", ["alpha", "palette", "color key"])
def test_a_transparent_background_is_called_so(pentad, form):
    def save(background):
        picture, path = Image.fromarray(plates(RED, background, GREEN)), pentad.folder / "a.png"
        if form == "alpha":
            picture.putalpha(Image.fromarray(plates(255, 0, 255)))
            picture.save(path)
        elif form == "palette":
            picture = picture.quantize(3)
            picture.save(path, transparency=picture.getpixel((0, 1)))
        else:
            picture.save(path, transparency=background)

    save((0, 0, 0))
    pentad.fails(*IMPEDANCE, "a.png", says=["column 0, row 1", "the pixel is transparent"])
    save(WHITE)
    assert "has 10 transparent pixels" in pentad.json(*IMPEDANCE, "a.png")["notes"][0]


def test_corners_do_not_set_the_scale_of_a_fields_figure(pentad):
    strip = np.full((100, 200, 3), WHITE, np.uint8)
    strip[-1], strip[80, 90:110] = GREEN, RED
    measure(pentad, strip, "-o", "u.png", "-o", "field=e.png", "-o", "field=e.svg")
    with Image.open(pentad.folder / "e.png") as e, Image.open(pentad.folder / "u.png") as u:
        field, potential = np.asarray(e.convert("RGBA")), np.asarray(u.convert("RGBA"))
    assert np.all(field[..., :3] > (240, 240, 140), axis=-1).mean() > 0.009  # The top colour.
    assert field[-1, 0].tolist() == potential[-1, 0].tolist() == [168, 168, 168, 255]
    assert "<polygon" in (pentad.folder / "e.svg").read_text()

    measure(pentad, plates(RED, WHITE, WHITE, GREEN), "-o", "field=even.svg")
    assert "<polygon" not in (pentad.folder / "even.svg").read_text()
