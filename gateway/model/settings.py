"""The deployment, as `config.yaml` describes it once it has been checked."""

import ipaddress
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, time, timedelta
from fnmatch import fnmatchcase
from functools import cached_property
from pathlib import Path
from zoneinfo import ZoneInfo

from gateway.model.chats import Chat
from gateway.model.gates import Gate
from gateway.model.risk import Risk
from gateway.model.routes import OWNERS, OperatorRule, Stage

IMPLICIT_OWNER = "owner"
LOCAL_KEY = "local"  # the asking key of a config that has no `keys`


@dataclass(frozen=True)
class ChatSyntax:
    """How a platform writes ids and commands. A check returns the fix, or None for a good id."""

    check_user: Callable[[str], str | None]
    check_chat: Callable[[str], str | None]
    check_thread: Callable[[str], str | None]
    command_prefix: str = "/"  # what a person types before a command's name
    # Whether a chat's id is a DM's. That of a listed person is known to be one without this.
    is_direct: Callable[[str], bool] = lambda chat: False


@dataclass(frozen=True)
class Server:
    host: str = "127.0.0.1"
    port: int = 8470
    public_url: str = ""
    metrics_token: str = field(default="", repr=False)
    drain_seconds: float = 25

    @property
    def local_url(self) -> str:
        """Where a process on this machine reaches the gateway."""
        host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(self.host, self.host)
        return f"http://[{host}]:{self.port}" if ":" in host else f"http://{host}:{self.port}"

    @property
    def url(self) -> str:
        """Where people reach the gateway, with no trailing slash."""
        return self.public_url.rstrip("/") or self.local_url


@dataclass(frozen=True)
class QuietHours:
    """In the person's local time. `start` and `end` differ, and may span midnight."""

    start: time
    end: time  # the first minute outside them
    timezone: ZoneInfo

    def hold_at(self, moment: datetime) -> bool:
        shown = moment.astimezone(self.timezone).time()
        if self.start < self.end:
            return self.start <= shown < self.end
        return shown >= self.start or shown < self.end

    def over_at(self, moment: datetime) -> datetime:
        """The first moment from this one on that is not quiet."""
        # Stepping through real time stays right when the clocks skip or repeat `end`.
        while self.hold_at(moment):
            moment = moment.astimezone(UTC).replace(second=0, microsecond=0) + timedelta(minutes=1)
        return moment


@dataclass(frozen=True)
class Person:
    """One identity on every surface. Someone not listed is named `<platform>:<id>`."""

    name: str
    owner: bool = False
    accounts: Mapping[str, str] = field(default_factory=dict)  # user id by platform
    groups: tuple[str, ...] = ()
    quiet_hours: QuietHours | None = None
    other_aliases: tuple[str, ...] = ()  # such as `github:p-one`, in lower case
    backup: str | None = None
    # These three are not in the file. `Config.as_it_stands` fills them in.
    away: bool = False
    stands_in_for: tuple["Person", ...] = ()
    # Their backup while they are away, and those who are away with them as backup.
    counts_as_one_with: tuple[str, ...] = ()

    @cached_property
    def aliases(self) -> frozenset[str]:
        """Every name by which a request may address this person."""
        accounts = (f"{platform}:{user}" for platform, user in self.accounts.items())
        return frozenset([self.name, *accounts, *self.other_aliases])

    @cached_property
    def targets(self) -> frozenset[str]:
        """Every entry of a tier's `to` that names this person, whatever the request."""
        groups = (f"group:{group}" for group in self.groups)
        return frozenset([f"person:{self.name}", *groups, *([OWNERS] if self.owner else [])])

    def backing(self, absent: Collection["Person"]) -> "Person":
        """This person, as the backup of those who are away."""
        names = tuple(person.name for person in absent)
        if not self.away:
            return replace(self, stands_in_for=tuple(absent), counts_as_one_with=names)
        # A backup who is away too stands in for nobody, and passes that on to nobody.
        return replace(self, counts_as_one_with=(*names, self.backup) if self.backup else names)


@dataclass(frozen=True)
class FollowedGroup:
    """A group whose members are those of a chat platform's user group."""

    platform: str
    id: str


@dataclass(frozen=True)
class Bot:
    name: str
    platform: str
    token: str = field(repr=False)
    mode: str
    api_url: str
    role: str | None = None  # None is the chief's role, whatever the manifest calls it
    hitl_chat: Chat | None = None
    # The platform's own keys, all secret, by their name in the config: `appToken`, ...
    credentials: Mapping[str, str] = field(default_factory=dict, repr=False)

    @property
    def on(self) -> bool:
        return bool(self.token)


@dataclass(frozen=True)
class Supervisor:
    """What a supervisor key may decide."""

    runs: tuple[str, ...] | None = None  # globs; None is every request, with or without a run
    max_risk: Risk = Risk.MODERATE
    parent: str | None = None

    def covers(self, run_id: str | None) -> bool:
        return _matches(run_id, self.runs)


@dataclass(frozen=True)
class Key:
    name: str
    token: str = field(repr=False)
    person: str | None = None  # the key decides as this person
    model: bool = False
    role: str = "default"
    sessions: tuple[str, ...] | None = None  # globs; None is no limit
    capabilities: frozenset[str] = frozenset()
    max_pending: int = 100_000
    attachment_quota_mib: int = 2048
    routes: tuple[str, ...] = ()  # those that it may choose, its default first; none is no limit
    supervisor: Supervisor | None = None
    roles: tuple[str, ...] = ()  # those whose turns it may run

    @property
    def asks(self) -> bool:
        return self.person is None and self.supervisor is None

    def is_held_like(self, other: "Key") -> bool:
        """Whether both are the same token, standing for the same caller."""
        return (self.token, self.person, self.asks) == (other.token, other.person, other.asks)

    def reaches(self, session_id: str | None) -> bool:
        return _matches(session_id, self.sessions)


def _matches(name: str | None, globs: tuple[str, ...] | None) -> bool:
    if globs is None:
        return True
    return name is not None and any(fnmatchcase(name, glob) for glob in globs)


@dataclass(frozen=True)
class Webhook:
    name: str
    url: str = field(repr=False)  # some services put a credential in the URL
    secret: str = field(repr=False)


@dataclass(frozen=True)
class Config:
    data_dir: Path
    brain_dir: Path
    server: Server = Server()
    database: str = field(default="", repr=False)  # empty: SQLite in `data_dir`
    timezone: ZoneInfo = field(default_factory=lambda: ZoneInfo("UTC"))
    people: tuple[Person, ...] = (Person(IMPLICIT_OWNER, owner=True),)
    bots: tuple[Bot, ...] = ()  # those that are off, too
    chats: Mapping[str, Chat] = field(default_factory=dict)
    keys: tuple[Key, ...] = ()
    has_local_key: bool = False  # the config has no `keys`, so askers run as the gateway's user
    webhooks: Mapping[str, Webhook] = field(default_factory=dict)
    routes: Mapping[str, tuple[Stage, ...]] = field(default_factory=dict)
    rules: tuple[OperatorRule, ...] = ()
    gates: Mapping[str, Gate] = field(default_factory=dict)
    followed_groups: Mapping[str, FollowedGroup] = field(default_factory=dict)  # `groups`
    default_run: tuple[str, ...] = ()
    retention_days: float | None = None  # None keeps closed requests for ever
    secret_ttl_hours: float = 24
    encryption_key: str = field(default="", repr=False)  # empty: a file in `data_dir`
    clarifies_by_default: bool = True
    platforms: Mapping[str, ChatSyntax] = field(default_factory=dict)
    # Every token, signing secret and password above, to keep out of logs and requests.
    secrets: frozenset[str] = field(default=frozenset(), repr=False)

    @property
    def primary_owner(self) -> Person:
        """Once the last owner is removed, it is someone with no account who cannot sign in."""
        return next((person for person in self.people if person.owner), Person("an owner"))

    def bot(self, name: str) -> Bot | None:
        return next((bot for bot in self.bots if bot.name == name), None)

    def key(self, name: str) -> Key | None:
        return next((key for key in self.keys if key.name == name), None)

    def rule(self, name: str) -> OperatorRule | None:
        return self._rules_by_name.get(name)

    def as_it_stands(
        self, away: Collection[str], members: Mapping[str, Collection[str]]
    ) -> "Config":
        """With who is away, and who is in each followed group. Both are given by name."""
        people = []
        for person in self.people:
            followed = (it for it in self.followed_groups if person.name in members.get(it, ()))
            groups = tuple(dict.fromkeys((*person.groups, *followed)))
            people.append(replace(person, groups=groups, away=person.name in away))
        covered: dict[str | None, list[Person]] = defaultdict(list)
        for person in people:
            if person.away:
                covered[person.backup].append(person)
        return replace(self, people=tuple(it.backing(covered[it.name]) for it in people))

    def named_by(self, to: Iterable[str]) -> list[Person]:
        """The listed people whom these entries of a tier's `to` name, in the config's order."""
        positions = {it for target in to for it in self._positions_by_target.get(target, ())}
        return [self.people[position] for position in sorted(positions)]

    def listed(self, alias: str) -> Person | None:
        """The listed person with this name, `<platform>:<id>` or other alias."""
        return self._people_by_alias.get(alias) or self._people_by_other_alias.get(alias.lower())

    def account_holder(self, platform: str, user: str) -> Person:
        """Who holds a chat account, listed or not."""
        alias = f"{platform}:{user}"
        return self.listed(alias) or Person(alias, accounts={platform: user})

    def command_prefix(self, surface: str | None) -> str | None:
        """None for a surface that is no chat platform, such as the inbox."""
        syntax = self.platforms.get(surface or "")
        return syntax.command_prefix if syntax else None

    def resolve_person(self, reference: str) -> Person:
        """Read a name from `people`, or `<platform>:<id>`. A ValueError says how to fix it."""
        if person := self.listed(reference):
            return person
        platform, colon, user = reference.partition(":")
        if not colon or platform not in self.platforms:
            forms = "".join(f", or {name}:<id>" for name in self.platforms)
            raise ValueError(f"{reference!r} is not a person. Use a name from `people`{forms}.")
        if fix := self.platforms[platform].check_user(user):
            raise ValueError(f"{reference!r} is not a person. {fix}")
        return self.account_holder(platform, user)

    def resolve_chat(self, reference: str) -> Chat:
        """Read a name from `chats`, or a chat's address. A ValueError says how to fix it."""
        if chat := self.chats.get(reference):
            return chat
        bot_name, *ids = reference.split(":")
        bot = self.bot(bot_name)
        if bot is None or len(ids) not in (1, 2):
            raise ValueError(
                f"{reference!r} is not a chat. Use a name from `chats`, or "
                "<bot>:<chat id>[:<topic or thread>] with a name from `bots`."
            )
        chat = Chat(bot.name, *ids)
        syntax = self.platforms[bot.platform]
        fix = syntax.check_chat(chat.id)
        if fix is None and chat.thread is not None:
            fix = syntax.check_thread(chat.thread)
        if fix:
            raise ValueError(f"{reference!r} is not a chat. {fix}")
        return chat

    @cached_property
    def _people_by_alias(self) -> Mapping[str, Person]:
        return {alias: person for person in self.people for alias in person.aliases}

    @cached_property
    def _people_by_other_alias(self) -> Mapping[str, Person]:
        return {alias: person for person in self.people for alias in person.other_aliases}

    @cached_property
    def _positions_by_target(self) -> Mapping[str, list[int]]:
        positions = defaultdict(list)
        for position, person in enumerate(self.people):
            for target in person.targets:
                positions[target].append(position)
        return dict(positions)

    @cached_property
    def _rules_by_name(self) -> Mapping[str, OperatorRule]:
        return {rule.name: rule for rule in self.rules}


def is_loopback(host: str | None) -> bool:
    try:
        return ipaddress.ip_address(host or "").is_loopback
    except ValueError:
        return host == "localhost"
