import re

import pytest

from tests.support.manual import ROOT

MANUAL = ROOT / "docs" / "reference/requests.md"
TONE = "title: Which tone?\nschema:\n  properties:\n    tone: {enum: [warm, dry]}\n"
SECRET = "title: Key?\nschema:\n  properties:\n    key: {type: string, writeOnly: true}\n"

MISTAKES = [
    ("tone", TONE.replace("title: Which tone?\n", ""), 1, "title", "Write the question"),
    ("tone", "title: Which tone?\n", 1, "schema", "Give the JSON Schema"),
    ("tone", "title: Which tone?\nschema: text\n", 2, "schema", "`key: value` pairs"),
    ("tone", "title: Which tone?\nschema: {type: objekt}\n", 2, "schema", "not a valid JSON"),
    ("tone", "title: Which?\nschema: {$ref: other.json}\n", 2, "schema", "Put that schema in"),
    ("tone", TONE + "fallbak: {tone: dry}\n", 5, "fallbak", "Did you mean `fallback`?"),
    ("tone", TONE + "fallback: dry\n", 5, "fallback", "`key: value` pairs"),
    ("tone", TONE + "fallback:\n  tone: loud\n", 6, "fallback.tone", "does not fit the schema"),
    ("key", SECRET + "fallback: {}\n", 5, "fallback", "Remove it"),
    ("a tone", TONE, None, None, "only letters"),
    ("source_choice", TONE + "fallback: {}\n", 5, "fallback", "all sources"),
    ("source_choice", TONE + "  required: [tone]\n", 2, "schema", "optional"),
]


@pytest.mark.parametrize(("code", "text", "line", "key", "fix"), MISTAKES)
def test_a_mistake_is_named_with_its_file_line_and_fix(folder, code, text, line, key, fix):
    path = folder.write(f"brain/asking/{code}.intent.yaml", text)

    error = folder.error()

    assert (error.file, error.line, error.key) == (path, line, key)
    assert fix in error.message


def test_a_file_replaces_a_built_in_and_keeps_its_last_good_version(folder):
    folder.write("brain/subject.intent.yaml", TONE)
    loaded = folder.load()

    folder.write("brain/subject.intent.yaml", "title: [")
    loaded.reload()

    assert loaded.problems
    assert loaded.brain.intents["subject"].title == "Which tone?"


async def test_the_manuals_intent_works(new_gateway):
    gateway = new_gateway()
    gateway.write("tone.intent.yaml", re.search(r"```yaml\n(.*?)```", MANUAL.read_text(), re.S)[1])
    await gateway.start()
    row = await gateway.open({"intent": "tone"})

    answered = await gateway.answer(row, {"actionId": "best_judgment"})

    assert row["payload"]["title"] == "Which tone should the draft have?"
    assert answered.json()["response"]["data"] == {"tone": "neutral"}
