"""Eclipse's keyword files as conductivities."""

import pytest

SPE10 = {
    "x": (["x=100,y=20", "x=25,y=2.5"], "119.645626"),
    "y": (["x=100,y=20", "x=25,y=2.5"], "2.85000822"),
    "z": (["x=100,z=20", "x=25,y=25,z=2.5"], "2.85000822"),
}

DECK = """-- Two layers, in series along z
NOECHO
MAPUNITS
 'METRES' /
SPECGRID
 3 1 2 1 F /
GRIDUNIT
 METRES /
PORO
 6*0.2 /
PERMX -- mD
 3*1 .3D1 3.
 3e0/ the rest of this line is a remark: 5 5 5
COPY
 'PERMX' 'PERMZ' /
/
ECHO
"""


def along(axis, path):
    sides = ["--side", f"{axis}-=dirichlet:1", "--side", f"{axis}+=dirichlet:0"]
    return ["laplace", "solve", "--conductivity", path, *sides]


@pytest.mark.parametrize("axis", SPE10)
def test_the_permeability_of_spe10(pentad, data, axis):
    (size, spacing), wanted = SPE10[axis]
    path = data / "laplace" / "PERM_SPE10MODEL1.INC"
    text = pentad(*along(axis, path), "--size", size, "--spacing", spacing, "--verify").stdout
    assert f"effective conductivity {wanted}," in text
    assert "differ" not in text


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_a_deck_gives_its_grid_and_says_what_was_taken(pentad, line_end):
    (pentad.folder / "a.grdecl").write_bytes(DECK.replace("\n", line_end).encode())
    report = pentad.json(*along("z", "a.grdecl"))
    assert report["shape"] == [2, 1, 3]
    assert report["effective_conductivity"]["z"] == pytest.approx(1.5)
    assert "has PORO, PERMX; PERMX was taken" in report["notes"][0]
    assert "PERMZ may differ from PERMX" in report["notes"][1]


def test_a_keyword_is_chosen_and_inactive_cells_are_void(pentad):
    report = pentad.json(*along("x", "-"), "--variable", "poro", stdin=DECK + "ACTNUM\n3*0 3*1 /")
    assert report["unknowns"] == 3
    assert report["effective_conductivity"]["x"] == pytest.approx(0.1)


@pytest.mark.parametrize(
    ("text", "says"),
    [
        (DECK.replace("3*1 ", "2*1 "), "line 11: PERMX has 5 values, but SPECGRID gives 6 cells"),
        (DECK.replace("3*1 ", "3* "), "line 12: PERMX has '3*'"),
        (DECK.replace("3.\n", "3,5\n"), "line 12: PERMX has '3,5'"),
        (DECK.replace("3 1 2", "3 0 2"), "SPECGRID starts with the cells"),
        (DECK + "MULTIPLY\n PERMX 2 /\n/\n", "line 19: PERMX is set again or edited"),
        (DECK + "ACTNUM\n 1 /", "ACTNUM has 1 value for 6 cells"),
        (DECK.replace("PERMX", "NTG"), "has no PERMX; choose among PORO, NTG"),
        ("PERMX\n1 2 3", "has no closing /"),
        ("1 2 3 /", "has no keyword"),
    ],
)
def test_a_bad_deck_says_where(pentad, text, says):
    (pentad.folder / "a.inc").write_text(text)
    pentad.fails(*along("x", "a.inc"), says=says)


@pytest.mark.parametrize("title", ["Model 1", "2024 survey", "TITLE\n SPE 10, first model"])
def test_a_title_hides_no_keyword(pentad, title):
    deck = f"{title}\nACTNUM\n1 1 0 0 /\nDIMENS\n2 2 1 /\nPERMX\n4*3 /\n"
    (pentad.folder / "a.inc").write_text(deck)
    assert pentad.json(*along("x", "a.inc"))["effective_conductivity"]["x"] == pytest.approx(1.5)


def test_values_without_a_grid_ask_for_its_size(pentad):
    (pentad.folder / "a.inc").write_text("PERMX\n6*1 /")
    pentad.fails(*along("x", "a.inc"), status=2, says=["6 values and no SPECGRID", "--size"])
