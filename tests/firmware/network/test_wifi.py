from itertools import pairwise

from support.deploy import SECRETS, Project, preload
from support.device import STATUS, read_json
from support.sim import serial_board, simulator
from support.wire import eventually


def test_it_joins_by_name_with_power_saving_off_and_sets_the_clock(tmp_path):
    with simulator(tmp_path, toml='name = "kitchen"') as sim:
        joined = sim.last("wifi")
        assert (joined["hostname"], joined["power_saving"]) == ("kitchen", False)
        sim.wait_event("ntp")
        assert sim.wire().request("ping", headers={"Host": "kitchen.local"}).status == 200


def test_a_late_access_point_does_not_hold_up_the_server(tmp_path):
    with simulator(tmp_path, before=["wifi down"], ready=False) as sim:
        sim.wait_for("no 2.4 GHz access point found")
        assert "ready at" not in sim.console()
        assert read_json(sim.wire(), "device://system")["address"] is None
        assert (
            "not connected"
            in sim.wire().error("resources/read", uri="device://sensors/rssi")["message"]
        )
        sim.control("wifi up")
        sim.wait_ready()


def test_a_wrong_password_is_said_once_and_plainly(tmp_path):
    with simulator(tmp_path, before=["wifi password something else"], ready=False) as sim:
        sim.wait_for("chipmcp: Wi-Fi: wrong password")
        assert not sim.wire().call(STATUS).get("isError")
        assert sim.console().count("Wi-Fi: wrong password") == 1


def test_it_comes_back_after_an_outage_with_a_new_address(tmp_path):
    with simulator(tmp_path) as sim:
        sim.control("wifi down")
        sim.wait_for("connection lost")
        eventually(lambda: "no network" in sim.screen()["text"])
        sim.control("wifi address 127.0.0.9")
        sim.control("wifi up")
        sim.wait_for("ready at http://127.0.0.9:")
        eventually(lambda: "127.0.0.9" in sim.screen()["text"])


def test_a_stalled_time_server_holds_up_no_client(tmp_path):
    with simulator(tmp_path, before=["ntp delay 600"]) as sim:
        eventually(lambda: read_json(sim.wire(), "device://system")["uptime_s"] > 1)


def test_retries_back_off_and_never_end(tmp_path):
    with simulator(tmp_path, "setup_page = false", before=["wifi down"], ready=False) as sim:
        sim.wait_for("still trying")
        sim.control("skip 12m 2s")
        attempts = [event["t"] for event in sim.events("wifi", state="connecting")]
        pauses = [later - earlier for earlier, later in pairwise(attempts)]
        assert pauses[0] < pauses[2] < pauses[3] < pauses[4]
        assert len(pauses) > 12 and all(55 < pause < 70 for pause in pauses[4:])
        assert not sim.events("access_point")


def test_it_joins_whichever_of_its_networks_works(tmp_path):
    more = 'wifi_ssid_2 = "Shed"\nwifi_password_2 = "outdated"\nwifi_ssid_4 = "Café ☕"\n'
    state = preload(Project(tmp_path, secrets_toml=SECRETS + more), tmp_path / "board")
    around = ["wifi down", "wifi add Shed password1", "wifi add 'Café ☕'", "wifi delay 0"]
    with serial_board(tmp_path, state=state, before=around) as sim:
        sim.wait_for("still trying")
        sim.control("skip 20s 1s")
        sim.wait_ready()
        said = [line for line in sim.console().splitlines() if "Wi-Fi:" in line]
        assert [line.removeprefix("chipmcp: Wi-Fi: ") for line in said] == [
            'no 2.4 GHz access point found for "Home"; still trying',
            'wrong password for "Shed"; still trying',
            'joined "Café ☕"',
        ]
        sim.control("wifi up")
        sim.control("wifi remove 'Café ☕'")
        sim.wait_for('joined "Home"')
