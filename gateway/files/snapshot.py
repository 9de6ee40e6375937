"""The files of a folder at one moment. Two snapshots are equal if nothing in them changed."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from gateway.files.saved import SavedFile

Files = Mapping[str, SavedFile]

_SKIPPED_FOLDERS = frozenset({"node_modules", "__pycache__", "lost+found"})


@dataclass(frozen=True)
class Snapshot:
    files: Files = field(default_factory=dict)  # by path under the folder
    unlisted: Mapping[Path, int | None] = field(default_factory=dict)  # errno, by folder


def take_snapshot(root: Path, wanted: Callable[[str], object], previous: Snapshot) -> Snapshot:
    """A folder that cannot be listed, as while it is being replaced, keeps its previous files."""
    unlisted: dict[Path, int | None] = {}
    paths = {path.relative_to(root).as_posix(): path for path in _walk(root, set(), unlisted)}
    files = {name: SavedFile.read(path) for name, path in paths.items() if wanted(name)}
    for name, file in previous.files.items():
        if any(folder in unlisted for folder in file.path.parents):
            files[name] = file
    return Snapshot(dict(sorted(files.items())), unlisted)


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


def _walk(folder: Path, seen: set[Path], unlisted: dict[Path, int | None]) -> Iterator[Path]:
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
            yield from _walk(path, seen, unlisted)
