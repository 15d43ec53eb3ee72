"""One module for each kind of report file, with a `render(record)` that returns its text."""
