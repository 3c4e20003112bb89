"""Writing a verdict into an Inspect score, and reading it back."""
