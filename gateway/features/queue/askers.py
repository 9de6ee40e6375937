"""Who counts as having asked a request: its asker and, behind an agent, the agent's key."""

from gateway.features.agents.logic import BOT_OWNER_PREFIX, HOOK_OWNER_PREFIX

_KEY = "key:"


def owner_named_by(asker: str) -> str | None:
    """`ci` for `key:ci`. A hook or a bot is an owner as it is written. A role is none."""
    if asker.startswith((HOOK_OWNER_PREFIX, BOT_OWNER_PREFIX)):
        return asker
    name = asker.removeprefix(_KEY)
    return name if asker.startswith(_KEY) and _is_a_key(name) else None


def askers_of(asked_by: str, owner: str) -> set[str]:
    """Each value of the filter `askedBy` that finds such a request."""
    return {asked_by, _KEY + owner} if _is_a_key(owner) else {asked_by}


def filter_for_owner(owner: str) -> str:
    """The value of `askedBy` that finds this owner's requests."""
    return _KEY + owner if _is_a_key(owner) else owner


def _is_a_key(owner: str) -> bool:
    """A key's name has no colon, unlike the other owners: `hook:<name>` and `bot:<name>`."""
    return ":" not in owner
