"""Reading the files that people edit, keeping their last good version, and noticing changes."""

import asyncio
import json
import logging
import os
import re
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator, Mapping
from contextlib import aclosing
from dataclasses import dataclass, field
from pathlib import Path
from typing import Generic, Self, TypeVar

from watchfiles import awatch

from gateway.infra.config.problems import Place, Report

log = logging.getLogger(__name__)

Content = TypeVar("Content")

_MAX_BYTES = 1024 * 1024
# No text holds these. UTF-16 that is read the wrong way has them, in place of its line ends.
_NOT_TEXT = re.compile("[\0\u0a00]")
_SKIPPED_FOLDERS = frozenset({"node_modules", "__pycache__", "lost+found"})

_TICK_MS = 500
# The system reports nothing for a link's target or a network drive, so reload regularly anyway.
_TICKS_BETWEEN_RELOADS = 10

SECONDS_BETWEEN_LOOKS = 1.0
_SECONDS_BETWEEN_LOOKS_AT_A_CHANGE = 0.2
# The start of a config can be a valid one, with fewer people, so wait for its writer to finish.
SETTLING_SECONDS = 1.5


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
                data = stream.read(_MAX_BYTES + 1)
        except OSError as error:
            fix = "Check its owner and permissions, and those of its folders."
            return cls(path, failure=f"The file cannot be read: {error.strerror}. {fix}")
        if len(data) > _MAX_BYTES:
            return cls(path, failure="The file is larger than 1 MiB. Make it smaller.")
        return cls(path, data)

    @property
    def encoding(self) -> str:
        """From the byte-order mark or the first character, as in YAML. Nothing is guessed."""
        return json.detect_encoding(self.data)

    def text(self, report: Report) -> str | None:
        """The text with plain line ends, or None once the reason is reported."""
        if self.failure:
            report.error(Place(self.path), self.failure)
            return None
        try:
            text = _tidy(self.data.decode(self.encoding))
        except UnicodeDecodeError as error:
            place = self._place_after(_tidy(error.object[: error.start].decode(error.encoding)))
            report.error(place, "This line is not UTF-8 or UTF-16 text. Save the file as UTF-8.")
            return None
        if found := _NOT_TEXT.search(text):
            place = self._place_after(text[: found.start()])
            report.error(place, "This line has a NUL byte. Save the file as UTF-8, without it.")
            return None
        return text

    def _place_after(self, text: str) -> Place:
        return Place(self.path, text.count("\n") + 1)


def _tidy(text: str) -> str:
    # Ctrl-Z is the end-of-file mark that `copy` leaves on Windows.
    return re.sub(r"\r{0,2}\n|\r", "\n", text.lstrip("\ufeff").removesuffix("\x1a"))


def read_dotenv(path: Path) -> SavedFile | None:
    # A folder named .env is somebody's virtual environment.
    # `Path.is_file` would raise for a folder that cannot be entered.
    return SavedFile.read(path) if os.path.isfile(path) else None  # noqa: PTH113


@dataclass(frozen=True)
class SavedConfig:
    """One version of the config file, and of the `.env` beside it."""

    file: SavedFile
    dotenv: SavedFile | None

    @classmethod
    def read(cls, path: Path) -> Self:
        return cls(SavedFile.read(path), read_dotenv(path.absolute().with_name(".env")))


async def watch_config(known: SavedConfig) -> AsyncIterator[SavedConfig]:
    """Each later version, once it has stopped changing.

    Comparing the contents finds every way to save: in place, by a rename, or by swapping a link.
    """
    latest, since = known, time.monotonic()
    while True:
        pause = SECONDS_BETWEEN_LOOKS if latest == known else _SECONDS_BETWEEN_LOOKS_AT_A_CHANGE
        await asyncio.sleep(pause)
        seen = await asyncio.to_thread(SavedConfig.read, known.file.path)
        if seen != latest:
            latest, since = seen, time.monotonic()
        if latest != known and time.monotonic() - since >= SETTLING_SECONDS:
            known = latest
            yield known


Files = Mapping[str, SavedFile]


@dataclass(frozen=True)
class Snapshot:
    files: Files = field(default_factory=dict)  # by path under the folder
    unlisted: Mapping[Path, int | None] = field(default_factory=dict)  # errno, by folder


def take_snapshot(root: Path, wanted: Callable[[str], object], previous: Snapshot) -> Snapshot:
    """A folder that cannot be listed, as while it is being replaced, keeps its previous files."""
    unlisted: dict[Path, int | None] = {}
    paths = {
        path.relative_to(root).as_posix(): path for path in _files_under(root, set(), unlisted)
    }
    files = {name: SavedFile.read(path) for name, path in paths.items() if wanted(name)}
    for name, file in previous.files.items():
        if any(folder in unlisted for folder in file.path.parents):
            files[name] = file
    return Snapshot(dict(sorted(files.items())), unlisted)


def _files_under(folder: Path, seen: set[Path], unlisted: dict[Path, int | None]) -> Iterator[Path]:
    try:
        # Hidden names are version control's folders and editors' lock files.
        children = sorted(path for path in folder.iterdir() if not path.name.startswith("."))
        subfolders = {path for path in children if path.is_dir()}
    except OSError as error:
        unlisted[folder] = error.errno
        return
    # Links may lead to one folder twice, or in a circle.
    real = folder.resolve()
    if real in seen:
        return
    seen.add(real)
    for path in children:
        if path not in subfolders:
            yield path
        elif path.name not in _SKIPPED_FOLDERS:
            yield from _files_under(path, seen, unlisted)


def by_name(files: Files, name_of: Callable[[str], str | None]) -> Files:
    """The files that define something, by the name of what they define."""
    named: dict[str, SavedFile] = {}
    for path, file in files.items():
        name = name_of(path)
        if name is None:
            continue
        if first := named.get(name):
            # Neither file wins: a stray copy must not change what is in force.
            failure = f"`{name}` is also defined by {first.path}. Rename or remove one of them."
            named[name] = SavedFile(file.path, failure=failure)
        else:
            named[name] = file
    return named


class LastGood(Generic[Content]):
    """What files of one sort hold. A file that breaks keeps what it held when it was last good."""

    def __init__(self) -> None:
        self._contents: dict[str, Content] = {}

    def update(
        self,
        files: Mapping[str, SavedFile],
        read: Callable[[str, SavedFile, Report], Content | None],
        report: Report,
    ) -> Mapping[str, Content]:
        """What each file holds, by its name in `files`. `read` gives None for one to ignore."""
        contents = {}
        for name, file in files.items():
            own_report = Report()
            content = read(name, file, own_report)
            report.extend(own_report.problems)
            if own_report.failed:
                content = self._contents.get(name)
            if content is not None:
                contents[name] = content
        self._contents = contents
        return contents


async def watch_folder(folder: Path, reload: Callable[[], Awaitable[None]]) -> None:
    """Call `reload` after each change, until cancelled. The folder may come, go or be replaced."""
    while True:
        await reload()
        identity = _identity(folder)
        if identity is None:
            await asyncio.sleep(_TICK_MS / 1000)
            continue
        try:
            await _watch_until_replaced(folder, identity, reload)
        except (OSError, RuntimeError) as error:
            log.debug("Cannot watch %s, so it is polled: %s", folder, error)
            await asyncio.sleep(2 * _TICK_MS / 1000)


async def _watch_until_replaced(
    folder: Path, identity: tuple[int, int], reload: Callable[[], Awaitable[None]]
) -> None:
    batches = awatch(
        folder,
        watch_filter=None,
        debounce=_TICK_MS,
        rust_timeout=_TICK_MS,
        yield_on_timeout=True,
        ignore_permission_denied=True,
    )
    # The first tick always reloads, for what changed before the system began to report.
    ticks = 0
    async with aclosing(batches):
        async for changes in batches:
            if _identity(folder) != identity:
                return
            if changes or ticks % _TICKS_BETWEEN_RELOADS == 0:
                await reload()
            ticks += 1


def _identity(folder: Path) -> tuple[int, int] | None:
    try:
        status = folder.stat()
    except OSError:
        return None
    return status.st_dev, status.st_ino
