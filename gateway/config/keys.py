"""The `keys` section."""

from collections.abc import Collection, Mapping

from gateway.config.names import Unique, read_name
from gateway.config.secrets import Secrets
from gateway.files.problems import Place
from gateway.files.values import Value
from gateway.model.brain import DENY_AND_CANCEL, READ_ALL
from gateway.model.settings import Key

_ASKING_ONLY = ("role", "maxPending")
_KEYS = ("name", "token", "person", "model", "sessions", "capabilities", *_ASKING_ONLY)
_SHORTEST_SAFE_TOKEN = 16
_MAKE_ONE = "Make one with `openssl rand -hex 32`."


def read_keys(value: Value, people: Collection[str], secrets: Secrets) -> dict[Place, Key]:
    """Each key, by the place of its `role`, which can be checked only against the brain."""
    names = Unique("Give each key a name of its own.")
    keys = {}
    for item in value.items():
        fields = item.section(*_KEYS)
        keys[fields["role"].place] = _read_key(fields, people, names, secrets)
    return keys


def _read_key(
    fields: Mapping[str, Value], people: Collection[str], names: Unique, secrets: Secrets
) -> Key:
    model = fields["model"].flag(False)
    if fields["person"].written:
        fields["person"].required("Name the person that the key decides as, or remove this.")
        for setting in _ASKING_ONLY:
            if not fields[setting].empty:
                fields[setting].fail("A key with `person` decides and never asks. Remove this.")
    elif not model and not fields["role"].empty:
        fields["role"].warn("A role limits only a key that a model holds. Add `model: true`.")
    capabilities = [
        item.choice((READ_ALL, DENY_AND_CANCEL, "*"), "a capability of a key")
        for item in fields["capabilities"].words()
    ]
    return Key(
        name=read_name(fields["name"], names),
        token=_read_token(fields["token"], secrets),
        person=fields["person"].reference(people, "a name from `people`"),
        model=model,
        role=fields["role"].text(Key.role),
        sessions=_read_sessions(fields["sessions"]),
        capabilities=frozenset(filter(None, capabilities)),
        max_pending=fields["maxPending"].integer(Key.max_pending, 1, 1_000_000_000),
    )


def _read_token(value: Value, secrets: Secrets) -> str:
    value.required(f"A key needs a token. {_MAKE_ONE}")
    token = secrets.read_token(value)
    if 0 < len(token) < _SHORTEST_SAFE_TOKEN:
        value.warn(f"This token is short enough to be guessed. {_MAKE_ONE}")
    return token


def _read_sessions(value: Value) -> tuple[str, ...] | None:
    if not value.written:
        return None
    # An unset variable must not lift the limit.
    if value.empty:
        value.fail("This is empty. List the sessions that the key may use, or remove it.")
    return tuple(glob.text() for glob in value.words())
