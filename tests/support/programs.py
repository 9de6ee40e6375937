"""Programs that some tests need. CI installs them, and may not skip those tests."""

import os

import pytest


def missing(program, package, installer="Debian: apt-get install"):
    message = f"{program} is not installed ({installer} {package})"
    if os.environ.get("CI"):
        pytest.fail(message)
    pytest.skip(message)
