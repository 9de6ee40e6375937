"""The config's `people`: their accounts, groups, aliases and backups."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from zoneinfo import ZoneInfo

from gateway.infra.config.fields import (
    Unique,
    check_name,
    read_name,
    read_quiet_hours,
    read_timezone,
)
from gateway.infra.config.problems import closest
from gateway.infra.config.values import Setting, Value
from gateway.model.aliases import check_alias
from gateway.model.settings import ChatSyntax, Config, Person

# A person also has a key for each platform, which holds their user id there.
PERSON_KEYS = {
    "name": Setting("text", "The person's name on cards, in routes and in the API.", required=True),
    "owner": Setting(
        "boolean",
        "Whether the person sees every request, gives grants, and approves what no rule governs.",
        default=False,
    ),
    "groups": Setting("list", "Groups that a rule or a route can name, as `group:<name>`."),
    "backup": Setting("text", "The name of the person who stands in while this one is away."),
    "aliases": Setting(
        "list", "The person's names in other systems, such as `github:p-one`, for `notBy`."
    ),
    "quietHours": Setting(
        "text", "A span such as `22:00-07:00`, in which reminders to the person wait."
    ),
    "timezone": Setting("text", "The time zone of `quietHours`, if it is not the gateway's."),
}


def read_people(
    value: Value, platforms: Mapping[str, ChatSyntax], timezone: ZoneInfo, followed: Collection[str]
) -> tuple[Person, ...]:
    if value.empty:
        return Config.people
    names = Unique("Give each person a name of their own.")
    accounts = Unique("An account belongs to one person.")
    aliases = Unique("An alias belongs to one person, whatever its case.")
    people, backups = [], []
    for item in value.items():
        fields = item.section(*PERSON_KEYS, *platforms)
        person = Person(
            name=read_name(fields["name"], names),
            owner=fields["owner"].flag(False),
            accounts=_read_accounts(fields, platforms, accounts),
            groups=_read_groups(fields["groups"], followed),
            other_aliases=_read_aliases(fields["aliases"], platforms, aliases),
            quiet_hours=read_quiet_hours(
                fields["quietHours"], read_timezone(fields["timezone"], timezone)
            ),
        )
        people.append(person)
        backups.append(fields["backup"])
    if not any(person.owner for person in people):
        value.fail("Nobody here could approve anything. Give one person `owner: true`.")
    listed = {person.name for person in people}
    return tuple(
        replace(person, backup=_read_backup(backup, person, listed))
        for person, backup in zip(people, backups, strict=True)
    )


def _read_accounts(
    fields: Mapping[str, Value], platforms: Mapping[str, ChatSyntax], taken: Unique
) -> dict[str, str]:
    accounts = {}
    for platform, syntax in platforms.items():
        account = fields[platform]
        if user := account.text():
            if fix := syntax.check_user(user):
                account.fail(f"{account.shown} is not a user id. {fix}")
            taken.claim(f"{platform}:{user}", account)
            accounts[platform] = user
    return accounts


def _read_groups(value: Value, followed: Collection[str]) -> tuple[str, ...]:
    groups = value.words()
    for group in groups:
        check_name(group.text(), group)
        if group.text() in followed:  # or they would stay in it after their shift
            group.fail(
                f"{group.text()} follows a user group, which alone says who is in it. Remove "
                "this, and add the person there, or name them in `to` beside the group."
            )
    return tuple(group.text() for group in groups)


def _read_aliases(value: Value, platforms: Collection[str], taken: Unique) -> tuple[str, ...]:
    aliases: list[str] = []
    for item in value.words():
        alias = item.text().lower()
        if not alias or alias in aliases:
            continue
        if fix := check_alias(alias, platforms):
            item.fail(f"{item.shown} is not an alias. {fix}")
        taken.claim(alias, item)
        aliases.append(alias)
    return tuple(aliases)


def _read_backup(value: Value, person: Person, listed: Collection[str]) -> str | None:
    """A backup who is not listed is no error, or it would hold up that person's removal."""
    name = value.text()
    if not name:
        return None
    if name == person.name:
        value.fail("Nobody can stand in for themselves. Name someone else, or remove this key.")
    elif name not in listed:
        similar = closest(name, (other for other in listed if other != person.name))
        fix = f"Did you mean `{similar}`?" if similar else "Name someone who is."
        value.warn(f"{value.shown} is not in `people`, so {person.name} has no backup. {fix}")
        return None
    return name
