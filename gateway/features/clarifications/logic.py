"""Choosing the form that a clarification shows, and whether anyone needs to be asked."""

from collections.abc import Callable, Sequence

from pydantic.alias_generators import to_camel

from gateway.core.logic.tiers import addressee_of, responders_of_every_stage
from gateway.model.actors import Agent
from gateway.model.asks import Ask
from gateway.model.brain import SOURCE_CHOICE, Brain, Intent, Source
from gateway.model.errors import InvalidInputError
from gateway.model.requests import Request
from gateway.model.settings import Config, Person

# The fields that an ask with an intent may not have. `supersedes` is among them because a
# revision's card quotes the older request, which is in the asker's words.
WORDED_BY_THE_GATEWAY = (
    "title",
    "message",
    "operation",
    "response_schema",
    "actions",
    "supersedes",
)


def intent_of(ask: Ask, agent: Agent | None, brain: Brain) -> Intent | None:
    """The brain's wording for this ask, or None if the ask is not a clarification."""
    if ask.available is not None and ask.intent != SOURCE_CHOICE:
        raise InvalidInputError(f"available is for the intent {SOURCE_CHOICE}.", param="available")
    if ask.intent is None:
        return None
    intent = brain.intents.get(ask.intent)
    if intent is None:
        known = ", ".join(sorted(brain.intents))
        raise InvalidInputError(f"intent must be one of: {known}.", param="intent")
    _refuse_own_wording(ask)
    if ask.intent != SOURCE_CHOICE:
        return intent
    inherited = agent.available if agent else ()
    return _with_source_choice(intent, inherited if ask.available is None else ask.available)


def reason_to_ask_nobody(
    request: Request, config: Config, wants_asking: Callable[[Person], bool]
) -> str | None:
    """Why a new request should take its fallback at once, if it should."""
    payload = request.payload
    if payload.fallback is None:
        return None
    if payload.intent == SOURCE_CHOICE and len(payload.fallback["sources"]) < 2:
        return "There was only one source to choose from."
    people = _would_be_asked(request, config)
    # A setting never answers a request that only a person may answer.
    if request.rules.human_only or not people or any(map(wants_asking, people)):
        return None
    return "Clarifying questions are turned off."


def _refuse_own_wording(ask: Ask) -> None:
    for name in WORDED_BY_THE_GATEWAY:
        if getattr(ask, name) is not None:
            param = to_camel(name)
            message = f"The gateway words a clarification, so it takes no {param}. Leave it out."
            raise InvalidInputError(message, param=param)
    if ask.on_timeout == "default" or ask.default_response:
        message = "A clarification that nobody answers is abandoned, so it takes no default."
        raise InvalidInputError(message, param="defaultResponse")


def _with_source_choice(intent: Intent, sources: Sequence[Source]) -> Intent:
    if not sources:
        message = (
            "There are no sources to choose from. An asking key lists them in available, "
            "on the request or when it registers the agent."
        )
        raise InvalidInputError(message, param="available")
    options = [{"const": source.id, "title": source.label} for source in sources]
    choice = {
        "type": "array",
        "title": "Sources",
        "maxItems": len(options),
        "items": {"oneOf": options},
        "minItems": 1,
        "uniqueItems": True,
    }
    properties = {"sources": choice, **intent.schema["properties"]}
    schema = {**intent.schema, "properties": properties, "required": ["sources"]}
    return Intent(intent.title, schema, fallback={"sources": [source.id for source in sources]})


def _would_be_asked(request: Request, config: Config) -> list[Person]:
    if request.context.business:  # its addressee may be the outside counterpart
        return [config.primary_owner]
    if addressee := addressee_of(request, config):
        return [addressee]
    every_tier = responders_of_every_stage(request)
    return [person for responders in every_tier for person in responders.people(config)]
