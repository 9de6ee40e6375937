"""Reading `notBy`, so that nobody whom it means could approve under another name."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from gateway.core.logic.tiers import Responders, could_decide, lacks_alias_like
from gateway.model.aliases import check_alias
from gateway.model.errors import InvalidInputError
from gateway.model.requests import Request
from gateway.model.settings import Config, Person

_MOST_NAMED = 20


def names_shut_out(references: Sequence[str], config: Config) -> tuple[str, ...]:
    """Each person's name. An alias that nobody has stays as it is."""
    return tuple(dict.fromkeys(_name_of(reference, config) for reference in references))


def aliases_among(references: Sequence[str], config: Config) -> tuple[str, ...]:
    return tuple(dict.fromkeys(it.lower() for it in references if _is_alias(it, config)))


def credentials_of(names: Sequence[str], config: Config) -> tuple[str, ...]:
    """The chat accounts and the keys with which these people could answer."""
    holders = _holders_by_credential(config) if names else {}
    return tuple(credential for credential, name in holders.items() if name in names)


def with_renamed_people(request: Request, config: Config) -> Request:
    """Whoever has an account or a key of someone in `notBy` is shut out too, by any name."""
    rules = request.rules
    if not rules.not_by:
        return request
    holders = _holders_by_credential(config)
    renamed = (holders[it] for it in rules.not_by_credentials if it in holders)
    names = tuple(dict.fromkeys((*rules.not_by, *renamed)))
    credentials = tuple(dict.fromkeys((*rules.not_by_credentials, *credentials_of(names, config))))
    current = rules.model_copy(update={"not_by": names, "not_by_credentials": credentials})
    return replace(request, rules=current)


def check_unknown_aliases(request: Request, references: Sequence[str], config: Config) -> None:
    """An alias that nobody has could be that of any approver who has none of its prefix."""
    unknown = [it for it in aliases_among(references, config) if config.listed(it) is None]
    if not unknown:
        return
    # With these aliases in force, those who lack one would already be left out.
    rules = request.rules.model_copy(update={"not_by_aliases": ()})
    approvers = {it.name: it for it in _possible_approvers(replace(request, rules=rules), config)}
    for alias in unknown:
        if lacking := [name for name, it in approvers.items() if lacks_alias_like(alias, it)]:
            raise _could_be_theirs(alias, lacking)


def _holders_by_credential(config: Config) -> dict[str, str]:
    holders = {f"key:{key.name}": key.person for key in config.keys if key.person}
    for person in config.people:
        for platform, user in person.accounts.items():
            holders[f"{platform}:{user}"] = person.name
    return holders


def _is_alias(reference: str, config: Config) -> bool:
    return check_alias(reference.lower(), config.platforms) is None


def _name_of(reference: str, config: Config) -> str:
    if _is_alias(reference, config):
        person = config.listed(reference)
        return person.name if person else reference.lower()
    try:
        return config.resolve_person(reference).name
    except ValueError as error:
        message = f"{error} An alias such as github:p-one works too."
        raise InvalidInputError(message, param="notBy") from None


def _possible_approvers(request: Request, config: Config) -> Iterator[Person]:
    """The people of every tier, and the backups who would stand in for them."""
    for index, stage in enumerate(request.rules.stages):
        responders = Responders(request, index)
        if stage.vouching_for_anyone:
            yield from (person for person in config.people if could_decide(request, person))
        for member in responders.members(config):
            yield member
            if backup := config.listed(member.backup or ""):
                standing_in = replace(backup, stands_in_for=(member,))
                if responders.names(standing_in) and could_decide(request, standing_in):
                    yield backup


def _could_be_theirs(alias: str, names: Sequence[str]) -> InvalidInputError:
    shown = ", ".join(names[:_MOST_NAMED])
    if len(names) > _MOST_NAMED:
        shown += f" and {len(names) - _MOST_NAMED} more"
    message = (
        f"Nobody has the alias {alias}, so it could be that of an approver who has no "
        f"{alias.partition(':')[0]} alias: {shown}. Add one to their `aliases` in the config."
    )
    return InvalidInputError(message, param="notBy")
