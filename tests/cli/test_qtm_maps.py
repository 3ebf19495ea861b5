"""The options that every map of the grid takes: --extent and --outline."""

import json
import re
from xml.etree import ElementTree

import pytest

COVER = ["qtm", "cover", "--circle", "-18,179,200km", "--level", 7]
SVG = "{http://www.w3.org/2000/svg}"


def drawn(pentad, *options):
    pentad(*COVER, *options, "-o", "map.svg")
    return ElementTree.parse(pentad.folder / "map.svg").getroot()


def longitudes(svg):
    return [t.text for t in svg.iter(f"{SVG}text") if re.fullmatch(r"[\d.]+°[EW]?", t.text)]


def test_a_map_frames_its_data_unless_an_extent_is_given(pentad):
    assert {"178°E", "180°"} < set(longitudes(drawn(pentad)))
    for east in [-160, 200]:
        labels = longitudes(drawn(pentad, "--extent", f"160,-30,{east},-10"))
        assert (labels[0], labels[-1]) == ("160°E", "160°W")


def test_an_outline_is_drawn_where_it_lies_across_the_antimeridian(pentad):
    ring = [[-170, -5], [-160, -5], [-160, 0], [-170, -5]]
    shape = {"type": "Polygon", "coordinates": [ring]}
    (pentad.folder / "land.geojson").write_text(json.dumps(shape))
    svg = drawn(pentad, "--extent", "170,-10,-150,10", "--outline", "land.geojson")
    paths = [path.get("d") for path in svg.iter(f"{SVG}path")]
    assert "M400.0 300.0L600.0 300.0L600.0 200.0L400.0 300.0" in paths  # 20 pixels a degree.


def test_shapes_stand_out_on_their_cover_but_not_on_their_totals(pentad):
    ring = [[0, 0], [9, 0], [9, 9], [0, 0]]
    (pentad.folder / "a.json").write_text(json.dumps({"type": "Polygon", "coordinates": [ring]}))
    pentad("qtm", "cover", "a.json", "--level", 5, "-o", "cover.svg")
    pentad("qtm", "join", "-", "a.json", "-o", "totals=totals.svg", stdin="lat,lon\n1,5\n")
    red = 'stroke="#e0301e"'
    assert red in (pentad.folder / "cover.svg").read_text()
    assert red not in (pentad.folder / "totals.svg").read_text()


@pytest.mark.parametrize(
    ("extent", "says"),
    [
        ("1,2,3", "has 3 numbers"),
        ("0,50,10,40", "south 50 and north 40"),
        ("0,0,10,100", "north 100"),
        ("5,0,5,10", "west 5 and east 5"),
        ("-200,0,200,10", "360 at most"),
    ],
)
def test_a_bad_extent_is_refused(pentad, extent, says):
    pentad.fails(*COVER, "--extent", extent, "-o", "map.png", status=2, says=says)


def test_a_missing_outline_is_an_error_and_an_unused_option_a_note(pentad):
    pentad.fails(*COVER, "--outline", "land.geojson", "-o", "map.png", says="land.geojson")
    notes = pentad.json(*COVER, "--extent", "0,0,1,1")["notes"]
    assert any("--extent has no effect" in note for note in notes)
