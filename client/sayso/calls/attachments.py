"""Uploading the files that a request carries, and fetching them."""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from sayso.errors import InvalidInputError, UsageError
from sayso.fields import File
from sayso.plans import Call, Plan, fetch, path_of
from sayso.results import Attachment, Json

MOST_FILES = 10
MOST_BYTES = 10 * 1024 * 1024

_ATTACHMENT_ID = re.compile(r"att_[0-9a-f]{32}")


def upload_attachment(file: File) -> Plan[Attachment]:
    """Store a file, given as a path or as `(name, content)`, for a request's `attachments`.

    A request uploads any path among its `attachments` by itself, so few callers need this.
    """
    return _upload(*_name_and_content(file))


def get_attachment(attachment: Attachment | str) -> Plan[bytes]:
    """The bytes of an attachment, for its uploader or a reader of its request."""
    name = attachment.attachment_id if isinstance(attachment, Attachment) else attachment
    call = Call("GET", path_of("attachments", name), downloads=True)
    return fetch(call, lambda reply: bytes(reply["content"]))


def with_files_uploaded(body: Json, give_up_at: float | None = None) -> Plan[dict[str, Any]]:
    """The same file always gets the same id, so a repeat still matches its idempotency key."""
    given = body.get("attachments")
    if given is None:
        return dict(body)
    if isinstance(given, str | bytes) or not isinstance(given, Sequence):
        raise UsageError('`attachments` must be a list, like ["plan.txt"].')
    if len(given) > MOST_FILES:
        raise UsageError(f"A request may carry {MOST_FILES} files, and this has {len(given)}.")
    # All are read first, so that nothing is sent if one is missing.
    ids_and_files = [_id_of(it) or _name_and_content(it) for it in given]
    ids = []
    for it in ids_and_files:
        if isinstance(it, str):
            ids.append(it)
        else:
            ids.append((yield from _upload(*it, give_up_at)).attachment_id)
    return {**body, "attachments": ids}


def _upload(name: str, content: bytes, give_up_at: float | None = None) -> Plan[Attachment]:
    file = (name, content)
    call = Call("POST", "/v1/attachments", file=file, harmless_twice=True, give_up_at=give_up_at)
    try:
        return (yield from fetch(call, Attachment.from_json))
    except InvalidInputError as error:
        error.message = f"{name}: {error.message}"
        raise


def _name_and_content(file: File) -> tuple[str, bytes]:
    match file:
        case (str(name), bytes(content)):
            pass
        case (str(name), str(text)):
            content = text.encode(errors="replace")
        case str() | os.PathLike():
            name, content = Path(file).name, _read(Path(file))
        case _:
            raise UsageError("Give a file as a path, or as its name and its content.")
    if not content:
        raise UsageError(f"{name} is empty, and no chat can show that. Leave it out.")
    if len(content) > MOST_BYTES:
        raise UsageError(f"{name} is over the limit of 10 MiB. Shorten it, or send a link.")
    return name.encode(errors="replace").decode(), content


def _read(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(MOST_BYTES + 1)
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}.") from None


def _id_of(given: object) -> str | None:
    if isinstance(given, Attachment):
        return given.attachment_id
    return given if isinstance(given, str) and _ATTACHMENT_ID.fullmatch(given) else None
