"""Writing a set-up's folder. It writes everything or nothing, and overwrites no file."""

import os
import signal
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path

import gateway
from gateway.infra.config.files import SavedFile
from gateway.model.errors import StartupError

_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)

_CONFIG = "config.yaml"
_DOTENV = ".env"
BRAIN = "brain"
_DATA = ".sayso"
GITIGNORE = ".gitignore"

_DOTENV_HEADING = (
    "# Tokens and ids that config.yaml reads as ${NAME}, one NAME=value a line.\n"
    "# Keep this file private, and out of version control.\n"
)
_SECRET_ENTRIES = (_DOTENV, _DATA)
_IGNORED = f"{_DOTENV}\n{_DATA}/\n{BRAIN}/decisions.log\n"


class Folder:
    def __init__(self, path: Path) -> None:
        try:
            self.path = path.expanduser().absolute()
        except RuntimeError:
            message = f"The home folder in {path} is unknown. Write the whole path."
            raise StartupError(message) from None
        self.dotenv = self.path / _DOTENV

    @property
    def config_path(self) -> Path:
        """The folder's own config, or else the starter that will be copied there."""
        return self.path / _CONFIG if self._has(_CONFIG) else config_file()

    def check_writable(self) -> None:
        """It runs first, so that nobody pairs a bot only to find that nothing can be written."""
        nearest = next(each for each in (self.path, *self.path.parents) if os.path.lexists(each))
        if not nearest.is_dir():
            raise StartupError(f"{nearest} is not a folder. Name another DIR.")
        if self._has(_DOTENV) and not self.dotenv.is_file():
            raise StartupError(f"{self.dotenv} is not a file. Move it away, or name another DIR.")
        for path, needs in ((nearest, os.W_OK | os.X_OK), (self.dotenv, os.W_OK)):
            if os.path.lexists(path) and not os.access(path, needs):
                raise StartupError(
                    f"This user cannot write to {path}. Run this as its owner, or name another DIR."
                )

    def secrets_not_ignored(self) -> list[str]:
        """The secret entries that its `.gitignore`, which may be the user's own, does not name."""
        lines = SavedFile.read(self.path / GITIGNORE).data.decode(errors="replace").splitlines()
        named = {line.strip().strip("/*") for line in lines}
        return [entry for entry in _SECRET_ENTRIES if entry not in named]

    def write(self, variables: Mapping[str, str], *, with_brain: bool) -> dict[str, str]:
        """Returns what became of each entry: `written`, `kept` or `extended`."""
        lines = "".join(f"{name}={_quoted(value)}\n" for name, value in variables.items())
        entries = {
            _CONFIG: {_CONFIG: config_file().read_bytes()},
            _DOTENV: {_DOTENV: (_DOTENV_HEADING + lines).encode()},
            **({BRAIN: brain_files()} if with_brain else {}),
            GITIGNORE: {GITIGNORE: _IGNORED.encode()},
        }
        outcome = {entry: "kept" if self._has(entry) else "written" for entry in entries}
        with self._all_or_nothing() as undo:
            for entry, files in entries.items():
                if outcome[entry] == "written":
                    for name, content in files.items():
                        _create(self.path / name, content, undo)
            if lines and outcome[_DOTENV] == "kept":
                _extend(self.dotenv, lines, undo)
                outcome[_DOTENV] = "extended"
        return outcome

    def _has(self, entry: str) -> bool:
        return os.path.lexists(self.path / entry)

    @contextmanager
    def _all_or_nothing(self) -> Iterator[ExitStack]:
        """It takes a few milliseconds, for which Ctrl-C is ignored."""
        handlers = {number: signal.signal(number, signal.SIG_IGN) for number in _STOP_SIGNALS}
        try:
            with ExitStack() as undo:
                yield undo
                undo.pop_all()
        except OSError as error:
            raise StartupError(
                f"Cannot write {error.filename or self.path}: {error.strerror}. "
                "Nothing was changed. Mend that, or name another DIR."
            ) from None
        finally:
            for number, handler in handlers.items():
                signal.signal(number, handler)


def config_file() -> Path:
    return _starter_folder() / _CONFIG


def brain_files() -> dict[str, bytes]:
    """The starter brain, by path. It skips the files at a brain's top level, which are output."""
    source = _starter_folder()
    paths = sorted(source.glob(f"{BRAIN}/*/**/*"))
    return {str(path.relative_to(source)): path.read_bytes() for path in paths if path.is_file()}


def _starter_folder() -> Path:
    root = Path(gateway.__file__).parents[1]
    installed = root / "sayso_starter"  # see pyproject.toml
    # An editable install has that folder elsewhere, and reads the checkout as it is today.
    return installed if installed.is_dir() else root


def _create(path: Path, content: bytes, undo: ExitStack) -> None:
    for folder in reversed(path.parents):
        if not folder.is_dir():
            folder.mkdir()
            undo.callback(folder.rmdir)
    path.touch(0o600 if path.name == _DOTENV else 0o666, exist_ok=False)
    undo.callback(path.unlink)
    path.write_bytes(content)


def _extend(dotenv: Path, lines: str, undo: ExitStack) -> None:
    before = SavedFile(dotenv, dotenv.read_bytes())
    text = before.data.decode(before.encoding)
    extended = text + lines if text.endswith("\n") else f"{text}\n{lines}"
    dotenv.chmod(0o600)
    undo.callback(_overwrite, dotenv, before.data)
    _overwrite(dotenv, extended.encode(before.encoding))


def _overwrite(path: Path, content: bytes) -> None:
    """Without emptying it first, so that a full disk loses none of what it held."""
    with path.open("r+b") as file:
        file.write(content)
        file.truncate()


def _quoted(value: str) -> str:
    if value[0] not in "'\"#":  # no value here holds a space, so nothing else is special
        return value
    return "'{}'".format(value.replace("\\", "\\\\").replace("'", "\\'"))
