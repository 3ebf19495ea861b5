"""Times Pentad beside other people's code. docs/performance.md has the method."""
