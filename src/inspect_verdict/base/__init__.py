"""Errors, files, text and canonical JSON: what every other package needs."""
