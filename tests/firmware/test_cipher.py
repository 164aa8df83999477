"""The device's constructions, on MicroPython, against the vectors of the RFCs that define them."""

import subprocess

import pytest

from chipmcp_tools import sources, toolchain

KEY = bytes(range(32))
VECTOR = "1af38c2dc2b96ffdd86694092341bc04"
CONTEXT = b"The second principle of Auguste Kerckhoffs"
TEXT = (
    b"A cipher system must not be required to be secret, "
    b"and it must be able to fall into the hands of the enemy without inconvenience"
)
SEALED = bytes.fromhex(
    VECTOR + "c80edfa32ddf39d5ef00c0b468834279a2e46a1b8049f792f76bfe54b903a9c9"
    "a94ac9b47ad2655c5f10f9aef71427e2fc6f9b3f399a221489f16362c7032336"
    "09d45ac69864e3321cf82935ac4096c86e133314c54019e8ca7980dfa4b9cf1b"
    "384c486f3a54c51078158ee5d79de59fbd34d848b3d69550a67646344427ade5"
    "4b8851ffb598f7f80074b9473c82e2db652c3fa36b0a7c5b3219fab3a30bc1c4"
)
CASES = {
    "RFC 4231, 4.3": (
        ("hmac", b"Jefe", b"what do ya want ", b"for nothing?"),
        bytes.fromhex("5bdcc146bf60754e6a042426089575c75a003f089d2739839dec58b964ec3843"),
    ),
    "RFC 4231, 4.7": (
        ("hmac", b"\xaa" * 131, b"Test Using Larger Than Block-Size Key - Hash Key First"),
        bytes.fromhex("60e431591ee0b67f0d8a26aacbf5b77f8e0bc6213728c5140546040f0ee37f54"),
    ),
    "RFC 5869, A.1": (
        ("hkdf", b"\x0b" * 22, bytes(range(13)), bytes(range(0xF0, 0xFA))),
        bytes.fromhex("3cb25f25faacd57a90434f64d0362f2a2d2d0a90cf1a5a4c5db02d56ecc4c5bf"),
    ),
    "RFC 7518, B.1": (("encrypt", KEY, bytes.fromhex(VECTOR), CONTEXT, TEXT), SEALED),
    "and back": (("decrypt", KEY, CONTEXT, SEALED), TEXT),
    "another context": (("decrypt", KEY, CONTEXT[1:], SEALED), None),
    "another vector": (("decrypt", KEY, CONTEXT, b"\0" + SEALED[1:]), None),
    "cut short": (("decrypt", KEY, CONTEXT, SEALED[:7]), None),
}


@pytest.mark.parametrize(("call", "expected"), CASES.values(), ids=CASES)
def test_the_published_result(call, expected):
    code = f"import cipher; print(cipher.{call[0]}{call[1:]} == {expected})"
    command = [toolchain.micropython(), "-c", code]
    assert subprocess.check_output(command, cwd=sources.DEVICE / "firmware") == b"True\n"
