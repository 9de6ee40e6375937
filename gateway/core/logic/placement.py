"""Which chats a request's card goes to, and where it goes instead if one refuses it."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from gateway.core.logic.tiers import Responders, addressee_of, current_responders, is_delegated
from gateway.model.chats import Chat, Destination
from gateway.model.requests import Request
from gateway.model.routes import ADDRESSEE, OWNERS, Audience, Stage
from gateway.model.settings import Bot, Config, Person


@dataclass(frozen=True, slots=True)
class Placement:
    request: Request
    config: Config
    chief_role: str

    def destinations(self) -> list[Destination]:
        """Where the current stage's card goes. With none, the request is only in the inbox."""
        responders = current_responders(self.request)
        people = responders.people(self.config)
        if not people:
            return []
        found = [
            destination
            for usual in self._places_of(responders.stage, people)
            for destination in self._unless_away(usual, responders)
        ]
        for person in people:  # a backup may not be in the tier's chat
            if responders.stood_in_for(person):
                found += self._direct_message(person)
        return list({(it.chat, it.waits_for): it for it in found}.values())

    def detours(self, meant_for: Chat, reason: str) -> list[Destination]:
        """Where the card falls back to when its own chat refuses it."""
        person = _sole_reader_of(meant_for, self.request, self.config)
        if person is None and self._is_only_for_those_named:
            return [replace(it, detour=it.detour or reason) for it in self._to_each_person()]
        return self._detours(person, reason)

    @property
    def _is_only_for_those_named(self) -> bool:
        """Then no group sees its card but the one that the operator chose for it."""
        stage = current_responders(self.request).stage
        return is_delegated(self.request) and OWNERS not in stage.to

    def _to_each_person(self) -> list[Destination]:
        people = current_responders(self.request).people(self.config)
        found = (it for person in people for it in self._direct_message(person))
        return list({(it.chat, it.waits_for): it for it in found}.values())

    def _places_of(self, stage: Stage, people: Iterable[Person]) -> list[Destination]:
        if stage.audience is Audience.LAST_RESORT and OWNERS in stage.to:
            return self._hitl_chats()
        if stage.chat:
            return self._named_chat(Chat.parse(stage.chat))
        if self._is_only_for_those_named:
            return self._to_each_person()
        found = self._usual_place() if OWNERS in stage.to or ADDRESSEE in stage.to else []
        for person in people:
            if not (person.targets - {OWNERS}).isdisjoint(stage.to):
                found += self._direct_message(person)
        return found

    def _unless_away(self, usual: Destination, responders: Responders) -> list[Destination]:
        """A card for the DM of someone who is away goes to those who are present, if anyone is."""
        reader = person_of_dm(usual.chat, self.config)
        if reader is None or not reader.away:
            return [usual]
        present = [
            it for it in responders.present(self.config) if not is_outsider(self.request, it)
        ]
        takers = [it for it in present if it.name == reader.backup] or present
        instead = [it for taker in takers for it in self._in_place_of(reader, taker)]
        # Someone who is away may still be at work with an agent, and waiting for it there.
        return [usual, *instead] if self._is_source(usual.chat) or not instead else instead

    def _in_place_of(self, absent: Person, person: Person) -> list[Destination]:
        return [
            replace(it, names_source=True, detour=it.detour or f"{absent.name} is away.")
            for it in self._direct_message(person)
        ]

    def _usual_place(self) -> list[Destination]:
        """The first case that matches wins."""
        context = self.request.context
        owner = self.config.primary_owner
        addressee = self._addressee
        if context.business:
            bots = (
                self._source_bot() if self._source else self._persona_bots() or self._chief_bots()
            )
            return self._direct(owner, bots) or self._unreachable(owner.name)
        if self._is_for_an_owner_elsewhere:
            return self._hitl_chats()
        if self._source:
            return self._named_chat(self._source)
        if addressee:
            # Owners would never see a card in the DM of someone whom the tier leaves out.
            is_asked = current_responders(self.request).names(addressee)
            return self._direct_message(addressee) if is_asked else self._hitl_chats()
        if personas := self._persona_bots():
            return self._direct(owner, personas) or self._unreachable(owner.name)
        return self._hitl_chats()

    def _detours(self, person: str | None, reason: str) -> list[Destination]:
        """A group is told only that a card waits for `person`, never what the card says."""
        return [
            Destination(
                to.chat,
                names_source=True,
                detour=reason,
                waits_for=None if is_direct(to.chat, self.config) else person,
            )
            for to in self._hitl_chats()
        ]

    @property
    def _source(self) -> Chat | None:
        chat = self.request.context.chat
        return Chat.parse(chat) if chat else None

    @property
    def _addressee(self) -> Person | None:
        return addressee_of(self.request, self.config)

    @property
    def _is_for_an_owner_elsewhere(self) -> bool:
        addressee = self._addressee
        return self.request.rules.owners_only and addressee is not None and not addressee.owner

    def _named_chat(self, chat: Chat) -> list[Destination]:
        bot = self.config.bot(chat.bot)
        if bot is None or not bot.on:
            return self.detours(chat, f"The bot {chat.bot} is off.")
        if found := self._destinations([chat]):
            return found
        return self._to_each_person() if self._is_only_for_those_named else self._hitl_chats()

    def _direct_message(self, person: Person) -> list[Destination]:
        return (
            self._direct(person, self._persona_bots())
            or self._direct(person, self._chief_bots())
            or self._unreachable(person.name)
        )

    def _unreachable(self, name: str) -> list[Destination]:
        return self._detours(name, f"No bot that is on can send {name} a direct message.")

    def _hitl_chats(self) -> list[Destination]:
        return self._destinations(system_chats(self.config, self.chief_role))

    def _direct(self, person: Person, bots: Iterable[Bot]) -> list[Destination]:
        return self._destinations(filter(None, (_direct_chat(bot, person) for bot in bots)))

    def _destinations(self, chats: Iterable[Chat]) -> list[Destination]:
        business = bool(self.request.context.business)
        names_source = business or self._is_for_an_owner_elsewhere
        return [
            Destination(chat, names_source)
            for chat in chats
            if not (business and self._is_source(chat))
        ]

    def _is_source(self, chat: Chat) -> bool:
        """Compares ids alone, as the same outsider would see another bot or thread there."""
        return self._source is not None and self._source.id == chat.id

    def _source_bot(self) -> list[Bot]:
        bot = self.config.bot(self._source.bot) if self._source else None
        return [bot] if bot and bot.on else []

    def _chief_bots(self) -> list[Bot]:
        return _bots_running(self.chief_role, self.config, self.chief_role)

    def _persona_bots(self) -> list[Bot]:
        role = self.request.context.role
        if not role or role == self.chief_role:
            return []
        return _bots_running(role, self.config, self.chief_role)


def system_chats(config: Config, chief_role: str) -> list[Chat]:
    """Where a card goes that has no chat of its own: each platform's HITL chat."""
    bots = _bots_running(chief_role, config, chief_role)
    chats = (bot.hitl_chat or _direct_chat(bot, config.primary_owner) for bot in bots)
    return [chat for chat in chats if chat]


def person_of_dm(chat: Chat, config: Config) -> Person | None:
    """The listed person whose DM this is, if it is one. A DM's id is its person's user id."""
    bot = config.bot(chat.bot)
    return config.listed(f"{bot.platform}:{chat.id}") if bot else None


def is_direct(chat: Chat, config: Config) -> bool:
    """A DM is addressed by its person's user id, which no group has, or by an id of its own."""
    bot = config.bot(chat.bot)
    if bot is None:
        return False
    is_a_listed_persons = person_of_dm(chat, config) is not None
    return is_a_listed_persons or config.platforms[bot.platform].is_direct(chat.id)


def is_outsider(request: Request, person: Person) -> bool:
    """The addressee of a `business` request may be the outside counterpart whom it is about."""
    context = request.context
    return bool(context.business) and not person.owner and context.addressee in person.aliases


def hides_values_in(chat: Chat, request: Request, config: Config) -> bool:
    """What someone enters for a clarification is not drawn on a group's card."""
    return request.payload.intent is not None and not is_direct(chat, config)


def _sole_reader_of(chat: Chat, request: Request, config: Config) -> str | None:
    """A name for the one person who reads a DM. None for a group."""
    bot = config.bot(chat.bot)
    if bot is None or not is_direct(chat, config):
        return None
    if config.platforms[bot.platform].check_user(chat.id):  # it is the DM's own id
        return request.context.addressee or str(chat)
    return config.account_holder(bot.platform, chat.id).name


def _bots_running(role: str, config: Config, chief_role: str) -> list[Bot]:
    """The first bot with this role on each platform."""
    by_platform: dict[str, Bot] = {}
    for bot in config.bots:
        if bot.on and (bot.role or chief_role) == role:
            by_platform.setdefault(bot.platform, bot)
    return list(by_platform.values())


def _direct_chat(bot: Bot, person: Person) -> Chat | None:
    user = person.accounts.get(bot.platform)
    return Chat(bot.name, user) if user else None
