"""The device's rules, with no socket and no pin."""

from firmware.device import Device


def test_listeners_hear_of_real_changes_only():
    device = Device({"volume": 50, "hsv": [200, 50, 0], "rgb": [0, 0, 0]})
    heard = []
    device.listeners.append(lambda: heard.append(device.state["volume"]))
    device.set_volume(50)
    device.set_rgb({"red": 0})
    device.set_hsv([200])
    assert heard == [] and device.state["hsv"] == [200, 50, 0]
    device.set_volume(51)
    assert heard == [51]


def test_repeating_a_rounded_hsv_does_not_shift_the_colour():
    device = Device({"hsv": [0, 0, 0], "rgb": [0, 0, 0]})
    device.set_rgb({"red": 1, "green": 130, "blue": 77})
    device.set_hsv(device.state["hsv"])
    assert device.state["rgb"] == [1, 130, 77]
