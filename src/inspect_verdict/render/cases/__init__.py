"""The cases of a result: how each came out, and its texts, which are read back from the logs."""
