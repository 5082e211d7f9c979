"""Every value here is invented."""

import gzip
import json
import random
import string
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from census import InputError
from judging.blind import shorten
from judging.secrets import MASK, is_masked_form, masked, masked_widely
from tests.support.claude import Chat
from tests.support.studies import census, frozen_from, new_study, remote

VALUE = "Zq7Invented7Kx91mmPq"


def invented(length, letters=string.ascii_letters + string.digits):
    return "".join(random.Random(length).choices(letters, k=length))


NAMED = [
    "SECRET_KEY=§",
    "SECRET_KEY_BASE=§",
    "DB_PASS=§",
    "MYSQL_PWD=§",
    "PGPASSWORD=§ psql",
    "export STRIPE_KEY='§'",
    "PRIVATE_KEY=0x§",
    "ENCRYPTION_KEY = §",
    "aws_secret_access_key = §",
    "aws configure set aws_secret_access_key §",
    "$env:API_TOKEN = '§'",
    "os.environ['AUTH_TOKEN'] = '§'",
    '{"client_secret": "§"}',
    '{\\"password\\": \\"§\\"}',
    "accessToken: '§',",
    "  password: §",
    "'passphrase' => '§'",
    "<password>§</password>",
    "Server=db;Uid=sa;Pwd=§",
    "DefaultEndpointsProtocol=https;AccountKey=§",
    "//registry.example.org/:_authToken=§",
    "machine example.org login ann password §",
    "psql --password § db",
    "deploy --token=§",
    "deploy --api-key §",
    "mysql -uroot -p§ shop",
    "sshpass -p § ssh host",
    "docker login -u ann -p §",
    "redis-cli -h db -a §",
    "curl -u ann:§ https://example.org",
    "curl -H 'X-Api-Key: §'",
    "Authorization: Bearer §",
    "Authorization: token §",
    "Cookie: session=§",
    "postgres://ann:§@db/shop",
    "redis://:§@db",
    "https://example.org/a?sig=§",
    "https://example.org/a?access_token=§",
    "CREATE USER ann IDENTIFIED BY '§'",
    "ALTER ROLE ann WITH PASSWORD '§'",
    "the password is §",
    "the password for the staging db is §",
    "set the password to §",
    "la contraseña es §",
    "my API key is §",
    "here is the token: §",
    "use the token § for now",
    "[wrote /w/.env]\n# The database\nDATABASE=§\n",
    "cat > .env.local <<EOF\nDSN=§\nEOF",
    "[edited /w/.env]\n@@\n+MAILER=§",
    "echo 'MAILER=§' >> .env",
]


@pytest.mark.parametrize("form", NAMED)
def test_a_value_that_is_called_secret_is_masked(form):
    safe = masked(form.replace("§", VALUE))
    assert ("Invented" in safe, MASK in safe, masked(safe)) == (False, True, safe)


@pytest.mark.parametrize(
    "form", ["DB_PASS=§", "POSTGRES_PASSWORD: §", "password=§", 'password: "§"', "x --password § y", "mysql -p§"]
)
def test_a_plain_word_is_masked_where_it_can_only_be_a_password(form):
    assert masked(form.replace("§", "letmein")) == form.replace("§", MASK)


HEX = "0123456789abcdef"
SHAPED = [
    "whsec_" + invented(26),
    "sk-ant-api03-" + invented(30),
    "dop_v1_" + invented(64, HEX),
    "shpat_" + invented(32, HEX),
    "lin_api_" + invented(40),
    f"SG.{invented(22)}.{invented(43)}",
    "pypi-AgEIcHlwaS5vcmc" + invented(70),
    "gsk_" + invented(52),
    "PMAT-" + invented(26, string.ascii_letters),
]


@pytest.mark.parametrize("key", SHAPED, ids=lambda key: key[:6])
def test_a_services_key_is_known_by_its_shape_alone(key):
    assert masked(f"try {key} now") == f"try {MASK} now"
    assert key[-12:] not in masked_widely(f"try {key} now")


def test_a_key_that_looks_like_a_hash_is_known_by_its_services_name_and_a_commit_reaches_the_judge():
    key, commit = f"virustotal={invented(64, HEX)}", f"Revert commit {invented(40, HEX)}"
    assert [masked(key), masked_widely(key), masked(commit)] == [f"virustotal={MASK}", f"virustotal={MASK}", commit]


def test_a_page_masks_a_key_of_no_known_service_in_all_its_pieces():
    text = f"open https://example.org/join/{invented(24)}/{invented(9)} now"
    assert (masked(text), masked_widely(text)) == (text, f"open https://example.org/join/{MASK}/{MASK} now")


def test_a_private_key_is_masked_over_all_its_lines():
    lines = ["-----BEGIN EC PRIVATE KEY-----", "abc", "def", "-----END EC PRIVATE KEY-----"]
    assert masked("\n".join(["use", *lines, "now"])) == f"use\n{MASK}\nnow"


def test_a_key_counts_as_cut_short_only_at_the_end_of_the_text():
    assert masked("AKIAS are\nAKIAabcde\nAKIAabcde") == f"AKIAS are\nAKIAabcde\n{MASK}"


@pytest.mark.parametrize(
    "text",
    [
        "Reset the password form, since the password is wrong",
        "Edit src/auth/TokenRefreshScheduler.ts and docs/2026-01-05-key-rotation-v2.md",
        "max_tokens=4096, SORT_KEY=name, key: user-cache-v2",
        "connect(password=password, token=os.environ['TOKEN'])",
        "password: str",
        "getHostByName and TestSSHDockerSync failed at 2026-06-18T17:00",
        "API_KEY=$API_KEY TOKEN=${{ secrets.TOKEN }} DB_PASS=<yours>",
        "PRIVATE_KEY=~/.ssh/id_ed25519",
        "--- PASS: TestLogin (0.01s)",
        "verdict: ok ? 'pass' : 'fail'",
        "mkdir -p build && mysql -p shop",
        "add a --password flag",
        "the key is to keep it short",
    ],
)
def test_ordinary_text_is_left_alone(text):
    assert masked(text) == masked_widely(text) == text


@given(st.lists(st.sampled_from([*NAMED, "plain words", "\n"]), max_size=12), st.integers(20, 400))
def test_a_masked_and_cut_text_is_known_for_a_form_of_its_original(forms, limit):
    text = " ".join(forms).replace("§", VALUE)
    assert is_masked_form(shorten(masked(text), limit), text)


@pytest.mark.parametrize("shown", ["b token [secret] c", "a token [secret] d", "a token x c d"])
def test_a_text_with_other_words_is_no_form_of_the_original(shown):
    assert not is_masked_form(shown, "a token x c")


def test_a_secret_reaches_no_judge_page_or_card(tmp_path, server):
    study = frozen_from(tmp_path, Chat().fire(f"about a, with DB_PASS={VALUE}", "a.md").say())
    study.run(options=remote(server))
    cards = census("export", "--format", "text", "--study", study.path).stdout
    written = b"".join(path.read_bytes() for path in (study.path / "reports").rglob("*.*"))
    assert "DB_PASS=[secret]" in cards
    assert [VALUE in text for text in (json.dumps(server.requests), cards, str(written))] == [False] * 3


@pytest.mark.parametrize("place", ["prompt", "command", "log"])
def test_a_bundle_with_text_is_refused_where_it_would_hold_a_secret(tmp_path, place):
    secret = {place: f'password = "{VALUE}"'}
    chat = Chat().fire(secret.get("prompt", "go"), "a.md", extra=secret.get("log")).shell(secret.get("command", "ls"))
    study = frozen_from(tmp_path, chat)
    with pytest.raises(InputError, match=r"would publish a secret: .*password = .*\[secret\]") as refusal:
        study.bundle(tmp_path / "b.zip", with_text=True)
    assert (VALUE in str(refusal.value), (tmp_path / "b.zip").exists()) == (False, False)


def test_a_log_that_cannot_be_searched_stays_out_of_a_bundle(tmp_path):
    (row,) = Chat().fire("go", "a.md", password=VALUE).log
    (log := tmp_path / "log.jsonl.gz").write_bytes(gzip.compress(json.dumps(row).encode()))
    (study := new_study(tmp_path / "study")).freeze(log)
    study.bundle(tmp_path / "b.zip", with_text=True)
    assert not [name for name in zipfile.ZipFile(tmp_path / "b.zip").namelist() if name.endswith(".gz")]
    assert type(study)(tmp_path / "b.zip").verify().ok


@pytest.mark.parametrize("then", [lambda text: text, lambda text: text.replace("about", MASK)])
def test_verdicts_stand_and_verify_under_other_rules_of_masking(tmp_path, server, monkeypatch, then):
    study = frozen_from(tmp_path, Chat().fire(f"about a, with DB_PASS={VALUE} {'and more ' * 900}", "a.md").say())
    with monkeypatch.context() as earlier_version:
        earlier_version.setattr("judging.blind.masked", then)
        study.judge(remote(server))
    assert (study.judge().requests, study.verify().ok) == (0, True)
