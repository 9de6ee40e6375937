"""The SHA-256 digests that a receipt holds, in hex. Receipts are kept, so these must not change."""

import hashlib
from typing import Any

import rfc8785


def of_text(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def of_call(name: str, arguments: dict[str, Any]) -> str:
    return of_json({"name": name, "arguments": arguments})


def of_json(value: Any) -> str:
    return hashlib.sha256(_canonical(value)).hexdigest()


def _canonical(value: Any) -> bytes:
    """RFC 8785. It has no form for an integer of 2**53 or more, so that keeps all its digits."""
    try:
        return rfc8785.dumps(value)
    except rfc8785.IntegerDomainError:
        if isinstance(value, int):
            return b"%d" % value
        if not isinstance(value, dict):
            return b"[%b]" % b",".join(map(_canonical, value))
        names = sorted(value, key=lambda name: name.encode("utf-16be"))
        members = (b"%b:%b" % (_canonical(name), _canonical(value[name])) for name in names)
        return b"{%b}" % b",".join(members)
