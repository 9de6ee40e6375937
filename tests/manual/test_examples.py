"""Every fenced block of the manual is run, loaded or excused. CONTRIBUTING.md has the marks."""

import ast
import json
import re

import pytest
from ruamel.yaml import YAML

from tests.manual.loading import problems_with, write_brain_files
from tests.manual.running import run_as_a_reader
from tests.support.manual import PAGES, ROOT, blocks_in, prose_of

PAGES_WITH_EXAMPLES = [*PAGES, ROOT / "client" / "README.md"]
BLOCKS = [block for page in PAGES_WITH_EXAMPLES for block in blocks_in(page)]

MARKS = ("brain ", "POST ", "dotenv", "run by ", "not run: ")
UNMARKED = {"python": "program", "sh": "program", "yaml": "config", "text": "output"}
SYNTAXES = {
    "python": ast.parse,
    "json": json.loads,
    "yaml": lambda code: YAML().load(code),
}


def treatment_of(block):
    if block.mark:
        return next((mark.strip(": ") for mark in MARKS if block.mark.startswith(mark)), None)
    return UNMARKED.get(block.language)


def each(*treatments):
    chosen = [block for block in BLOCKS if treatment_of(block) in treatments]
    return pytest.mark.parametrize("block", chosen, ids=str)


def test_no_block_goes_unchecked():
    unchecked = [str(block) for block in BLOCKS if not treatment_of(block)]
    assert unchecked == [], "Mark these as CONTRIBUTING.md says."


def test_no_fence_or_mark_is_overlooked():
    stray = re.compile(r"```|~~~|<!-- *example")
    assert [page.name for page in PAGES_WITH_EXAMPLES if stray.search(prose_of(page))] == []


@each("program")
async def test_a_program_runs_to_its_end(block, new_gateway):
    gateway = new_gateway()
    write_brain_files(block.page, gateway.folder)

    code, output = await run_as_a_reader(block, await gateway.start())

    assert code == 0, output


@each("config", "brain", "dotenv")
def test_a_file_loads_with_no_error_or_warning(block, tmp_path, monkeypatch):
    assert problems_with(block, tmp_path, monkeypatch) == []


@each("POST")
async def test_a_body_is_accepted(block, gateway):
    reply = await gateway.call(*block.mark.split(), json.loads(block.code))

    assert reply.is_success, reply.text


@each("run by")
def test_a_block_left_to_another_test_names_one_that_reads_its_page(block):
    assert block.page.name in (ROOT / block.mark.removeprefix("run by ")).read_text()


@each("not run")
def test_a_block_that_is_not_run_is_still_well_formed(block):
    assert len(block.mark.split()) > 3, "Give the reason."
    if parse := SYNTAXES.get(block.language):
        parse(block.code)
