"""Kinds are listed by hand in a few places, and none of those lists may miss one.

The list for hooks' filters is checked in tests/hooks/test_loading.py, and the MCP tools in
tests/gateway/frontends/mcp/test_every_tool.py.
"""

import importlib
import inspect
import pkgutil
from importlib.resources import files

from gateway.core import kinds
from gateway.core.kinds import KINDS
from gateway.core.kinds.base import Kind
from gateway.frontends.inbox.answers import _READERS


def test_every_kind_that_is_defined_is_registered():
    defined = set()
    for module in pkgutil.iter_modules(kinds.__path__, f"{kinds.__name__}."):
        classes = inspect.getmembers(importlib.import_module(module.name), inspect.isclass)
        defined |= {it for _, it in classes if issubclass(it, Kind) and it is not Kind}

    assert defined == {type(kind) for kind in KINDS.values()}


def test_the_inbox_can_draw_every_kind():
    partials = {it.name for it in (files("templates") / "inbox/request/kinds").iterdir()}

    assert partials >= {f"{name}.html" for name in KINDS}


def test_the_inbox_reads_an_answer_to_every_kind_that_takes_one():
    assert set(_READERS) == {name for name, kind in KINDS.items() if not kind.completed_by_asker}
