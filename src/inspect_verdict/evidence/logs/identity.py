"""Which case a logged sample is."""

from collections.abc import Iterator
from typing import Any

import msgspec
from msgspec import Raw

from inspect_verdict.base import canonical_json, digest_of, short_label
from inspect_verdict.cases import CASE_KEY, CaseEntry
from inspect_verdict.evidence.logs.layout import Given, Sample, decode
from inspect_verdict.evidence.logs.transcript import events_of, resolved

_STRIPPED = "<base64-data-removed>"
_PAYLOADS = ("text", "reasoning", "image", "audio", "video", "document", "data")


def given_sample(sample: Sample, document: bytes | Raw) -> Given:
    """The sample before any solver touched it. Without events, the top-level fields are the best there is."""
    for event in events_of(sample):
        if event.event == "sample_init":
            document = event.sample
            break
    text = bytes(document)
    given = decode(text, Given)
    if b"attachment://" not in text and b"tc://" not in text:
        return given
    return Given(*resolved(list(msgspec.structs.astuple(given)), sample))


def case_entry(case_id: str, given: Given) -> CaseEntry:
    """The manifest entry that the sample carries or, for a stock sample, a digest of what its dataset gave."""
    if given.metadata and CASE_KEY in given.metadata:
        return msgspec.convert(given.metadata[CASE_KEY], CaseEntry)
    prompt = given.input if isinstance(given.input, str) else [_message(message) for message in given.input]
    # Inputs that differ only in a stripped image look equal, so only their ids tell them apart.
    stripped = not isinstance(prompt, str) and _STRIPPED in str(prompt)
    content = [prompt, sorted(given.choices or ()), target_texts(given), given.metadata or None]
    # A list, where a manifest digests an object, so the two kinds of digest never meet.
    return CaseEntry(case_id, digest_of([*content, given.files or None, given.setup, case_id if stripped else None]))


def target_texts(given: Given) -> list[str]:
    """The targets, with a choice's letter replaced by its text, since shuffling the choices changes the letter."""
    targets = [given.target] if isinstance(given.target, str) else given.target
    if not given.choices:
        return targets
    letters = {chr(ord("A") + index): choice for index, choice in enumerate(given.choices)}
    return sorted(letters.get(target, target) for target in targets)


def _message(message: dict[str, Any]) -> list[Any]:
    """A message without its random id, or the defaults that differ between releases."""
    content = message.get("content", "")
    parts = [{"text": content}] if isinstance(content, str) else content
    calls = [[call.get("function"), call.get("arguments")] for call in message.get("tool_calls") or ()]
    return [message.get("role"), [{key: part[key] for key in _PAYLOADS if key in part} for part in parts], calls]


def labels_of(metadata: dict[str, Any] | None) -> str:
    """The metadata that could be a tag or a source id, as JSON: dotted keys, each with a list of short texts."""
    return canonical_json(dict(_labels("", metadata))).decode() if metadata else "{}"


def _labels(prefix: str, metadata: dict[str, Any]) -> Iterator[tuple[str, list[str]]]:
    for key, value in metadata.items():
        if isinstance(value, dict):
            if key != CASE_KEY:
                yield from _labels(f"{prefix}{key}.", value)
        elif value is not None:
            items = value if isinstance(value, list) and len(value) <= 256 else [value]
            texts = (item if isinstance(item, str) else canonical_json(item).decode() for item in items)
            yield prefix + key, [short_label(text) for text in texts]
