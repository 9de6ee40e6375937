"""A config and a brain in a temporary folder, loaded as the gateway loads them."""

from textwrap import dedent

import pytest

from gateway.app.loaded_config import LoadedConfig
from gateway.infra.config.problems import ProblemsError

TOKEN = "0123456789abcdef-token"
WEBHOOK_SECRET = "whsec_" + "c2F5c28t" * 4


class Folder:
    def __init__(self, path):
        self.path = path
        self.brain = path / "brain"
        self.config_path = self.write("config.yaml", "")

    def write(self, name, content):
        target = self.path / name
        target.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, str):
            content = dedent(content).removeprefix("\n").encode()
        target.write_bytes(content)
        return target

    def markdown(self, name, front_matter, body="Body."):
        """Write a file of the brain. Its front matter starts on line 2."""
        return self.write(f"brain/{name}", f"---\n{dedent(front_matter).strip()}\n---\n{body}\n")

    def load(self, config=None):
        if config is not None:
            self.write("config.yaml", config)
        return LoadedConfig.load(self.config_path)

    def errors(self, config=None):
        with pytest.raises(ProblemsError) as caught:
            self.load(config)
        return [problem for problem in caught.value.problems if problem.is_error]

    def error(self, config=None):
        """The one error that stops start-up."""
        errors = self.errors(config)
        assert len(errors) == 1, "\n".join(map(str, errors))
        return errors[0]

    def warning(self, config=None):
        (warning,) = self.load(config).problems
        return warning


@pytest.fixture
def folder(tmp_path):
    return Folder(tmp_path)


def contents_of(folder):
    """Every entry under a folder with its bytes, to show that nothing changed."""
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}
