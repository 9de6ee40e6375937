"""Reading `role-<name>.md`, and the manifest, which holds the defaults for every role.

A role says what its agents may do, and what runs them.
"""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace

from gateway.infra.config.fields import read_command, read_duration, read_env, read_path, read_risk
from gateway.infra.config.files import SavedFile
from gateway.infra.config.problems import Report, closest, respell
from gateway.infra.config.values import Setting, Value, read_markdown, read_yaml
from gateway.infra.config.variables import Variables
from gateway.model.asks import DEFAULT_REMINDERS, MOST_REMINDERS
from gateway.model.brain import AskingLimits, Manifest, Role
from gateway.model.capabilities import OUR_CAPABILITIES
from gateway.model.settings import Config

_ROLE_FILE = re.compile(r"(?:^|/)role-([^/]+)(?<!\.hook)\.md$", re.IGNORECASE)
_LIMITS_ONLY_SAYSO_HAS = ("riskFloor", "maxQuestions")

# A hundred years: far enough to mean never, and near enough to add to a date.
_MAX_HOURS = 876_000
_MAX_MS = _MAX_HOURS * 3_600_000

_DELEGATION_KEYS = {
    "parentFirstMs": Setting(
        "number",
        "How long this role's questions are held for the parent, in place of the manifest's time.",
    ),
    "roles": Setting(
        "list", "The roles that its children may have. By default they may have only this role."
    ),
}
_PROMPT_FLAG_KEYS = {
    "questions": Setting(
        "boolean", "Whether it may ask questions.", default=Role.may_ask_questions
    ),
}
_ASKING_KEYS = {
    "riskFloor": Setting(
        "risk",
        "The lowest risk of what it and its descendants ask.",
        default=AskingLimits.risk_floor,
    ),
    "maxQuestions": Setting(
        "number", "How many questions its tree of agents may ask. By default there is no limit."
    ),
    "expiresInMs": Setting("number", "The deadline of its requests."),
    "remindEveryMs": Setting("number", "How often people are reminded of its requests."),
    "maxReminders": Setting(
        "number", "The most reminders of one request.", default=DEFAULT_REMINDERS
    ),
    "route": Setting("text", "The route of its requests. By default it takes its parent's."),
    "tags": Setting("list", "The tags that it may set. By default it may set any."),
}
ROLE_KEYS = {
    "capabilities": Setting(
        "list",
        "`hitl:request` asks for approvals, and `agent:execute` registers children. `hitl:read` "
        "and `hitl:write` work as for a key. `'*'` is all but those two and `governance:write`. "
        "Any other name is your runtime's, for a grant check.",
    ),
    "delegation": Setting("mapping", keys=_DELEGATION_KEYS),
    "promptFlags": Setting("mapping", keys=_PROMPT_FLAG_KEYS),
    "asking": Setting("mapping", keys=_ASKING_KEYS),
    "run": Setting("command", "Runs its agents, in place of `defaultRun`."),
    "webhook": Setting("text", "A name from `webhooks` that runs its agents, in place of `run`."),
    "workdir": Setting(
        "path",
        "An existing folder, relative to the brain directory, where `run` starts. By default it "
        "starts in a scratch folder.",
    ),
    "env": Setting("mapping", "Variables for `run`."),
    "timeout": Setting(
        "duration",
        "The time limit of one turn. For a hook's agent, the hook's `timeout` applies too.",
        default="10m",
    ),
    "secrets": Setting(
        "text",
        "With `env`, a turn that a secret resumes gets the value in its environment.",
        default="reference",
    ),
}

_CHIEF_KEYS = {
    "role": Setting(
        "text",
        "The role whose bots post the cards that have no chat of their own.",
        default=Manifest.chief_role,
    ),
}
_PARENT_FIRST_KEYS = {
    "parentFirstMs": Setting(
        "number",
        "How long a sub-agent's question is held for its parent. 0 means no hold.",
        default=Manifest.parent_first_ms,
    ),
}
_PIPELINE_KEYS = {
    "approvalExpiresInHours": Setting(
        "number",
        "The deadline of a blocking request that names none. 0 means no deadline.",
        default=Manifest.approval_expires_in_hours,
    ),
}
MANIFEST_KEYS = {
    "chief": Setting("mapping", keys=_CHIEF_KEYS),
    "delegation": Setting("mapping", keys=_PARENT_FIRST_KEYS),
    "pipelines": Setting("mapping", keys=_PIPELINE_KEYS),
}


def role_name(path: str) -> str | None:
    """The role that the file at this path defines, if it defines one."""
    match = _ROLE_FILE.search(path)
    return match[1] if match else None


@dataclass(frozen=True)
class RoleReader:
    config: Config
    variables: Variables
    role_names: Collection[str]

    def read(self, name: str, file: SavedFile, report: Report) -> Role | None:
        document = read_markdown(file, report, shared=True)
        if document is None:
            return None
        fields = document.settings.section(*ROLE_KEYS)
        _refuse_stray_limits(document.settings, fields["asking"])
        delegation = fields["delegation"].section(*_DELEGATION_KEYS)
        if not fields["run"].empty and not fields["webhook"].empty:
            fields["webhook"].fail("A role has `run` or `webhook`, not both. Remove one.")
        workdir = read_path(fields["workdir"], self.config.brain_dir)
        prompt_flags = fields["promptFlags"].section(*_PROMPT_FLAG_KEYS)
        return Role(
            name=name,
            capabilities=frozenset(map(_read_capability, fields["capabilities"].words())),
            parent_first_ms=delegation["parentFirstMs"].integer(None, 0, _MAX_MS),
            child_roles=self._read_child_roles(delegation["roles"]),
            may_ask_questions=prompt_flags["questions"].flag(Role.may_ask_questions),
            asking=_read_asking(fields["asking"], self.config),
            run=read_command(fields["run"], workdir or self.config.brain_dir),
            webhook=fields["webhook"].reference(self.config.webhooks, "a webhook of the config"),
            workdir=workdir,
            env=read_env(fields["env"], self.variables),
            instructions=document.body,
            timeout=fields["timeout"].unless_foreign(read_duration),
            gets_secrets=_gets_secrets(fields),
        )

    def _read_child_roles(self, value: Value) -> tuple[str, ...] | None:
        if value.empty:
            return None
        roles = [item.reference(self.role_names, "a role") for item in value.words()]
        return tuple(filter(None, roles))


def _refuse_stray_limits(settings: Value, asking: Value) -> None:
    """If a misplaced limit were ignored as another program's key, it would silently not hold."""
    lost_its_indent = asking.written and asking.empty
    for key, value in settings.entries().items():
        if limit := respell(key, _ASKING_KEYS if lost_its_indent else _LIMITS_ONLY_SAYSO_HAS):
            value.fail(f"This limits nothing here. Indent `{limit}` under `asking`.")
        elif not respell(key, ROLE_KEYS) and (
            meant := closest(key, ("asking", "promptFlags"), 0.8)
        ):
            value.fail(f"This key is unknown, so its limits would not hold. Write `{meant}`.")


def _gets_secrets(fields: Mapping[str, Value]) -> bool:
    def read(value: Value) -> bool:
        in_env = value.choice(("reference", "env"), "a way to pass secrets") == "env"
        if in_env and not fields["webhook"].empty:
            value.fail("A webhook has no environment. Remove this, or use `run`.")
        return in_env

    return bool(fields["secrets"].unless_foreign(read))


def _read_capability(value: Value) -> str:
    """Other programs have capabilities of their own, so only a near miss of ours is suspect."""
    text = value.text()
    if ours := respell(text, OUR_CAPABILITIES):
        return ours
    if similar := closest(text, OUR_CAPABILITIES, likeness=0.85):
        value.warn(f"Sayso does not know the capability {value.shown}. Did you mean `{similar}`?")
    return text


def _read_asking(value: Value, config: Config) -> AskingLimits:
    # No other program has this section, and a limit with a typo in its name would not hold.
    fields = replace(value, shared=False).section(*_ASKING_KEYS)
    tags = fields["tags"]
    return AskingLimits(
        risk_floor=read_risk(fields["riskFloor"]) or AskingLimits.risk_floor,
        max_questions=fields["maxQuestions"].integer(None, 0, 1_000_000_000),
        expires_in_ms=fields["expiresInMs"].integer(None, 1, _MAX_MS),
        remind_every_ms=fields["remindEveryMs"].integer(None, 1, _MAX_MS),
        max_reminders=fields["maxReminders"].integer(None, 0, MOST_REMINDERS),
        route=fields["route"].reference(config.routes, "a route of the config"),
        tags=None if tags.empty else frozenset(tag.text() for tag in tags.words()),
    )


def is_manifest(path: str) -> bool:
    return path.lower() in ("constitution/manifest.yaml", "constitution/manifest.yml")


def read_manifest(file: SavedFile, report: Report) -> Manifest | None:
    root = read_yaml(file, report, shared=True)
    if root is None:
        return None
    fields = root.section(*MANIFEST_KEYS)
    chief_role = fields["chief"].section(*_CHIEF_KEYS)["role"]
    parent_first = fields["delegation"].section(*_PARENT_FIRST_KEYS)["parentFirstMs"]
    expiry = fields["pipelines"].section(*_PIPELINE_KEYS)["approvalExpiresInHours"]
    return Manifest(
        chief_role=chief_role.text(Manifest.chief_role),
        parent_first_ms=parent_first.integer(Manifest.parent_first_ms, 0, _MAX_MS),
        approval_expires_in_hours=expiry.number(Manifest.approval_expires_in_hours, 0, _MAX_HOURS),
    )
