"""Carries a board's questions to a client of the other protocol era.

Up to 2025-11-25 a question is a request from the server, made while the call stays open. Under
2026-07-28 it is the call's result, and the answer comes in a new call.
"""

import asyncio
import itertools
import secrets
from dataclasses import replace

import anyio
from mcp.shared.exceptions import MCPError
from mcp.types import INTERNAL_ERROR, INVALID_PARAMS, INVALID_REQUEST

from chipmcp_tools.gateway.caller import Caller, Json, Send

MOST_ROUNDS = 100
MOST_WAITING = 64
ANSWER_SECONDS = 600
STATE_MARK = "gateway:"


async def answering(send: Send, caller: Caller, params: Json) -> Json:
    """Put the questions in each result to the caller, until a result is final."""
    answers: Json = {}
    for _ in range(MOST_ROUNDS):
        result = await send(caller, params | answers)
        if result.get("resultType") != "input_required":
            return result
        questions = result.get("inputRequests") or {}
        if not questions:
            await anyio.sleep(0.25)  # the server only wants more time
        if not caller.ask:
            raise MCPError(INVALID_REQUEST, "The board has a question that this client cannot take")
        replies = await asyncio.gather(*map(caller.ask, questions.values()))
        answers = {"inputResponses": dict(zip(questions, replies))}
        if "requestState" in result:
            answers["requestState"] = result["requestState"]
    raise MCPError(INTERNAL_ERROR, f"The board asked for more than {MOST_ROUNDS} rounds of answers")


class HeldCalls:
    """Calls to older servers, kept open while a 2026-07-28 client goes away to find an answer."""

    def __init__(self) -> None:
        self._waiting: dict[str, tuple[_HeldCall, asyncio.TimerHandle]] = {}

    @staticmethod
    def resumes(params: Json) -> bool:
        return (params.get("requestState") or "").startswith(STATE_MARK)

    async def run(self, send: Send, caller: Caller, params: Json) -> Json:
        if params.get("requestState"):
            call = self._resume(caller, params)
        else:
            call = _HeldCall(send, caller, params)
        if (result := await call.outcome()) is not None:
            return result
        if len(self._waiting) >= MOST_WAITING:
            self._expire(next(iter(self._waiting)))
        state = STATE_MARK + secrets.token_urlsafe()
        expiry = asyncio.get_running_loop().call_later(ANSWER_SECONDS, self._expire, state)
        self._waiting[state] = call, expiry
        questions = {key: question for key, (question, _) in call.questions.items()}
        return {"resultType": "input_required", "inputRequests": questions, "requestState": state}

    def _resume(self, caller: Caller, params: Json) -> "_HeldCall":
        call, expiry = self._waiting.get(params["requestState"], (None, None))
        if not call or not expiry or call.subject != _subject(params):
            raise MCPError(INVALID_PARAMS, "The requestState is unknown, used or expired")
        del self._waiting[params["requestState"]]
        expiry.cancel()
        call.resume(caller, params.get("inputResponses") or {})
        return call

    def _expire(self, state: str) -> None:
        call, expiry = self._waiting.pop(state)
        expiry.cancel()
        call.task.cancel()


class _HeldCall:
    def __init__(self, send: Send, caller: Caller, params: Json) -> None:
        self.subject = _subject(params)
        self.questions: dict[str, tuple[Json, asyncio.Future[Json]]] = {}
        self._keys = map(str, itertools.count(1))
        self._stirred = asyncio.Event()
        self._caller = caller
        relay = replace(caller, ask=self._ask, progress=self._progress, log=self._log)
        self.task = asyncio.ensure_future(send(relay, params))
        self.task.add_done_callback(lambda _: self._stirred.set())

    async def outcome(self) -> Json | None:
        """The call's result, or None when there are questions first."""
        try:
            while not self.task.done() and not self.questions:
                self._stirred.clear()
                await self._stirred.wait()
        except asyncio.CancelledError:
            self.task.cancel()
            raise
        return self.task.result() if self.task.done() else None

    def resume(self, caller: Caller, answers: Json) -> None:
        self._caller = caller
        for key in answers.keys() & self.questions.keys():
            self.questions.pop(key)[1].set_result(answers[key])

    async def _ask(self, question: Json) -> Json:
        key, answer = next(self._keys), asyncio.get_running_loop().create_future()
        self.questions[key] = question, answer
        self._stirred.set()
        try:
            return await asyncio.shield(answer)
        finally:
            self.questions.pop(key, None)

    async def _progress(self, progress: float, total: float | None, message: str | None) -> None:
        if self._caller.progress:
            await self._caller.progress(progress, total, message)

    async def _log(self, params: Json) -> None:
        if self._caller.log:
            await self._caller.log(params)


def _subject(params: Json) -> list[object]:
    return [params.get(key) for key in ("name", "uri", "arguments")]
