"""What test_mutants.py stands on."""
