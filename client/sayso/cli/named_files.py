"""The files that a command line names, and a checksum of each, to tell later if one has changed."""

import hashlib
import hmac
import os
import re
import shlex
import shutil
import stat
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from sayso.errors import UsageError
from sayso.receipts.pins import Pin, checksum_of

# These take another program's name, and look for it on the PATH.
_SHELLS = ("sh", "bash", "dash", "ksh", "zsh")
_LAUNCHERS = (*_SHELLS, "doas", "env", "flock", "nice", "nohup", "sudo", "time", "timeout", "xargs")
# Streams and the kernel's live figures, which may look like ordinary files.
_NOT_FILES = ("/dev/std", "/dev/fd/", "/proc/")


@dataclass(frozen=True)
class _State:
    target: str  # where its name leads, through any links
    sha256: str = ""  # empty unless it is a file that we can read
    status: tuple[int, ...] = ()


class NamedFiles:
    """Any word may be a file's name, so one that names nothing yet is watched as well."""

    def __init__(self, command: Sequence[str], may_change: Sequence[str], key: str) -> None:
        """The checksums go on a card. Without `key`, a file's short secret could be guessed."""
        self._key = key.encode()
        names = dict.fromkeys(name for word in command for name in _names_in(word))
        launches = Path(command[0]).name in _LAUNCHERS
        self._programs = set(names) if launches else {command[0]}
        for exempt in may_change:
            matching = [name for name in names if self._is_named_by(name, exempt)]
            if not matching:
                raise UsageError(f"--may-change: the command line does not name {exempt}.")
            names.update(dict.fromkeys(matching, exempt))
        self._names = [name for name, exempt in names.items() if exempt is None]

    def pins(self) -> dict[str, Pin]:
        """Of those that exist, by their names on the command line."""
        pins = {}
        for name in self._names:
            if states := [state for path in self._paths(name) if (state := _state_of(path))]:
                salt = hmac.new(self._key, repr(states).encode(), "sha256").hexdigest()
                pins[name] = Pin(sha256=states[-1].sha256, salt=salt)
        return pins

    def _paths(self, name: str) -> list[str]:
        program = shutil.which(name) if name in self._programs and "/" not in name else None
        return [name, program] if program else [name]

    def _is_named_by(self, name: str, path: str) -> bool:
        return os.path.realpath(path) in map(os.path.realpath, self._paths(name))


def checksums_of(pins: Mapping[str, Pin]) -> dict[str, str]:
    return {name: checksum_of(**pin) for name, pin in pins.items()}


def changes_between(before: Mapping[str, str], after: Mapping[str, str]) -> list[str]:
    changes = []
    for name in {**before, **after}:
        if name not in before:
            changes.append(f"{name} appeared")
        elif name not in after:
            changes.append(f"{name} is gone")
        elif before[name] != after[name]:
            changes.append(f"{name} changed")
    return changes


def _names_in(argument: str) -> Iterator[str]:
    """The argument, the words of a script in it, and the path in `--a=path`, `-apath`, `@path`."""
    for word in (argument, *_shell_words(argument)):
        value = word.partition("=")[2]
        attached = word[2:] if re.match(r"-\w", word) else ""
        for name in filter(None, (word, value, attached)):
            yield name
            if name.startswith("@") and name != "@":
                yield name[1:]


def _shell_words(script: str) -> list[str]:
    words = shlex.shlex(script, posix=True, punctuation_chars=True)
    words.whitespace_split = True
    words.commenters = ""  # An apostrophe in a comment is then an unclosed quote.
    try:
        return list(words)
    except ValueError:
        return script.split()


def _state_of(name: str) -> _State | None:
    """None if there is nothing there."""
    if name.startswith(_NOT_FILES):
        return None
    path = Path(name)
    try:
        status = path.stat()
    except OSError:
        return None
    target = str(path.resolve())
    if not stat.S_ISREG(status.st_mode):
        # A link to a folder can be turned to another. What a folder or a pipe holds is not read.
        return _State(target) if path.is_symlink() else None
    try:
        with path.open("rb") as file:
            return _State(target, hashlib.file_digest(file, "sha256").hexdigest())
    except OSError:  # The command may have rights that we lack, as under sudo.
        return _State(target, status=(status.st_ino, status.st_size, status.st_ctime_ns))
