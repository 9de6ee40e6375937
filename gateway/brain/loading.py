"""Putting the brain together from its files."""

from collections.abc import Collection

from gateway.brain.contexts import context_name, read_context
from gateway.brain.intents import built_in_intents, intent_code, read_intent
from gateway.brain.manifest import is_manifest, read_manifest
from gateway.brain.overrides import override_name, read_override
from gateway.brain.policy import is_policy, read_policy
from gateway.brain.roles import RoleReader, role_name
from gateway.brain.widgets import read_widget, widget_name
from gateway.files.last_good import LastGood
from gateway.files.problems import Report
from gateway.files.snapshot import Files, by_name
from gateway.files.variables import Variables
from gateway.model.brain import DEFAULT_ROLE, Brain, FeatureContext, Manifest, Role
from gateway.model.capabilities import Policy
from gateway.model.intents import Intent
from gateway.model.settings import Config


def is_brain_file(path: str) -> bool:
    readers = (
        is_manifest,
        is_policy,
        role_name,
        intent_code,
        override_name,
        widget_name,
        context_name,
    )
    return any(reads(path) for reads in readers)


def role_names(files: Files) -> Collection[str]:
    """Those of broken files too, so that one mistake is not reported again at each use."""
    return sorted({DEFAULT_ROLE.name, *filter(None, map(role_name, files))})


class BrainLoader:
    """Loads the brain as often as it changes. A broken file keeps its last good version."""

    def __init__(self, config: Config, variables: Variables) -> None:
        self._config = config
        self._variables = variables
        self._manifests = LastGood[Manifest]()
        self._policies = LastGood[Policy]()
        self._roles = LastGood[Role]()
        self._intents = LastGood[Intent]()
        self._overrides = LastGood[str]()
        self._widgets = LastGood[str]()
        self._contexts = LastGood[FeatureContext]()

    def load(self, files: Files, report: Report) -> Brain:
        manifests = self._manifests.update(
            by_name(files, lambda path: "manifest" if is_manifest(path) else None),
            lambda _, file, own_report: read_manifest(file, own_report),
            report,
        )
        policies = self._policies.update(
            by_name(files, lambda path: "policy" if is_policy(path) else None),
            lambda _, file, own_report: read_policy(file, own_report),
            report,
        )
        reader = RoleReader(self._config, self._variables, role_names(files))
        roles = self._roles.update(by_name(files, role_name), reader.read, report)
        intents = self._intents.update(by_name(files, intent_code), read_intent, report)
        overrides = by_name(files, override_name)
        return Brain(
            manifest=manifests.get("manifest", Manifest()),
            policy=policies.get("policy", Policy()),
            roles={DEFAULT_ROLE.name: DEFAULT_ROLE, **roles},
            intents={**built_in_intents(), **intents},
            templates=self._overrides.update(overrides, read_override, report),
            widgets=self._widgets.update(by_name(files, widget_name), read_widget, report),
            contexts=self._contexts.update(by_name(files, context_name), read_context, report),
        )
