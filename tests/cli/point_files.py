"""Points for the tests of qtm bin, join and voronoi."""

import numpy as np

EARTH_RADIUS = 6371.0071809184747


def random_points(count, seed=1):
    """(count, 2) latitudes and longitudes, uniform on the sphere."""
    rng = np.random.default_rng(seed)
    latitudes = np.degrees(np.arcsin(rng.uniform(-1, 1, count)))
    return np.column_stack([latitudes, rng.uniform(-180, 180, count)])


def as_text(rows, header="lat,lon,v"):
    return header + "\n" + "".join(",".join(map(repr, row)) + "\n" for row in rows.tolist())


def column(rows, heading):
    return np.array([float(row[heading] or "nan") for row in rows])
