"""Logs in, facts out: the log reader, runs and their attempts, and the stored report."""
