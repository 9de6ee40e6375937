"""Reading `*.hook.md` files."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass

from gateway.infra.config.brain import check_jinja
from gateway.infra.config.fields import read_chat, read_command, read_duration, read_env
from gateway.infra.config.files import SavedFile
from gateway.infra.config.problems import Place, Report, closest, respell
from gateway.infra.config.values import Markdown, Setting, Value, read_markdown
from gateway.infra.config.variables import Variables
from gateway.infra.config.yaml_tree import Scalar
from gateway.model.brain import Role
from gateway.model.events import EventName
from gateway.model.settings import Config
from hooks.filters import read_filter
from hooks.hook import Action, CallWebhook, Hook, Notify, RunCommand, StartAgent
from hooks.rendering import JINJA, PLACEHOLDER_NAMES

_SUFFIX = ".hook.md"
_ACTIONS = ("agent", "run", "webhook", "notify")
_EVENTS = tuple(event.value for event in EventName)
_MEANT_AS_PLACEHOLDER = re.compile(r"\{\{[ \t]*(\w+)(\.[\w.]+)?[ \t]*\}\}")

_AGENT_KEYS = {
    "role": Setting("text", "The agent's role."),
    "interactive": Setting(
        "boolean",
        "Whether the agent may ask a person, and be resumed with the answer.",
        default=False,
    ),
}
HOOK_KEYS = {
    "event": Setting("text", "The event that fires the hook.", required=True),
    "agent": Setting("mapping", "Gives the body to a fresh agent.", keys=_AGENT_KEYS),
    "run": Setting("command", "Gives the body to a command, on standard input."),
    "webhook": Setting("text", "Posts the body to a name from `webhooks`."),
    "notify": Setting("text", "Sends the body to a chat, as a plain message."),
    "filter": Setting(
        "mapping",
        "Fields of the event, each with the values that it may have. Without it, every event "
        "fires the hook.",
    ),
    "template": Setting(
        "text", "How the body is rendered: `placeholders` or `jinja`.", default="placeholders"
    ),
    "env": Setting("mapping", "Variables for the command."),
    "timeout": Setting("duration", "The time limit of one attempt.", default=Hook.timeout),
    "attempts": Setting("number", "How often to try.", default=Hook.attempts),
    "concurrency": Setting(
        "number", "How many fires of this hook may run at once.", default=Hook.concurrency
    ),
    "description": Setting("text", "A note for readers."),
}


def hook_name(path: str) -> str | None:
    """The hook that the file at this path under the brain defines, if it defines one."""
    return path[: -len(_SUFFIX)] if path.lower().endswith(_SUFFIX) else None


@dataclass(frozen=True)
class HookReader:
    config: Config
    variables: Variables
    roles: Mapping[str, Role]
    role_names: Collection[str]  # with those whose files are broken

    def read(self, name: str, file: SavedFile, report: Report) -> Hook | None:
        document = read_markdown(file, report)
        if document is None or _is_for_another_program(document.settings):
            return None
        fields = document.settings.section(*HOOK_KEYS)
        fields["event"].required(
            f"Start the file with front matter such as `event: {_EVENTS[-1]}`."
        )
        event_name = fields["event"].choice(_EVENTS, "an event")
        event = EventName(event_name) if event_name else None
        action = self._read_action(document, fields)
        jinja = fields["template"].choice(("placeholders", "jinja"), "a template") == "jinja"
        _check_body(document, jinja)

        tests = read_filter(fields["filter"], event, self.config)
        env = read_env(fields["env"], self.variables)
        timeout = read_duration(fields["timeout"]) or Hook.timeout
        attempts = fields["attempts"].integer(Hook.attempts, 1, 1000)
        concurrency = fields["concurrency"].integer(Hook.concurrency, 1, 1000)
        if event is None or action is None:
            return None
        return Hook(
            name, event, action, document.body, jinja, tests, env, timeout, attempts, concurrency
        )

    def _read_action(self, document: Markdown, fields: Mapping[str, Value]) -> Action | None:
        chosen = [key for key in _ACTIONS if not fields[key].empty]
        if not chosen:
            document.settings.fail(
                "This hook does nothing. Give it one of `agent`, `run`, `webhook` or `notify`."
            )
            return None
        key, *others = sorted(chosen, key=lambda key: fields[key].place.line or 0)
        for other in others:
            fields[other].fail(f"A hook has one action, and this has `{key}`. Make it two hooks.")
        if key == "agent":
            return self._read_agent(fields[key])
        if key == "run":
            return RunCommand(read_command(fields[key], self.config.brain_dir))
        if key == "webhook":
            webhook = fields[key].reference(self.config.webhooks, "a webhook of the config")
            return CallWebhook(webhook) if webhook else None
        if not document.body:
            fields[key].fail("There is no message to send. Write it under the front matter.")
        chat = read_chat(fields[key], self.config)
        return Notify(chat) if chat else None

    def _read_agent(self, agent: Value) -> StartAgent | None:
        value, interactive = agent, False
        if not isinstance(agent.node, Scalar):
            fields = agent.section(*_AGENT_KEYS)
            value, interactive = fields["role"], fields["interactive"].flag(False)
        value.required("Write `agent: {role: <name>}`.")
        name = value.reference(self.role_names, "a role")
        if name is None:
            return None
        role = self.roles.get(name)
        if role and not role.can_run(self.config.default_run):
            value.fail(
                f"Nothing runs the role `{name}`. Give role-{name}.md a `run` or a `webhook`, "
                "or set `defaultRun` in the config."
            )
        return StartAgent(name, interactive)


def _is_for_another_program(settings: Value) -> bool:
    """A brain may be shared with an agent engine, whose hooks are not ours to judge."""
    for key, value in settings.entries().items():
        if not respell(key, ["event"]) or not isinstance(value.node, Scalar) or value.empty:
            continue
        if not value.text().lower().startswith("hitl:"):
            similar = closest(value.text(), _EVENTS, likeness=0.75)
            guess = f" Did you mean `{similar}`?" if similar else ""
            value.warn(f"Sayso has no event {value.shown}, and ignores this hook.{guess}")
            return True
    return False


def _check_body(document: Markdown, jinja: bool) -> None:
    file, report = document.settings.place.file, document.settings.report
    if jinja:
        check_jinja(JINJA, document.body, Place(file, document.body_line), report)
        return
    for number, line in enumerate(document.body.split("\n"), start=document.body_line):
        for placeholder in _MEANT_AS_PLACEHOLDER.finditer(line):
            if fix := _placeholder_fix(*placeholder.groups()):
                report.warn(Place(file, number), f"{placeholder[0]} will stay as typed. {fix}")


def _placeholder_fix(name: str, dotted_path: str | None) -> str | None:
    if name in PLACEHOLDER_NAMES:
        return "For a dotted path, set `template: jinja`." if dotted_path else None
    similar = closest(name, PLACEHOLDER_NAMES, likeness=0.75)
    return f"Did you mean `{similar}`?" if similar else None
