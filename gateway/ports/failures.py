"""How follow-up work fails. The outbox reads these to decide whether and when to try again."""


class DeliveryError(Exception):
    """Trying again may help. The work may have been done all the same, as after a timeout."""

    def __init__(self, message: str, *, retry_after: float = 0) -> None:
        """`retry_after` is the seconds for which its target asks to be left alone."""
        super().__init__(message)
        self.retry_after = retry_after


class NotNowError(DeliveryError):
    """Nothing was done, and nothing will be for this many seconds, as under a flood limit."""

    def __init__(self, message: str, seconds: float) -> None:
        super().__init__(message)
        self.seconds = seconds


class MoreToSendError(Exception):
    """The job has sent something, and goes on at its asker's next turn."""


class UnansweredError(DeliveryError):
    """A post got no answer in time. It has probably landed, and a retry would show it twice."""


class NotStartedError(DeliveryError):
    """A command could not be started, or a webhook did not take its turn."""


class RefusedError(DeliveryError):
    """Trying again cannot help: the chat or message is gone, or the bot may not write there."""


class WebhookGoneError(RefusedError):
    """A webhook answered 410, which asks for no more calls."""


class ChatMovedError(DeliveryError):
    """The chat lives on under another id."""

    def __init__(self, new_id: str) -> None:
        super().__init__(f"The chat moved to {new_id}.")
        self.new_id = new_id
