"""Running the manual's examples as they are printed."""

import ast
import asyncio
import inspect
import re
import sys
import textwrap
from dataclasses import dataclass
from pathlib import Path

from ruamel.yaml import YAML

from tests.support.frameworks import on_a_thread
from tests.support.gateway import token_of

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]

_FENCED = re.compile(
    r"(?:^ *<!-- example: (?P<mark>[^\n]*?) -->\n)?"
    r"^(?P<fence> *(?:`{3,}|~{3,}))(?P<language>[^\n]*)\n(?P<code>.*?)^(?P=fence)$",
    re.DOTALL | re.MULTILINE,
)


@dataclass(frozen=True)
class Block:
    """A fenced block. `mark` is what an `<!-- example: ... -->` on the line above it says."""

    page: Path
    line: int
    language: str
    code: str
    mark: str

    def __str__(self):
        return f"{self.page.relative_to(ROOT)}:{self.line}"


def blocks_in(page):
    text = page.read_text(encoding="utf-8")
    return [
        Block(
            page,
            line=text.count("\n", 0, found.start("fence")) + 1,
            language=found["language"].strip(),
            code=textwrap.dedent(found["code"]),
            mark=found["mark"] or "",
        )
        for found in _FENCED.finditer(text)
    ]


def prose_of(page):
    return _FENCED.sub("", page.read_text(encoding="utf-8"))


def examples_in(page):
    return [block.code for block in blocks_in(ROOT / "docs" / page) if block.language == "python"]


def example(page, language):
    """The first block in that language of `folder/page.md`, or after `folder/page.md#Heading`."""
    name, _, heading = page.partition("#")
    path = ROOT / "docs" / name
    titles = [line.lstrip("# ") for line in path.read_text(encoding="utf-8").splitlines()]
    start = titles.index(heading) if heading else 0
    return next(it.code for it in blocks_in(path) if it.language == language and it.line > start)


def run_example(page, position, **names):
    """Run a Python fragment in this process, given the names that it takes for granted.

    Returns those with the ones that it has defined. It may `await`.
    """
    code = compile(examples_in(page)[position], page, "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT)

    def run():
        if inspect.iscoroutine(running := eval(code, names)):
            asyncio.run(running)

    on_a_thread(run)
    return names


async def begin_example(gateway, page, position=0):
    """Start one of a page's Python examples with the key `ci`, and return the process."""
    code = examples_in(page)[position]
    env = gateway.env(SAYSO_URL=gateway.url, SAYSO_TOKEN=token_of("ci"))
    return await asyncio.create_subprocess_exec(
        sys.executable, "-c", code, env=env, stdout=asyncio.subprocess.PIPE
    )


def configured_from(page, gateway, **variables):
    """Give the gateway the page's first YAML block as its config, and these variables."""
    gateway.config = {"server": gateway.config["server"], **YAML().load(example(page, "yaml"))}
    lines = [f"{name}={value}\n" for name, value in variables.items()]
    (gateway.folder / ".env").write_text("".join(lines))
    return gateway
