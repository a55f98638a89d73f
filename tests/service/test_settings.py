import pytest

from riskbound.api import Settings
from riskbound.api.server import run
from riskbound.api.settings import load_settings
from riskbound.errors import InputError
from tests.conftest import ROOT


@pytest.mark.parametrize(
    ("environment", "override", "port"),
    [
        ({}, None, 8080),
        ({"PORT": "1"}, None, 1),
        ({"PORT": "1", "RISKBOUND_PORT": "2"}, None, 2),
        ({"PORT": "1", "RISKBOUND_PORT": "2"}, 3, 3),
        ({"RISKBOUND_PORT": "tcp://127.0.0.1:80"}, None, 8080),
        ({"PORT": "1", "RISKBOUND_PORT": "tcp://127.0.0.1:80"}, None, 1),
    ],
)
def test_port_precedence(monkeypatch, environment, override, port):
    monkeypatch.setattr("os.environ", environment)
    settings = load_settings(port=override)
    assert (settings.host, settings.port) == ("127.0.0.1", port)


@pytest.mark.parametrize(
    ("variable", "value"),
    [
        ("PORT", "http"),
        ("RISKBOUND_PORT", "70000"),
        ("RISKBOUND_WORKERS", "-1"),
        ("RISKBOUND_HOST", ""),
        ("RISKBOUND_MAX_CELLS", "many"),
        ("RISKBOUND_MAX_JSON_DEPTH", "5000"),
        ("RISKBOUND_MAX_COMPUTE_SECONDS", "-5"),
        ("RISKBOUND_MAX_QUEUE_SECONDS", "nan"),
        ("RISKBOUND_ROOT_PATH", "/a?b"),
        ("RISKBOUND_ROOT_PATH", "/a/../b"),
        ("RISKBOUND_ROOT_PATH", "v1/"),
        ("RISKBOUND_API_KEY", ""),
        ("RISKBOUND_API_KEY", "two words"),
        ("RISKBOUND_LOG_LEVEL", "loud"),
    ],
)
def test_a_bad_setting_is_named_and_its_value_is_not_echoed(monkeypatch, variable, value):
    monkeypatch.setenv(variable, value)
    with pytest.raises(InputError, match=variable) as caught:
        run()
    assert not value or value not in caught.value.detail


def test_a_key_from_a_file_may_end_in_a_newline():
    assert load_settings(api_key="key\n").api_key.get_secret_value() == "key"


def test_every_setting_is_documented():
    page = (ROOT / "docs" / "service.md").read_text(encoding="utf-8")
    assert [name for name in Settings.model_fields if f"`{name.upper()}`" not in page] == []
