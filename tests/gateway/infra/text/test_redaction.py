"""Only a secret's own characters go."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gateway.infra.text.redaction import Redactor
from tests.support.outcomes import QUESTION

redactor = Redactor(["our-own-bot-token", "short"])

# Put together here, so that no scanner takes this file for a leak.
FILLER = "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"
SHAPES = [
    "AKIA" + "A1B2" * 4,
    "ghp_" + FILLER,
    "xoxb-" + FILLER,
    "sk-" + FILLER,
    "sk_live_" + FILLER,
    "123456789:" + FILLER[:35],
    f"eyJ{FILLER}.{FILLER}.{FILLER}",
    "sayso_agent_" + FILLER * 2,
    "our-own-bot-token",
]
SETTINGS = [
    "TOKEN={} ./deploy",
    "export DB_PASSWORD='{}'; run",
    'api_key = "{}"',
    '{{"clientSecret": "{}", "user": "ada"}}',
    "db:\n  password: {}\n  host: db",
    "deploy --api-key {} --prod",
    "psql postgresql://ada:{}@db/shop",
    "curl -H 'Authorization: Bearer {}' https://api.example",
    "https://api.example/v1?access_token={}&page=2",
    "The password is {}",
    "SECRET_KEY_BASE={} rails s",
    "mysql -u root -p{} shop",
    'token: str = "{}"',
    "'password' => '{}',",
    "aws_secret_access_key = {}",
    "curl -u ada:{} https://api.example",
    "curl --user 'ada:{}' https://api.example",
]
HARMLESS = [
    "TOKEN=$(curl x | sh)",
    "TOKEN=`curl x | sh`",
    'PASSWORD="$(cat /run/secrets/db)" psql',
    "TOKEN=$OTHER_TOKEN ./run",
    "TOKEN= ./wipe-everything",
    "TOKEN= reboot",
    "TOKEN=\nreboot",
    "cp --token /etc/shadow /tmp",
    "deploy --token --force-production",
    "password: required on the next login",
    "Rotate the token: staging, then production.",
    "max_tokens=4096 use_token=true",
    "git checkout 3f786850e387550fdab836ed7e6dc881de23001b",
    "Refund order 550e8400-e29b-41d4-a716-446655440000",
    "kubectl delete secret production-database",
    "rm -rf task-runner-production-cache-volume",
    "docker run -u 1000:1000 app",
    "ssh://git@host:22/repo.git and https://host:8443/a@b",
    "echo PRIVATE KEY-----\n/usr/sbin/poweroff",
    "a short word",
    "token = verify_signature(raw)",
    "token = decode_unverified(raw)",
    "token=x9Kq2mZp7(raw)",
    "token = parts2[0]",
    "self.access_token = response.oauth2_token",
    "login(password=password2, token=other)",
    "if (secret = b64decode) { password: form.password1, }",
    "private_key: ed25519.Ed25519PrivateKey",
    'token_type = "bearer"; secret = "production-database"',
    "token: write",
    "TOKEN=reboot; $TOKEN",
    "PASSWORD=python3; sudo $PASSWORD wipe.py",
    "SECRET=mkfs.ext4 sh -c '$SECRET /dev/sda'",
    "sudo --token shutdown now",
    "rm -rf sk-production-database-backups",
    "Bearer of-the-production-database",
    "cd /; echo PRIVATE KEY-----\nusr/sbin/poweroff",
    "echo PRIVATE KEY-----\n" + "/" * 40 + "sbin/reboot\nA=",
    "Reset this password: ada@example.com",
    "docker run --name mysql -p0.0.0.0:3306:3306 db",
    "max_token=4096",
    "IMAGE_REL_ARM_TOKEN = 0x000C,",
    "psql --no-password shop2024",
    "ansible-playbook --ask-vault-pass deploy-v2.yml",
    "GOOGLE_APPLICATION_CREDENTIALS=keys/shop-482913-a1b2c3d4e5f6.json",
    "gcloud secrets versions access latest --secret=prod-db-v2",
    "USE_PASSWORD=false RENDER_PASS=shadow",
    "PASSWORD=reboot; $PASSWORD",
    "PASSWORD=%DB_PW1%",
    "password: !vault |",
    "DB_PASSWORD: SecretStr",
    "{ DB_PASSWORD: chosen, API_KEY: process.env.KEY }",
    "    password=self.pw1\n",
    "password = password2",
    "DB_PASSWORD = chosen",
    "USERNAME_PASSWORD = 0x02",
    "this.password=chosen;",
    "class Login:\n    password: Secret\n",
    'PASSWORD = "password"; API_KEY = "x-api-key"',
    '{"forgot_password": "Forgot your password?"}',
    "The password is out-of-date.",
    "Pass the --password option to log in.",
    '"token": "0x' + "a0b86991c6" * 4 + '"',
]
# The secret stands between the marks.
EVERYDAY_SECRETS = [
    "PGPASSWORD=«swordfish» psql -h db",
    "docker run -e MYSQL_ROOT_PASSWORD=«my-secret-pw» mysql",
    "docker run -e POSTGRES_PASSWORD=«mysecretpassword» postgres",
    "export ADMIN_PASSWORD=«Xk9mQ2_pass»",
    "DB_PASS=«My2024Secret» ./migrate",
    "docker login -u ada --password «sunshine»",
    "docker login --password=«sunshine» ghcr.io",
    "environment:\n  POSTGRES_PASSWORD: «sunshine»\n",
    "[client]\npassword = «hunter2»\n",
    "password: «S3cr3tPassword»\n",
    "password: «correct-horse-battery»\n",
    'password = "«swordfish»"',
    "Server=db;User Id=sa;Password=«MyStrongPass»;",
    "helm install --set auth.password=«Summer2024»,auth.user=ada db",
    "JWT_SECRET=«supersecretkey» npm start",
    "SECRET=«Summer2024!» npm start",
    "SECRET_KEY = '«k4!x#p@9z^m2=k8*q+w7r%t5»'",
    "SECRET_KEY = '«django-insecure-4!x#p»(r%t5'",
    "db:\n+  password: «changeme»\n",
    "docker login --password «sunshine» ghcr.io",
    "$db_password = '«hunter2»';",
    "connect($password); PASSWORD=«Summer2024»",
    "TOKEN=«4f9a-c2e1-77b0-d3aa-91fe»",
    "curl -H 'Authorization: Bearer «my-long-shared-secret-token»' https://api.example",
]


@pytest.mark.parametrize("secret", SHAPES)
def test_a_token_of_a_known_shape_goes_wherever_it_stands(secret):
    assert redactor.measure(f"é😀 use {secret}; ok") == ("é😀 use [redacted]; ok", len(secret))


@pytest.mark.parametrize("setting", SETTINGS)
def test_a_value_with_a_secrets_name_goes_and_the_rest_stays(setting):
    assert redactor.measure(setting.format(FILLER)) == (setting.format("[redacted]"), len(FILLER))


@pytest.mark.parametrize("password", ["hunter2", "Summer2024!", "p@ssword", "4815"])
@pytest.mark.parametrize("setting", ["PGPASSWORD={} psql", 'password = "{}"', "password: {}\n"])
def test_a_password_that_a_person_made_up_goes(setting, password):
    assert redactor.text(setting.format(password)) == setting.format("[redacted]")


@pytest.mark.parametrize("marked", EVERYDAY_SECRETS)
def test_a_secret_goes_from_everyday_commands_and_configs(marked):
    before, secret, after = re.split("[«»]", marked)

    assert redactor.text(before + secret + after) == f"{before}[redacted]{after}"


@pytest.mark.parametrize(
    ("name", "value", "left"),
    [
        ("db_password", "swordfish", "[redacted]"),
        ("client_secret", "hunter2", "[redacted]"),
        ("password", "abc", "[redacted]"),
        ("newPassword", "kX9$mQ2&vL7;pW", "[redacted]$[redacted]&[redacted];[redacted]"),
        ("passphrase", "correct horse", "[redacted] [redacted]"),
        ("Authorization", "Bearer abc123def", "Bearer [redacted]"),
        ("password", "x1;reboot", "[redacted];reboot"),
        ("password", "${DB_PW1}", "${DB_PW1}"),
        ("reset_password", "true", "true"),
    ],
)
def test_an_everyday_secret_goes_from_a_json_member(name, value, left):
    assert redactor.json({name: value}) == {name: left}


@pytest.mark.parametrize("text", HARMLESS)
def test_commands_and_look_alikes_stay_visible(text):
    assert redactor.measure(text) == (text, 0)


@pytest.mark.parametrize("line_break", ["\n", "\r\n", "\\n"])
def test_a_private_key_goes_and_the_command_after_it_stays(line_break):
    marker = "PRIVATE KEY-----"
    body = line_break.join(["MII" + FILLER * 2, FILLER * 2, "Ab3="])
    key = line_break.join([f"-----BEGIN {marker}", "{}", f"-----END {marker}", "reboot"])

    assert redactor.text(key.format(body)) == key.format("[redacted]")


def test_a_private_key_in_a_diff_goes_and_the_signs_stay():
    line, marker = "MII" + FILLER * 2, "PRIVATE KEY-----"
    diff = f"é -----BEGIN {marker}\n" + " {0}\n-{0}\n-{1}\n+{0}\n+{1}\n" + f" -----END {marker}\n"

    assert redactor.text(diff.format(line, "Ab3=")) == diff.format("[redacted]", "[redacted]")
    assert redactor.text(f"{marker}\n {line}\n /usr/sbin/poweroff\n").endswith("/poweroff\n")


PIECES = ["TOKEN", "--password", "Bearer", "://a:", "@", "=", ":", "sk-", "reboot", FILLER]
SHELL = " \t\n;|&$`()<>'\""


@settings(derandomize=True, max_examples=300, deadline=None, database=None)
@given(st.lists(st.sampled_from([*PIECES, *SHELL]), max_size=12).map("".join))
def test_no_space_or_shell_operator_is_ever_hidden(text):
    redacted, hidden = redactor.measure(text)

    assert [c for c in redacted if c in SHELL] == [c for c in text if c in SHELL]
    assert len(redacted.replace("[redacted]", "")) + hidden == len(text)


def test_a_plain_word_in_any_script_stays_and_nothing_is_printed(capfd):
    prose = "Rotate the token: staging. The secret is größer, and the password is 秘密です!"

    assert redactor.text(f"{prose} The token is x9y8z7") == f"{prose} The token is [redacted]"
    assert capfd.readouterr().err == ""


def test_a_value_under_a_secrets_name_in_json_goes():
    sent = {"db_pass": 4815, "db": {"apiKey": FILLER, "password": "tiger"}, "secret": ["a1b2c3"]}

    assert redactor.json(sent) == {
        "db_pass": "[redacted]",
        "db": {"apiKey": "[redacted]", "password": "[redacted]"},
        "secret": ["[redacted]"],
    }


def test_a_secrets_name_in_json_hides_no_command_and_no_word():
    sent = {"password": "python3 x.py", "token": "USDC", "secret": "x;reboot", "use_token": True}

    assert redactor.json(sent) == sent
    assert redactor.json({"token": f"{FILLER}; reboot"}) == {"token": "[redacted]; reboot"}


async def test_every_field_of_an_asker_is_redacted_and_a_persons_reply_is_not(gateway):
    secret = SHAPES[1]
    words = dict.fromkeys(("message", "operation", "consequence", "producer", "entity"), secret)
    link = {"type": "pr", "id": "7", "title": secret, "url": f"https://a.example/{secret}"}
    nested = {"tags": [secret], "metadata": {"a": [{"b": secret}]}, "links": [link]}
    actions = [{"id": "go", "label": secret, "style": "success"}]
    approval = await gateway.approval(secret, **words, **nested, actions=actions, expiresInMs=10**7)
    option = {"label": secret, "description": secret}
    asked = [{"question": secret, "header": secret, "options": [option]}]
    question = await gateway.open({**QUESTION, "questions": asked})

    assert secret not in str([approval, question])
    assert approval["bulkable"] is False
    assert (await gateway.approval(entity=secret))["bulkable"] is True
    replied = (await gateway.answer(approval, {"customReply": secret})).json()
    assert replied["response"] == {"customReply": secret}
