"""What is stored of an upload: a safe name, a type that its bytes decide, and redacted text."""

import codecs
import hashlib
import re
from dataclasses import dataclass

from gateway.core.logic.ask_redaction import KeyedDigest
from gateway.infra.text.escaping import exact
from gateway.infra.text.redaction import Redactor, without_spans
from gateway.model.attachments import ATTACHMENT_ID_PREFIX, PLAIN_TEXT, Attachment
from gateway.model.errors import InvalidInputError

_LONGEST_FILENAME = 255
_ID_CHARACTERS = 32

_BINARY = "application/octet-stream"
# The images that a browser may draw, and formats that can read as text but would break if redacted.
_SIGNATURES = {
    "image/png": re.compile(rb"\x89PNG\r\n\x1a\n"),
    "image/jpeg": re.compile(rb"\xff\xd8\xff"),
    "image/gif": re.compile(rb"GIF8[79]a"),
    "image/webp": re.compile(rb"(?s)RIFF.{4}WEBP"),
    "application/pdf": re.compile(rb"%PDF-"),
    "application/zip": re.compile(rb"PK\x03\x04"),
    "application/x-tar": re.compile(rb"(?s).{257}ustar[\0 ]"),
    "application/vnd.sqlite3": re.compile(rb"SQLite format 3\0"),
}
# Control characters that no terminal's output has. A tenth of compressed data is made of them.
_NOT_OF_TEXT = bytes((*range(0x01, 0x07), *range(0x0E, 0x1B), *range(0x1C, 0x20)))
_MOST_SHARE_NOT_OF_TEXT = 0.03
_STRAY_BYTES = 4  # however short the text
# Colour codes, and the NULs of UTF-16 that was added to another file, can split a secret.
_COLOUR_CODE = re.compile(r"\x1b\[[0-9;]*[mK]")


@dataclass(frozen=True, slots=True)
class SentFile:
    filename: str
    content: bytes


@dataclass(frozen=True, slots=True)
class PreparedFile:
    attachment: Attachment
    content: bytes
    sha256_as_sent: str | None  # only if redaction changed it


def prepare_file(
    sent: SentFile, uploader: str, redactor: Redactor, digest: KeyedDigest
) -> PreparedFile:
    """The same file from the same uploader gets the same id, so a repeat asks the same thing."""
    if not sent.content:
        raise InvalidInputError("The file is empty, and no chat can show that.", param="file")
    filename = _safe_filename(sent.filename, redactor)
    media_type = _type_by_signature(sent.content)
    if media_type is None and _holds_text(sent.content):
        content, hidden = _redacted(sent.content, redactor)
        media_type = _BINARY if _is_padded(content) else PLAIN_TEXT
    else:
        redactor.refuse_known({"file": sent.content.decode(errors="replace")})
        content, hidden = sent.content, 0
    as_sent, as_stored = _sha256(sent.content), _sha256(content)
    identity = digest("attachment", f"{uploader} {as_sent} {as_stored} {sent.filename}")
    attachment = Attachment(
        attachment_id=ATTACHMENT_ID_PREFIX + identity[:_ID_CHARACTERS],
        filename=filename,
        media_type=media_type or _BINARY,
        size=len(content),
        sha256=as_stored,
        hidden_characters=hidden or None,
    )
    return PreparedFile(attachment, content, as_sent if hidden else None)


def encoding_of(content: bytes) -> str:
    """PowerShell's `>` writes UTF-16, which its first bytes announce."""
    return "utf-16" if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else "utf-8"


def text_to_read(content: bytes) -> str:
    """What a text file says, without the marks of how it was saved or coloured."""
    text = content.decode(encoding_of(content), "backslashreplace").removeprefix("\ufeff")
    return _COLOUR_CODE.sub("", text).replace("\r\n", "\n").expandtabs(4)


def _safe_filename(sent: str, redactor: Redactor) -> str:
    """With no folder, and no unseen character that could disguise its extension."""
    name = sent.replace("\\", "/").rpartition("/")[2].strip()
    if len(name) > _LONGEST_FILENAME:
        message = (
            f"The file's name has {len(name):,} characters, and the limit is {_LONGEST_FILENAME}."
        )
        raise InvalidInputError(message, param="file")
    visible = exact(redactor.text(name)).replace("\\", "_").replace("\n", "_")
    return visible if visible.strip(". ") else "file"


def _type_by_signature(content: bytes) -> str | None:
    return next((name for name, start in _SIGNATURES.items() if start.match(content)), None)


def _holds_text(content: bytes) -> bool:
    """In any encoding. It errs towards yes, as only a secret in it is ever changed."""
    strays = len(content) - len(content.translate(None, _NOT_OF_TEXT))
    allowed = max(_STRAY_BYTES, len(content) * _MOST_SHARE_NOT_OF_TEXT)
    return strays <= allowed or encoding_of(content) == "utf-16"


def _is_padded(content: bytes) -> bool:
    """Whether it has too many NULs to be shown as text."""
    has_many = content.count(0) > len(content) * _MOST_SHARE_NOT_OF_TEXT
    return has_many and encoding_of(content) == "utf-8"


def _redacted(content: bytes, redactor: Redactor) -> tuple[bytes, int]:
    """UTF-16 is read as UTF-8 too, since another program may have added to the file."""
    hidden = 0
    for encoding in dict.fromkeys((encoding_of(content), "utf-8")):
        content, also_hidden = _redacted_as(content, encoding, redactor)
        hidden += also_hidden
    return content, hidden


def _redacted_as(content: bytes, encoding: str, redactor: Redactor) -> tuple[bytes, int]:
    """Text with no secret keeps every byte. So does the rest of one that is not quite UTF-8."""
    errors = "surrogateescape" if encoding == "utf-8" else "replace"
    text = content.decode(encoding, errors)
    text, hidden = without_spans(text, redactor.spans(text))
    plain = _COLOUR_CODE.sub("", text.replace("\0", ""))
    if plain != text and (split := redactor.spans(plain)):
        text, also_hidden = without_spans(plain, split)
        hidden += also_hidden
    return text.encode(encoding, errors) if hidden else content, hidden


def _sha256(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
