"""Released, and so kept: a filter that hides a bot's token in the libraries' logs.

The gateway itself redacts its whole log, through `gateway.text.log_secrets`.
"""

import logging

from gateway.text.log_secrets import LogSecrets

TALKATIVE_LOGGERS = ("httpx", "telegram.Bot", "telegram.request.BaseRequest")


class Redactor(LogSecrets, logging.Filter):
    def __init__(self) -> None:
        LogSecrets.__init__(self)
        logging.Filter.__init__(self)

    def hide(self, *secrets: str) -> None:
        super().hide(*secrets)
        for name in TALKATIVE_LOGGERS:
            logging.getLogger(name).addFilter(self)

    def filter(self, record: logging.LogRecord) -> bool:
        record.msg, record.args = self.redact(record.getMessage()), None
        return True


REDACTOR = Redactor()
