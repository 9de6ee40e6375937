"""Reading who is in a user group."""

from adapters.slack.api import SlackApi
from gateway.model.settings import Bot
from gateway.ports.failures import DeliveryError

_METHOD = "usergroups.users.list"


async def members_of(bot: Bot, group: str) -> frozenset[str]:
    """It has a client of its own, so that a missing scope does not stop the bot's cards."""
    api = SlackApi(bot)
    async with api.keeping_connections():
        with api.calling(_METHOD):
            users = (await api.client.usergroups_users_list(usergroup=group)).get("users")
    if not isinstance(users, list):
        raise DeliveryError(f"Slack's answer to {_METHOD} had no list of members.")
    return frozenset(users)
