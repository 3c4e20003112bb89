"""Where each sample lies in a `.json` log, found without holding the file in memory."""

import re
from collections.abc import Iterator
from typing import BinaryIO

import msgspec
from msgspec import Raw

Span = tuple[int, int]
"""An offset and a length."""

_BLOCK = 2**20
_SKIP = msgspec.json.Decoder(Raw).decode
_VALUE_END = re.compile(r"trailing characters \(byte (\d+)\)")
_TOKEN = re.compile(rb"\s*(\S)")


def read_span(file: BinaryIO, span: Span) -> bytes:
    file.seek(span[0])
    return file.read(span[1])


def value_at(file: BinaryIO, offset: int) -> bytes:
    return read_span(file, _Scanner(file, offset, 2**14).value())


def outline(file: BinaryIO) -> tuple[bytes, list[Span]]:
    """The log's header as a JSON object of its own, and the span of each sample."""
    scanner = _Scanner(file, 0, _BLOCK)
    fields: dict[str, Span] = {}
    samples: list[Span] = []
    for _ in scanner.items(b"{", b"}"):
        key = scanner.key()
        if key == "samples" and scanner.peek() == b"[":
            samples = [scanner.value() for _ in scanner.items(b"[", b"]")]
        else:
            fields[key] = scanner.value()
    scanner.expect(b"")
    fields.pop("reductions", None)
    return msgspec.json.encode({key: Raw(read_span(file, span)) for key, span in fields.items()}), samples


class _Scanner:
    """Walks the document's outer two levels, and has msgspec skip everything below them."""

    def __init__(self, file: BinaryIO, offset: int, block: int) -> None:
        self._file, self._offset, self._block = file, file.seek(offset), block
        self._buffer, self._at, self._blanked = b"", 0, False

    def peek(self) -> bytes:
        while not (token := _TOKEN.match(self._buffer, self._at)):
            if not self._refill():
                return b""
        self._at = token.start(1)
        return token[1]

    def expect(self, token: bytes) -> None:
        if self.peek() != token:
            raise ValueError(f"expected {token.decode() or 'the end'} at byte {self._offset + self._at}")
        self._at += 1

    def items(self, opening: bytes, closing: bytes) -> Iterator[None]:
        """Stops before each item of an array or object, which the caller must consume."""
        self.expect(opening)
        if self.peek() != closing:
            yield
            while self.peek() == b",":
                self._at += 1
                yield
        self.expect(closing)

    def value(self) -> Span:
        self.peek()
        while True:
            try:
                _SKIP(memoryview(self._buffer)[self._at :])
                problem = "the file ends early"
            except msgspec.DecodeError as error:
                problem = str(error)
            # msgspec has no call for "one value, then stop", but its error says where the first value ended.
            # That wording is no promise, which is why pyproject.toml caps the version.
            # Near the buffer's end a token may be cut in two, and seem either complete or malformed.
            end = _VALUE_END.search(problem)
            place = re.search(r"\(byte (\d+)\)", problem)
            cut = place is None or self._at + int(place[1]) > len(self._buffer) - 16
            if cut and self._refill():
                continue
            if end is None and not self._blanked:
                # Only the structure matters here, so what JSON forbids may be blanked even inside strings.
                self._buffer = self._buffer.replace(b"NaN", b"0  ").replace(b"Infinity", b"0       ")
                self._blanked = True
                continue
            if end is None:
                raise ValueError(f"{problem.partition(' (')[0]}, in the value at byte {self._offset + self._at}")
            span = (self._offset + self._at, int(end[1]) - 1)
            self._at += span[1]
            return span

    def key(self) -> str:
        length = self.value()[1]
        key = msgspec.json.decode(self._buffer[self._at - length : self._at], type=str)
        self.expect(b":")
        return key

    def _refill(self) -> bool:
        # A value that is cut off is scanned again, so blocks grow to hold a few of the longest.
        self._block = max(self._block, 3 * (len(self._buffer) - self._at))
        if more := self._file.read(self._block):
            self._buffer, self._blanked = self._buffer[self._at :] + more, False
            self._offset, self._at = self._offset + self._at, 0
        return bool(more)
