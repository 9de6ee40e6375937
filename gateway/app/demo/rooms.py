"""The demo's people, its words, and a simulated chat as its members see it on any platform."""

import tomllib
from abc import ABC, abstractmethod
from dataclasses import dataclass
from importlib.resources import files

BOT = "Sayso"

FILES = files("templates").joinpath("demo")
WORDS = tomllib.loads(FILES.joinpath("story.toml").read_text(encoding="utf-8"))


class MoveError(Exception):
    """The move cannot be made as things stand. The message tells the visitor why."""


@dataclass(frozen=True)
class Player:
    name: str
    part: str


OWNER = Player("Ada", "owner")
COLLEAGUE = Player("Cleo", "colleague")
STRANGER = Player("Sam", "stranger")  # in both chats, but not in the gateway's config
CAST = (OWNER, COLLEAGUE, STRANGER)


@dataclass(frozen=True)
class Run:
    text: str
    styles: tuple[str, ...] = ()


@dataclass(frozen=True)
class Paragraph:
    kind: str  # text, quote, code or aside
    runs: tuple[Run, ...]

    @property
    def text(self) -> str:
        return "".join(run.text for run in self.runs)


@dataclass(frozen=True)
class Button:
    label: str
    data: str
    style: str


@dataclass(frozen=True)
class File:
    name: str
    content: bytes
    is_image: bool


@dataclass(frozen=True)
class Post:
    id: str
    author: str
    paragraphs: tuple[Paragraph, ...]
    buttons: tuple[tuple[Button, ...], ...] = ()
    parent: str | None = None  # the post that it replies to
    only_for: str | None = None  # the one person who sees it
    file: File | None = None

    @property
    def lines(self) -> list[str]:
        return [line for each in self.paragraphs for line in each.text.splitlines() if line]

    def line_with(self, words: str) -> str | None:
        return next((line for line in self.lines if words in line), None)


class Room(ABC):
    name: str
    """Its platform's name, and its bot's."""

    def __init__(self) -> None:
        self._arrivals: dict[str, int] = {}

    @abstractmethod
    def bot_config(self) -> dict[str, str]: ...

    @abstractmethod
    def account_of(self, player: Player) -> str: ...

    @abstractmethod
    async def press(self, player: Player, post_id: str, data: str) -> None: ...

    @abstractmethod
    def reply(self, player: Player, post_id: str, text: str) -> None: ...

    @abstractmethod
    def _read(self) -> list[Post]:
        """All that the simulator holds: the chat's messages, and then the private notices."""

    def posts(self) -> list[Post]:
        """In the order that they were first seen, as a private notice carries no time."""
        posts = self._read()
        for post in posts:
            self._arrivals.setdefault(post.id, len(self._arrivals))
        return sorted(posts, key=lambda post: self._arrivals[post.id])

    def posts_about(self, words: str) -> list[Post]:
        """What the bot has said to everyone, with these words in it."""
        public = [post for post in self.posts() if post.author == BOT and not post.only_for]
        return [post for post in public if post.line_with(words) and not post.file]

    def file_of(self, post_id: str) -> File | None:
        return next((post.file for post in self._read() if post.id == post_id), None)

    def open_card(self, words: str) -> Post:
        for post in reversed(self.posts_about(words)):
            if post.buttons:
                return post
        raise MoveError(f"There is no open card for that in {self.name.title()} just now.")


def plain(text: str) -> tuple[Paragraph, ...]:
    return (Paragraph("text", (Run(text),)),)
