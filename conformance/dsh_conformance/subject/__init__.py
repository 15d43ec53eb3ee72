"""From a folder, tarball or npm spec to an installed bundle and its config."""
