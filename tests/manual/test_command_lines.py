"""Every `sayso ...` that the manual prints gets past the real parser, whether it is run or not."""

import re
import shlex
from contextlib import suppress
from itertools import takewhile

from sayso.cli.program import parser_for
from sayso.errors import UsageError
from tests.support.manual import PAGES, blocks_in, prose_of

OPERATOR = re.compile(r"[();<>|&]+")
BEFORE_A_COMMAND = re.compile(r"[();|&]+|\$|!|--|exec|if|then|do|\w+=.*")
NO_SUCH_WORD = re.compile(r"There is no command|unrecognized arguments: -|invalid choice: '[a-z]")


def words_of(script):
    """With `;` for the end of each line."""
    lines = script.replace("\\\n", "").replace("\n", "\n; ")
    lexer = shlex.shlex(lines, posix=True, punctuation_chars=True)
    lexer.whitespace_split = True
    return [";", *lexer]


def commands_in(script):
    """The arguments of each call of `sayso`."""
    words = words_of(script.replace("docker compose exec sayso ", ""))
    for at, word in enumerate(words):
        if re.fullmatch(r"(.*/bin/)?sayso", word) and BEFORE_A_COMMAND.fullmatch(words[at - 1]):
            yield list(takewhile(lambda word: not OPERATOR.fullmatch(word), words[at + 1 :]))


def script_of(block):
    if block.language == "console":
        return "\n".join(re.findall(r"^\$ (.*)", block.code, re.MULTILINE))
    return block.code if block.language == "sh" else ""


def complaint_about(words):
    try:
        with suppress(SystemExit):  # --help
            parser_for(words)[0].parse_args(words)
    except UsageError as error:
        return str(error)
    return ""


def test_each_command_in_a_block_parses():
    commands = [
        (block, words)
        for page in PAGES
        for block in blocks_in(page)
        for words in commands_in(script_of(block))
    ]

    assert ["ask", "Which region?", "-o", "eu", "-o", "us"] in [words for _, words in commands]
    assert [f"{block}: {why}" for block, words in commands if (why := complaint_about(words))] == []


def test_each_command_in_a_sentence_names_only_subcommands_and_flags_that_exist():
    """A sentence may leave arguments out, or put a placeholder such as ID in their place."""
    wrong = [
        f"{page.name}: {quoted}"
        for page in PAGES
        for quoted in sorted(set(re.findall(r"`(sayso [a-z-][^`]*)`", prose_of(page))))
        if NO_SUCH_WORD.search(complaint_about(next(commands_in(quoted.replace("\n", " ")))))
    ]

    assert wrong == []
