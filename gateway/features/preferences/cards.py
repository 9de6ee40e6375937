"""What a person is told of their own absence."""

from gateway.infra.text.wording import Words
from gateway.model.settings import Config, Person


def cover_line(person: Person, config: Config, say: Words) -> str:
    """Who stands in while this person is away, and for what."""
    backup = config.listed(person.backup or "")
    if backup is None:
        return say("away.no_backup")
    if backup.away:
        return say("away.backup_is_away", backup=backup.name)
    return say("away.stands_in", backup=backup.name, limited=person.owner and not backup.owner)
