"""The hook's last time limit, which takes half a minute to pass in a real run."""

import signal

import pytest

from sayso.claude_code.hook import _set_alarm


def test_the_withdrawal_that_follows_the_alarm_has_a_limit_too():
    handler, timer = signal.getsignal(signal.SIGALRM), signal.getitimer(signal.ITIMER_REAL)
    try:
        _set_alarm(3600)
        with pytest.raises(RuntimeError, match="ran out of time"):
            signal.raise_signal(signal.SIGALRM)
        assert 0 < signal.alarm(0) < 30
    finally:
        signal.signal(signal.SIGALRM, handler)
        signal.setitimer(signal.ITIMER_REAL, *timer)
