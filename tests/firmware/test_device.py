"""The device's rules, with no socket and no pin."""

from types import SimpleNamespace

import pytest

from firmware import builtin, system
from firmware.builtin import settings


@pytest.fixture
def updates(monkeypatch):
    """The URIs that subscribers were told about."""
    uris = []
    monkeypatch.setattr(system, "server", SimpleNamespace(resource_updated=uris.append))
    monkeypatch.setattr(builtin, "state", {"volume": 50, "hsv": [200, 50, 0], "rgb": [0, 0, 0]})
    monkeypatch.setattr(builtin, "save_by", 0)
    monkeypatch.setattr(system, "chores", {})
    return uris


def test_only_real_changes_are_announced_and_saved(updates):
    settings.update(volume=50)
    settings.set_rgb({"red": 0})
    settings.set_hsv([200])
    assert not updates and not builtin.save_by and builtin.state["hsv"] == [200, 50, 0]
    settings.update(volume=51)
    assert updates == ["device://status"] and builtin.save_by


def test_changes_that_never_pause_cannot_put_off_the_save_for_ever(updates, monkeypatch):
    for second in range(40):
        monkeypatch.setattr(system, "uptime", second)
        settings.update(volume=second)
        assert list(system.chores.values()) == [min(second + 2, 30)]


def test_repeating_a_rounded_hsv_does_not_shift_the_colour(updates):
    settings.set_rgb({"red": 1, "green": 130, "blue": 77})
    settings.set_hsv(builtin.state["hsv"])
    assert builtin.state["rgb"] == [1, 130, 77]
