"""Programs that some tests need. CI installs them, and may not skip those tests."""

import os

import pytest


def missing(program, package):
    message = f"{program} is not installed (Debian: apt-get install {package})"
    if os.environ.get("CI"):
        pytest.fail(message)
    pytest.skip(message)
