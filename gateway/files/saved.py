"""A file as its editor saved it, and the text in it."""

import codecs
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from gateway.files.problems import Place, Report

MAX_BYTES = 1024 * 1024

# UTF-32 comes first: its little-endian mark begins with UTF-16's.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
)


@dataclass(frozen=True)
class SavedFile:
    path: Path
    data: bytes = field(default=b"", repr=False)
    failure: str | None = None  # why it could not be read

    @classmethod
    def read(cls, path: Path) -> Self:
        try:
            # Opening a named pipe would wait for ever.
            if path.exists() and not path.is_file():
                return cls(path, failure="This is not a regular file.")
            with path.open("rb") as stream:
                data = stream.read(MAX_BYTES + 1)
        except OSError as error:
            fix = "Check its owner and permissions, and those of its folders."
            return cls(path, failure=f"The file cannot be read: {error.strerror}. {fix}")
        if len(data) > MAX_BYTES:
            return cls(path, failure="The file is larger than 1 MiB. Make it smaller.")
        return cls(path, data)

    def text(self, report: Report) -> str | None:
        """The text with plain line ends, or None once the reason is reported."""
        if self.failure:
            report.error(Place(self.path), self.failure)
            return None
        encoding = encoding_of(self.data)
        try:
            text = _tidy(self.data.decode(encoding))
        except UnicodeDecodeError as error:
            place = self._place_after(_tidy(self.data[: error.start].decode(encoding)))
            report.error(place, "This line is not UTF-8 or UTF-16 text. Save the file as UTF-8.")
            return None
        if "\0" in text:
            place = self._place_after(text[: text.index("\0")])
            report.error(place, "This line has a NUL byte. Delete it, and save the file as UTF-8.")
            return None
        return text

    def _place_after(self, text: str) -> Place:
        return Place(self.path, text.count("\n") + 1)


def encoding_of(data: bytes) -> str:
    for mark, encoding in _MARKS:
        if data.startswith(mark):
            return encoding
    # With no mark, UTF-16 shows by the zero byte beside each ASCII character.
    even_zeros, odd_zeros = data[0::2].count(0), data[1::2].count(0)
    if len(data) % 2 or max(even_zeros, odd_zeros) * 20 <= len(data):
        return "utf-8"
    return "utf-16-be" if even_zeros > odd_zeros else "utf-16-le"


def _tidy(text: str) -> str:
    # Ctrl-Z is the end-of-file mark that `copy` leaves on Windows.
    return re.sub(r"\r{0,2}\n|\r", "\n", text.lstrip("\ufeff").removesuffix("\x1a"))
