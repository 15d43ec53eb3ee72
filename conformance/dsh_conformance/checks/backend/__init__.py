"""The checks of a sessionQuery backend, by chapter."""
