"""What checks are written with: a mounted subject, its corpus, and calls to it."""
