"""Waiting in a storm, where a retry's back-off can be long."""

from functools import partial

from tests.support import waiting

until = partial(waiting.until, patience=100)
