"""The data directory and the keys in it. Whoever can read it is as good as an owner."""

import hashlib
import os
import secrets
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from tempfile import NamedTemporaryFile

from gateway.model.errors import StartupError
from gateway.model.settings import Config, Key
from gateway.model.tokens import new_token

LOCAL_KEY_FILE = "local.key"
_ENCRYPTION_KEY_FILE = "encryption.key"


def prepare_data_dir(config: Config) -> tuple[Config, bytes]:
    """Returns the config, with a local asking key if it has no `keys`, and the secret key."""
    folder = config.data_dir
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        folder.chmod(0o700)
        key_file = folder / _ENCRYPTION_KEY_FILE
        secret = config.encryption_key or _kept(key_file, lambda: secrets.token_urlsafe(32))
        if not config.keys:
            token = _kept(folder / LOCAL_KEY_FILE, lambda: new_token("key"))
            config = replace(config, keys=(Key("local", token),))
    except OSError as error:
        raise StartupError(
            f"Cannot use the data directory {folder}: {error.strerror}. "
            "Set dataDir to a folder that this user owns."
        ) from None
    return config, hashlib.sha256(secret.encode(errors="surrogateescape")).digest()


def _kept(path: Path, make: Callable[[], str]) -> str:
    """The secret in this file, made first if there is none."""
    if not path.exists():
        # The draft has mode 0600. A link, unlike a rename, never replaces another process's key.
        with NamedTemporaryFile("w", dir=path.parent) as draft:
            draft.write(make() + "\n")
            draft.flush()
            os.fsync(draft.fileno())
            with suppress(FileExistsError):
                os.link(draft.name, path)
    secret = path.read_text(encoding="utf-8", errors="replace").strip()
    if not secret:
        raise StartupError(f"{path} is empty. Restore it, or delete it to have a new one made.")
    return secret
