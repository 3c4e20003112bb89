"""Reports in, decision out."""
