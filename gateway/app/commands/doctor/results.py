"""What the checks found, and how it is shown."""

from dataclasses import dataclass
from enum import StrEnum

from gateway.infra.text.redaction import LOG_SECRETS
from gateway.infra.text.units import findings
from gateway.ports.setup import Finding, Level
from sayso.cli.terminal import one_line, print_json, print_text

_MARKS = {Level.OK: "ok", Level.SKIPPED: "skip", Level.WARNING: "warn", Level.FAILURE: "FAIL"}


class Check(StrEnum):
    """In the order in which they are shown."""

    CONFIG = "config"
    BRAIN = "brain"
    DATABASE = "database"
    GATEWAY = "gateway"
    CONFIG_IN_FORCE = "config_in_force"
    TOKENS = "tokens"
    SCOPES = "scopes"
    POLLER = "poller"
    CHATS = "chats"
    GROUPS = "groups"
    SYSTEM_MESSAGES = "system_messages"
    COMMANDS = "commands"
    GATES = "gates"
    STUCK_WORK = "stuck_work"
    REPLIES = "replies"
    CLAUDE_CODE = "claude_code"


_TITLES = {Check.CLAUDE_CODE: "Claude Code"}


@dataclass(frozen=True)
class _Result:
    check: Check
    subject: str | None  # a bot, a chat, a hook or a role
    status: Level
    message: str

    def __str__(self) -> str:
        title = _TITLES.get(self.check) or self.check.replace("_", " ").capitalize()
        subject = f"{self.subject}: " if self.subject else ""
        return f"{_MARKS[self.status]:<6}{title:<17}{one_line(subject + self.message)}"


class Results:
    def __init__(self) -> None:
        self._all: list[_Result] = []

    def add(self, check: Check, *findings: Finding, subject: str | None = None) -> None:
        for finding in findings:
            message = LOG_SECRETS.redact(finding.message)
            self._all.append(_Result(check, subject, finding.level, message))

    def has(self, check: Check) -> bool:
        return any(result.check is check for result in self._all)

    @property
    def failed(self) -> bool:
        return self._count(Level.FAILURE) > 0

    def show(self, *, as_json: bool) -> None:
        in_order = [result for check in Check for result in self._all if result.check is check]
        if as_json:
            print_json({"ok": not self.failed, "checks": [vars(result) for result in in_order]})
            return
        counts = {level.value: self._count(level) for level in (Level.FAILURE, Level.WARNING)}
        print_text("\n".join([*map(str, in_order), findings(counts)]))

    def _count(self, level: Level) -> int:
        return sum(result.status is level for result in self._all)
