"""How a user's client finds that same user's gateway, when it runs with no `keys`.

The gateway leaves a pointer to its URL and key file in the user's state folder. The pointer
outlives the process, so it is still there while the gateway restarts.
"""

import hashlib
import json
import os
import tempfile
import time
from dataclasses import dataclass, field
from pathlib import Path


@dataclass(frozen=True)
class LocalGateway:
    url: str
    token: str = field(repr=False)
    announced_at: float


def announce(url: str, key_file: Path) -> None:
    """Record that the gateway at `url` takes the key that `key_file` holds."""
    folder = _pointer_folder()
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    pointer = {"url": url, "keyFile": str(key_file.absolute()), "announcedAt": time.time()}
    # The draft is made with mode 0600, and the rename means that nobody reads half of it.
    with tempfile.NamedTemporaryFile("w", dir=folder, suffix=".draft", delete=False) as draft:
        json.dump(pointer, draft)
    Path(draft.name).replace(_pointer_path(url))


def retract(url: str) -> None:
    """Forget the local key of the gateway at `url`, which now has `keys` of its own."""
    pointer = _pointer_path(url)
    if pointer.exists():  # A read-only home refuses even to unlink a file that is not there.
        pointer.unlink(missing_ok=True)


def find(url: str | None = None) -> LocalGateway | None:
    """The gateway announced at exactly `url`, or with no `url` the newest one."""
    if url:
        return _read(_pointer_path(url))
    gateways = filter(None, map(_read, _pointer_folder().glob("*.json")))
    return max(gateways, key=lambda gateway: gateway.announced_at, default=None)


def _read(path: Path) -> LocalGateway | None:
    try:
        pointer = json.loads(path.read_bytes())
        token = Path(pointer["keyFile"]).read_text(encoding="utf-8").strip()
        return LocalGateway(str(pointer["url"]), token, float(pointer["announcedAt"]))
    except (OSError, ValueError, KeyError, TypeError):
        return None  # No such pointer, or its gateway's data folder has been deleted.


def state_folder() -> Path:
    state = Path(os.environ.get("XDG_STATE_HOME", ""))
    if not state.is_absolute():
        # Unlike Path.home(), this does not raise in a container whose user has no home.
        state = Path(os.path.expanduser("~/.local/state"))  # noqa: PTH111
    return state / "sayso"


def _pointer_folder() -> Path:
    return state_folder() / "gateways"


def _pointer_path(url: str) -> Path:
    digest = hashlib.sha256(url.rstrip("/").lower().encode()).hexdigest()
    return _pointer_folder() / f"{digest[:32]}.json"
