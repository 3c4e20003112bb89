"""Judges as Inspect scorers, Inspect scorers as judges, and judging one trial in a test."""
