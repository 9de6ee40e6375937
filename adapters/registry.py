"""The platforms that a config may name."""

from adapters.slack import SLACK
from adapters.telegram import TELEGRAM

PLATFORMS = {platform.name: platform for platform in (TELEGRAM, SLACK)}
