import pytest

from inspect_verdict.base.text import percent, redact


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("https://me:p@ss@host/x", "https://[redacted]@host/x"),
        ("https://0123456789abcdef01234567@host/x", "https://[redacted]@host/x"),
        ("Authorization: Bearer abcdef0123456789", "Authorization: Bearer [redacted]"),
        ("https://host/x?X-Amz-Signature=0123456789abcdef", "https://host/x?X-Amz-Signature=[redacted]"),
        ("ssh://git@host/x", None),
        ("hf://datasets/owner/name@main", None),
        ("token: 5,005 of 1,000", None),
    ],
)
def test_credentials_are_removed_and_nothing_else_is(text, shown):
    assert redact(text) == (shown or text)


@pytest.mark.parametrize(("rate", "shown"), [(1, "100%"), (0.99996, "99.996%"), (0.0001, "0.01%"), (0.5, "50%")])
def test_a_rate_never_rounds_to_all_or_nothing(rate, shown):
    assert percent(rate) == shown
