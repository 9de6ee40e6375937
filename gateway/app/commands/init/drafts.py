"""The config's bots as drafts: which settings are empty, and the variable that would fill each."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from adapters.registry import PLATFORMS
from gateway.infra.config.files import SavedFile, read_dotenv
from gateway.infra.config.problems import ProblemsError, Report
from gateway.infra.config.values import Value, read_yaml
from gateway.infra.config.variables import NAME, Variables
from gateway.infra.config.yaml_tree import Scalar
from gateway.model.errors import StartupError
from gateway.model.settings import Bot
from gateway.ports.setup import Setup
from gateway.ports.surface import Platform

_ONE_VARIABLE = re.compile(rf"\$\{{({NAME})(:-)?\}}")


@dataclass(frozen=True)
class Slot:
    """One setting of the config, and the variable that would fill it."""

    where: str
    value: str = field(repr=False)
    variable: str | None

    def check_fillable(self) -> str:
        if self.value:
            name = self.variable or self.where
            raise StartupError(
                f"{name} is set already, and init overwrites nothing. To change it, take it out "
                "of .env, the environment or config.yaml, and run this again."
            )
        if self.variable is None:
            raise StartupError(
                f"config.yaml takes {self.where} from no variable, and init changes only .env. "
                "Set it there to ${SOME_NAME:-}, and run this again."
            )
        return self.variable


@dataclass
class BotDraft:
    """A bot of the config, with what is about to be added to `.env` for it."""

    name: str
    platform: Platform
    setup: Setup
    slots: Mapping[str, Slot]  # by the bot's key
    owner: Slot  # the first owner's id on this platform
    variables: dict[str, str] = field(default_factory=dict, repr=False)

    def value(self, key: str) -> str:
        slot = self.slots[key]
        return slot.value or self.variables.get(slot.variable or "", "")

    def fill(self, slot: Slot, value: str) -> None:
        if value != slot.value:
            self.variables[slot.check_fillable()] = value

    @property
    def bot(self) -> Bot:
        platform = self.platform
        return Bot(
            name=self.name,
            platform=platform.name,
            token=self.value("token"),
            mode=self.value("mode").lower() or platform.modes[0],
            api_url=self.value("apiUrl") or platform.default_api_url,
            credentials={key: self.value(key) for key in platform.credentials},
        )


class DraftConfig:
    """A config that may still lack its tokens, which the strict reader would refuse."""

    def __init__(self, config: Path, dotenv: Path) -> None:
        report = Report()
        variables = Variables.load(read_dotenv(dotenv), report)
        if any(problem.is_error for problem in report.problems):
            raise ProblemsError(report.problems)  # what it holds might be set a second time
        root = read_yaml(SavedFile.read(config), report, variables)
        if root is None:
            raise ProblemsError(report.problems)
        self._sections = root.section("brain", "people", "bots")

    @property
    def brain(self) -> str:
        return self._sections["brain"].text()

    @property
    def has_paired_bot(self) -> bool:
        return any(draft.value("token") and draft.owner.value for draft in self.drafts())

    def drafts(self) -> list[BotDraft]:
        """One for each bot whose platform can pair, in the config's order."""
        owner, drafts = self._first_owner(), []
        for item in self._sections["bots"].items():
            platform = PLATFORMS.get(item.section("platform")["platform"].text().lower())
            if platform and platform.setup:
                fields = item.section("name", "token", "mode", "apiUrl", *platform.credentials)
                name = fields["name"].text()
                slots = {
                    key: _slot_of(it, f"`{key}` of the bot {name}") for key, it in fields.items()
                }
                account = _slot_of(owner[platform.name], f"`{platform.name}` of the first owner")
                drafts.append(BotDraft(name, platform, platform.setup, slots, account))
        return drafts

    def _first_owner(self) -> Mapping[str, Value]:
        keys, people = ("owner", *PLATFORMS), self._sections["people"]
        listed = (item.section(*keys) for item in people.items())
        nobody = replace(people, node=None).section(*keys)
        return next((person for person in listed if person["owner"].flag(False)), nobody)


def _slot_of(value: Value, where: str) -> Slot:
    typed = value.node.text.strip() if isinstance(value.node, Scalar) else ""
    reference = _ONE_VARIABLE.fullmatch(typed)
    return Slot(where, value.text(), reference[1] if reference else None)
