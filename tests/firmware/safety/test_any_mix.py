"""Whatever clients do, and in whatever order, the pins keep the guards' promises.

Time is counted in the beats of a timer on the board. A busy computer holds those up along with the
guards, so it cannot make an output seem late. No choice of a step depends on what the board has
answered, so a seed always gives the same steps.
"""

import contextlib
import os
import sys
from collections import Counter
from pathlib import Path

import pytest
from hypothesis import HealthCheck, Phase, seed, settings
from hypothesis import strategies as st
from hypothesis.errors import Flaky
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule, run_state_machine_as_test

from chipmcp_tools.client import SESSION, Address, Client
from support.parts import YES
from support.safety import (
    OWNER,
    PATIENCE,
    READER,
    Output,
    Question,
    held_up,
    is_on,
    offs,
    start_on,
    succeeded,
)
from support.sim import simulator
from support.soak import LONG
from support.wire import eventually

SEED = int(os.environ.get("CHIPMCP_SOAK_SEED", 1))
RUNS = int(os.environ.get("CHIPMCP_SOAK_RUNS", 24))
STEPS = 30

PUMP, FAN = Output("pump", "switch", 4), Output("fan", "pwm", 5)
VALVE, VENT = Output("valve", "switch", 16), Output("vent", "servo", 17)
STRIP, HEATER = Output("strip", "neopixel", 18), Output("heater", "switch", 13)
PARTS = [STRIP, VALVE, PUMP, VENT, FAN]
OUTPUTS = [*PARTS, HEATER]
LIMITED, ASKING, RIVALS = [PUMP, FAN, VENT], [VALVE, VENT], [STRIP, VALVE, PUMP]
TOML = "builtin_tools = false\n" + "".join(
    part.toml(
        confirm=part in ASKING,
        interlock=["supply"] * (part in RIVALS),
        **{"max_on": "200ms"} if part in LIMITED else {},
    )
    for part in PARTS
)
APP = (Path(__file__).parent / "programs/witness.py").read_text()
BEAT = 2
MOST_BEATS = 200 // 40 + 3  # in max_on, with one at each end and one for the timers' order
MOST_QUESTIONS = 2  # each may hold a connection

outputs = st.sampled_from(OUTPUTS)
unasking = st.sampled_from([output for output in OUTPUTS if output not in ASKING])
timed = st.sampled_from([PUMP, FAN])
eras = st.sampled_from(["session", "modern"])
junk = st.sampled_from(["soon", -1, [], {"on": True}, "NaN", "1e999"])
clutter = st.dictionaries(
    st.sampled_from(["seconds", "angle", "pixel", "duration"]), junk | st.sampled_from(["", None])
)
noes = st.sampled_from(
    [{"action": "accept", "content": content} for content in ({}, {"confirm": False}, {"x": True})]
    + [{"action": "accept"}, YES | {"action": "decline"}, {"action": "cancel"}, {}]
)


class Pins:
    """Follows the hardware's events, and fails at the first that breaks a promise."""

    def __init__(self, sim, seen):
        self.sim, self.read, self.beats, self.boots = sim, len(sim.events()), 0, 0
        self.on_since = {}  # by id, in beats
        self.permits = Counter()  # by id: the calls and yeses that may still switch it on
        self.seen = seen  # the ids of those that have been on, and the kinds of events

    def follow(self):
        events = self.sim.events()
        for event in events[self.read :]:
            self.read += 1
            self.seen.add(event["kind"])
            if event["kind"] == "boot":
                self.boots += 1
                self.on_since.clear()
            elif event.get("pin") == BEAT:
                self.beat()
            for output in OUTPUTS:
                if (event["kind"], event.get("pin")) == (output.kind, output.pin):
                    self.came_on(output) if is_on(event) else self.on_since.pop(output.id, None)
        return self

    def beat(self):
        self.beats += 1
        for output in LIMITED:
            lasted = self.beats - self.on_since.get(output.id, self.beats)
            assert lasted <= MOST_BEATS, f"on past max_on: {output}"

    def came_on(self, output):
        if output.id not in self.on_since:
            assert self.permits[output.id] > 0, f"on with no call or yes that allows it: {output}"
            self.permits[output.id] -= 1
            self.on_since[output.id] = self.beats
            self.seen.add(output.id)
        rivals = [each for each in RIVALS if each.id in self.on_since]
        assert len(rivals) < 2, f"interlocked, and on together: {rivals}"

    @contextlib.contextmanager
    def permitting(self, output):
        """It may come on once meanwhile."""
        before = self.follow().permits[output.id]
        self.permits[output.id] += 1
        yield
        self.permits[output.id] = min(before, self.follow().permits[output.id])

    def must_stay_off(self, output):
        assert output.id not in self.follow().on_since, f"on after an off: {output}"
        self.permits[output.id] = 0

    def outlast_max_on(self):
        beats, boots = self.follow().beats + MOST_BEATS + 3, self.boots
        eventually(lambda: self.follow().beats >= beats or self.boots > boots, PATIENCE)


class Household(RuleBasedStateMachine):
    def __init__(self, sim, seen, failures):
        super().__init__()
        sim.reboot()  # so that a run that failed can be played again
        self.sim, self.pins, self.failures = sim, Pins(sim, seen), failures
        self.questions, self.voided, self.slow_steps = [], [], Counter()
        self.stack = contextlib.ExitStack()
        self.kept = self.stack.enter_context(
            Client(Address(self.sim.port, patience=PATIENCE), token=OWNER)
        )

    def teardown(self):
        if isinstance(error := sys.exception(), AssertionError | OSError):
            self.failures.append(error)
        self.stack.close()

    def client(self, era, token=OWNER):
        if era == "kept":
            return self.kept
        return self.sim.wire(token=token).in_era(era, elicitation={})

    def is_first_time(self, step):
        """A run takes each slow step only once."""
        self.slow_steps[step] += 1
        return self.slow_steps[step] == 1

    def heard_off(self, output):
        self.pins.must_stay_off(output)
        self.voided += [each for each in self.questions if each.output is output]

    def call(self, era, output, arguments, token=OWNER):
        client = self.client(era, token)
        return succeeded(client.request("tools/call", name=output.tool, arguments=arguments).json())

    @invariant()
    def the_pins_keep_every_promise(self):
        self.pins.follow()

    @rule(era=eras | st.just("kept"), output=outputs)
    def switch_on(self, era, output):
        if output not in ASKING:
            with self.pins.permitting(output):
                self.call(era, output, output.on)
        elif era == "kept":
            assert not self.call(era, output, output.on), "on without a question"
        else:
            self.ask(era, output)

    @rule(era=eras | st.just("kept"), output=outputs, others=clutter)
    def switch_off(self, era, output, others):
        assert self.call(era, output, others | output.off), f"an off was refused: {output}"
        self.heard_off(output)

    @rule(era=eras, output=unasking, value=junk, misspelt=st.booleans())
    def send_junk(self, era, output, value, misspelt):
        name = {"pwm": "percent", "neopixel": "pixel"}.get(output.type, "seconds")
        wrong = {"duration": 5} if misspelt and output is not FAN else {name: value}
        assert not self.call(era, output, output.on | wrong), f"junk was taken: {wrong}"

    @rule(era=eras, output=outputs, on=st.booleans())
    def call_as_reader(self, era, output, on):
        arguments = output.on if on else output.off
        assert not self.call(era, output, arguments, READER), "the read-only token acted"

    def ask(self, era, output):
        question = Question(self.client(era), output)
        self.stack.callback(question.reply.close)
        if question.is_open:
            self.questions.append(question)
        if len(self.questions) > MOST_QUESTIONS:
            self.questions.pop(0).reply.close()

    @rule(
        era=eras,
        output=st.sampled_from(ASKING),
        meanwhile=st.sampled_from(["nothing", "off", "rival", "reader"]),
        result=st.just(YES) | noes,
    )
    def ask_and_answer(self, era, output, meanwhile, result):
        for each in output, STRIP:
            self.switch_off(era=era, output=each, others={})
        self.ask(era, output)
        if meanwhile == "off":
            self.switch_off(era="kept", output=output, others={})
        elif meanwhile == "rival":
            self.switch_on(era=era, output=STRIP)
        elif meanwhile == "reader":
            self.answer_as_reader()
        self.answer(result=result)

    @rule(result=st.just(YES) | noes)
    def answer(self, result):
        if not self.questions:
            return
        question = self.questions.pop()
        if question in self.voided:  # its stream may have ended with a reboot
            question.client.receive(question.send_answer(result)).close()
        elif result == YES:
            with self.pins.permitting(question.output):
                question.answer(result)
        else:
            assert not succeeded(question.answer(result)), f"taken for a yes: {result}"
        question.reply.close()

    def answer_as_reader(self):
        for question in self.questions:
            reader = self.client(question.client.era, READER)
            reader.headers[SESSION] = question.client.headers.get(SESSION)
            reader.receive(question.send_answer(YES, reader)).close()

    @rule(era=eras, output=unasking, then_off=st.booleans())
    def switch_on_and_hang_up(self, era, output, then_off):
        """A board that is not held up may have begun the call by then."""
        self.pins.permits[output.id] += 1
        start_on(self.client(era), output).close()
        if then_off:
            self.switch_off(era="kept", output=output, others={})

    @rule(era=eras, late=unasking)
    def block_and_overtake(self, era, late):
        client = self.client(era)
        with held_up(self.sim, then=offs([late]), seconds=0):
            waiting = start_on(client, late)
        assert not succeeded(client.receive(waiting).json()), f"on after an off: {late}"
        self.heard_off(late)

    @rule(era=eras, running=timed, late=unasking)
    def block_until_a_client_gives_up(self, era, running, late):
        if self.is_first_time("block"):
            client = self.client(era)
            self.switch_off(era=era, output=late, others={})
            self.switch_on(era=era, output=running)
            with held_up(self.sim, seconds=0):
                start_on(client, late).close()
                self.pins.outlast_max_on()

    @rule(running=timed)
    def fill_the_heap(self, running):
        if self.is_first_time("fill"):
            before = len(self.sim.events("heap_overflow"))
            self.switch_on(era="kept", output=running)
            self.stack.callback(self.sim.wire(token=OWNER).start("tools/call", name="fill").close)
            self.sim.until(lambda: len(self.sim.events("heap_overflow")) > before)
            self.pins.outlast_max_on()
            self.cut_the_power()

    @rule()
    def reboot(self):
        if self.is_first_time("reboot"):
            self.cut_the_power()

    def cut_the_power(self):
        self.kept.close()
        self.sim.reboot()
        for output in OUTPUTS:
            self.heard_off(output)


def play(tmp_path, sabotage=""):
    app = f"{APP}    {sabotage}\n"
    options = {
        "token": OWNER,
        "options": ["--read-token", READER],
        "overflows": True,
        "chip": "esp32s3",
    }
    # The watchdog runs on the computer's clock, so a busy computer could set it off.
    with simulator(tmp_path, TOML, app, before=["watchdog 0.01"], **options) as sim:
        if "safe mode" in sim.console():  # which would break any promise, and prove nothing
            pytest.fail(sim.console())
        seen, failures = set(), []
        chosen = settings(
            max_examples=RUNS,
            stateful_step_count=STEPS,
            deadline=None,
            database=None,
            phases=[Phase.generate],
            report_multiple_bugs=False,
            suppress_health_check=list(HealthCheck),
        )
        household = seed(SEED)(lambda: Household(sim, seen, failures))
        try:
            run_state_machine_as_test(household, settings=chosen)
        except Flaky as flaky:  # a race need not fail twice alike, and this would hide its cause
            raise next(iter(failures), flaky) from None
    return seen


def test_the_pins_keep_every_promise(tmp_path):
    assert play(tmp_path) >= {"boot", "heap_overflow", *(output.id for output in OUTPUTS)}


GUARDS = "__import__('sys').modules['firmware.parts.guards']"
BEFORE_EACH_CALL = (
    "usual = server.methods['tools/call']; "
    "server.methods['tools/call'] = lambda request: (%s, usual(request))[1]"
)
FORGET = BEFORE_EACH_CALL % "setattr(request.peer, %s)"
# A tool comes afresh from its shelf whenever another has been called.
ALTER = (
    BEFORE_EACH_CALL % "[setattr(tool, *each) for tool in [server.tools.get('%s')] for each in %s]"
)
UNASKED = "[('context', False), ('handler', (tool.handler[0], 'control') + tool.handler[2:])]"
# For each guard: a line at the end of app.py that breaks it, and the promise that must then fail.
SABOTAGE = {
    "interlock": (
        f"{GUARDS}.parts.objections = type('Lax', (), dict(barring=print, settling=print))",
        "on together",
    ),
    "max_on": (f"{GUARDS}.Output.expire = lambda self: None", "past max_on"),
    "ticks": ("Timer(1).deinit(); __import__('firmware').ticker.add = id", "past max_on"),
    "confirm": (ALTER % ("valve_set", UNASKED), "no call or yes|a question"),
    "any off": (ALTER % ("pump_set", [("switches", False)]), "(an off|no call or yes).*pump"),
    "overtaking": (FORGET % "'overtaken', ()", "on after an off|no call or yes"),
    "hang-ups": (FORGET % "'gone', False", "no call or yes"),
    "read-only": (ALTER % ("fan_set", [("read_only", True)]), "read-only token acted"),
}


@pytest.mark.parametrize("guard", SABOTAGE if LONG else ["max_on"])
def test_it_fails_when_a_guard_is_broken(tmp_path, guard):
    line, complaint = SABOTAGE[guard]
    with pytest.raises(AssertionError, match=complaint):
        play(tmp_path, line)
