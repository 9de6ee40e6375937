"""Loading the brain directory, and reading its policy, template overrides, widgets and contexts.

Roles, the manifest and intents have modules of their own. Each sort of file has one function that
recognises its path, and one that reads it.
"""

import json
import re
from collections.abc import Collection, Mapping
from functools import cache
from importlib.resources import files

from jinja2 import Environment, TemplateSyntaxError, nodes

from gateway.infra.config.fields import read_risk
from gateway.infra.config.files import Files, LastGood, SavedFile, by_name
from gateway.infra.config.intents import built_in_intents, intent_code, read_intent
from gateway.infra.config.problems import Place, Report, suggest
from gateway.infra.config.roles import RoleReader, is_manifest, read_manifest, role_name
from gateway.infra.config.values import Setting, Value, read_markdown
from gateway.infra.config.variables import Variables
from gateway.infra.config.yaml_tree import parse_yaml
from gateway.model.brain import DEFAULT_ROLE, Brain, FeatureContext, Intent, Manifest, Role
from gateway.model.capabilities import (
    BUILT_IN_DECLARATIONS,
    CAPABILITY_NAME_RULE,
    GOVERN,
    LONGEST_LIFE_HOURS,
    Declaration,
    Policy,
    is_capability_name,
    tidy_hours,
)
from gateway.model.settings import Config

_UNDECLARED = Declaration()
CAPABILITY_KEYS = {
    "risk": Setting(
        "risk", "The risk of a request that names the capability.", default=_UNDECLARED.risk
    ),
    "approval": Setting(
        "boolean",
        "Whether even a role that holds the capability needs a grant.",
        default=_UNDECLARED.approval,
    ),
    "adminOnly": Setting(
        "boolean",
        "Whether only an owner can give it. This is always true of `governance:write` and "
        "`loop:auto_accept`.",
        default=_UNDECLARED.admin_only,
    ),
    "lifeHours": Setting(
        "number",
        "The life of a grant whose request names none. A grant of several capabilities takes the "
        "shortest.",
        default=_UNDECLARED.life_hours,
    ),
    "description": Setting("text", "What the card says of the capability."),
}
_POLICY_EXAMPLE = '{"email:send": {"risk": "dangerous", "approval": true}}'
_SURROGATE_PAIR = re.compile(r"(?i)(?<!\\)\\ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2}")

_OVERRIDES_FOLDER = "templates/"
_OVERRIDABLE = ("cards", "notices")
_JINJA = Environment()

_WIDGET_PATH = re.compile(r"widgets/([^/]+)\.html")
_WIDGET_NAME = re.compile(r"[A-Za-z0-9_-]{1,100}")

CONTEXT_KEYS = {
    "feature": Setting(
        "list",
        "The features whose cards bring in this file. Names must match exactly.",
        required=True,
    ),
    "keep": Setting(
        "number",
        "How many more turns get the file, up to 1,000. A turn that an answer resumes counts.",
        default=0,
    ),
}
_MOST_TURNS_KEPT = 1000


class BrainLoader:
    """Loads the brain as often as it changes. A broken file keeps its last good version."""

    def __init__(self) -> None:
        self._manifests = LastGood[Manifest]()
        self._policies = LastGood[Policy]()
        self._roles = LastGood[Role]()
        self._intents = LastGood[Intent]()
        self._overrides = LastGood[str]()
        self._widgets = LastGood[str]()
        self._contexts = LastGood[FeatureContext]()

    def load(self, files: Files, config: Config, variables: Variables, report: Report) -> Brain:
        manifests = self._manifests.update(
            by_name(files, lambda path: "manifest" if is_manifest(path) else None),
            lambda _, file, own_report: read_manifest(file, own_report),
            report,
        )
        policies = self._policies.update(
            by_name(files, lambda path: "policy" if _is_policy(path) else None),
            lambda _, file, own_report: read_policy(file, own_report),
            report,
        )
        reader = RoleReader(config, variables, role_names(files))
        roles = self._roles.update(by_name(files, role_name), reader.read, report)
        intents = self._intents.update(by_name(files, intent_code), read_intent, report)
        overrides = by_name(files, _override_name)
        return Brain(
            manifest=manifests.get("manifest", Manifest()),
            policy=policies.get("policy", Policy()),
            roles={DEFAULT_ROLE.name: DEFAULT_ROLE, **roles},
            intents={**built_in_intents(), **intents},
            templates=self._overrides.update(overrides, _read_override, report),
            widgets=self._widgets.update(by_name(files, _widget_name), _read_widget, report),
            contexts=self._contexts.update(by_name(files, _context_name), read_context, report),
        )


def is_brain_file(path: str) -> bool:
    readers = (
        is_manifest,
        _is_policy,
        role_name,
        intent_code,
        _override_name,
        _widget_name,
        _context_name,
    )
    return any(reads(path) for reads in readers)


def role_names(files: Files) -> Collection[str]:
    """Broken files count too, so that one mistake is not reported again at each use of the role."""
    return sorted({DEFAULT_ROLE.name, *filter(None, map(role_name, files))})


def _is_policy(path: str) -> bool:
    return path.lower() == "engine-capabilities.json"


def read_policy(file: SavedFile, report: Report) -> Policy | None:
    root = _read_json(file, report)
    if root is None:
        return None
    declared = dict(BUILT_IN_DECLARATIONS)
    for name, value in root.entries().items():
        if name.startswith("$"):  # `$schema`, `$comment`
            continue
        if not is_capability_name(name):
            value.fail(f"A capability's name is {CAPABILITY_NAME_RULE}. Rename it.")
        declared[name] = _read_declaration(name, value)
    return Policy(declared)


def _read_json(file: SavedFile, report: Report) -> Value | None:
    """JSON's parser judges the syntax. YAML's, which reads JSON too, knows each value's line."""
    text = file.text(report)
    if text is None:
        return None
    try:
        is_object = isinstance(json.loads(text), dict)
    except (ValueError, RecursionError) as error:
        cause, line = getattr(error, "msg", "it is too large"), getattr(error, "lineno", 1)
        fix = "Check the commas, quotes and brackets here and just above. JSON has no comments."
        report.error(Place(file.path, line), f"This is not valid JSON: {cause}. {fix}")
        return None
    if not is_object:
        report.error(Place(file.path, 1), f"This must be an object, such as {_POLICY_EXAMPLE}.")
        return None
    as_yaml = _SURROGATE_PAIR.sub(lambda pair: json.loads(f'"{pair[0]}"'), text.replace("\t", " "))
    root = parse_yaml(as_yaml, file.path, report)
    return None if root is None else Value(root, Place(file.path, root.line), report)


def _read_declaration(name: str, value: Value) -> Declaration:
    default = BUILT_IN_DECLARATIONS.get(name, _UNDECLARED)
    fields = value.section(*CAPABILITY_KEYS)
    life_hours = fields["lifeHours"].number(default.life_hours, 0, LONGEST_LIFE_HOURS)
    declaration = Declaration(
        risk=read_risk(fields["risk"]) or default.risk,
        approval=fields["approval"].flag(default.approval),
        admin_only=fields["adminOnly"].flag(default.admin_only),
        life_hours=tidy_hours(life_hours),
        description=fields["description"].text() or default.description,
    )
    if declaration.life_hours == 0:
        fields["lifeHours"].fail("A grant must last some time. Use a number above 0.")
    if default.admin_only and not declaration.admin_only:
        fields["adminOnly"].fail(f"{name} is always admin-only. Remove this key.")
    if name == GOVERN and not declaration.approval:
        fields["approval"].fail(f"{name} always needs a grant. Remove this key.")
    return declaration


def _override_name(path: str) -> str | None:
    """The file's path under `templates/`, if that is where it is."""
    if path.startswith(_OVERRIDES_FOLDER) and not path.endswith("~"):
        return path.removeprefix(_OVERRIDES_FOLDER)
    return None


def _read_override(name: str, file: SavedFile, report: Report) -> str | None:
    built_in = _built_in_macros()
    if name not in built_in:
        advice = suggest(name, built_in)
        report.warn(Place(file.path), f"This overrides no built-in template. {advice}")
        return None
    source = file.text(report)
    if source is None:
        return None
    check_jinja(_JINJA, source, Place(file.path, 1), report)
    if not report.failed:
        _check_macros(_macros(source), built_in[name], file, report)
    return source


def check_jinja(environment: Environment, source: str, start: Place, report: Report) -> None:
    try:
        environment.compile(source)
    except TemplateSyntaxError as error:
        place = Place(start.file, (start.line or 1) + error.lineno - 1)
        report.error(place, f"This is not valid Jinja2: {error.message}")
    except (RecursionError, SyntaxError):
        report.error(start, "This template is nested too deeply. Flatten it.")


def _check_macros(
    theirs: Mapping[str, nodes.Macro],
    ours: Mapping[str, nodes.Macro],
    file: SavedFile,
    report: Report,
) -> None:
    if not theirs:
        advice = "Copy one from the built-in file, and change its words."
        report.warn(Place(file.path), f"This defines no macro, so it changes nothing. {advice}")
    for name, macro in theirs.items():
        # Jinja2 keeps a name that starts with _ private, as for a helper.
        if name not in ours and not name.startswith("_"):
            place = Place(file.path, macro.lineno, name)
            report.warn(place, f"This overrides no built-in macro. {suggest(name, ours)}")


def _macros(source: str) -> dict[str, nodes.Macro]:
    return {macro.name: macro for macro in _JINJA.parse(source).find_all(nodes.Macro)}


@cache
def _built_in_macros() -> Mapping[str, Mapping[str, nodes.Macro]]:
    return {
        f"{folder}/{file.name}": _macros(file.read_text(encoding="utf-8"))
        for folder in _OVERRIDABLE
        for file in files("templates").joinpath(folder).iterdir()
        if file.name.endswith(".j2")
    }


def _widget_name(path: str) -> str | None:
    match = _WIDGET_PATH.fullmatch(path)
    return match[1] if match else None


def _read_widget(name: str, file: SavedFile, report: Report) -> str | None:
    if not _WIDGET_NAME.fullmatch(name):
        advice = "Name it with letters, digits, - and _ only."
        report.warn(Place(file.path), f"No action can open this widget. {advice}")
        return None
    return file.text(report)


def _context_name(path: str) -> str | None:
    """A context is named by its whole path, as two folders may each have a file of one name."""
    return path if path.lower().endswith(".context.md") else None


def read_context(name: str, file: SavedFile, report: Report) -> FeatureContext | None:
    document = read_markdown(file, report, shared=True)
    if document is None:
        return None
    fields = document.settings.section(*CONTEXT_KEYS)
    features = frozenset(filter(None, (word.text() for word in fields["feature"].words())))
    keep = fields["keep"].integer(0, 0, _MOST_TURNS_KEPT)
    if report.failed:
        return None
    if not features:
        # Only a warning: an agent engine that shares the brain may have such files of its own.
        fields["feature"].warn(
            "No card attaches this file. Name a feature in its front matter, as `feature: billing`."
        )
        return None
    if not document.body:
        report.warn(Place(file.path), "This attaches nothing. Write it below the front matter.")
        return None
    return FeatureContext(features, keep, document.body)
