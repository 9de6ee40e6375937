"""Taking what looks like a secret out of text, and nothing else.

A person approves what is left, so a pattern must never swallow a space or a shell operator:
otherwise an asker could hide a command by dressing it as a password. RE2 keeps every match
linear in the length of the text.
"""

import copy
import json
from collections.abc import Collection, Iterable, Iterator
from functools import partial
from typing import Any, Self

import re2

from gateway.model.sealed import Forgotten, Hidden
from gateway.model.tokens import TOKEN_PREFIX

REDACTED = "[redacted]"

# Shorter values of our own would be found in ordinary words.
_SHORTEST_KNOWN_SECRET = 8
# A smaller number under a secret's name is a count or a flag.
_LEAST_PIN = 1000

_SECRET_NAME = (
    r"(?:token|secret|passw(?:or)?d|passphrase|[_-]pwd|[_-]pass|credentials?"
    r"|(?:api|access|secret|private|signing|encryption|auth)[_-]?key(?:_base)?)"
)
_INERT = r"""[^\s\pZ\pC"'`$;|&<>(){}\[\]\\,]"""
# A leading slash, dot, tilde or dash makes a path or a flag, not a secret.
_VALUE = rf"""([^\s\pZ\pC"'`$;|&<>(){{}}\[\]\\,/.~=-]{_INERT}{{3,}})"""
_LINE_BREAK = r"(?:\r?\n|\\n)"
_BASE64 = "[A-Za-z0-9+/]"
# A key's short last line must not start with a slash, or it could be a program to run.
_END_OF_A_KEY = rf"(?:[A-Za-z0-9+]{_BASE64}{{15,}}=*|{_BASE64}+=+)"

# Group 1 of each is the secret.
_KNOWN_SHAPES = (
    rf"({TOKEN_PREFIX}[a-z]+_[\w-]{{40,}})",
    r"\b((?:AKIA|ASIA)[A-Z0-9]{16})\b",
    r"\b(gh[pousr]_[A-Za-z0-9]{20,}|github_pat_\w{20,}|glpat-[\w-]{20,})",
    r"\b(xox[a-z]-[A-Za-z0-9-]{10,}|xapp-[A-Za-z0-9-]{10,})",
    r"hooks\.slack\.com/services/([A-Za-z0-9/]{20,})",
    r"(?:\b|bot)([0-9]{6,12}:[\w-]{35})(?:[^\w-]|$)",
    r"\b(sk-[\w-]{20,}|[sr]k_(?:live|test)_[A-Za-z0-9]{16,}|whsec_[A-Za-z0-9+/=]{20,})",
    r"\b(AIza[\w-]{35}|npm_[A-Za-z0-9]{36}|hf_[A-Za-z0-9]{30,}|pypi-[\w-]{50,})",
    r"\b(eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]{8,})",
    r"(?i:\bbearer|authorization:[ \t]*(?:basic|token))[ \t]+([\w+=][\w.~+/=-]{15,})",
    r"""://[^\s/:@]*:([^\s\pZ\pC"'`$;|&<>(){}\\/@#?]+)@""",
    rf"""\bcurl\b[^\n;|&]*?[ \t](?:-u|--user)[ \t=]*["']?[\w.@-]*:{_VALUE}""",
    rf"PRIVATE KEY-----{_LINE_BREAK}((?:{_BASE64}{{40,}}{_LINE_BREAK})*{_END_OF_A_KEY})",
)
# The old key's lines may be followed by the new one's. Each goes alone, and its sign stays.
_KEY_IN_A_DIFF = (
    rf"PRIVATE KEY-----\r?\n((?:(?:[-+ ]{_BASE64}{{40,}}=*\r?\n)+(?:[-+ ]{_END_OF_A_KEY}\r?\n)?)+)"
)
_NAMED_VALUES = (
    # `TOKEN= ./run` runs a command, so a space may follow the sign only if one comes before.
    rf"""(?i){_SECRET_NAME}["']?(?:=|[ \t]+=[ \t]*)["']?{_VALUE}""",
    rf"""(?i){_SECRET_NAME}["']?[ \t]*:[ \t]*["']{_VALUE}""",
    rf"""(?im)^[ \t-]*[\w.-]*{_SECRET_NAME}:[ \t]+{_VALUE}[ \t\r]*$""",
    rf"""(?i)--[\w-]*{_SECRET_NAME}[ \t]+["']?{_VALUE}""",
)
# In a sentence ("rotate the token: staging"), a plain word is not taken for a secret.
_VALUE_IN_PROSE = rf"(?i){_SECRET_NAME}(?::|[ \t]+is)[ \t]*{_VALUE}"
_LONGEST_PLAIN_WORD = 19

# Short of memory, RE2 gives the same matches by a slower method, and would say so on stderr.
_QUIETLY = re2.Options()
_QUIETLY.log_errors = False
_compile = partial(re2.compile, options=_QUIETLY)
_NOT_A_SECRET = _compile(r"(?i)true|false|null|none|https?:.*")


class Redactor:
    _forgotten: tuple[Forgotten, ...] = ()

    def __init__(self, known_secrets: Iterable[str] = ()) -> None:
        self._exact = tuple(it for it in known_secrets if len(it) >= _SHORTEST_KNOWN_SECRET)
        self._rules = [
            *((_compile(shape), None) for shape in _KNOWN_SHAPES),
            *((_compile(named), _is_harmless) for named in _NAMED_VALUES),
            (_compile(_VALUE_IN_PROSE), _is_harmless_in_prose),
        ]
        self._key_in_a_diff = _compile(_KEY_IN_A_DIFF)
        patterns = [_KEY_IN_A_DIFF, *(rule.pattern for rule, _ in self._rules)]
        self._any_rule = _compile("|".join(f"(?:{pattern})" for pattern in patterns))
        self._secret_key = _compile(rf"(?i)(?:{_SECRET_NAME}|authorization)$")

    def also_hiding(self, secrets: Collection[Hidden]) -> Self:
        """These too, however short, and also as JSON would write them."""
        stricter = copy.copy(self)
        known = (it for it in secrets if isinstance(it, str))
        stricter._exact = (*self._exact, *{form for it in known for form in forms_of(it)})
        stricter._forgotten += tuple(it for it in secrets if isinstance(it, Forgotten))
        return stricter

    def text(self, text: str) -> str:
        return self.measure(text)[0]

    def measure(self, text: str) -> tuple[str, int]:
        """The redacted text, and how many characters were taken out of it."""
        # Logs can hold lone surrogates, which RE2 cannot be given.
        text = text.encode(errors="replace").decode()
        may_have_one = self._forgotten or any(it in text for it in self._exact)
        if not may_have_one and not self._any_rule.search(text):
            return text, 0
        kept: list[str] = []
        position = hidden = 0
        for start, end in sorted(self._spans(text)):
            if end <= position:
                continue
            if start > position or not kept:
                kept += [text[position:start], REDACTED]
            hidden += end - max(start, position)
            position = end
        return "".join([*kept, text[position:]]), hidden

    def json(self, value: Any) -> Any:
        """Redact every string in a JSON value. Keys stay as they are."""
        if isinstance(value, str):
            return self.text(value)
        if isinstance(value, list):
            return [self.json(item) for item in value]
        if isinstance(value, dict):
            return {key: self._member(key, item) for key, item in value.items()}
        return value

    def _member(self, key: str, value: Any) -> Any:
        if isinstance(value, list):
            return [self._member(key, item) for item in value]
        could_be_secret = isinstance(value, str) or (isinstance(value, int) and value >= _LEAST_PIN)
        if value and could_be_secret and self._secret_key.search(key):
            return REDACTED
        return self.json(value)

    def _exact_spans(self, text: str) -> Iterator[tuple[int, int]]:
        for secret in self._exact:
            start = text.find(secret)
            while start >= 0:
                yield start, start + len(secret)
                start = text.find(secret, start + len(secret))
        for forgotten in self._forgotten:
            for end in range(forgotten.length, len(text) + 1):
                if forgotten.is_it(text[end - forgotten.length : end]):
                    yield end - forgotten.length, end

    def _spans(self, text: str) -> Iterator[tuple[int, int]]:
        yield from self._exact_spans(text)
        for rule, is_harmless in self._rules:
            for match in rule.finditer(text):
                if is_harmless is None or not is_harmless(match.group(1)):
                    yield match.span(1)
        for match in self._key_in_a_diff.finditer(text):
            start = match.start(1)
            for line in match.group(1).splitlines(keepends=True):
                yield start + 1, start + len(line.rstrip())
                start += len(line)


def _is_harmless(value: str) -> bool:
    return _NOT_A_SECRET.fullmatch(value) is not None


def _is_harmless_in_prose(value: str) -> bool:
    word = value.rstrip(".:!?")
    is_plain = all(character.isalpha() or character == "-" for character in word)
    return _is_harmless(value) or (is_plain and 0 < len(word) <= _LONGEST_PLAIN_WORD)


def forms_of(secret: str) -> set[str]:
    bare = secret.strip()
    return {bare, json.dumps(bare)[1:-1], json.dumps(bare, ensure_ascii=False)[1:-1]} - {""}
