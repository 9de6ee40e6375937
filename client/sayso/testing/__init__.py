"""A scripted person for your own tests. In pytest, ask for the fixture `sayso_person`."""

from sayso.testing.gateways import Access
from sayso.testing.person import ScriptedPerson

__all__ = ["Access", "ScriptedPerson"]
