"""GADGET-style HDF5, as each code writes it and as others read ours."""

import resource
import time

import numpy as np
import pytest
from snapshot_files import (
    BODIES,
    GADGET_G,
    GADGET_UNITS,
    IDS,
    KM,
    KPC,
    MSUN,
    TYPES,
    contents,
    noted,
    write_gadget,
)

SOFTENINGS = {1: 0.5, 2: 0.25, 4: 0.125}
EACH = [SOFTENINGS[kind] for kind in TYPES]


def by_class(word):
    classes = {f"Softening{word}OfPartType{kind}": 5 - kind for kind in SOFTENINGS}
    return classes | {f"SofteningComoving{word}{5 - k}": eps for k, eps in SOFTENINGS.items()}


CODES = {
    "gadget4": {"Parameters": GADGET_UNITS | by_class("Class") | {"GravityConstantInternal": 0.0}},
    "arepo": {"Header": GADGET_UNITS, "Parameters": by_class("Type")},
    "gadget3": {
        "Units": GADGET_UNITS,
        "Parameters": {"SofteningHalo": 0.5, "SofteningDisk": 0.25, "SofteningStars": 0.125},
    },
    "gizmo": {
        "Header": {
            "UnitLength_In_CGS": KPC,
            "UnitMass_In_CGS": 1e10 * MSUN,
            "UnitVelocity_In_CGS": KM,
            "Fixed_ForceSoftening_Keplerian_Kernel_Extent": [0, 1.4, 0.7, 0, 0.35, 0],
        }
    },
}


@pytest.fixture
def snapshot(h5py, tmp_path):
    return lambda *args, name="in.hdf5", **kw: write_gadget(h5py, tmp_path / name, *args, **kw)


# ---- Reading ----


@pytest.mark.parametrize("code", CODES)
def test_each_code_gives_its_units_and_law(pentad, snapshot, code):
    snapshot(CODES[code], name="snapshot.dat").close()
    info, found = contents(pentad, "snapshot.dat")
    assert np.array_equal(found["bodies"], BODIES)
    assert (found["id"], found["type"]) == (list(IDS), list(TYPES))
    assert found["softening"] == pytest.approx(EACH, rel=1e-15)
    assert (info["time"], info["kernel"], info["notes"]) == (0.5, "spline", [])
    assert info["G"] == pytest.approx(GADGET_G, rel=1e-15)
    assert info["units"]["length_in_cm"] == KPC


def test_a_map_has_the_file_s_unit_of_length(pentad, snapshot):
    snapshot(CODES["gadget4"]).close()
    run = ["nbody", "run", "in.hdf5", "--dt", 1e-6, "--steps", 1, "--density", 8, "--view", "xz"]
    pentad(*run, "-o", "density=map.svg")
    svg = (pentad.folder / "map.svg").read_text()
    assert ">x (kpc)<" in svg
    assert ">z (kpc)<" in svg


def test_swift(pentad, snapshot):
    length = "Maximal physical {} softening length (Plummer equivalent) [internal units]".format
    groups = {
        "Header": {"BoxSize": [9.0] * 3, "Time": [1.0], "Redshift": [0.0]},
        "Cosmology": {"Cosmological run": [0]},
        "Parameters": {"Gravity:eta": "0.025"},
        "PhysicalConstants/InternalUnits": {"newton_G": [43009.2]},
        "GravityScheme": {length("DM"): [0.5], length("baryon"): [0.125]},
        "Units": {
            "Unit length in cgs (U_L)": [KPC],
            "Unit mass in cgs (U_M)": [1e10 * MSUN],
            "Unit time in cgs (U_t)": [KPC / KM],
        },
    }
    with snapshot(groups, chunks=True, compression="gzip", shuffle=True, fletcher32=True) as file:
        file["PartType2/Softenings"] = np.array([1, 2, 3], "f4")
    info, found = contents(pentad, "in.hdf5")
    assert np.array_equal(found["bodies"], BODIES)
    assert found["softening"] == [0.5] * 4 + [1, 2, 3] + [0.125] * 2
    assert info["G"] == 43009.2
    assert info["units"]["velocity_in_cm_per_s"] == pytest.approx(KM, rel=1e-15)
    assert noted(info, "box of side 9")
    assert noted(info, "Wendland")


def test_other_names_types_and_storage(pentad, snapshot):
    types = np.array([0, 0, 1, 1, 1, 1, 7, 7, 7])
    with snapshot(types=types, dtype=">f4") as file:
        file["Header"].attrs["MassTable"] = [0, 0.75, 0, 0, 0, 0, 0, 0]
        del file["PartType1/Masses"]
        file.move("PartType7/Masses", "PartType7/Mass")
        file.move("PartType7/Velocities", "PartType7/Velocity")
        file["PartType0/InternalEnergy"] = [1.0, 2.0]
        file.create_group("PartType3")
    info, found = contents(pentad, "in.hdf5")
    assert np.array_equal(found["bodies"][:, 1:], BODIES[:, 1:])
    assert np.array_equal(found["bodies"][:, 0], np.where(types == 1, 0.75, BODIES[:, 0]))
    assert found["type"] == list(types)
    assert (info["G"], info["units"], info["kernel"]) == (None, None, None)
    for words in "collisionless", "not used or kept: InternalEnergy", "--G 43018.7":
        assert noted(info, words)


def test_a_snapshot_in_several_files(pentad, snapshot):
    header = {"Header": {"NumFilesPerSnapshot": 3}}
    for number, rows in enumerate([[0, 1, 4], [5, 6, 7], [2, 3, 8]]):
        snapshot(header, rows=rows, name=f"snap.{number}.hdf5").close()
    _, found = contents(pentad, "snap.1.hdf5")
    assert np.array_equal(found["bodies"], BODIES)
    assert found["id"] == list(IDS)

    for stray in ("snap.3.hdf5", "snap.01.hdf5"):
        snapshot(header, rows=[5, 6, 7], name=stray).close()
        pentad.fails("nbody", "info", stray, says="numbered 0 to 2")

    def last_is(rows, **attributes):
        snapshot({"Header": header["Header"] | attributes}, rows=rows, name="snap.2.hdf5").close()

    last_is([2, 3])
    pentad.fails("nbody", "info", "snap.0.hdf5", says="says 2 of type 4, and there are 1")
    last_is([2, 3, 8], Time=0.75)
    pentad.fails("nbody", "info", "snap.0.hdf5", says="snap.2.hdf5: has another time")
    (pentad.folder / "snap.2.hdf5").rename(pentad.folder / "alone.hdf5")
    pentad.fails("nbody", "info", "snap.0.hdf5", says="snap.2.hdf5")
    pentad.fails("nbody", "info", "alone.hdf5", says="is one of 3 files")


@pytest.mark.parametrize(
    ("groups", "reason"),
    [
        ({"Parameters": {"ComovingIntegrationOn": 1}}, "ComovingIntegrationOn is 1"),
        ({"Header": {"ComovingIntegrationOn": True}}, "ComovingIntegrationOn is 1"),
        ({"Parameters": {"ComovingIntegrationOn": "1"}}, "ComovingIntegrationOn is 1"),
        ({"Header": {"Redshift": np.bytes_(" 2.5")}}, "redshift is 2.5"),
        ({"Cosmology": {"Cosmological run": [1]}}, "Cosmological run is 1"),
        ({"Header": {"Redshift": 1.0}}, "redshift is 1"),
        ({"Header": {"Time": 1.0, "Omega0": 0.3, "BoxSize": 50.0}}, "Omega0 = 0.3"),
    ],
)
def test_a_cosmological_snapshot_is_refused(pentad, snapshot, groups, reason):
    snapshot(groups).close()
    pentad.fails("nbody", "forces", "in.hdf5", says=["cosmological", reason, "isolated"])


@pytest.mark.parametrize(
    "header",
    [{"BoxSize": 50.0}, {"Time": 1.0}, {"Time": 1.0, "BoxSize": 50.0, "ComovingIntegrationOn": 0}],
)
def test_an_isolated_run_may_carry_omega(pentad, snapshot, header):
    snapshot({"Header": header | {"Omega0": 0.3, "OmegaLambda": 0.7}}).close()
    assert pentad.json("nbody", "info", "in.hdf5")["bodies"] == len(BODIES)


@pytest.mark.parametrize(
    ("path", "values", "says"),
    [
        ("Header", None, "without a /Header"),
        ("PartType2", None, "has 0 rows, where NumPart_ThisFile says 3"),
        ("PartType2/Velocities", None, "/PartType2 has no Velocities"),
        ("PartType2/Masses", None, "its entry in MassTable is 0"),
        ("PartType2/Masses", [1.0, 2.0], "has shape (2"),
        ("PartType2/Masses", [1.0, -2.0, 1.0], "row 5 (from 0): the mass is negative"),
        ("PartType2/Masses", [1j, 1j, 1j], "should be real numbers"),
        ("PartType2/Coordinates", np.ones((3, 2)), "need (3, 3)"),
        ("PartType2/ParticleIDs", [1, -2, 3], "holds -2"),
        ("PartType2/Softenings", [1, np.nan, 3], "the softening is NaN"),
    ],
)
def test_an_inconsistent_snapshot(pentad, snapshot, path, values, says):
    with snapshot() as file:
        file.pop(path, None)
        if values is not None:
            file[path] = values
    pentad.fails("nbody", "info", "in.hdf5", says=says)


def test_a_shape_without_data_allocates_nothing(pentad, h5py):
    with h5py.File(pentad.folder / "in.hdf5", "w") as file:
        file.create_group("Header").attrs["MassTable"] = [0, 1.0]
        for name in "Coordinates", "Velocities":
            file.create_dataset(f"PartType1/{name}", (10**8, 3), "f4", chunks=True)
    pentad.fails("nbody", "info", "in.hdf5", says="more than the file can hold")


def test_a_truncated_snapshot(pentad, snapshot):
    snapshot().close()
    path = pentad.folder / "in.hdf5"
    path.write_bytes(path.read_bytes()[:-100])
    pentad.fails("nbody", "info", "in.hdf5", says="truncated")


# ---- Writing ----


@pytest.mark.parametrize("kernel", ["plummer", "spline"])
def test_our_own_file_keeps_every_bit_and_the_law(pentad, snapshot, kernel):
    with snapshot(CODES["gadget4"]) as file:
        file["PartType1/Coordinates"][0, 0] = np.pi
        file["PartType2/Softenings"] = [0.1, 0.2, 0.3]
        del file["PartType4/ParticleIDs"]
        file["PartType4/ParticleIDs"] = np.array([2**64 - 1, 2**53 + 1], "u8")
    pentad("nbody", "convert", "in.hdf5", "--G", 0.3, "--kernel", kernel, "-o", "out.h5")
    (before, sent), (after, found) = contents(pentad, "in.hdf5"), contents(pentad, "out.h5")
    assert np.array_equal(found.pop("bodies"), sent.pop("bodies"))
    assert found == sent
    assert found["id"][-2:] == [2**64 - 1, 2**53 + 1]
    assert (after["G"], after["kernel"], after["notes"]) == (0.3, kernel, [])
    assert (after["units"], after["time"]) == (before["units"], 0.5)


def test_equal_bodies_give_equal_bytes(pentad, snapshot):
    snapshot(CODES["gadget4"]).close()
    pentad("nbody", "convert", "in.hdf5", "-o", "first.hdf5")
    time.sleep(1.05 - time.time() % 1)  # HDF5's times of day are whole seconds.
    pentad("nbody", "convert", "first.hdf5", "-o", "second.hdf5")
    first, second = (pentad.folder / f"{name}.hdf5" for name in ["first", "second"])
    assert first.read_bytes() == second.read_bytes()


def test_mingled_types_are_sorted_across_the_writers_blocks(pentad, h5py):
    rows = np.random.default_rng(2).integers(1, 1000, (40000, 8))
    rows[:, 7] = 1 + rows[:, 7] % 2
    header = "m,x,y,z,vx,vy,vz,type"
    np.savetxt(pentad.folder / "in.csv", rows, "%d", ",", header=header, comments="")
    pentad("nbody", "convert", "in.csv", "-o", "out.hdf5")
    with h5py.File(pentad.folder / "out.hdf5") as file:
        for kind in (1, 2):
            (mine,) = np.nonzero(rows[:, 7] == kind)
            assert np.array_equal(file[f"PartType{kind}/ParticleIDs"], mine + 1)
            assert np.array_equal(file[f"PartType{kind}/Velocities"], rows[mine, 4:7])


def test_ids_record_the_order_that_types_upset(pentad, h5py):
    (pentad.folder / "in.csv").write_text("m,x,y,type\n1,0,0,2\n2,1,0,1\n3,0,1,2\n")
    assert noted(pentad.json("nbody", "convert", "in.csv", "-o", "out.hdf5"), "in order of type")
    with h5py.File(pentad.folder / "out.hdf5") as file:
        assert list(file["PartType2/ParticleIDs"]) == [1, 3]
        assert list(file["PartType2/Masses"]) == [1, 3]


@pytest.mark.parametrize("name", ["out.hdf5", "out.tipsy"])
def test_a_full_disk_is_an_error(pentad, snapshot, name):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (200, 200))

    snapshot().close()
    says = [f"{name}: cannot write", "too large"]
    pentad.fails("nbody", "convert", "in.hdf5", "-o", name, says=says, preexec_fn=limit)


@pytest.mark.filterwarnings("ignore")  # It remarks on each thing that it assumes.
def test_pynbody_opens_what_we_write(pentad, snapshot, pynbody):
    snapshot(CODES["gadget4"]).close()
    outputs = ["-o", "out.hdf5", "-o", "out.tipsy"]
    pentad("nbody", "run", "in.hdf5", "--dt", 1e-4, "--steps", 2, *outputs)
    pentad("nbody", "convert", "out.hdf5", "--byte-order", "little", "-o", "little.tipsy")
    end, found = contents(pentad, "out.hdf5")
    bodies = found["bodies"]
    assert end["time"] >= 0.5

    ours = pynbody.load(str(pentad.folder / "out.hdf5"))
    assert (len(ours.dm), len(ours.star)) == (7, 2)
    assert np.array_equal(np.column_stack([ours["mass"], ours["pos"], ours["vel"]]), bodies)
    assert (list(ours["iord"]), list(ours["eps"])) == (list(IDS), EACH)

    # pynbody's own kiloparsec, Sun and year differ from GADGET's in the fourth digit at most.
    assert ours["pos"].units.ratio("kpc") == pytest.approx(1, rel=1e-3)
    assert ours["vel"].units.ratio("km s^-1") == pytest.approx(1, rel=1e-3)
    assert ours["mass"].units.ratio("Msol") == pytest.approx(1e10, rel=1e-3)
    assert ours.properties["time"].ratio("Gyr") == pytest.approx(0.9778 * end["time"], rel=1e-3)

    for name in "out.tipsy", "little.tipsy":
        tipsy = pynbody.load(str(pentad.folder / name))
        assert (len(tipsy.dm), len(tipsy.star)) == (7, 2)
        assert np.array_equal(tipsy["pos"], bodies[:, 1:4].astype("f4"))
        assert np.array_equal(tipsy["vel"], bodies[:, 4:].astype("f4"))
        assert np.allclose(tipsy["mass"], GADGET_G * bodies[:, 0], rtol=1e-7, atol=0)
        assert np.allclose(tipsy["eps"], 1.4 * np.array(EACH), rtol=1e-7, atol=0)
        in_file_units = tipsy.properties["time"].ratio(tipsy.infer_original_units("s"))
        assert in_file_units == pytest.approx(end["time"], rel=1e-12)
