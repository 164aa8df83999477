"""Timers, the watchdog, resets and the tick counter."""

import pytest

from support.sim import repl

POWER_ON, HARD, WATCHDOG, SOFT = 1, 2, 3, 5


def after_restart(board, expression):
    board.transport.enter_raw_repl(soft_reset=False)
    board.exec("import machine")
    return board.eval(expression)


@pytest.mark.parametrize(
    "blocker",
    [
        "while not fired: pass",
        "while pump.value(): pass",
        "while not fired: time.sleep_ms(300)",
        "asyncio.run(flag.wait())",
    ],
)
def test_a_timer_fires_whatever_the_program_is_doing(board, blocker):
    board.exec("""
        import asyncio
        fired, flag = [], asyncio.ThreadSafeFlag()
        def switch_off(timer):
            pump.off()
            fired.append(timer)
            flag.set()
    """)
    board.exec(
        "pump = Pin(26, Pin.OUT, value=1)\n"
        "timer = Timer(-1, mode=Timer.ONE_SHOT, period=100, callback=switch_off)\n" + blocker
    )
    on, off = board.sim.events("pin", pin=26)[-2:]
    assert (on["level"], off["level"]) == (1, 0)
    assert off["t"] - on["t"] >= 0.1
    assert board.eval("fired == [timer]")


def test_a_timer_fires_inside_a_blocking_poll(board):
    board.transport.exec_raw_no_follow(
        "import select\n"
        "Timer(0, mode=0, period=50, callback=lambda timer: Pin(25, Pin.OUT, value=1))\n"
        "select.poll().poll()"
    )
    board.sim.wait_event("pin", pin=25, level=1)


def test_a_periodic_timer_repeats_until_deinit(board):
    board.exec("""
        ticks = []
        Timer(1, period=5, callback=ticks.append)
        while len(ticks) < 5: pass
        Timer(1).deinit()
        count = len(ticks)
        time.sleep_ms(60)
    """)
    assert board.eval("len(ticks) == count")


def test_scheduled_callbacks_may_use_hardware_while_the_program_does(board):
    board.exec("""
        led, done = Pin(2, Pin.OUT), []
        def later(_):
            done.append(led.value())
        timer = Timer(-1, period=1, callback=lambda _: micropython.schedule(later, 0))
        while len(done) < 100:
            assert Pin(32).value() == 0 and machine.freq() == 160_000_000
        timer.deinit()
    """)
    assert board.eval("set(done)") == {0}


def test_interrupts_wait_while_disabled(board):
    board.exec("""
        fired, state = [], machine.disable_irq()
        Timer(-1, mode=0, period=1, callback=fired.append)
        time.sleep_ms(60)
        early = len(fired)
        machine.enable_irq(state)
        while not fired: pass
    """)
    assert board.eval("early") == 0


def test_the_watchdog_resets_a_hung_board_and_spares_a_fed_one(board):
    board.exec("""
        RTC().memory(b"kept")
        dog = WDT(timeout=1500)
        for _ in range(20):
            dog.feed()
            time.sleep_ms(100)
    """)
    boots = len(board.sim.events("boot"))
    board.transport.exec_raw_no_follow("WDT(timeout=50)\nwhile True: pass")
    board.sim.until(lambda: board.sim.events("boot")[boots:])
    assert after_restart(board, "machine.reset_cause(), machine.RTC().memory()") == (
        WATCHDOG,
        b"kept",
    )


def test_a_soft_reset_keeps_the_watchdog_and_the_pins(tmp_path):
    with repl(tmp_path) as board:
        board.exec("import machine")
        board.exec("machine.Pin(2, 3, value=1); machine.WDT(timeout=600_000)")
        board.transport.enter_raw_repl(soft_reset=True)
        assert (after_restart(board, "machine.reset_cause()"), board.sim.level(2)) == (SOFT, 1)
        board.sim.control("watchdog 100000")
        board.sim.wait_event("boot", cause="watchdog")


@pytest.mark.parametrize(
    ("control", "memory"), [("reset", b""), ("cut", b""), ("brownout", b"kept")]
)
def test_the_button_and_a_brownout_read_as_power_on(board, control, memory):
    board.exec("RTC().memory('kept')")
    board.sim.control(control)
    found = after_restart(board, "machine.reset_cause(), machine.RTC().memory()")
    assert found == (POWER_ON, memory)


def test_a_reset_by_the_program_is_a_hard_one_and_keeps_rtc_memory(board):
    board.transport.exec_raw_no_follow("RTC().memory('kept'); machine.reset()")
    board.sim.until(lambda: board.sim.last("boot")["cause"] == "hard")
    assert after_restart(board, "machine.reset_cause(), machine.RTC().memory()") == (HARD, b"kept")


def test_callbacks_can_be_made_to_run_on_a_thread_that_waits_for_hardware(board):
    board.sim.control("callbacks threads")
    board.exec("""
        import _thread
        threads, air = set(), dht.DHT22(Pin(15))
        def measure():
            while len(threads) < 2:
                air.measure()
        Timer(0, period=20, callback=lambda _: threads.add(_thread.get_ident()))
        while not threads: time.sleep_ms(10)
        worker = _thread.start_new_thread(measure, ())
        while len(threads) < 2: time.sleep_ms(10)
    """)
    assert board.eval("threads == {worker, _thread.get_ident()}")
    board.sim.control("callbacks main")


def test_ticks_can_be_made_to_wrap(tmp_path):
    with repl(tmp_path, options=["--wrap-in", "5"]) as board:
        board.exec("""
            import asyncio, time
            before = time.ticks_ms()
            async def cross():
                while time.ticks_ms() >= before:
                    await asyncio.sleep_ms(50)
            asyncio.run(cross())
            after = time.ticks_ms()
        """)
        before, after, passed = board.eval("before, after, time.ticks_diff(after, before)")
        assert 2**30 - 5000 <= before < 2**30
        assert passed == after + 2**30 - before
        assert board.eval(f"time.ticks_add(before, {passed})") == after
        assert board.error("time.ticks_add(0, 7 * 86_400_000)").startswith("OverflowError")
