import pytest


@pytest.fixture
def name_from(folder):
    def load(written):
        return folder.load(f"people:\n  - owner: true\n    name: {written}").config.people[0].name

    return load


def test_the_environment_comes_before_the_dotenv_file(folder, name_from, monkeypatch):
    folder.write(".env", 'T_ONE=file\nexport T_TWO="in file" # note\nT_THREE=kept')
    monkeypatch.setenv("T_ONE", "environment")
    monkeypatch.setenv("T_THREE", "")

    assert name_from("${T_ONE}/${T_TWO}/${T_THREE}") == "environment/in file/kept"


def test_a_default_stands_in_for_an_unset_or_empty_variable(name_from, monkeypatch):
    monkeypatch.setenv("T_EMPTY", "")

    assert name_from("${T_UNSET:-a b}${T_EMPTY:-c}${T_EMPTY}${T_UNSET:-}") == "a bc"


def test_a_lone_dollar_and_an_escaped_reference_stay(name_from):
    assert name_from("$HOME $$ $${T_UNSET}") == "$HOME $$ ${T_UNSET}"


def test_a_value_cannot_add_settings_or_be_expanded_again(folder, monkeypatch):
    sneaky = 'x"\npeople: [{name: eve, owner: true}] # ${HOME}'
    monkeypatch.setenv("T_DIR", sneaky)

    config = folder.load('dataDir: "${T_DIR}"').config

    assert config.data_dir.name == sneaky
    assert config.primary_owner.name == "owner"


def test_an_unset_variable_is_one_error_that_suggests_a_set_one(folder):
    folder.write(".env", "T_CI_TOKEN=abc")

    error = folder.error("# ${IN_A_COMMENT}\nkeys:\n  - name: ci\n    token: ${T_CI_TOKN}")

    assert (error.line, error.key) == (4, "keys[0].token")
    assert "T_CI_TOKN is not set. Did you mean T_CI_TOKEN?" in error.message


@pytest.mark.parametrize("written", ["${A", "${}", "${A-b}", "${A:-${B}}"])
def test_a_malformed_reference_is_refused(folder, written):
    assert "${NAME:-default}" in folder.error(f"brain: {written}").message


@pytest.mark.parametrize("text", ["timezone: ${T_VALUE}", "chats:\n  ops: ${T_VALUE}"])
def test_an_error_names_the_variable_and_not_its_value(folder, monkeypatch, text):
    monkeypatch.setenv("T_VALUE", "hunter2")

    message = folder.error(text).message

    assert "${T_VALUE}" in message
    assert "hunter2" not in message


def test_a_bad_dotenv_line_is_reported_without_its_text(folder):
    folder.write(".env", "A=1\n\n\nTOKEN hunter2\n")

    warning = folder.warning()

    assert (warning.file.name, warning.line) == (".env", 4)
    assert "hunter2" not in str(warning)
