"""The Debian packages."""

import gzip
import re
import shutil

import pytest
from conftest import BUILD, MPI_FILES, Tree, files_under, make, mpirun, need, only_maker, run
from links import dead_links

MOVED = {
    "share/man/man1/pentad.1": "share/man/man1/pentad.1.gz",
    "share/man/man1/pentad-mpi.1": "share/man/man1/pentad-mpi.1.gz",
    "share/zsh/site-functions/_pentad": "share/zsh/vendor-completions/_pentad",
    "share/doc/pentad/LICENSE": "share/doc/pentad/copyright",
}


@pytest.fixture(scope="module")
def packages(tmp_path_factory):
    """A folder of copies, since another process may be making them again."""
    need("dpkg-shlibdeps", "file")
    make("package")
    folder = tmp_path_factory.mktemp("packages")
    with only_maker():
        for package in BUILD.glob("pentad*.deb"):
            shutil.copy2(package, folder)
    return folder


def unpack(packages, name, root):
    """Adds a package's files to `root`, and gives it and those."""
    package = max(packages.glob(f"{name}_*.deb"), key=lambda path: path.stat().st_mtime)
    before = files_under(root / "usr")
    run("dpkg-deb", "--extract", package, root)
    run("dpkg-deb", "--control", package, root / "DEBIAN")
    for line in run("dpkg-deb", "--contents", package).splitlines():
        assert re.match(r"([d-]rwxr-xr-x|-rw-r--r--|lrwxrwxrwx) root/root ", line)
    return package, files_under(root / "usr") - before


def debian_names(tree, packed, of_mpi):
    lib, packed_lib = (f"{t.lib.relative_to(t.prefix)}/" for t in (tree, packed))
    return {
        MOVED.get(name, name).replace(lib, packed_lib)
        for name in files_under(tree.prefix)
        if bool(re.search(MPI_FILES, name)) == of_mpi
    }


def test_the_package_holds_the_installed_tree_as_debian_wants_it(tree, tmp_path, packages):
    package, files = unpack(packages, "pentad", tmp_path / "root")
    packed = Tree(tmp_path / "root/usr")
    assert files == debian_names(tree, packed, of_mpi=False)
    assert dead_links(packed.prefix / "share/doc/pentad") == []
    assert (
        gzip.decompress((packed.prefix / "share/man/man1/pentad.1.gz").read_bytes())[:3] == b".TH"
    )
    for program in packed.prefix / "bin/pentad", packed.lib / "libpentad.so":
        assert ".symtab" not in run("readelf", "--sections", program)

    assert (tmp_path / "root/DEBIAN/triggers").read_text() == "activate-noawait ldconfig\n"
    depends = run("dpkg-deb", "--field", package, "Depends")
    for name in "libc6", "omp", "libpng", "libjansson", "zlib1g":
        assert name in depends
    assert "mpi" not in depends
    doctor = packed.run("pentad", "doctor")
    for name, extension in ("libhdf5", ".hdf5"), ("libtiff", ".tiff"), ("liblzma", ".xz"):
        assert (name in depends) == (f"no {extension}" not in doctor)

    version = run("dpkg-deb", "--field", package, "Version")
    assert packed.run("pentad", "--version") == f"pentad {version}"
    script = "cc root/usr/share/doc/pentad/examples/qtm.c $(pkg-config --cflags --libs pentad)"
    assert packed.shell(f"{script} && ./a.out", tmp_path) == run(BUILD / "examples/qtm")


def test_mpi_is_a_package_of_its_own(mpi_tree, tmp_path, packages):
    unpack(packages, "pentad", tmp_path / "root")
    package, files = unpack(packages, "pentad-mpi", tmp_path / "root")
    packed = Tree(tmp_path / "root/usr")
    copyright_file = "share/doc/pentad-mpi/copyright"
    assert files == {*debian_names(mpi_tree, packed, of_mpi=True), copyright_file}

    version = run("dpkg-deb", "--field", package, "Version").strip()
    depends = run("dpkg-deb", "--field", package, "Depends")
    assert f"pentad (= {version})" in depends
    assert re.search(r"lib\w*mpi", depends)
    assert (tmp_path / "root/DEBIAN/shlibs").read_text().startswith("libpentad_mpi ")
    script = (
        "mpicc root/usr/share/doc/pentad/examples/mpi.c $(pkg-config --cflags --libs pentad-mpi)"
    )
    packed.shell(script, tmp_path)
    assert "verified" in mpirun(packed, 2, tmp_path / "a.out")
