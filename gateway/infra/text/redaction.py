"""Taking secrets out of text, JSON and the log: those that we know, and what looks like one."""

import base64
import copy
import json
import re
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from typing import Any, Self
from urllib.parse import quote, quote_plus

from gateway.infra.text.secret_shapes import Span, spans_in, spans_in_member
from gateway.model.errors import InvalidInputError
from gateway.model.secrets import ForgottenSecret, HiddenSecret, KnownSecret

REDACTED = "[redacted]"

# A shorter one can be guessed, and turns up in ordinary text by chance.
SHORTEST_STRONG_SECRET = 8
_SHORTEST_PART_OF_A_WORD = 4
_LEFT_BY_URL_ENCODERS = ("", "/", "!'()*")
_LOW_FOUR_BITS = bytes(byte % 16 for byte in range(256))

# What survives of a secret that is escaped, or cut, in a URL.
_LONG_RUN = re.compile(r"[A-Za-z0-9_-]{16,}")


class Redactor:
    def __init__(self, known_secrets: Iterable[str] = ()) -> None:
        self._known: tuple[HiddenSecret, ...] = ()
        self.hide(known_secrets)

    def hide(self, secrets: Iterable[str]) -> None:
        """Hide these too, from now on."""
        strong = (KnownSecret(it) for it in secrets if len(it) >= SHORTEST_STRONG_SECRET)
        self._known = tuple(dict.fromkeys((*self._known, *strong)))

    def also_hiding(self, secrets: Iterable[HiddenSecret]) -> Self:
        """A redactor that also hides these secrets, however short they are."""
        stricter = copy.copy(self)
        stricter._known = (*self._known, *secrets)
        return stricter

    def text(self, text: str) -> str:
        return self.measure(text)[0]

    def measure(self, text: str, name: str = "") -> tuple[str, int]:
        """The redacted text, and how many characters were taken out of it.

        `name` is that of the JSON member that holds the text, if one does.
        """
        text = _without_surrogates(text)
        return without_spans(text, self._spans(text, name))

    def spans(self, text: str) -> list[Span]:
        """Where the secrets are, for a caller that must keep the text's lone surrogates."""
        return self._spans(_without_surrogates(text), "")

    def json(self, value: Any, name: str = "") -> Any:
        """Redact every string and whole number in a JSON value. Keys stay as they are."""
        if isinstance(value, str):
            return self.measure(value, name)[0]
        if isinstance(value, list):
            return [self.json(item, name) for item in value]
        if isinstance(value, dict):
            return {key: self.json(item, key) for key, item in value.items()}
        if type(value) is int and self.measure(str(value), name)[1]:
            return REDACTED
        return value

    def refuse_known(self, fields: Mapping[str, Any]) -> None:
        """For names and ids, which would stop matching if a secret in them were replaced."""
        strong = [it for it in self._known if it.length >= SHORTEST_STRONG_SECRET]
        for param, value in fields.items():
            if _holds_a_secret(strong, value):
                message = f"{param} holds a secret where it cannot be redacted. Take it out."
                raise InvalidInputError(message, param=param)

    def refuse_to_hide_a_command(self, value: Any, param: str) -> None:
        if _holds_a_secret([it for it in self._known if it.may_be_a_command], value):
            raise InvalidInputError(
                f"{param} holds a secret of a front end's session that could be a command, so a "
                "card can neither show it nor hide it. Refer to it by a variable instead.",
                param=param,
            )

    def _spans(self, text: str, name: str) -> list[Span]:
        known = (span for secret in self._known for span in _spans_of(secret, text))
        return [*known, *spans_in(text), *spans_in_member(name, text)]


class LogSecrets:
    """The secrets to keep out of the log."""

    def __init__(self) -> None:
        self._known: frozenset[str] = frozenset()

    def hide(self, *secrets: str) -> None:
        runs = [run for secret in secrets for run in _LONG_RUN.findall(secret)]
        self._known = self._known.union(secrets, runs)

    def redact(self, text: str) -> str:
        """Also takes out whatever has the shape of a secret."""
        return _redactor_for(self._known).text(text)


# One for the process, as its log is. Whoever reads or derives a secret adds it.
LOG_SECRETS = LogSecrets()


def without_spans(text: str, spans: Iterable[Span]) -> tuple[str, int]:
    """The text with those parts redacted, and how many characters they had. They may overlap."""
    kept: list[str] = []
    position = hidden = 0
    for start, end in sorted(spans):
        if end <= position:
            continue
        if start > position or not kept:
            kept += [text[position:start], REDACTED]
        hidden += end - max(start, position)
        position = end
    return "".join([*kept, text[position:]]), hidden


def forms_of(secret: str) -> set[str]:
    """The secret as it is, and as JSON, Python, a URL and a shell's quotes write it."""
    bare = secret.strip()
    in_json = (json.dumps(bare)[1:-1], json.dumps(bare, ensure_ascii=False)[1:-1])
    in_a_shell = (bare.replace("'", "'\"'\"'"), bare.replace("'", "'\\''"))
    in_double_quotes = re.sub(r'["$`\\]', r"\\\g<0>", bare)
    in_a_url = (quote_plus(bare), *(quote(bare, safe) for safe in _LEFT_BY_URL_ENCODERS))
    return {bare, *in_json, repr(bare)[1:-1], *in_a_url, *in_a_shell, in_double_quotes} - {""}


def encodings_of(secret: str) -> set[str]:
    """Its `forms_of`, and what a program makes of it: its lines one by one, and base64."""
    forms = forms_of(secret)
    forms |= {form.replace("/", "\\/") for form in forms}
    forms |= {re.sub(r"%[0-9A-F]{2}", lambda it: it[0].lower(), form) for form in forms}
    lines = {line.strip() for line in secret.splitlines() if _LONG_RUN.search(line)}
    return forms | lines | set(_in_base64(secret.encode(errors="replace")))


def hint_of(form: str) -> int:
    """One byte, from its first and last characters. It spares us hashing at every position."""
    return ord(form[0]) % 16 * 16 + ord(form[-1]) % 16


def _in_base64(secret: bytes) -> Iterator[str]:
    """Inside a longer text it may start at any of three bytes, and shares its edge characters."""
    for encode in (base64.b64encode, base64.urlsafe_b64encode):
        yield encode(secret).decode()
        for before in range(3):
            bits = 8 * (before + len(secret))
            own = encode(bytes(before) + secret)[(8 * before + 5) // 6 : bits // 6]
            if len(own) >= SHORTEST_STRONG_SECRET:
                yield own.decode()


def _without_surrogates(text: str) -> str:
    """Logs can hold lone ones, which RE2 cannot be given. Each becomes one other character."""
    return text.encode(errors="replace").decode()


def _holds_a_secret(secrets: list[HiddenSecret], value: Any) -> bool:
    """Whether one is in any string of a JSON value, or in the name of any member."""
    if not secrets:
        return False
    if isinstance(value, dict):
        return _holds_a_secret(secrets, [*value, *value.values()])
    if isinstance(value, list):
        return any(_holds_a_secret(secrets, item) for item in value)
    return isinstance(value, str) and any(any(_spans_of(it, value)) for it in secrets)


def _spans_of(secret: HiddenSecret, text: str) -> Iterator[Span]:
    if secret.length > len(text):
        return
    starts = (
        _fingerprint_starts(secret, text)
        if isinstance(secret, ForgottenSecret)
        else _plain_starts(secret.form, text)
    )
    for start in starts:
        if not _is_there_by_chance(text, start, start + secret.length):
            yield start, start + secret.length


def _plain_starts(form: str, text: str) -> Iterator[int]:
    start = text.find(form)
    while start >= 0:
        yield start
        start = text.find(form, start + len(form))


def _fingerprint_starts(secret: ForgottenSecret, text: str) -> Iterator[int]:
    for start in _candidates(secret, text):
        if secret.is_it(text[start : start + secret.length]):
            yield start


def _candidates(secret: ForgottenSecret, text: str) -> Iterator[int]:
    """Where a stretch of the secret's length begins and ends as its hint says."""
    if secret.hint is None or secret.length == 1:
        return iter(range(len(text) - secret.length + 1))
    first, last = divmod(secret.hint, 16)
    ends = rb"(?s)\x%02x(?=.{%d}\x%02x)" % (first, secret.length - 2, last)
    outline = text.encode("utf-32-le", "replace")[::4].translate(_LOW_FOUR_BITS)
    return (found.start() for found in re.finditer(ends, outline))


def _is_there_by_chance(text: str, start: int, end: int) -> bool:
    """A PIN within a longer number, or a few letters within a word, is not the secret."""
    if end - start >= SHORTEST_STRONG_SECRET:
        return False
    neighbours = text[max(0, start - 1) : start] + text[end : end + 1]
    if text[start:end].isdecimal():
        return any(map(str.isdecimal, neighbours))
    return end - start < _SHORTEST_PART_OF_A_WORD and any(map(str.isalnum, neighbours))


@lru_cache(maxsize=1)
def _redactor_for(known: frozenset[str]) -> Redactor:
    return Redactor(known)
