"""Keeping what people write out of the logs."""

import logging
import traceback

# Below WARNING, Bolt and the SDK log whole requests and frames.
sdk_log = logging.getLogger("adapters.slack.sdk")
sdk_log.setLevel(logging.WARNING)

# The socket client's errors quote its URL, which is a credential. We report failures ourselves.
socket_log = logging.getLogger("adapters.slack.sdk.socket")
socket_log.setLevel(logging.CRITICAL)


def describe(error: BaseException) -> str:
    """The type and the place, without the message: a database's error quotes its parameters."""
    return f"{type(error).__name__}\n{''.join(traceback.format_tb(error.__traceback__))}".rstrip()
