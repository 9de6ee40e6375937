"""The kinds of request. Each says what it takes, what its card holds and what an answer means."""

from collections.abc import Mapping

from gateway.kinds.approval import Approval
from gateway.kinds.base import Kind
from gateway.kinds.question import Questions

KINDS: Mapping[str, Kind] = {kind.name: kind for kind in (Approval(), Questions())}
