"""`sayso init` with no terminal."""

import json
import resource
import stat
import tomllib
from pathlib import Path

import pytest

from gateway.app.commands.init.folder import Folder, brain_files
from sayso.cli import main
from tests.support.files import contents_of
from tests.support.gateway import free_port
from tests.support.manual import ROOT
from tests.support.permissions import as_an_ordinary_user


def test_it_asks_nothing_and_writes_a_set_up_that_the_doctor_passes(tmp_path, capsys, monkeypatch):
    folder = tmp_path / "new" / "sayso"
    monkeypatch.setenv("SAYSO_PORT", str(free_port()))
    for name in ("TELEGRAM_BOT_TOKEN", "SLACK_BOT_TOKEN", "SAYSO_DATABASE_URL"):
        monkeypatch.delenv(name, raising=False)

    assert main(["init", str(folder)]) == 0

    assert f"cd {folder} && " in capsys.readouterr().out
    assert (folder / "config.yaml").read_text() == (ROOT / "config.yaml").read_text()
    assert stat.S_IMODE((folder / ".env").stat().st_mode) == 0o600
    written = contents_of(folder)
    assert main(["doctor", "--config", str(folder / "config.yaml")]) == 0
    assert "ok    Commands         hook hooks/log-decisions" in capsys.readouterr().out
    assert contents_of(folder) == written


def test_it_overwrites_nothing(tmp_path, capsys):
    (tmp_path / "brain").mkdir()
    (tmp_path / "config.yaml").write_text("timezone: UTC\n")
    (tmp_path / ".env").write_text("MINE=1\n")
    (tmp_path / ".gitignore").symlink_to("elsewhere")
    before = contents_of(tmp_path)

    assert main(["init", str(tmp_path), "--json"]) == 0

    assert set(json.loads(capsys.readouterr().out)["files"].values()) == {"kept"}
    assert contents_of(tmp_path) == before


def test_a_write_that_fails_leaves_nothing_half_written(tmp_path, capsys, monkeypatch):
    monkeypatch.setattr("sys.dont_write_bytecode", True)  # Python would cache a cut-off module
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1000, limits[1]))
    try:
        code = main(["init", str(tmp_path / "new" / "sayso")])
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)

    assert code == 1
    assert "File too large. Nothing was changed." in capsys.readouterr().err
    assert contents_of(tmp_path) == {}


@pytest.mark.parametrize(
    ("args", "code", "said"),
    [
        (["file/sayso"], 1, "file is not a folder. Name another DIR."),
        (["~no-such-user/sayso"], 1, "is unknown. Write the whole path."),
        (["--api-url", "localhost"], 2, "--api-url takes a web address"),
        (["--expires", "0"], 2, "--expires takes 1 to"),
    ],
)
def test_bad_input_gets_one_message(tmp_path, monkeypatch, capsys, args, code, said):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "file").touch()

    assert main(["init", *args]) == code

    assert said in capsys.readouterr().err
    assert list(tmp_path.iterdir()) == [tmp_path / "file"]


@pytest.mark.parametrize(
    ("name", "mode", "said"),
    [
        (".", 0o500, "This user cannot write to"),
        (".", 0o600, "This user cannot write to"),
        (".env", 0o400, "This user cannot write to"),
        (".env", 0o200, ".env: error: The file cannot be read"),
    ],
)
def test_what_this_user_may_not_use_gets_one_message(tmp_path, capsys, name, mode, said):
    (tmp_path / ".env").touch()
    (tmp_path / name).chmod(mode)

    code = as_an_ordinary_user(main, ["init", str(tmp_path)])

    (tmp_path / name).chmod(0o700)
    assert code == 1 and said in capsys.readouterr().err
    assert list(tmp_path.iterdir()) == [tmp_path / ".env"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_an_env_is_added_to_in_its_own_encoding(tmp_path, encoding):
    (tmp_path / ".env").write_text("MINE=é\n", encoding)

    Folder(tmp_path).write({"OURS": "1"}, with_brain=False)

    assert (tmp_path / ".env").read_text(encoding) == "MINE=é\nOURS=1\n"


def test_a_big_endian_env_stays_readable(tmp_path):
    (tmp_path / ".env").write_text("\N{BYTE ORDER MARK}MINE=é", "utf-16-be")

    Folder(tmp_path).write({"OURS": "1"}, with_brain=False)

    assert (tmp_path / ".env").read_text("utf-16") == "MINE=é\nOURS=1\n"


def test_an_env_that_is_not_text_is_refused_and_left_alone(tmp_path, capsys):
    (tmp_path / ".env").write_text("MINE=é\n", "cp1252")

    assert main(["init", str(tmp_path)]) == 1
    assert "Save the file as UTF-8" in capsys.readouterr().err
    assert (tmp_path / ".env").read_text("cp1252") == "MINE=é\n"


def test_it_advises_only_what_is_left_to_do(tmp_path, capsys):
    (tmp_path / ".gitignore").write_text("node_modules\n/.sayso\n")
    assert main(["init", str(tmp_path)]) == 0
    said = capsys.readouterr().out
    assert "Keep secrets out of git: add .env to" in said and "To add a bot" in said

    (tmp_path / ".gitignore").write_bytes((ROOT / ".gitignore").read_bytes())
    (tmp_path / ".env").write_text("TELEGRAM_BOT_TOKEN=1:AAold\nTELEGRAM_OWNER_ID=5\n")
    assert main(["init", str(tmp_path)]) == 0
    said = capsys.readouterr().out
    assert "out of git" not in said and "To add a bot" not in said


def test_the_wheel_carries_every_starter_file():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())
    carried = project["tool"]["hatch"]["build"]["targets"]["wheel"]["force-include"]

    folders = {"/".join(Path(path).parts[:2]) for path in brain_files()}

    assert carried == {path: f"sayso_starter/{path}" for path in {"config.yaml", *folders}}
