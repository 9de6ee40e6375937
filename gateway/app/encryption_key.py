"""The encryption key, and making sure that it is the one which the database depends on."""

import hashlib
import secrets
from functools import partial
from pathlib import Path

from gateway.app.data_dir import kept_secret
from gateway.model import clock
from gateway.model.errors import StartupError
from gateway.model.settings import Config
from gateway.services.cipher import RESTORE_THE_KEY, Cipher
from gateway.store.base import Store
from gateway.store.tx import Tx
from gateway.text.log_secrets import LOG_SECRETS

KEY_FILE = "encryption.key"
_FOR_REPLICAS = (
    "All replicas need the same key: set SAYSO_ENCRYPTION_KEY to the text of the first one's file."
)
_IF_LOST = (
    "If it is lost for good, run `sayso serve --new-key` once: stored secrets are then lost, and "
    "earlier approvals cannot be claimed."
)


async def key_for_serving(config: Config, store: Store, *, new_key: bool) -> bytes:
    """Refuses any key but the database's own, unless `new_key` gives that one up."""
    if not new_key and await store.read(partial(_is_lost, config)):
        raise _missing_key(config)
    key = _key_from(config)
    if not await store.write(partial(_adopt, Cipher(key).key_id, new_key)):
        raise _wrong_key(config)
    return key


def check_key(config: Config, tx: Tx) -> None:
    """Raise what `key_for_serving` would for a recorded key, but make and adopt none."""
    if _is_lost(config, tx):
        raise _missing_key(config)
    known = tx.facts.key_id()
    if known and known != Cipher(_key_from(config)).key_id:
        raise _wrong_key(config)


async def key_for_a_command(config: Config, store: Store) -> bytes:
    """Commands store nothing under the key, and may run in a shell that was not given it."""
    is_lost = await store.read(partial(_is_lost, config))
    return secrets.token_bytes(32) if is_lost else _key_from(config)


def _is_lost(config: Config, tx: Tx) -> bool:
    # The database is read first: a replica that starts beside us makes the file before it writes.
    is_needed = bool(tx.facts.key_id()) or tx.facts.has_requests()
    return is_needed and not config.encryption_key and not _path(config).exists()


def _missing_key(config: Config) -> StartupError:
    return StartupError(
        f"The encryption key is missing: the database needs one, but SAYSO_ENCRYPTION_KEY is "
        f"not set and there is no {_path(config)}. {_advice(config)}"
    )


def _wrong_key(config: Config) -> StartupError:
    source = "SAYSO_ENCRYPTION_KEY" if config.encryption_key else _path(config)
    return StartupError(
        f"The encryption key in {source} is not the one that the database was written with. "
        f"{_advice(config)}"
    )


def _advice(config: Config) -> str:
    restore = f"{RESTORE_THE_KEY} {_FOR_REPLICAS}" if config.database else RESTORE_THE_KEY
    return f"{restore} {_IF_LOST}"


def _adopt(key_id: str, new_key: bool, tx: Tx) -> bool:
    known = tx.facts.lock_key_id()
    if known == key_id:
        return True
    # An earlier version recorded no key, but its secrets name theirs.
    if not new_key and (known or tx.secrets.count_under_other_keys(key_id, clock.now())):
        return False
    tx.facts.set_key_id(key_id)
    return True


def _key_from(config: Config) -> bytes:
    secret = config.encryption_key or kept_secret(_path(config), lambda: secrets.token_urlsafe(32))
    LOG_SECRETS.hide(secret)
    return hashlib.sha256(secret.encode(errors="surrogateescape")).digest()


def _path(config: Config) -> Path:
    return config.data_dir / KEY_FILE
