"""Builds the server and the transports that the config asks for. Dropped after start-up."""

import os

import archive
import firmware
from chipmcp import Limits, Server
from chipmcp.base import memory
from firmware import VERSION, action_log, forward, network, say, system
from firmware.supervisor import once

TYPE_CHECKING = False
if TYPE_CHECKING:
    from chipmcp.hints import Json, Pending

    # What the boot has yet to do: whether to load an app, whether routines, and what to serve with.
    Rest = tuple[bool, bool, list[Pending]]


def assemble(config: "Json", secrets: "Json") -> "Rest":
    memory.page_in = archive.page_in
    system.server = server = Server(
        config["name"],
        VERSION,
        instructions=_instructions(config),
        limits=_limits(config, secrets),
    )
    hidden = [key for key in secrets if key != "format" and not key.startswith("wifi_ssid")]
    action_log.secrets = [secrets[key].encode() for key in hidden]
    # A reply to the broker, or an alert, may be on its way while HTTP clients are served.
    system.room = -(4 * ("mqtt_url" in secrets) + 2 * ("alert_url" in secrets)) * memory.MODULE
    transports = _transports(server, config, secrets)  # now, so that their code lies low
    sensors = ["temperature", "rssi", "heap"]
    if config["parts"] and not system.safe_mode:
        sensors += _install_parts(server)
    if config["builtin_tools"]:
        _install_builtin_tools(server, config["pins"])
    _install_catalog(server, config, sensors)
    if config["parts"] or "alert_url" in secrets:
        once("firmware.history.setup").install(server, config)
        once("firmware.alerts.setup").install(server, secrets)
    if config["panel"] and config["parts"]:
        firmware.panel.offer_app(server)
    if system.safe_mode:
        return False, False, transports
    has_saved = config["routines"] is not None and "routines.jsonl" in os.listdir(archive.root)
    return config["app"], bool(config["routines"]) or has_saved, transports


def _limits(config: "Json", secrets: "Json") -> Limits:
    limits = {}
    if config["tls"]:  # its buffers live outside the heap, and the chip has room for few of them
        limits = {"connections": 3, "streams": 1}
    elif outgoing := ("dial_url" in secrets) + ("mqtt_url" in secrets):  # of the chip's ten sockets
        limits["connections"] = Limits.connections - outgoing
    if not memory.has_psram:
        limits["body"] = memory.CHIP_BODY
    limits.update(config["limits"])
    return Limits(**limits)


def _instructions(config: "Json") -> "str | None":
    safe_mode = system.safe_mode and "This device is in safe mode: " + system.safe_mode
    tags = config["tags"] and "Tags: %s." % ", ".join(config["tags"])  # the gateway reads them
    return "\n".join([line for line in (safe_mode, config["description"], tags) if line]) or None


def _install_builtin_tools(server: Server, pins: "Json") -> None:
    from firmware import builtin

    system.has_builtin_tools = True
    builtin.state_file.restore(archive.root + "state.json")
    if system.safe_mode and system.reset_cause == "brownout":  # the lights may be the load
        builtin.state["hsv"][2], builtin.state["rgb"] = 0, [0, 0, 0]
        if pins["backlight"] is not None:
            builtin.state["brightness"] = 0
    once("firmware.builtin.wiring").open_outputs(pins)
    if builtin.hardware:
        builtin.outputs.show()
    once("firmware.builtin.tools").install(server)


def _install_catalog(server: Server, config: "Json", sensors: "list[str]") -> None:
    catalog = once("firmware.catalog")
    catalog.add_status(server, config["builtin_tools"])
    if config["builtin_tools"]:
        catalog.add_questions(server)
    catalog.add_system(server, sensors)
    catalog.add_log(server)


def _install_parts(server: Server) -> "list[str]":
    try:
        return once("firmware.parts.setup").install(server)
    except Exception as error:
        raise firmware.faults.of_set_up("a part", error)


def _transports(server: Server, config: "Json", secrets: "Json") -> "list[Pending]":
    """The coroutines that serve, not yet begun."""
    transports = []
    if system.wlan or not config["usb_serial"]:
        transports.append(_http(server, config, secrets))
        if not system.wlan and config["host"] != "0.0.0.0":
            system.address = config["host"]
        elif not system.wlan:
            say("no Wi-Fi network is set: give one, and deploy again")
    if config["usb_serial"]:
        from chipmcp.serial import serve

        transports.append(serve(server))
        if not system.wlan:
            server.on_startup(forward(firmware, "announcing", "announce_serial"))
    if "dial_url" in secrets:
        from chipmcp.websocket import dial

        authority = config.get("dial_ca")
        ca = authority and archive.folder + authority
        transports.append(dial(server, secrets["dial_url"], ca=ca))
    if "mqtt_url" in secrets:
        transports.append(_mqtt(server, config, secrets["mqtt_url"]))
    return transports


def _mqtt(server: Server, config: "Json", url: str) -> "Pending":
    from machine import unique_id

    from chipmcp.mqtt import serve

    options, authority = config["mqtt"], config["mqtt_ca"]
    options["meta"]["chip"] = unique_id().hex()
    return serve(server, url, ca=authority and archive.folder + authority, **options)


def _http(server: Server, config: "Json", secrets: "Json") -> "Pending":
    from chipmcp.http import serve

    names = ("port", "host", "public", "origins", "hosts", "path", "websocket")
    options = {name: config[name] for name in names}
    if config["websocket"]:
        import chipmcp.websocket  # noqa: F401 (so that the room that is left is known at boot)
    pages: "Json" = {"/identity": forward(network, "identity", "prove")}
    if system.wlan:
        takes_deploys = config["network_deploy"] and "deploy_key" in secrets
        once("firmware.remote.setup").install(pages, takes_deploys)
    if config["panel"]:
        pages["/"] = archive.folder + "panel.html.gz"
    if tls := config["tls"]:
        import ssl

        options["ssl"] = context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(archive.folder + tls["cert"], archive.folder + tls["key"])
    system.url = "%s://%%s:%d/mcp" % ("https" if tls else "http", config["port"])
    return serve(
        server,
        token=secrets.get("token"),
        read_token=secrets.get("read_token"),
        on_listening=forward(firmware, "announcing", "listening"),
        pages=pages,
        **options,
    )
