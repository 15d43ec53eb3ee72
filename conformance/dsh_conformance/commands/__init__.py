"""One module for each command of dsh-conform, with a `run(options)` that returns the exit code."""
