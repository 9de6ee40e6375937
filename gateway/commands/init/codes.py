"""The one-time code by which the owner proves which account is theirs."""

import asyncio
import hmac
import re
import secrets
import textwrap

from gateway.model.errors import StartupError
from gateway.ports.setup import Pairing
from sayso.cli.terminal import one_line, print_text

# 60 bits that can be typed on a phone: nothing here looks like anything else.
_ALPHABET = "0123456789ABCDEFGHJKMNPQRSTVWXYZ"
_LENGTH = 12


async def await_owner(pairing: Pairing, seconds: int) -> str:
    """The user who sends the code in a private chat, within this time."""
    code = _invite(pairing)
    print_text(f"Waiting up to {seconds} s. Whoever sends the code becomes the owner.")
    try:
        async with asyncio.timeout(seconds):
            while True:
                heard = await pairing.hear()
                if heard.private and heard.user:
                    if _is_the_code(heard.text, code):
                        print_text(f"The code came from {one_line(heard.name)}.")
                        return heard.user
                    print_text(f"{one_line(heard.name)} sent something else. Still waiting.")
                elif _plain(code) in _plain(heard.text):
                    print_text("Others may have seen that code, so it is void. Here is a new one.")
                    code = _invite(pairing)
    except TimeoutError:
        raise StartupError("The code has expired. Run this again for a new one.") from None


def _invite(pairing: Pairing) -> str:
    characters = "".join(secrets.choice(_ALPHABET) for _ in range(_LENGTH))
    code = "-".join(textwrap.wrap(characters, 4))
    print_text(f"\n{pairing.invitation(code)}\n")
    return code


def _is_the_code(text: str, code: str) -> bool:
    """A message is one guess: the code must end it, as it does after a link's own command."""
    wanted = _plain(code)
    return hmac.compare_digest(_plain(text)[-len(wanted) :], wanted)


def _plain(text: str) -> str:
    return re.sub(r"[^A-Z0-9]", "", text.upper())
