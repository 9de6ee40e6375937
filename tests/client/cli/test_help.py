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
    examples = re.findall(r"^  sayso ([^&<>|\n]*)", helps, re.MULTILINE)

    assert len(examples) > len(COMMANDS)
    for words in map(shlex.split, examples):
        parser_for(words)[0].parse_args(words)


@pytest.mark.parametrize(
    "line",
    [
        "confirm -h --operation x",
        "confirm --operation x --help",
        "confirm -hmm",
        "confirm '-hm, deploy now?'",
        "--json confirm -h",
        "--version confirm Deploy?",
        "-h confirm Deploy?",
        "ask -h -o yes -o no",
        "ask-user -h --confirm",
        "run -h -- ./deploy.sh",
        "wait -h --json",
        "grants check -h --ask",
        "grants -h check email:send",
        "claude-code hook --expires 1m -h",
    ],
)
def test_help_beside_other_arguments_never_passes_for_a_yes(line, capsys):
    assert main(shlex.split(line)) == 2

    printed = capsys.readouterr()
    assert "usage:" not in printed.out
    assert "so nothing was done" in printed.err


@pytest.mark.parametrize("line", ["confirm", "grants", "grants check", "list --status pending"])
def test_help_alone_or_where_it_can_mean_no_yes_is_printed(line, help_of):
    assert help_of(*line.split()).startswith("usage: sayso ")


async def test_after_two_dashes_a_title_is_only_a_title(gateway, pending_row):
    await gateway.cli("confirm", "--detach", "--", "-h")

    assert (await pending_row(gateway))["payload"]["title"] == "-h"
