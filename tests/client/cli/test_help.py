import re
import shlex

import pytest

from sayso.cli import main
from sayso.cli.program import CLIENT_COMMANDS, SERVER_COMMANDS, parser_for

COMMANDS = (*CLIENT_COMMANDS, *SERVER_COMMANDS)


@pytest.fixture
def help_of(capsys):
    def read(*words):
        with pytest.raises(SystemExit):
            main([*words, "--help"])
        return capsys.readouterr().out

    return read


def test_the_overview_puts_every_command_under_a_purpose(help_of):
    overview = help_of()

    assert sorted(re.findall(r"^  ([a-z][a-z-]+)  ", overview, re.MULTILINE)) == sorted(COMMANDS)
    assert "get started:" in overview and "other:" not in overview


def test_each_example_in_a_help_parses(help_of):
    helps = "".join(map(help_of, COMMANDS))
    examples = re.findall(r"^  sayso ([^&>\n]*)", helps, re.MULTILINE)

    assert len(examples) > len(COMMANDS)
    for words in map(shlex.split, examples):
        parser_for(words)[0].parse_args(words)
