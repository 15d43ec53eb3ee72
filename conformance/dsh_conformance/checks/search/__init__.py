"""The checks of searching. All but those in session_tools.py hold for every surface."""
