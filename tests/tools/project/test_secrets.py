import os
import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from chipmcp_tools.errors import UserError
from chipmcp_tools.project.secrets import load_secrets, save_secrets, stored_secrets


@pytest.fixture
def file(tmp_path, monkeypatch):
    for name in [name for name in os.environ if name.startswith("CHIPMCP_")]:
        monkeypatch.delenv(name)
    return tmp_path / "secrets.toml"


@settings(derandomize=True, deadline=None)
@given(
    texts=st.lists(
        st.text(st.characters(codec="utf-8", min_codepoint=1), min_size=1, max_size=8),
        min_size=2,
        max_size=2,
    )
)
def test_any_password_is_read_back_as_it_was_saved(texts):
    with tempfile.TemporaryDirectory() as folder:
        for text in texts:
            save_secrets(Path(folder), {"wifi_password": text})
            assert stored_secrets(Path(folder)) == {"wifi_password": text}


def test_saving_keeps_comments_and_other_values(file):
    file.write_bytes(b"\xef\xbb\xbf# mine\r\nToken = 'old' # since May\r\nwifi_ssid = \"Home\"")
    save_secrets(file.parent, {"token": "new", "read_token": "r"})
    assert (
        file.read_text()
        == '# mine\nToken = "new" # since May\nwifi_ssid = "Home"\nread_token = "r"\n'
    )
    assert file.stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize("text", ['format = 2\ntoken = "a"', 'token = """\nold"""'])
def test_a_file_that_cannot_be_edited_safely_is_left_alone(file, text):
    file.write_text(text)
    with pytest.raises(UserError, match="newer format|on one line"):
        save_secrets(file.parent, {"token": "new"})
    assert file.read_text() == text


def test_the_environment_wins(file, monkeypatch):
    file.write_text('wifi_ssid = "Home"\ntoken = "a"')
    monkeypatch.setenv("CHIPMCP_WIFI_SSID", "Büro")
    assert load_secrets(file.parent) == {"format": 1, "wifi_ssid": "Büro", "token": "a"}


@pytest.mark.parametrize(
    ("key", "url"),
    [
        ("alert_url", "https://ntfy.example/shed?title=Shed"),
        ("alert_url", "http://me:pw@192.168.1.2:8123/api/webhook/shed"),
        ("mqtt_url", "mqtt://localhost"),
        ("mqtt_url", "mqtts://shed:p%40ss:w@broker.example:8883/"),
    ],
)
def test_an_address_is_kept_as_it_was_written(file, key, url):
    file.write_text(f'{key} = "{url}"')
    assert load_secrets(file.parent)[key] == url


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ('wifi_pasword = "hunter2"', "Did you mean wifi_password?"),
        ("wifi_password = 12345678", "wifi_password must be text in quotes"),
        ("wifi_password = hunter2", "not valid TOML"),
        ('wifi_password = "hunter2\\q"', "for a backslash"),
        (f'wifi_ssid = "{"é" * 17}"', "1 to 32 bytes"),
        ('token = "hunter2 two"', "token must be"),
        ('token = "hunter2"\nread_token = "hunter2"', "must differ"),
        ('dial_url = "https://example.com/?token=hunter2"', "ws:// or wss://"),
        ('alert_url = "ntfy.sh/hunter2"', "http:// or https://"),
        ('mqtt_url = "mqtt://shed:hunter2@@broker"', "%40 for an @"),
        ('setup_password = "hunter2"', "8 to 63"),
        ('wifi_ssid = "Home"\nwifi_password_2 = "hunter2"', "so wifi_ssid_2 must be too"),
        ('wifi_ssid_2 = "hunter2"', "so wifi_ssid must be too"),
        ('deploy_key = "hunter2"', "32 to 128"),
        (f'token = "{"hunter2" * 5}"\ndeploy_key = "{"hunter2" * 5}"', "must differ"),
    ],
)
def test_a_mistake_is_named_without_the_secret(file, text, complaint):
    file.write_text(text)
    with pytest.raises(UserError) as error:
        load_secrets(file.parent)
    assert complaint in str(error.value)
    assert "hunter2" not in str(error.value)
