"""The JSON reports that multivon-eval saves, read as evidence."""
