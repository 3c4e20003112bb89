"""Whole processes, timed beside their peers in one run: `make benchmark`."""
