"""The `people` section."""

from collections.abc import Mapping
from zoneinfo import ZoneInfo

from gateway.config.names import Unique, check_name, read_name
from gateway.config.times import read_quiet_hours, read_timezone
from gateway.files.values import Value
from gateway.model.settings import ChatSyntax, Config, Person


def read_people(
    value: Value, platforms: Mapping[str, ChatSyntax], timezone: ZoneInfo
) -> tuple[Person, ...]:
    if value.empty:
        return Config.people
    names = Unique("Give each person a name of their own.")
    accounts = Unique("An account belongs to one person.")
    people = tuple(
        _read_person(item, platforms, timezone, names, accounts) for item in value.items()
    )
    if not any(person.owner for person in people):
        value.fail("Nobody here could approve anything. Give one person `owner: true`.")
    return people


def _read_person(
    value: Value,
    platforms: Mapping[str, ChatSyntax],
    timezone: ZoneInfo,
    names: Unique,
    taken: Unique,
) -> Person:
    fields = value.section("name", "owner", "groups", "quietHours", "timezone", *platforms)
    accounts = {}
    for platform, syntax in platforms.items():
        account = fields[platform]
        if user := account.text():
            if fix := syntax.check_user(user):
                account.fail(f"{account.shown} is not a user id. {fix}")
            taken.claim(f"{platform}:{user}", account)
            accounts[platform] = user
    groups = fields["groups"].words()
    for group in groups:
        check_name(group.text(), group)
    own_timezone = read_timezone(fields["timezone"], timezone)
    return Person(
        name=read_name(fields["name"], names),
        owner=fields["owner"].flag(False),
        accounts=accounts,
        groups=tuple(group.text() for group in groups),
        quiet_hours=read_quiet_hours(fields["quietHours"], own_timezone),
    )
