"""The Debian package."""

import gzip
import re

from conftest import BUILD, Tree, files_under, make, need, run

MOVED = {
    "share/man/man1/pentad.1": "share/man/man1/pentad.1.gz",
    "share/zsh/site-functions/_pentad": "share/zsh/vendor-completions/_pentad",
    "share/doc/pentad/LICENSE": "share/doc/pentad/copyright",
}


def test_the_package_holds_the_installed_tree_as_debian_wants_it(tree, tmp_path):
    need("dpkg-shlibdeps", "file")
    make("package")
    package = max(BUILD.glob("pentad_*.deb"), key=lambda path: path.stat().st_mtime)
    run("dpkg-deb", "--raw-extract", package, tmp_path / "root")
    packed = Tree(tmp_path / "root/usr")

    lib, packed_lib = (f"{t.lib.relative_to(t.prefix)}/" for t in (tree, packed))
    expected = {MOVED.get(name, name).replace(lib, packed_lib) for name in files_under(tree.prefix)}
    assert files_under(packed.prefix) == expected
    for line in run("dpkg-deb", "--contents", package).splitlines():
        assert re.match(r"([d-]rwxr-xr-x|-rw-r--r--|lrwxrwxrwx) root/root ", line)
    assert (
        gzip.decompress((packed.prefix / "share/man/man1/pentad.1.gz").read_bytes())[:3] == b".TH"
    )
    for program in packed.prefix / "bin/pentad", packed.lib / "libpentad.so":
        assert ".symtab" not in run("readelf", "--sections", program)

    assert (tmp_path / "root/DEBIAN/triggers").read_text() == "activate-noawait ldconfig\n"
    depends = run("dpkg-deb", "--field", package, "Depends")
    for name in "libc6", "omp", "libpng", "libjansson", "zlib1g":
        assert name in depends
    doctor = packed.run("pentad", "doctor")
    for name, extension in ("libhdf5", ".hdf5"), ("libtiff", ".tiff"), ("liblzma", ".xz"):
        assert (name in depends) == (f"no {extension}" not in doctor)

    version = run("dpkg-deb", "--field", package, "Version")
    assert packed.run("pentad", "--version") == f"pentad {version}"
    script = "cc root/usr/share/doc/pentad/examples/qtm.c $(pkg-config --cflags --libs pentad)"
    assert packed.shell(f"{script} && ./a.out", tmp_path) == run(BUILD / "examples/qtm")
