"""The tools' logic. It runs as a child of the harness, on the standard library alone."""
