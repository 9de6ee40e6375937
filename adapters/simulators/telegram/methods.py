"""The Bot API's methods, for one call by one bot."""

from collections.abc import Awaitable, Callable

from adapters.simulators.telegram import text
from adapters.simulators.telegram.bots import BotAccount
from adapters.simulators.telegram.chats import Chat, Message
from adapters.simulators.telegram.errors import bad_request, conflict
from adapters.simulators.telegram.keyboards import read_keyboard
from adapters.simulators.telegram.params import Params
from adapters.simulators.telegram.photos import check_photo
from adapters.simulators.telegram.protocol import Json
from adapters.simulators.telegram.webhooks import Webhook
from adapters.simulators.telegram.world import World

MAX_CAPTION = 1024
MAX_PRESS_ANSWER = 200
PRESS_ANSWER_DEADLINE = 15


class Methods:
    def __init__(self, world: World, bot: BotAccount, params: Params) -> None:
        self._world = world
        self._bot = bot
        self._params = params

    async def get_me(self) -> Json:
        return self._bot.user.to_json()

    async def get_updates(self) -> list[Json]:
        if self._bot.webhook:
            raise conflict(
                "can't use getUpdates method while webhook is active; "
                "use deleteWebhook to delete the webhook first"
            )
        self._choose_updates()
        number = self._params.number
        return await self._bot.updates.poll(number("offset"), number("limit"), number("timeout"))

    async def set_webhook(self) -> bool:
        url, secret = self._params.text("url"), self._params.text("secret_token")
        if not url:
            return await self.delete_webhook()
        updates = self._bot.updates
        webhook = Webhook(url, secret, updates, self._world.clock)
        self._choose_updates()
        self._drop_updates_if_asked()
        updates.end_long_poll(conflict("terminated by setWebhook request"))
        await self._bot.replace_webhook(webhook)
        return True

    async def delete_webhook(self) -> bool:
        self._drop_updates_if_asked()
        await self._bot.replace_webhook(None)
        return True

    async def get_webhook_info(self) -> Json:
        webhook = self._bot.webhook
        return {
            "url": webhook.url if webhook else "",
            "has_custom_certificate": False,
            "pending_update_count": len(self._bot.updates.pending),
            **(webhook.last_error if webhook else {}),
        }

    async def get_chat(self) -> Json:
        """Telegram describes anyone whom the bot has met, even if it may not write to them."""
        chat_id = self._params.number("chat_id")
        if person := self._world.people.get(chat_id):
            return Chat(person.id, "private", person.username).to_json()
        chat = self._chat()
        return {**chat.to_json(), "permissions": {"can_send_messages": not chat.admins_only}}

    async def get_chat_member(self) -> Json:
        for user, status in self._chat().statuses.items():
            if user.id == self._params.number("user_id"):
                return {"user": user.to_json(), "status": status}
        raise bad_request("member not found")

    async def send_chat_action(self) -> bool:
        self._chat()
        if not self._params.text("action"):
            raise bad_request("wrong parameter action in request")
        return True

    async def send_message(self) -> Json:
        message = self._draft()
        message.text = self._text(too_long="message is too long")
        message.previews_links = self._previews_links()
        return self._post(message)

    async def send_document(self) -> Json:
        return self._post(self._draft_with_file("document"))

    async def send_photo(self) -> Json:
        message = self._draft_with_file("photo")
        check_photo(self._params.uploads["photo"].content)
        message.is_photo = True
        return self._post(message)

    async def edit_message_text(self) -> Json:
        chat = self._chat()
        message = chat.message(self._params.number("message_id"))
        if message is None:
            raise bad_request("message to edit not found")
        if message.author != self._bot.user or message.force_reply:
            raise bad_request("message can't be edited")
        if message.document:
            raise bad_request("there is no text in the message to edit")
        new_text = self._text(too_long="MESSAGE_TOO_LONG")
        keyboard = read_keyboard(self._params.json("reply_markup"))
        self._bot.flood.spend(chat)
        if (new_text, keyboard) == (message.text, message.keyboard):
            raise bad_request(
                "message is not modified: specified new message content and reply markup are "
                "exactly the same as a current content and reply markup of the message"
            )
        message.text, message.keyboard = new_text, keyboard
        message.previews_links = self._previews_links()
        message.extra["edit_date"] = int(self._world.clock.now())
        return message.to_json()

    async def delete_message(self) -> bool:
        chat = self._chat()
        message = chat.message(self._params.number("message_id"))
        if message is None:
            raise bad_request("message to delete not found")
        if not (chat.type == "private" or self._is_admin(chat) or message.author == self._bot.user):
            raise bad_request("message can't be deleted")
        message.deleted = True
        return True

    async def answer_callback_query(self) -> bool:
        query = self._bot.queries.get(self._params.text("callback_query_id"))
        if (
            query is None
            or query.answer is not None
            or self._world.clock.now() > query.pressed_at + PRESS_ANSWER_DEADLINE
        ):
            raise bad_request(
                "query is too old and response timeout expired or query ID is invalid"
            )
        if len(self._params.text("text")) > MAX_PRESS_ANSWER:
            raise bad_request("MESSAGE_TOO_LONG")
        query.answer = self._params.text("text")
        query.alert = self._params.flag("show_alert")
        return True

    async def leave_chat(self) -> bool:
        chat = self._chat()
        if chat.type == "private":
            raise bad_request("chat member status can't be changed in private chats")
        chat.statuses[self._bot.user] = "left"
        return True

    def _choose_updates(self) -> None:
        allowed = self._params.json("allowed_updates")
        if allowed is not None:
            self._bot.updates.allowed = allowed

    def _drop_updates_if_asked(self) -> None:
        if self._params.flag("drop_pending_updates"):
            self._bot.updates.drop_pending()

    def _chat(self) -> Chat:
        if not self._params.text("chat_id"):
            raise bad_request("chat_id is empty")
        return self._world.writable_chat(self._bot, self._params.number("chat_id"))

    def _is_admin(self, chat: Chat) -> bool:
        return chat.statuses[self._bot.user] == "administrator"

    def _draft(self) -> Message:
        chat = self._chat()
        reply_to = self._reply_to(chat)
        markup = self._params.json("reply_markup") or {}
        return Message(
            chat,
            self._bot.user,
            keyboard=read_keyboard(markup),
            force_reply=markup if markup.get("force_reply") else None,
            topic=self._topic(chat, reply_to),
            reply_to=reply_to,
            silent=self._params.flag("disable_notification"),
            protected=self._params.flag("protect_content"),
        )

    def _draft_with_file(self, field: str) -> Message:
        message = self._draft()
        message.document = self._params.uploads.get(field)
        if message.document is None:
            raise bad_request(f"there is no {field} in the request")
        if not message.document.content:
            raise bad_request("file must be non-empty")
        if not message.chat.takes_files and not self._is_admin(message.chat):
            raise bad_request(f"not enough rights to send {field}s to the chat")
        message.text = self._formatted("caption", "caption_entities")
        if len(message.text.plain) > MAX_CAPTION:
            raise bad_request("message caption is too long")
        return message

    def _post(self, message: Message) -> Json:
        if message.chat.admins_only and not self._is_admin(message.chat):
            raise bad_request("not enough rights to send text messages to the chat")
        self._bot.flood.spend(message.chat)
        return self._world.post(message).to_json()

    def _reply_to(self, chat: Chat) -> Message | None:
        reply = self._params.json("reply_parameters")
        if not reply:
            return None
        message = chat.message(reply["message_id"])
        if message is None and not reply.get("allow_sending_without_reply"):
            raise bad_request("message to be replied not found")
        if message and "quote" in reply:
            text.check_quote(message.text, reply["quote"], reply.get("quote_entities", []))
        return message

    def _topic(self, chat: Chat, reply_to: Message | None) -> int | None:
        topic = self._params.number("message_thread_id") or (reply_to.topic if reply_to else None)
        if not chat.forum or not topic:
            return None
        if topic not in chat.topics:
            raise bad_request("message thread not found")
        if chat.topics[topic].closed:
            raise bad_request("TOPIC_CLOSED")
        return topic

    def _formatted(self, field: str, entities_field: str) -> text.Text:
        entities = self._params.json(entities_field) or []
        formatted = text.sent(self._params.text(field), self._params.text("parse_mode"), entities)
        if any(each.user and each.user not in self._world.people for each in formatted.entities):
            raise bad_request("user not found")
        return formatted

    def _text(self, too_long: str) -> text.Text:
        formatted = self._formatted("text", "entities")
        if not formatted.plain:
            raise bad_request("message text is empty")
        if len(formatted.plain) > text.MAX_TEXT:
            raise bad_request(too_long)
        return formatted

    def _previews_links(self) -> bool:
        options = self._params.json("link_preview_options") or {}
        return not (options.get("is_disabled") or self._params.flag("disable_web_page_preview"))


METHODS: dict[str, Callable[[Methods], Awaitable[object]]] = {
    "getMe": Methods.get_me,
    "getUpdates": Methods.get_updates,
    "setWebhook": Methods.set_webhook,
    "deleteWebhook": Methods.delete_webhook,
    "getWebhookInfo": Methods.get_webhook_info,
    "getChat": Methods.get_chat,
    "getChatMember": Methods.get_chat_member,
    "sendChatAction": Methods.send_chat_action,
    "sendMessage": Methods.send_message,
    "sendDocument": Methods.send_document,
    "sendPhoto": Methods.send_photo,
    "editMessageText": Methods.edit_message_text,
    "leaveChat": Methods.leave_chat,
    "deleteMessage": Methods.delete_message,
    "answerCallbackQuery": Methods.answer_callback_query,
}
