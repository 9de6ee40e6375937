"""Turning Ctrl-C and its relatives into an exception, so that a card can be withdrawn first."""

import signal
from types import FrameType


class Interrupted(BaseException):
    def __init__(self, signal_number: int) -> None:
        super().__init__(signal_number)
        self.signal_number = signal_number


def raise_on_first_signal() -> None:
    numbers = [signal.SIGINT, signal.SIGTERM]
    # A closed terminal ends the wait too, unless nohup said to carry on.
    if hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) is not signal.SIG_IGN:
        numbers.append(signal.SIGHUP)
    interrupted = False

    def interrupt(number: int, frame: FrameType | None) -> None:
        # Wrappers such as timeout(1) deliver a signal twice. The second must not cut the
        # withdrawal short, which has a time limit of its own.
        nonlocal interrupted
        if not interrupted:
            interrupted = True
            raise Interrupted(number)

    for number in numbers:
        signal.signal(number, interrupt)
