"""Telegram's own failures."""

from adapters.simulators import faults
from adapters.simulators.telegram.errors import bad_gateway, too_many_requests


class Faults(faults.Faults):
    def __init__(self) -> None:
        super().__init__(bad_gateway, too_many_requests)
