"""Finding what looks like a secret in text.

A person approves what is left, so nothing here takes a space, a shell operator or code: otherwise
an asker could hide a command by dressing it as a password. A plain word goes only where nothing but
a secret can stand. RE2 keeps every match linear in the length of the text.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import takewhile

import re2

from gateway.model.tokens import TOKEN_PREFIX

Span = tuple[int, int]

# Short of memory, RE2 gives the same matches by a slower method, and would say so on stderr.
_QUIETLY = re2.Options()
_QUIETLY.log_errors = False
_compile = partial(re2.compile, options=_QUIETLY)

_PASSWORD_NAME = r"(?:passw(?:or)?d|passphrase|[_-]pwd|[_-]pass)"
_NAME = (
    rf"(?:token|secret|credentials?|{_PASSWORD_NAME}"
    r"|(?:api|access|account|secret|private|signing|encryption|auth)[_-]?key(?:_base)?)"
)
_INERT = r"""[^\s\pZ\pC"'`$;|&<>(){}\[\]\\,]"""
_VALUE = rf"""(?P<value>[^\s\pZ\pC"'`$;|&<>(){{}}\[\]\\,=]{_INERT}{{3,}})"""

# Group 1 of each is the secret, unless it is all words: `sk-production-database` is a name.
_TOKEN_SHAPES = (
    rf"({TOKEN_PREFIX}[a-z]+_[\w-]{{40,}})",
    r"\b(github_pat_\w{20,}|gl(?:pat|rt|dt)-[\w-]{20,})",
    r"\b(xox[a-z]-[A-Za-z0-9-]{10,}|xapp-[A-Za-z0-9-]{10,})",
    r"hooks\.slack\.com/services/([A-Za-z0-9/]{20,})",
    r"(?:\b|bot)([0-9]{6,12}:[\w-]{35})(?:[^\w-]|$)",
    r"\b(sk-[\w-]{20,}|whsec_[A-Za-z0-9+/=]{20,})",
    r"\b(AIza[\w-]{35}|GOCSPX-[\w-]{28}|ya29\.[\w-]{40,})",
    r"\b(pypi-[\w-]{50,}|dckr_pat_[\w-]{27,})",
    r"\b(SG\.[\w-]{22}\.[\w-]{43}|do[opr]_v1_[0-9a-f]{64}|shp(?:at|ss)_[0-9a-f]{32})",
    r"\b(hv[sb]\.[\w-]{24,}|AGE-SECRET-KEY-1[A-Z0-9]{58})",
    r"\b(eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]{8,})",
    r"(?i:\bbearer)[ \t]+([\w+=][\w.~+/=:-]{15,})",
)
# Group 1 of each can be nothing but a secret, even if it reads as a word.
_CERTAIN_SHAPES = (
    r"\b((?:AKIA|ASIA)[A-Z0-9]{16})\b",
    r"\b(gh[pousr]_[A-Za-z0-9]{20,}|[sr]k_(?:live|test)_[A-Za-z0-9]{16,})",
    r"\b(npm_[A-Za-z0-9]{36}|hf_[A-Za-z0-9]{30,})",
    r"(?i:authorization:[ \t]*(?:bearer|basic|token))[ \t]+([\w+=][\w.~+/=:-]{15,})",
    r"""://[^\s/:@]*:([^\s\pZ\pC"'`$;|&<>(){}\\/@#?]+)@""",
    rf"""\bcurl\b[^\n;|&]*?[ \t](?:-u|--user)[ \t=]*["']?[\w.@-]*:({_INERT}{{4,}})""",
)
_NAMED = rf"(?i)(?P<name>{_NAME})"
_NAMED_VALUES = (
    # `TOKEN= ./run` runs a command, so a space may follow the sign only if one comes before.
    rf"""{_NAMED}["']?(?:=|(?:: ?\w+)?[ \t]+(?:=|:=|=>)[ \t]*)["']?{_VALUE}""",
    rf"""{_NAMED}["']?(?:[ \t]*:|[ \t]+is[ \t])[ \t]*["']?{_VALUE}""",
    rf"""(?i)--[\w-]*?(?P<name>{_NAME})[ \t]+["']?{_VALUE}""",
    rf"""\b(?P<name>mysql)\w*[^\n;|&]*?[ \t]-p["']?{_VALUE}""",
)

_BASE64 = "[A-Za-z0-9+/]"
_KEY_BEGINS = r"PRIVATE KEY-----"
_LINE_BREAK = r"(?:\r?\n|\\n)"
_LAST_LINE = rf"(?:{_BASE64}{{16,}}=*|{_BASE64}+=+)"
_KEY = rf"{_KEY_BEGINS}{_LINE_BREAK}((?:{_BASE64}{{40,}}{_LINE_BREAK})*{_LAST_LINE})"
# In a diff, the old key's lines may be followed by the new one's.
_MARGIN = r"[-+ \t][ \t]*"
_INDENTED_KEY = (
    rf"{_KEY_BEGINS}\r?\n"
    rf"((?:(?:{_MARGIN}{_BASE64}{{40,}}=*\r?\n)+(?:{_MARGIN}{_LAST_LINE}\r?\n)?)+)"
)
_LINE_OF_A_KEY = re.compile(rf"(?:^|\\n)({_BASE64}+=*)", re.MULTILINE)
_INDENTED_LINE = re.compile(rf"^{_MARGIN}({_BASE64}+=*)", re.MULTILINE)

_ALL = (*_TOKEN_SHAPES, *_CERTAIN_SHAPES, *_NAMED_VALUES, _KEY, _INDENTED_KEY)
_ANY = _compile("|".join(f"(?:{pattern})" for pattern in _ALL))
_TOKENS = tuple(map(_compile, _TOKEN_SHAPES))
_CERTAIN = tuple(map(_compile, _CERTAIN_SHAPES))
_SETTINGS = tuple(map(_compile, _NAMED_VALUES))
_KEYS, _INDENTED_KEYS = _compile(_KEY), _compile(_INDENTED_KEY)
_RUNS_A_VARIABLE = _compile(
    rf"""(?im)(?:^|[;&|(`]|\b(?:sudo|exec|eval|env|xargs)|sh[ \t]+-\w*c)[ \t"']*\$\{{?\w*{_NAME}"""
    r"\w*(?:[ \t]*(?:[^=\w \t]|$)|[ \t]+\w)"  # but PHP's `$password = x` runs nothing
)
_INERT_RUNS = _compile(rf"{_INERT}{{4,}}")
_PARTS = _compile(rf"{_INERT}+")

_NAMES_A_SECRET = re.compile(rf"(?i)(?:{_NAME}|authorization)$")
_NAMES_A_PASSWORD = re.compile(rf"(?i)(?:{_PASSWORD_NAME}|mysql)$")
# A `token` can be a currency, and a `secret` the name of one. These hold nothing else.
_NAMES_ONLY_A_SECRET = re.compile(
    r"(?i)(?:passw(?:or)?d|passphrase|(?:api|secret)[_-]?key"
    r"|(?:api|app|auth|client|cookie|jwt|session|shared|signing|webhook)[_-]?secret)$"
)
_FLAG = re.compile(r"--[\w-]*$")
_FLAG_IN_PROSE = re.compile(r"(?i)\b(?:the|a|and|or|use|with) --[\w-]*$")
_FLAG_WITH_NO_VALUE = re.compile(r"--(?:no|ask|skip|prompt)-[\w-]*$")
_IN_A_CONNECTION_STRING = re.compile(r"(?i);password$")
_INDENTED = re.compile(r"(?:^|\n)[-+]? [ -]*\w*$")
_NAME_OR_PATH = re.compile(r"[A-Za-z_./-]{4,}")
_WORDS = re.compile(r"[\w ]+")
# Only this much says what a member holds, and its name is read again for each item of a list.
_END_OF_A_NAME = 32

# The rest is for judging a value by itself.
_SEGMENT = re.compile(r"[^\W_]+")
# `parseHTTP2Frame` has the pieces parse, HTTP, 2 and Frame.
_PIECE = re.compile(r"[A-Z]?[^\W\d_A-Z]+|[A-Z]+(?![a-z])|\d+")
_NUMBER = re.compile(r"\d+")
_UNPRONOUNCEABLE = re.compile(r"(?i)[b-df-hj-np-tv-xz]{7}")
_VOWEL = re.compile(r"(?i)[^b-df-hj-np-tv-xz]")
_EXPRESSION = re.compile(r"[!*@:]*[^\W\d][\w.?:+*/%-]*")
_PASSWORD_SYMBOL = re.compile(r"[\d!@#%^*+=]")
# A format, a mask, a variable of Windows, a YAML tag or alias, a constant and a type.
_NO_VALUE = re.compile(
    r"(?:%[a-z]:?)+|[*xX.#_-]+|%\w+%|[!*][a-z_]+|0x[0-9a-fA-F]{1,8}"
    r"|(?i:true|false|null|none|required|optional|string|bytes|SecretStr)"
)
# A colour, ports or a time, an e-mail address and an Ethereum address.
_SOMETHING_ELSE = re.compile(
    r"#[0-9a-fA-F]{6}|[\d.]+:[\d.:]+|[\w.+-]+@(?:[\w-]+\.)+[a-z]+|0x[0-9a-fA-F]{40}"
)
_GROUPS_OF_FOUR = re.compile(r"\w{4}(?:-\w{4}){2,}")
_WORD_WITH_A_NUMBER = re.compile(r"[A-Z][A-Za-z]*\d[A-Za-z\d]*!*|(?!.*(?i:pass|pw))[a-z]+\d+!*")
_FILE_ENDINGS = (".json", ".yml", ".yaml", ".pem", ".key", ".txt", ".env", ".zip")

_LONGEST_WORD = 15
_LONGEST_NAME = 30  # programmers run words together
_LONGEST_ABBREVIATION = 4  # such as `s3v4`, or a year
_LONGEST_COUNT = 5
_SHORTEST_KEY = 24
_ENOUGH_TO_JUDGE = 200


@dataclass(frozen=True, slots=True)
class _Setting:
    """A value that follows a secret's name in a text."""

    name: str  # with the characters that come just before it
    sign: str  # all that lies between the name and the value
    value: str
    following: str  # the next character, if there is one

    @property
    def is_quoted(self) -> bool:
        return self.sign.endswith(("'", '"'))

    @property
    def is_literal(self) -> bool:
        """Whether the value is data whatever it looks like, and not a variable or prose."""
        if self.is_quoted:
            return self.following != " " and not self._is_a_fields_name
        if self.following in ("(", "["):
            return False
        if _FLAG.search(self.name):
            return self.sign == "=" or not _FLAG_IN_PROSE.search(self.name)
        if self.sign == "=":
            is_set_for_a_command = self._is_in_capitals and not self._is_in_a_list
            return is_set_for_a_command or bool(_IN_A_CONNECTION_STRING.search(self.name))
        return self._is_a_line_of_yaml

    @property
    def is_code(self) -> bool:
        if self.is_quoted or self.is_literal:
            return False
        if self.following in ("(", "["):
            return True
        if _NAMES_A_PASSWORD.search(self.name) and _is_typical_password(self.value):
            return False
        is_spaced_assignment = "=" in self.sign and self.sign != self.sign.strip()
        could_be_code = is_spaced_assignment or self._is_in_a_list or "." in self.value
        return bool(_NAMES_A_SECRET.search(self.value)) or (
            could_be_code and _reads_as_code(self.value)
        )

    @property
    def is_secret(self) -> bool:
        if self.is_code or (_FLAG_WITH_NO_VALUE.search(self.name) and self.sign.isspace()):
            return False
        if self.is_literal and _NAMES_ONLY_A_SECRET.search(self.name):
            return _is_a_value(self.value)
        if self.is_literal and self._is_in_capitals and _is_typical_password(self.value):
            return True
        is_several_words = self.value.count("-") > 1 and self.sign.strip() != "is"
        if is_several_words and _NAMES_A_PASSWORD.search(self.name):
            return _is_a_value(self.value)
        in_a_sentence = self.sign.strip() in (":", "is")
        return _can_be_secret(self.name, self.value.rstrip(".:!?") if in_a_sentence else self.value)

    @property
    def _is_in_a_list(self) -> bool:
        return self.following in (",", ")", "}")

    @property
    def _is_in_capitals(self) -> bool:
        """As the names of environment variables are."""
        return self.name[-3:].isupper()

    @property
    def _is_a_fields_name(self) -> bool:
        return bool(_NAMES_A_SECRET.search(self.value)) and _is_all_words(self.value)

    @property
    def _is_a_line_of_yaml(self) -> bool:
        if self.sign.strip() != ":" or self.following not in ("", "\r", "\n") or "." in self.value:
            return False
        could_be_code = self.value[0].isupper() or self._is_a_fields_name
        return self._is_in_capitals or (bool(_INDENTED.search(self.name)) and not could_be_code)


def spans_in(text: str) -> Iterator[Span]:
    """Where the text has what looks like a secret. They may overlap."""
    if not _ANY.search(text):
        return
    for shape in _TOKENS:
        yield from (it.span(1) for it in shape.finditer(text) if not _is_all_words(it.group(1)))
    for shape in _CERTAIN:
        yield from (it.span(1) for it in shape.finditer(text))
    yield from _named_values(text)
    yield from _private_keys(text)


def spans_in_member(name: str, value: str) -> Iterator[Span]:
    """Where a member of a JSON object holds what looks like a secret, given its name."""
    name = name[-_END_OF_A_NAME:]
    if not _NAMES_A_SECRET.search(name):
        return
    is_text = not (value.isdecimal() or value.startswith("$"))
    if is_text and _NAMES_ONLY_A_SECRET.search(name) and _is_a_value(value):
        yield from _parts_of_a_password(value)
    for run in _INERT_RUNS.finditer(value):
        is_whole = run.group() == value
        if _can_be_secret(name, value) if is_whole else _can_be_a_token(run.group()):
            yield run.span()


def is_only_data(value: str) -> bool:
    """Whether hiding all of it could hide no command."""
    return _INERT_RUNS.fullmatch(value) is not None and _is_random(value)


def _parts_of_a_password(value: str) -> Iterator[Span]:
    """Among shell operators, what could be a program's name stays."""
    if _PARTS.fullmatch(value) or _WORDS.fullmatch(value):
        yield from (it.span() for it in _PARTS.finditer(value))
    elif len(value.split()) == 1:
        parts = _PARTS.finditer(value)
        yield from (it.span() for it in parts if not _NAME_OR_PATH.fullmatch(it.group()))


def _can_be_secret(name: str, value: str) -> bool:
    return _can_be_a_password(value) if _NAMES_A_PASSWORD.search(name) else _can_be_a_token(value)


def _named_values(text: str) -> Iterator[Span]:
    # `PASSWORD=python3; $PASSWORD x`: what could be a program's name must then stay.
    is_run = _RUNS_A_VARIABLE.search(text) is not None
    for pattern in _SETTINGS:
        for match in pattern.finditer(text):
            (_, name_ends), (start, end) = match.span(1), match.span(2)
            name = text[max(0, name_ends - _END_OF_A_NAME) : name_ends]
            setting = _Setting(name, text[name_ends:start], match.group(2), text[end : end + 1])
            if setting.is_secret and not (is_run and _could_be_a_program(setting.value)):
                yield start, end


def _could_be_a_program(value: str) -> bool:
    return not (_is_random(value) or (value[0].isupper() and _is_typical_password(value)))


def _private_keys(text: str) -> Iterator[Span]:
    for key in _KEYS.finditer(text):
        start = key.start(1)
        if lines := list(takewhile(_is_of_a_key, _LINE_OF_A_KEY.finditer(key.group(1)))):
            yield start, start + lines[-1].end()
    for key in _INDENTED_KEYS.finditer(text):
        start = key.start(1)
        for line in filter(_is_of_a_key, _INDENTED_LINE.finditer(key.group(1))):
            yield start + line.start(1), start + line.end(1)


def _is_of_a_key(line: re.Match[str]) -> bool:
    """A path such as `usr/sbin/poweroff` is valid base64 too, so a line must look random."""
    return line[1].endswith("=") or _is_random(line[1])


def _is_random(value: str) -> bool:
    """Whether enough of it is neither words nor names for a machine to have made it up."""
    return _random_share(value, _LONGEST_WORD) >= 1 / 3


def _is_all_words(value: str) -> bool:
    return _random_share(value, _LONGEST_WORD) == 0


def _reads_as_code(value: str) -> bool:
    """Whether it reads as a name or an expression, such as `self.oauth2_token`."""
    return bool(_EXPRESSION.fullmatch(value)) and _random_share(value, _LONGEST_NAME) < 1 / 2


def _is_a_value(value: str) -> bool:
    """Whether it could be a secret at all, and does not just stand for one or say where it is."""
    return not (_NO_VALUE.fullmatch(value) or _is_path(value))


def _is_typical_password(value: str) -> bool:
    """Such as `hunter2` or `Summer2024!`. Variables are seldom named like that."""
    return bool(_WORD_WITH_A_NUMBER.fullmatch(value))


def _can_be_a_token(value: str) -> bool:
    if _SOMETHING_ELSE.fullmatch(value) or not _is_a_value(value):
        return False
    if _GROUPS_OF_FOUR.fullmatch(value) and sum(map(str.isdecimal, value)) > _LONGEST_ABBREVIATION:
        return True
    if value.isdecimal():
        return len(value) > _LONGEST_COUNT
    return _is_random(value) or (value.isalnum() and sum(map(str.isdecimal, value)) >= 3)


def _can_be_a_password(value: str) -> bool:
    """People make these up, so a word with one digit or symbol is enough."""
    if _SOMETHING_ELSE.fullmatch(value) or not _is_a_value(value):
        return False
    return _is_random(value) or bool(_PASSWORD_SYMBOL.search(value))


def _is_path(value: str) -> bool:
    """A flag or a URL counts as one. Base64 can start with a slash or a dash too."""
    if value.startswith((".", "~")) or value.endswith(_FILE_ENDINGS):
        return True
    if "../" in value or "://" in value:
        return True
    is_a_key = len(value) >= _SHORTEST_KEY and _random_share(value, _LONGEST_WORD) >= 2 / 3
    return value.startswith(("/", "-")) and not is_a_key


def _random_share(value: str, longest_word: int) -> float:
    segments = _SEGMENT.findall(value[:_ENOUGH_TO_JUDGE])
    random = sum(len(it) for it in segments if not _reads_as_words(it, longest_word))
    return random / max(1, sum(map(len, segments)))


def _reads_as_words(segment: str, longest_word: int) -> bool:
    if len(segment) <= _LONGEST_ABBREVIATION:
        return True
    numbers, pieces = _NUMBER.findall(segment), _PIECE.findall(segment)
    if len(numbers) > 1 or any(len(it) > _LONGEST_ABBREVIATION for it in numbers):
        return False
    # Random letters change case far more often than words do.
    if len(pieces) > 2 and len(segment) < 3 * len(pieces):
        return False
    words = [it for it in pieces if it.isascii()]
    if any(len(it) > longest_word or _UNPRONOUNCEABLE.search(it) for it in words):
        return False
    return sum(not _VOWEL.search(it) for it in words) <= 1 + len(segment) // 20
