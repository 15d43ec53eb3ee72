"""Runs the checks: plans them, and deals them out to pytest processes that no user setting can reach."""
