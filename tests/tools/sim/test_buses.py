"""SPI, UART, timed pulses and the hardware's counters, as an app uses them."""

import pytest


def test_spi_shows_what_is_sent_and_answers_what_is_queued(board):
    board.exec("spi = machine.SPI(1, 1000000, sck=Pin(14), mosi=Pin(13), miso=Pin(19))")
    board.sim.control("spi 0 0x01 144 7")
    board.exec("spi.write(b'\\x80'); into = bytearray(2); spi.write_readinto(b'ab', into)")
    assert board.eval("bytes(into), spi.read(2, 0xff)") == (b"\x01\x90", b"\x07\x00")
    assert [event["sent"] for event in board.sim.events("spi")] == ["80", "6162", "ffff"]
    board.exec("spi.deinit()")
    assert "deinitialized" in board.error("spi.read(1)")


def test_a_uart_sends_receives_and_drops_what_its_buffer_cannot_hold(board):
    with pytest.raises(AssertionError, match="not opened"):
        board.sim.control("uart 2 early")
    board.exec("uart = machine.UART(2, 9600, tx=17, rx=16); into = bytearray(4)")
    assert board.eval("uart.read(), uart.write('AT\\r\\n')") == (None, 4)
    assert board.sim.last("uart", id=2)["sent"] == "AT\r\n"
    board.sim.control(r"uart 2 OK 1\r\n\xff\x86")
    assert board.eval("uart.any(), uart.readline()") == (8, b"OK 1\r\n")
    assert board.eval("uart.readinto(into), bytes(into)") == (2, b"\xff\x86\0\0")
    board.sim.control("uart 2 " + "x" * 300)
    assert board.eval("len(uart.read())") == 256


def test_asyncio_waits_for_a_uart(board):
    board.exec("""
        import asyncio
        uart = machine.UART(1, tx=4, rx=5)
        stream, lines = asyncio.StreamReader(uart), []
        async def listen():
            stream.write(b"hello")
            await stream.drain()
            lines.append(await stream.readline())
        task = asyncio.create_task(listen())
        async def pause():
            await asyncio.sleep_ms(30)
        asyncio.run(pause())
    """)
    assert board.eval("lines") == []
    board.sim.control(r"uart 1 $GPGGA\n")
    board.exec("asyncio.get_event_loop().run_until_complete(task)")
    assert board.eval("lines") == [b"$GPGGA\n"]
    assert board.sim.last("uart", id=1)["sent"] == "hello"


def test_time_pulse_us_gives_the_length_or_says_which_wait_ran_out(board):
    timed = "machine.time_pulse_us(Pin(23, Pin.IN), 1, 2000)"
    for length, result in (580, 580), (2001, -1), (0, -2):
        board.sim.control(f"echo 23 {length}")
        assert board.eval(timed) == result


@pytest.mark.parametrize(
    ("code", "error"),
    [
        ("machine.SPI(0)", "ValueError: SPI(0) doesn't exist"),
        ("machine.SoftSPI(sck=Pin(4))", "ValueError: must specify all of sck/mosi/miso"),
        ("machine.UART(3)", "ValueError: UART(3) does not exist"),
        ("machine.UART(1, 9600, 9)", "ValueError: invalid data bits"),
        ("machine.Counter(8, Pin(4))", "ValueError: invalid id"),
    ],
)
def test_they_refuse_what_the_chip_refuses(board, code, error):
    assert board.error(code) == error
