"""Running the manual's examples as they are printed."""

import asyncio
import re
import sys
from pathlib import Path

from tests.support.gateway import token_of

ROOT = Path(__file__).parents[2]


def examples_in(page):
    text = (ROOT / "docs" / page).read_text(encoding="utf-8")
    return re.findall(r"^```python\n(.*?)^```", text, re.DOTALL | re.MULTILINE)


async def begin_example(gateway, page, position=0):
    """Start one of a page's Python examples with the key `ci`, and return the process."""
    code = examples_in(page)[position]
    env = gateway.env(SAYSO_URL=gateway.url, SAYSO_TOKEN=token_of("ci"))
    return await asyncio.create_subprocess_exec(
        sys.executable, "-c", code, env=env, stdout=asyncio.subprocess.PIPE
    )
