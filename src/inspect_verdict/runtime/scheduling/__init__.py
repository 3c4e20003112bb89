"""Watching a run while it is in progress, and deciding when each trial may start."""
