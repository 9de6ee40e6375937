"""The `keys` section."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

from gateway.infra.config.fields import MAKE_A_TOKEN, ConfigSecrets, Unique, read_name, read_risk
from gateway.infra.config.problems import Place
from gateway.infra.config.values import Setting, Value
from gateway.model.capabilities import DENY_AND_CANCEL, READ_ALL
from gateway.model.settings import Key, Supervisor

_ASKING_ONLY = ("role", "maxPending", "attachmentQuotaMiB", "routes", "roles")
_SUPERVISOR_KEYS = {
    "runs": Setting(
        "list", "Globs of the runs whose requests it reads. Without this, it reads every request."
    ),
    "maxRisk": Setting("risk", "The highest risk that it may answer.", default=Supervisor.max_risk),
    "parent": Setting("text", "The supervisor key that `supervisor:parent` means after this one."),
}
KEY_KEYS = {
    "name": Setting("text", "A name that no other key has.", required=True),
    "token": Setting("secret", "The bearer token, which no other key has.", required=True),
    "person": Setting(
        "text", "A name from `people`. The key then decides as that person, and does not ask."
    ),
    "supervisor": Setting(
        "mapping", "Makes the key a supervisor, which does not ask.", keys=_SUPERVISOR_KEYS
    ),
    "model": Setting(
        "boolean",
        "Whether a model holds the key. An asking key then has an agent's limits, and a person's "
        "key never approves.",
        default=Key.model,
    ),
    "sessions": Setting("list", "Globs of the only sessions that the key may use."),
    "capabilities": Setting(
        "list",
        "`hitl:read` reads all requests. `hitl:write` denies and cancels those that the key can "
        "read.",
    ),
    "role": Setting(
        "text", "The role whose limits apply to an asking key with `model: true`.", default=Key.role
    ),
    "maxPending": Setting(
        "number", "The most pending requests that an asking key may have.", default=Key.max_pending
    ),
    "attachmentQuotaMiB": Setting(
        "number",
        "How many mebibytes of attachments an asking key and its agents may have stored.",
        default=Key.attachment_quota_mib,
    ),
    "routes": Setting(
        "list", "The routes that an asking key and its agents may choose. The first is the default."
    ),
    "roles": Setting(
        "list",
        "The roles that an asking key may run, and whose questions it may answer, through the "
        "Responses API. It cannot go with `sessions`.",
    ),
}


@dataclass(frozen=True)
class _Known:
    """The names that a key may refer to."""

    people: Collection[str]
    routes: Collection[str]
    supervisors: Collection[str]


def read_keys(
    value: Value, people: Collection[str], routes: Collection[str], secrets: ConfigSecrets
) -> tuple[dict[Place, Key], dict[Place, str]]:
    """Each key by the place of its `role`, and each name in a `roles` list by its place.

    The places are kept because roles can only be checked once the brain is loaded.
    """
    names = Unique("Give each key a name of its own.")
    sections = [item.section(*KEY_KEYS) for item in value.items()]
    supervisors = [fields["name"].text() for fields in sections if fields["supervisor"].written]
    known = _Known(people, routes, supervisors)
    keys = {fields["role"].place: _read_key(fields, known, names, secrets) for fields in sections}
    roles = [role for fields in sections for role in fields["roles"].words()]
    return keys, {role.place: role.text() for role in roles}


def _read_key(
    fields: Mapping[str, Value], known: _Known, names: Unique, secrets: ConfigSecrets
) -> Key:
    model = fields["model"].flag(False)
    if fields["person"].written:
        fields["person"].required("Name the person that the key decides as, or remove this.")
        _refuse(
            fields, (*_ASKING_ONLY, "supervisor"), "A key with `person` decides and never asks."
        )
    elif fields["supervisor"].written:
        _refuse(fields, _ASKING_ONLY, "A supervisor decides and never asks.")
    elif not model and not fields["role"].empty:
        fields["role"].warn("A role limits only a key that a model holds. Add `model: true`.")
    if not fields["roles"].empty:
        _refuse(fields, ("sessions",), "The gateway names the sessions of a key with `roles`.")
    routes = [item.reference(known.routes, "a route") for item in fields["routes"].words()]
    capabilities = [
        item.choice((READ_ALL, DENY_AND_CANCEL, "*"), "a capability of a key")
        for item in fields["capabilities"].words()
    ]
    return Key(
        name=read_name(fields["name"], names),
        token=_read_token(fields["token"], secrets),
        person=fields["person"].holder("person", known.people, "a name from `people`"),
        model=model,
        role=fields["role"].text(Key.role),
        sessions=_read_globs(fields["sessions"], "sessions"),
        capabilities=frozenset(filter(None, capabilities)),
        max_pending=fields["maxPending"].integer(Key.max_pending, 1, 1_000_000_000),
        attachment_quota_mib=fields["attachmentQuotaMiB"].integer(
            Key.attachment_quota_mib, 0, 1_000_000_000
        ),
        routes=tuple(filter(None, routes)),
        supervisor=_read_supervisor(fields["supervisor"], fields["name"].text(), known),
        roles=tuple(item.text() for item in fields["roles"].words()),
    )


def _refuse(fields: Mapping[str, Value], settings: Collection[str], why: str) -> None:
    for setting in settings:
        if not fields[setting].empty:
            fields[setting].fail(f"{why} Remove this.")


def _read_supervisor(value: Value, name: str, known: _Known) -> Supervisor | None:
    if not value.written:
        return None
    # An unset variable must not make a supervisor of every run.
    if value.empty:
        value.fail('This is empty. Give its scope, such as {runs: ["deploy-*"]}, or {} for all.')
    fields = value.section(*_SUPERVISOR_KEYS)
    others = [other for other in known.supervisors if other != name]
    parent = fields["parent"].holder("supervisor", others, "another supervisor key")
    return Supervisor(
        runs=_read_globs(fields["runs"], "runs"),
        max_risk=read_risk(fields["maxRisk"]) or Supervisor.max_risk,
        parent=parent if parent in others else None,
    )


def _read_token(value: Value, secrets: ConfigSecrets) -> str:
    value.required(f"A key needs a token. {MAKE_A_TOKEN}")
    return secrets.read_bearer_token(value)


def _read_globs(value: Value, what: str) -> tuple[str, ...] | None:
    if not value.written:
        return None
    # An unset variable must not lift the limit.
    if value.empty:
        value.fail(f"This is empty. List the {what} that the key may use, or remove it.")
    return tuple(glob.text() for glob in value.words())
