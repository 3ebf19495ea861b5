"""Rows of results, as lines of text."""

from .rows import Row

PEER_LINE = "{:<21} {:<7} {:<20} {:>9} {:>9} {:>7} {:>7}  {:>8} {:>8} {:<9} {}"
PEER_HEADING = PEER_LINE.format(
    *("case", "on", "peer", "Pentad", "peer", "ratio", "target"),
    *("error", "peer's", "", "size; precisions; the peer's usage"),
)
SCALING_HEADING = f"{'case':<21} {'1 thread':>9}  speed-up (threads)"


def duration(seconds: float) -> str:
    for unit, size in ("s", 1), ("ms", 1e-3):
        if seconds >= 0.9995 * size:
            return f"{seconds / size:.3g} {unit}"
    return f"{seconds / 1e-6:.3g} us"


def excuse(row: Row) -> str:
    return f"{'Pentad FAILED' if row['failed'] == 'pentad' else 'no result'}: {row['failure']}"


def peer_line(row: Row) -> str:
    place = f"cpu x{row['threads']}" if row["backend"] == "cpu" else row["backend"]
    theirs = row["peer"]
    if "failure" in row:
        return f"{row['case']:<21} {place:<7} {theirs['name']:<20} {excuse(row)}"
    ours, target = row["pentad"], row["target"]
    line = PEER_LINE.format(
        *(row["case"], place, f"{theirs['name']} {theirs['version']}"),
        *(duration(ours["seconds"]), duration(theirs["seconds"]), f"{row['ratio']:.2f}x"),
        "" if target is None else f"{'<' if row['ratio'] < target else '>='} {target:g}x",
        *(f"{ours['error']:.2g}", f"{theirs['error']:.2g}", row["error_unit"]),
        f"{row['size']}; {ours['precision']}, {theirs['precision']}; {theirs['usage']}",
    )
    return "\n    ".join([line, *row["notes"]])


def scaling_line(row: Row) -> str:
    if "failure" in row:
        return f"{row['case']:<21} {excuse(row)}"
    alone, *shared = row["scaling"]
    steps = "".join(f"{step['speed_up']:5.2f}x ({step['threads']})  " for step in shared)
    return f"{row['case']:<21} {duration(alone['seconds']):>9}  {steps}{row['size']}"
