"""What is stored of a file: its name, its type, and its text without secrets."""

import codecs
import gzip
import io
import random
import tarfile

import pytest

from gateway.features.attachments.logic import SentFile, prepare_file
from gateway.infra.cipher import Cipher
from gateway.infra.text.redaction import Redactor
from gateway.model.errors import InvalidInputError
from tests.support.attachments import SECRET, png

KNOWN = "the-bots-own-token"
LOG = "Größe: 3\r\ntoken {}\r\nсборка готова\r\n"

WAYS_TO_SAVE = {
    "UTF-8": lambda text: text.encode(),
    "UTF-8 with a BOM": lambda text: text.encode("utf-8-sig"),
    "UTF-16 from PowerShell": lambda text: text.encode("utf-16"),
    "a stray byte": lambda text: b"\x80" + text.encode() + b"\xff\x01",
    "a legacy encoding": lambda text: text.encode("cp1251", "replace"),
    "in colour": lambda text: f"\x1b[32m{text}\x1b[0m".encode(),
    "after a hole": lambda text: b"\0" * 500 + text.encode(),
}


def prepared(content, filename="build.log", uploader="key:ci"):
    digest = Cipher(b"k" * 32).digest
    return prepare_file(SentFile(filename, content), uploader, Redactor([KNOWN]), digest)


def tar_of(content):
    archive = io.BytesIO()
    with tarfile.open(fileobj=archive, mode="w") as tar:
        entry = tarfile.TarInfo("a.txt")
        entry.size = len(content)
        tar.addfile(entry, io.BytesIO(content))
    return archive.getvalue()


@pytest.mark.parametrize("save", WAYS_TO_SAVE.values(), ids=WAYS_TO_SAVE)
def test_text_loses_its_secrets_and_nothing_else_however_it_was_saved(save):
    for secret in (SECRET, KNOWN):
        file = prepared(save(LOG.format(secret)))

        assert file.content == save(LOG.format("[redacted]"))
        assert file.attachment.hidden_characters == len(secret)
    clean = prepared(save(LOG.format("none")))
    assert (clean.content, clean.sha256_as_sent) == (save(LOG.format("none")), None)


@pytest.mark.parametrize(
    "content",
    [
        codecs.BOM_UTF16_BE + f"use {SECRET}".encode("utf-16-be"),
        f"use {SECRET}".encode("utf-16") + b"\n",
        f"use {SECRET}".encode("utf-16-le"),
        f"use {SECRET}".encode("utf-32"),
        b"started\n" + f"use {SECRET}".encode("utf-16-le"),
        "started\n".encode("utf-16") + f"use {SECRET}\n\n".encode(),
        f"use \x1b[1;31m{SECRET}\x1b[0m".encode(),
        f"use \x1b[01;31m\x1b[K{SECRET[:4]}\x1b[m\x1b[K{SECRET[4:]}".encode(),
        f"HOME=/root\0GH={SECRET}\0".encode(),
    ],
)
def test_a_secret_is_found_among_colour_codes_and_in_mixed_encodings(content):
    stored = prepared(content).content.replace(b"\0", b"")

    assert b"[redacted]" in stored
    assert SECRET[4:].encode() not in stored


def test_the_bytes_decide_the_type_and_other_formats_are_never_rewritten():
    note = f" {SECRET} ".encode()
    for content, media_type in (
        (png() + note, "image/png"),
        (b"\xff\xd8\xff\xe0" + note, "image/jpeg"),
        (b"GIF89a" + note, "image/gif"),
        (b"RIFF\n\0\0\0WEBP" + note, "image/webp"),
        (b"%PDF-1.7" + note, "application/pdf"),
        (tar_of(note), "application/x-tar"),
        (gzip.compress(random.Random(1).randbytes(999)) + note, "application/octet-stream"),
        (b"\0" * 99, "application/octet-stream"),
        (b"<svg onload='alert(1)'/>", "text/plain"),
        (b"<!doctype html><script>alert(1)</script>", "text/plain"),
        ("Привет".encode("utf-16"), "text/plain"),
    ):
        file = prepared(content, "shot.png")

        assert (file.attachment.media_type, file.content) == (media_type, content)
    with pytest.raises(InvalidInputError, match="holds a secret where it cannot be redacted"):
        prepared(tar_of(KNOWN.encode()))


def test_a_name_has_no_folder_secret_or_disguise():
    for sent, shown in {
        "Größe 计划 12:30.txt": "Größe 计划 12:30.txt",
        "../../etc/passwd": "passwd",
        "C:\\Users\\me\\plan.txt": "plan.txt",
        "invoice\u202efdp.exe": "invoice_u202efdp.exe",
        "a\r\nb.txt": "a_r_b.txt",
        f"{SECRET}.txt": "[redacted].txt",
        "..": "file",
        "": "file",
    }.items():
        assert prepared(b"x", sent).attachment.filename == shown
    with pytest.raises(InvalidInputError, match="256 characters, and the limit is 255"):
        prepared(b"x", "n" * 256)


def test_only_the_same_file_from_the_same_uploader_has_the_same_id():
    files = (
        prepared(SECRET.encode()),
        prepared(SECRET.replace("B", "C").encode()),
        prepared(SECRET.encode(), filename="other.log"),
        prepared(SECRET.encode(), uploader="key:other"),
    )

    assert len({file.attachment.attachment_id for file in files}) == len(files)
    assert prepared(SECRET.encode()) == files[0]
