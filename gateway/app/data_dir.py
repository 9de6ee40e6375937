"""The data directory, with the local asking key and the encryption key that are kept in it.

Whoever can read this directory is as good as an owner.
"""

import hashlib
import logging
import os
import secrets
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import NamedTemporaryFile

from gateway.features.audit.service import adopt_history, has_begun
from gateway.features.secrets.sql import Secrets
from gateway.infra.cipher import RESTORE_THE_KEY, Cipher
from gateway.infra.db.base import Db, Store
from gateway.infra.db.facts import Facts
from gateway.infra.text.redaction import LOG_SECRETS
from gateway.model import clock
from gateway.model.errors import StartupError
from gateway.model.settings import LOCAL_KEY, Config, Key
from gateway.model.tokens import new_token

log = logging.getLogger(__name__)

LOCAL_KEY_FILE = "local.key"
KEY_FILE = "encryption.key"

_FOR_REPLICAS = (
    "All replicas need the same key: set SAYSO_ENCRYPTION_KEY to the text of the first one's file."
)
_KEEP_THE_FILE = (
    "No other replica can start without it, nor this one on a new disk: "
    "set SAYSO_ENCRYPTION_KEY to that file's text."
)
_IF_LOST = (
    "If it is lost for good, run `sayso serve --new-key` once: stored secrets are then lost, "
    "earlier approvals cannot be claimed, and the agents of keys end."
)


def prepare_data_dir(config: Config) -> Config:
    """Returns the config, with a local asking key if it has no `keys`."""
    folder = config.data_dir
    with _explaining_errors(folder):
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        folder.chmod(0o700)
    if config.keys:
        return config
    token = _read_or_make_secret(folder / LOCAL_KEY_FILE, lambda: new_token("key"))
    return replace(config, keys=(Key(LOCAL_KEY, token),), has_local_key=True)


def adopt_key(config: Config, db: Db, *, new_key: bool) -> None:
    """Record the encryption key in the database. Only `new_key` lets it replace another.

    Whatever the key has not sealed, because it is new or the record is, is chained as it is found.
    """
    if not new_key:
        check_key(config, db)
    cipher = Cipher(_key_from(config))
    is_another = Facts(db).key_id() != cipher.key_id
    if is_another:
        _record_key(config, db, cipher.key_id, new_key=new_key)
    if (new_key and is_another) or not has_begun(db, cipher):
        adopt_history(db, cipher)


def _record_key(config: Config, db: Db, key_id: str, *, new_key: bool) -> None:
    # An old database has no key on record, but each of its secrets names its own.
    if not new_key and Secrets(db).count_under_other_keys(key_id, clock.now()):
        raise _wrong_key(config)
    Facts(db).set_key_id(key_id)
    if config.database and not config.encryption_key:
        log.warning(
            "The database now depends on the key in %s. %s", _key_file(config), _KEEP_THE_FILE
        )


def check_key(config: Config, db: Db) -> None:
    """Raise if the key that the database recorded is missing or differs. It changes nothing."""
    if _key_is_lost(config, db):
        raise _missing_key(config)
    known = Facts(db).key_id()
    if known and known != Cipher(_key_from(config)).key_id:
        raise _wrong_key(config)


def recorded_cipher(config: Config, db: Db) -> Cipher | None:
    """None unless this process has the key that the database recorded. It makes no key."""
    if not config.encryption_key and not _key_file(config).exists():
        return None
    cipher = Cipher(_key_from(config))
    return cipher if cipher.key_id == Facts(db).key_id() else None


async def key_in_use(config: Config, store: Store) -> bytes:
    """A command whose shell lacks the key gets a random one, as it stores nothing under it."""
    is_lost = await store.read(partial(_key_is_lost, config))
    return secrets.token_bytes(32) if is_lost else _key_from(config)


def read_secret(path: Path) -> str:
    try:
        secret = path.read_text(encoding="utf-8", errors="replace").strip()
    except OSError as error:
        raise StartupError(
            f"Cannot read {path}: {error.strerror}. "
            "Run this as the gateway's user, and check that file in dataDir."
        ) from None
    if not secret:
        raise StartupError(f"{path} is empty. Restore it, or delete it to have a new one made.")
    return secret


def _read_or_make_secret(path: Path, make: Callable[[], str]) -> str:
    """The secret in this file, made first if there is none."""
    with _explaining_errors(path.parent):
        if not path.exists():
            _write_once(path, make())
    return read_secret(path)


def _write_once(path: Path, secret: str) -> None:
    # The draft has mode 0600. A link, unlike a rename, never replaces another process's key.
    with NamedTemporaryFile("w", dir=path.parent) as draft:
        draft.write(secret + "\n")
        draft.flush()
        os.fsync(draft.fileno())
        with suppress(FileExistsError):
            os.link(draft.name, path)


@contextmanager
def _explaining_errors(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise StartupError(
            f"Cannot use the data directory {folder}: {error.strerror}. "
            "Set dataDir to a folder that this user owns."
        ) from None


def _key_from(config: Config) -> bytes:
    secret = config.encryption_key or _read_or_make_secret(
        _key_file(config), lambda: secrets.token_urlsafe(32)
    )
    LOG_SECRETS.hide(secret)
    return hashlib.sha256(secret.encode(errors="surrogateescape")).digest()


def _key_file(config: Config) -> Path:
    return config.data_dir / KEY_FILE


def _key_is_lost(config: Config, db: Db) -> bool:
    is_needed = bool(Facts(db).key_id()) or Facts(db).has_requests()
    return is_needed and not config.encryption_key and not _key_file(config).exists()


def _missing_key(config: Config) -> StartupError:
    return StartupError(
        f"The encryption key is missing: the database needs one, but SAYSO_ENCRYPTION_KEY is "
        f"not set and there is no {_key_file(config)}. {_advice(config)}"
    )


def _wrong_key(config: Config) -> StartupError:
    source = "SAYSO_ENCRYPTION_KEY" if config.encryption_key else _key_file(config)
    return StartupError(
        f"The encryption key in {source} is not the one that the database was written with. "
        f"{_advice(config)}"
    )


def _advice(config: Config) -> str:
    restore = f"{RESTORE_THE_KEY} {_FOR_REPLICAS}" if config.database else RESTORE_THE_KEY
    return f"{restore} {_IF_LOST}"
