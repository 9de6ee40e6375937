import pytest

BUTTONS = "brain/templates/cards/buttons.j2"
CANCEL = "{% macro cancel() %}Withdraw{% endmacro %}"


def test_an_override_is_kept_by_its_path_under_templates(folder):
    folder.write(BUTTONS, CANCEL.encode("utf-16"))

    loaded = folder.load()

    assert (loaded.brain.templates, loaded.problems) == ({"cards/buttons.j2": CANCEL}, ())


def test_a_syntax_error_stops_start_up_and_has_its_line(folder):
    path = folder.write(BUTTONS, CANCEL + "\n\n{% macro done() %}{{ oops }{% endmacro %}")

    error = folder.error()

    assert (error.file, error.line) == (path, 3)


@pytest.mark.parametrize(
    ("path", "content", "advice"),
    [
        ("brain/templates/cards/button.j2", CANCEL, "Did you mean `cards/buttons.j2`?"),
        ("brain/templates/logo.png", b"\x89PNG\0", "overrides no built-in template"),
        (BUTTONS, CANCEL.replace("cancel", "cancle"), "Did you mean `cancel`?"),
        (BUTTONS, "Withdraw", "defines no macro"),
    ],
)
def test_what_overrides_nothing_warns(folder, path, content, advice):
    folder.write(path, content)

    assert advice in folder.warning().message
