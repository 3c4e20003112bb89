"""The Model Context Protocol server: read-only tools over the evidence in one folder."""
