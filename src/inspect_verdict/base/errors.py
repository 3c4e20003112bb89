"""The error that users are meant to read."""


class VerdictError(ValueError):
    """Bad input or usage. The message says what is wrong and how to put it right."""
