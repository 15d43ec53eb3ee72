"""Measures subjects on generated stores."""
