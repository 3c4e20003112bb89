"""The files that `verdict init` writes for a new project."""
