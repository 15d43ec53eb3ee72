"""The record of a run, the baseline, and the views of the record."""
