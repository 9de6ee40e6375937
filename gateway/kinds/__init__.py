"""The kinds of request. Each says what it takes, what its card holds and what an answer means."""

from collections.abc import Mapping

from gateway.kinds.admission import Admission
from gateway.kinds.approval import Approval
from gateway.kinds.base import Kind
from gateway.kinds.grant_request import GrantRequest
from gateway.kinds.input import Input
from gateway.kinds.question import Questions
from gateway.kinds.sign_in import SignIn

_ALL: tuple[Kind, ...] = (Approval(), Questions(), Input(), GrantRequest(), Admission(), SignIn())
KINDS: Mapping[str, Kind] = {kind.name: kind for kind in _ALL}
