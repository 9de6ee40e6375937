"""What a file with a mistake takes away all the same, so that no typo keeps a leaver in force.

It only ever takes away, and only what is plainly gone: a removal ends logins and agents for good,
so an entry that is garbled or cut off must not pass for one.
"""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import TypeVar

from gateway.infra.config.loading import CONFIG_KEYS, ConfigReading
from gateway.infra.config.problems import Report
from gateway.infra.config.section_texts import SectionText, section_texts
from gateway.model.settings import Config, Key, Person

Entry = TypeVar("Entry", bound=Person | Key)

_COMMENT = re.compile(r"(^|\s)#.*")
_ENTRY = re.compile(r"^ *- [{ ]*name:", re.MULTILINE)
_REFERENCE = re.compile(r"""\b(backup|person|parent)["']?: *[^,}\n]*""")


def with_removals(running: Config, good: ConfigReading, broken: ConfigReading) -> Config:
    """`good` is the last version that was applied."""
    people, keys = _Section("people", good, broken), _Section("keys", good, broken)
    return replace(
        running,
        people=people.remaining(running.people, broken.config.people, _rest_of_person),
        keys=keys.remaining(running.keys, broken.config.keys, _rest_of_key),
    )


def what_was_removed(good: Config, running: Config) -> Iterator[str]:
    for person in good.people:
        rest = running.listed(person.name)
        if rest is None:
            yield f"the person `{person.name}`"
        elif rest != person:
            yield f"the rights that were taken from `{person.name}`"
    yield from (f"the key `{key.name}`" for key in good.keys if running.key(key.name) is None)


def ends_early(good: ConfigReading, newer: ConfigReading) -> bool:
    """Whether the section that the file used to end with is missing."""
    return not set(good.sections[-1:]) <= set(newer.sections)


class _Section:
    """`people` or `keys`, as the broken file has it."""

    def __init__(self, name: str, good: ConfigReading, broken: ConfigReading) -> None:
        texts = section_texts(broken.saved.file) if broken.saved else {}
        own = texts.get(name)
        self._name = name
        self._is_read = name in broken.sections
        if own and (rest := _split_off(name, texts)):
            own = SectionText(f"{own.text}\n{rest.text}", range(own.lines.start, rest.lines.stop))
            self._is_read = False
        self._is_there = name in good.sections and (self._is_read or own is not None)
        self._good_text = _whole_text(good)
        self._text = _REFERENCE.sub("", _COMMENT.sub("", own.text if own else _whole_text(broken)))
        self._faulty_keys = [
            problem.key or ""
            for problem in (*broken.syntax_errors, *broken.problems)
            if problem.is_error and not problem.dangling
            if own is None or problem.line in own.lines
        ]
        self._has_mistake = bool(self._faulty_keys) or not self._is_read
        is_last = [name] == [*texts][-1:]
        self._may_be_cut = is_last and (self._has_mistake or ends_early(good, broken))

    def remaining(
        self,
        running: tuple[Entry, ...],
        saved: Sequence[Entry],
        rest_of: Callable[[Entry, Entry], Entry | None],
    ) -> tuple[Entry, ...]:
        if not self._is_there:
            return running
        sound = {it.name: it for index, it in enumerate(saved) if self._is_sound(index)}
        end = self._last_one_named(running) if self._may_be_cut else len(running)
        kept: list[Entry | None] = []
        for entry in running[:end]:
            if entry.name in sound:
                kept.append(rest_of(entry, sound[entry.name]))
            elif self._has_mistake and self._may_name(entry.name):
                kept.append(entry)
        return (*filter(None, kept), *running[end:])

    def _is_sound(self, index: int) -> bool:
        entry = f"{self._name}[{index}]"
        return self._is_read and not any(key.startswith(entry) for key in self._faulty_keys)

    def _may_name(self, name: str) -> bool:
        """A name that came from a variable was never in the text."""
        return _has_word(self._text, name) or not _has_word(self._good_text, name)

    def _last_one_named(self, running: Sequence[Entry]) -> int:
        named = (index for index, it in enumerate(running) if _has_word(self._text, it.name))
        return max(named, default=0)


def _split_off(name: str, texts: Mapping[str, SectionText]) -> SectionText | None:
    """An entry's `groups:` or `routes:` that lost its indentation looks like the next section."""
    following = dict(pairwise(texts)).get(name)
    if following and following in CONFIG_KEYS[name].keys and _ENTRY.search(texts[following].text):
        return texts[following]
    return None


def _rest_of_person(person: Person, saved: Person) -> Person:
    return replace(
        person,
        owner=person.owner and saved.owner,
        accounts={at: it for at, it in person.accounts.items() if saved.accounts.get(at) == it},
        groups=tuple(group for group in person.groups if group in saved.groups),
        backup=person.backup if person.backup == saved.backup else None,
    )


def _rest_of_key(key: Key, saved: Key) -> Key | None:
    return key if key.is_held_like(saved) else None


def _whole_text(reading: ConfigReading) -> str:
    return (reading.saved and reading.saved.file.text(Report())) or ""


def _has_word(text: str, word: str) -> bool:
    return re.search(rf"(?<![\w-]){re.escape(word)}(?![\w-])", text) is not None
