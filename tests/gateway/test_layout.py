"""The tests are laid out as the gateway is."""

import pytest

from tests.support.manual import ROOT


@pytest.mark.parametrize("layer", ["features", "frontends"])
def test_every_folder_has_tests_in_a_folder_of_the_same_name(layer):
    in_code = {path.parent.name for path in ROOT.glob(f"gateway/{layer}/*/__init__.py")}
    in_tests = {path.parent.name for path in ROOT.glob(f"tests/gateway/{layer}/*/test_*.py")}

    assert in_code
    assert in_tests == in_code
