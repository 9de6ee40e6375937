import codecs
import os

import pytest

CONFIG = "people:\n  - name: zoë\n    owner: true\n"
HOOK = "---\nevent: hitl:responded\nrun: [cat]\n---\nCafé {{decision}}\nsecond line\n"

SAVED_AS = {
    "bom": lambda text: text.encode("utf-8-sig"),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "notepad": lambda text: codecs.BOM_UTF16_LE + text.replace("\n", "\r\n").encode("utf-16-le"),
    "utf-16-be": lambda text: codecs.BOM_UTF16_BE + text.encode("utf-16-be"),
    "utf-16-le unmarked": lambda text: text.encode("utf-16-le"),
    "utf-16-be unmarked": lambda text: text.encode("utf-16-be"),
    "utf-32": lambda text: text.encode("utf-32"),
    "blank lines around": lambda text: f"\n\n{text}\n\n".encode(),
    "no final newline": lambda text: text.rstrip().encode(),
}


@pytest.mark.parametrize("save", SAVED_AS.values(), ids=SAVED_AS)
def test_files_load_the_same_however_they_were_saved(folder, save):
    folder.write(".env", save("SAYSO_TEST_DIR=données\n"))
    folder.write("brain/a.hook.md", save(HOOK))

    loaded = folder.load(save(CONFIG + "dataDir: ${SAYSO_TEST_DIR}\n"))

    assert loaded.config.primary_owner.name == "zoë"
    assert loaded.config.data_dir.name == "données"
    assert loaded.hooks["a"].body == "Café {{decision}}\nsecond line"


def test_a_legacy_encoding_is_refused_at_its_line_and_not_guessed(folder):
    error = folder.error(CONFIG.encode("cp1252"))

    assert error.line == 2
    assert "Save the file as UTF-8" in error.message


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be"])
def test_damage_is_named_at_its_line_in_any_encoding(folder, encoding):
    damaged = f"{CONFIG}\ud800\n".encode(encoding, "surrogatepass")

    assert folder.error(damaged).line == 4


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("text", ["Привет.\n", "一个助手\n"])
def test_utf_16_that_shows_no_byte_order_is_refused_and_never_misread(folder, text, encoding):
    folder.write("brain/role-helper.md", text.encode(encoding))

    assert "Save the file as UTF-8" in folder.error().message


def test_a_nul_byte_is_named(folder):
    error = folder.error(CONFIG.encode() + b"brain: a\0b\n")

    assert (error.line, "NUL" in error.message) == (4, True)


def test_a_huge_file_is_refused(folder):
    assert "larger than 1 MiB" in folder.error(b"#" * 2_000_000).message


def test_a_named_pipe_in_the_brain_is_refused_and_not_waited_on(folder):
    folder.brain.mkdir()
    os.mkfifo(folder.brain / "a.hook.md")

    assert "not a regular file" in folder.error().message
