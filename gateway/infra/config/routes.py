"""The `routes` section."""

from collections.abc import Mapping
from datetime import timedelta

from gateway.infra.config.fields import check_name, read_chat, read_duration
from gateway.infra.config.problems import respell, suggest
from gateway.infra.config.values import Setting, Value
from gateway.model.routes import (
    ADDRESSEE,
    ANY_SUPERVISOR,
    OWNERS,
    PARENT_SUPERVISOR,
    Stage,
    names_of,
)
from gateway.model.settings import Config

TIER_KEYS = {
    "to": Setting(
        "list",
        "Who is asked: any of `owners`, `addressee`, `person:<name>`, `group:<name>`, "
        "`supervisor:*`, `supervisor:<key>`, `supervisor:parent`, `key:<name>` and "
        "`webhook:<name>`.",
        required=True,
    ),
    "agree": Setting(
        "text",
        "How many machines must give the same answer: `first`, a number, or `all`.",
        default="first",
    ),
    "minConfidence": Setting(
        "number",
        "A supervisor's answer with less confidence than this is kept as advice.",
        default=0,
    ),
    "timeout": Setting(
        "duration", "When the request moves on to the next tier. Every tier but the last needs one."
    ),
    "chat": Setting(
        "text",
        "Where the tier's card goes. By default it goes to the usual place for `owners` and "
        "`addressee`, and else to each person's DM.",
    ),
    "people": Setting(
        "boolean", "Whether the tier's webhooks may say which person answered.", default=False
    ),
    "approvalsNeeded": Setting(
        "number", "The fewest people who must approve. A later tier never lowers it.", default=1
    ),
}
_FIXED_TARGETS = (OWNERS, ADDRESSEE, ANY_SUPERVISOR, PARENT_SUPERVISOR)
LARGEST_COUNT = 1000


def read_routes(value: Value, config: Config) -> dict[str, tuple[Stage, ...]]:
    routes = {}
    for name, route in value.entries().items():
        check_name(name, route)
        tiers = route.items()
        if not tiers:
            route.fail("A route needs a tier. Add one, such as `- {to: [owners]}`.")
        routes[name] = tuple(_read_tier(tier, tier is tiers[-1], config) for tier in tiers)
    return routes


def read_targets(value: Value, config: Config) -> tuple[str, ...]:
    targets = value.words()
    if not targets:
        value.fail("A tier must name someone. Write, for example, `to: [owners]`.")
    named = (name for target in targets for name in _read_target(target, config))
    return tuple(dict.fromkeys(named))


def _read_tier(value: Value, is_last: bool, config: Config) -> Stage:
    fields = value.section(*TIER_KEYS)
    to = read_targets(fields["to"], config)
    if fields["timeout"].empty and not is_last:
        fields["timeout"].fail("Without one, the next tier may never be asked. Add `timeout: 10m`.")
    timeout, chat = read_duration(fields["timeout"]), read_chat(fields["chat"], config)
    vouches = fields["people"].flag(False)
    if vouches and not names_of("webhook", to):
        fields["people"].fail("Only a webhook can vouch for a person. Name one, or remove this.")
    return Stage(
        to=to,
        lasts_ms=timeout // timedelta(milliseconds=1) if timeout else None,
        agree=_read_agree(fields["agree"], to, config),
        min_confidence=fields["minConfidence"].number(0, 0, 1),
        chat=str(chat) if chat else None,
        vouches=vouches,
        approvals_needed=fields["approvalsNeeded"].integer(1, 1, LARGEST_COUNT),
    )


def _read_target(value: Value, config: Config) -> list[str]:
    text = value.text()
    if text.lower() in _FIXED_TARGETS:
        return [text.lower()]
    known = _names_by_sort(config)
    written_sort, _, name = (part.strip() for part in text.partition(":"))
    sort = respell(written_sort, known)
    if sort is None or not name:
        forms = [*_FIXED_TARGETS, *(f"{sort}:{name}" for sort in known for name in known[sort])]
        value.fail(f"{value.shown} names no one. {suggest(text, forms)}")
        return []
    if name not in known[sort]:
        value.fail(
            f"The config has no {sort} {name!r} that a tier can name. {suggest(name, known[sort])}",
            dangling=f"{sort}:{name}",
        )
    return [f"{sort}:{name}"]


def names_in(config: Config) -> frozenset[str]:
    """Every name that a removal could leave dangling, as a tier's `to` writes it."""
    known = _names_by_sort(config)
    names = frozenset(f"{sort}:{name}" for sort in known for name in known[sort])
    return names | {ANY_SUPERVISOR} if known["supervisor"] else names


def _names_by_sort(config: Config) -> Mapping[str, list[str]]:
    return {
        "supervisor": [key.name for key in config.keys if key.supervisor],
        "key": [key.name for key in config.keys if key.asks],
        "webhook": list(config.webhooks),
        "person": [person.name for person in config.people],
        "group": sorted(
            {*config.followed_groups, *(it for person in config.people for it in person.groups)}
        ),
    }


def _read_agree(value: Value, to: tuple[str, ...], config: Config) -> int | None:
    word = value.text("first").lower()
    if word in ("first", "all"):
        return 1 if word == "first" else None
    if not word.isdigit():
        value.fail(f"{value.shown} is not an agreement. Use first, all or a number.")
        return 1
    agree = value.integer(1, 1, LARGEST_COUNT)
    supervisors = len(names_of("supervisor", to))
    asks_all = ANY_SUPERVISOR in to or PARENT_SUPERVISOR in to
    if asks_all:
        supervisors = len(_names_by_sort(config)["supervisor"])
    voters = supervisors + len(names_of("key", to)) + len(names_of("webhook", to))
    if agree > max(voters, 1):
        value.fail(
            f"{agree} can never agree, as this tier has {voters} to vote. Lower it, or add "
            "supervisors. For several people, use approvalsNeeded.",
            dangling=ANY_SUPERVISOR if asks_all else None,
        )
    return agree
