import json
import os

import pytest
from built import BUILD, output


@pytest.fixture(scope="session")
def hdf5():
    report = json.loads(output(BUILD / "pentad", "doctor", "--backend=reference", "--json"))
    if not report["optional_formats"]["hdf5"] and os.environ.get("PENTAD_REQUIRE_TOOLS") != "1":
        pytest.skip("this build lacks HDF5")
