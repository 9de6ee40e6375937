"""A case that is made up from flags or JSON."""

import argparse
from dataclasses import replace
from typing import Any

from pydantic.alias_generators import to_camel

from gateway.app.commands.dry_run.cases import Case
from gateway.app.commands.dry_run.options import ASK_OPTIONS, ASKER_OPTIONS
from gateway.app.commands.dry_run.records import Records
from gateway.core.http.bodies import as_shape, check_nesting
from gateway.core.logic.limits import role_named
from gateway.flows.prepare_request import RequestBuilder
from gateway.infra.config.problems import suggest
from gateway.infra.text.redaction import Redactor
from gateway.model import clock
from gateway.model.actors import Agent, Ancestor, KeyActor
from gateway.model.asks import Ask
from gateway.model.brain import DEFAULT_ROLE, Brain
from gateway.model.capabilities import OUR_CAPABILITIES
from gateway.model.errors import InvalidInputError
from gateway.model.requests import CLAIMABLE_KIND
from gateway.model.settings import LOCAL_KEY, Config, Key
from gateway.model.tokens import AGENT_ID_PREFIX

# It has no limits, and no rule names it.
ANY_KEY = Key("", "")

_UNTITLED = "Untitled"


def fields_given(args: argparse.Namespace, sent: dict[str, Any]) -> dict[str, Any]:
    """The JSON that was sent, with the flags added. It may name its asker, as an example does."""
    given = {name: getattr(args, name) for name in (*ASK_OPTIONS, *ASKER_OPTIONS)}
    given = {name: value for name, value in given.items() if value is not None}
    call = {"name": args.call, "arguments": args.arguments}
    if call := {name: value for name, value in call.items() if value is not None}:
        given["call"] = call
    if args.metadata:
        given["metadata"] = {name: value for part in args.metadata for name, value in part.items()}
    fields = dict(sent)
    for field, value in given.items():
        name = field if field in sent else to_camel(field)
        has_parts = isinstance(value, dict) and isinstance(fields.get(name), dict)
        fields[name] = fields[name] | value if has_parts else value
    return fields


def made_up_case(
    fields: dict[str, Any], has_parent: bool, config: Config, brain: Brain, records: Records
) -> Case:
    key_name, agent_name, role_name, gate = (_text(fields, name) for name in ASKER_OPTIONS)
    ask = _ask_from({name: value for name, value in fields.items() if name not in ASKER_OPTIONS})
    if role_name and role_name not in brain.roles:
        raise InvalidInputError(
            f"--role {role_name} is not known. {suggest(role_name, brain.roles)}"
        )
    if gate and gate not in config.gates:
        raise InvalidInputError(f"--gate {gate} is not known. {suggest(gate, config.gates)}")
    key, agent = _key_named(key_name, config), None
    if ask.agent_id and ask.agent_id.startswith(AGENT_ID_PREFIX):
        agent = records.agent(ask.agent_id)
    elif agent_name or role_name or has_parent:
        agent = _made_up_agent(agent_name, role_name or key.role, key, has_parent)
    # What an agent has from its record is given by flags here, so its key asks for it.
    asking_key = replace(key, model=False) if agent else key
    asker = KeyActor(asking_key, role_named(brain, key.role), frozenset(OUR_CAPABILITIES))
    older = records.request(ask.supersedes) if ask.supersedes else None
    redactor = Redactor(config.secrets)
    builder = RequestBuilder(asker, agent, config, brain, redactor, older, gate or None)
    return Case(builder, builder.word(ask), clock.now())


def _text(fields: dict[str, Any], name: str) -> str:
    text = fields.get(name) or ""
    if not isinstance(text, str):
        raise InvalidInputError(f"{name} must be a name, in quotes.", param=name)
    return text


def _ask_from(fields: dict[str, Any]) -> Ask:
    """Where no words were given, some are made up."""
    for name, value in fields.items():
        check_nesting(value, name, depth=2)
    if "intent" not in fields:
        fields.setdefault("kind", "question" if "questions" in fields else CLAIMABLE_KIND)
    if fields.get("kind") == "question":
        fields.setdefault("questions", [{"question": _UNTITLED}])
    elif fields.get("kind") == CLAIMABLE_KIND:
        fields.setdefault("title", _UNTITLED)
    return as_shape(fields, Ask)


def _key_named(name: str, config: Config) -> Key:
    keys = _asking_keys(config)
    if not name:  # rules may tell keys apart, so take the only one that could ask
        return next(iter(keys.values())) if config.rules and len(keys) == 1 else ANY_KEY
    if (name := name.removeprefix("key:")) not in keys:
        raise InvalidInputError(f"--key {name} is not known. {suggest(name, keys)}")
    return keys[name]


def _asking_keys(config: Config) -> dict[str, Key]:
    return {key.name: key for key in config.keys or [Key(LOCAL_KEY, "")] if key.asks}


def _made_up_agent(name: str, role: str, key: Key, has_parent: bool) -> Agent:
    parent = Ancestor(agent_id="parent", name="parent", role=DEFAULT_ROLE.name)
    return Agent(
        id=name,
        name=name,
        role=role,
        owner=key.name,
        tree=name,
        created_at=clock.now(),
        lineage=(parent,) if has_parent else (),
        key_role=key.role if key.model else None,
    )
