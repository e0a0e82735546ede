"""A model that drives the memory, and the tools that it is given."""

import json
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, get_args
from weakref import WeakKeyDictionary

from memcurve_suites.coding.options import CodingOptions
from memcurve_suites.coding.samples import AgentTurn, Conversation, ToolUse
from memcurve_suites.coding.steps import CONTEXT_TOKENS, Findable, Question
from memcurve_suites.common.chat import TOOL_REPLY_TOKENS, Chat, Message, NoReplyError, PromptTooLongError
from memcurve_suites.common.reading.reader import without_thoughts
from memcurve_suites.common.scenarios.engine import UNANSWERED
from memcurve_suites.common.scenarios.judging import first_tokens_of, judge_reply
from memcurve_suites.common.scenarios.performance import Handler
from memcurve_suites.common.scenarios.play import Play
from memcurve_suites.common.scenarios.samples import CheckSample, ReplySample
from memcurve_workloads.model import WorkloadError
from memcurve_workloads.scenarios.model import Cue, Scenario, Utterance
from memcurve_workloads.scenarios.steps import Filler, Session

_TOOLS = {
    "search": ("Search the memory. Gives numbered notes, the best first.", "query", "string"),
    "remember": ("Save one note for later sessions.", "note", "string"),
    "forget": ("Delete a note, by the number that a search gave it.", "number", "integer"),
}
_ROLE = "You are a coding agent. Between sessions you keep nothing but what your memory tools hold."
_TASKS = {
    "session": "You are given the log of a working session. Save what later sessions may need, then reply Done.",
    "question": "Search your memory, then answer in one sentence. Give only what was asked for, or say you don't know.",
}


Cause = Literal["too_long", "cut_off", "refused"]
_LOST: dict[str, Cause] = {cause: cause for cause in get_args(Cause)}
_ITS_OWN_LIMIT = "options.reading.max_tokens", "options.coding.reply_tokens"


class Tools:
    """Those of one conversation."""

    def __init__(self, play: Play, offered: Collection[str], *, wait: bool, within: int | None) -> None:
        self._play, self._offered, self._wait, self._within = play, offered, wait, within
        self._shown: list[list[Utterance]] = []
        """For each numbered note, the scenario's events that it names."""

    @property
    def schemas(self) -> list[dict[str, Any]]:
        return [
            {
                "type": "function",
                "function": {
                    "name": name,
                    "description": purpose,
                    "parameters": {"type": "object", "properties": {key: {"type": kind}}, "required": [key]},
                },
            }
            for name, (purpose, key, kind) in _TOOLS.items()
            if name in self._offered
        ]

    def perform(self, use: ToolUse) -> None:
        """Fills in its result. The model's own mistake is told to it, and the memory's raises CallError."""
        try:
            given = self._argument(use)
        except ValueError as error:
            use.valid, use.result = False, f"Error: {error}."
            return
        if isinstance(given, int):
            # What is still being indexed could come back after it was forgotten.
            self._play.settle()
            self._play.forget(self._shown[given - 1])
            use.result = "Deleted."
        elif use.tool == "search":
            use.result = self._search(given)
        else:
            # As the user's, since some products take facts from no other source.
            self._play.store([self._play.improvise(given, "user")])
            use.result = "Saved."

    def _argument(self, use: ToolUse) -> str | int:
        if use.tool not in self._offered:
            raise ValueError(f"there is no such tool. Use one of: {', '.join(self._offered)}")
        _, key, kind = _TOOLS[use.tool]
        try:
            given = json.loads(use.arguments)[key]
        except (ValueError, TypeError, KeyError, RecursionError):
            raise ValueError(f"give a JSON object with {key}") from None
        if kind == "integer":
            if type(given) is not int or not 1 <= given <= len(self._shown) or not self._shown[given - 1]:
                raise ValueError("no note that can be deleted has this number")
            return given
        if not isinstance(given, str) or not given.strip() or any(map(_is_no_text, given)):
            raise ValueError(f"give {key} as text")
        return given

    def _search(self, query: str) -> str:
        play, lines = self._play, []
        own = {play.event_id(said): said for said in play.said if said.agent == play.cue.agent}
        for hit in first_tokens_of(play.retrieve(query, wait=self._wait).hits, self._within):
            if hit.text.strip():
                self._shown.append(origins := [own[one] for one in hit.event_ids if one in own])
                date = f"{origins[0].time:%Y-%m-%d}" if origins else "no date"
                lines.append(f"[{len(self._shown)}] ({date}) {' '.join(hit.text.split())}")
        return "\n".join(lines) or "Nothing was found."


def _is_no_text(character: str) -> bool:
    """JSON can spell these, but a memory must not be blamed for refusing them."""
    return character == "\0" or "\ud800" <= character <= "\udfff"


class Errand(Question):
    """A question for which the model does its own searching."""

    for_reader = False


def for_an_agent(scenario: Scenario) -> Scenario:
    """Its questions are checked on the answer alone. Raises WorkloadError."""

    def handed_over(cue: Cue) -> Cue:
        if isinstance(cue.step, Question):
            if demands := [demand for demand in cue.demands if demand.on == "answer"]:
                return replace(cue, step=Errand.model_construct(**dict(cue.step)), demands=demands)
        elif isinstance(cue.step, Session | Filler | Findable) and scenario.format == "memcurve":
            return cue
        raise WorkloadError(
            f"The scenario {scenario.name} cannot be played by an agent, which takes memcurve's own format with "
            "`session`, `filler`, `findable`, and `ask` with checks on text. Leave it out, or turn `agent` off."
        )

    return replace(scenario, cues=list(map(handed_over, scenario.cues)))


@dataclass(frozen=True, slots=True)
class Agent:
    """Each conversation has a fresh context, so all that it knows of earlier ones comes from the memory."""

    chat: Chat
    instructions: str
    options: CodingOptions
    _lost: WeakKeyDictionary[Play, Cause] = field(default_factory=WeakKeyDictionary)
    """Once the model has failed to save a session, a wrong answer cannot be put down to the memory."""

    @property
    def handlers(self) -> dict[type, Handler]:
        return {Session: self._work, Errand: self._answer}

    def _work(self, play: Play, checks: Sequence[CheckSample], every: Mapping[int, CheckSample]) -> None:
        offered = ["search", "remember", *(["forget"] if "forget" in play.cell.info.capabilities else [])]
        log = "\n".join(f"{said.source}: {said.text}" for said in play.cue.utterances)
        talk = self._converse(play, "session", log, Tools(play, offered, wait=False, within=CONTEXT_TOKENS))
        if talk.ending in _LOST:
            self._lost[play] = _LOST[talk.ending]

    def _answer(self, play: Play, checks: Sequence[CheckSample], every: Mapping[int, CheckSample]) -> None:
        step = play.cue.step
        assert isinstance(step, Errand)
        # It cannot write here, or the first asking would teach the second.
        tools = Tools(play, ["search"], wait=step.wait != "false", within=step.within)
        talk = self._converse(play, "question", step.ask, tools)
        reply = ReplySample(**play.labels, outcome="abstained", scripted=talk.scripted)
        own = [check for check in every.values() if check.step == play.step]
        if cause := self._lost.get(play) or _LOST.get(talk.ending):
            reply.outcome = cause
            for check in own:
                check.verdict, check.note = "error", UNANSWERED[cause].replace(*_ITS_OWN_LIMIT)
        else:
            if not talk.turns[-1].calls:
                reply.outcome, reply.answer = "answered", talk.turns[-1].text
            judge_reply(own, reply, every)
        play.cell.record(reply)

    def _converse(self, play: Play, task: Literal["session", "question"], text: str, tools: Tools) -> Conversation:
        talk = Conversation(
            **play.labels,
            task=task,
            system_prompt=f"{self.instructions.strip()}\n\n{_ROLE} {_TASKS[task]}".lstrip(),
            request=f"Today is {play.cue.time:%Y-%m-%d}.\n{text}",
            scripted=self.chat.name == "scripted",
        )
        try:
            self._take_turns(talk, tools)
        except (PromptTooLongError, NoReplyError) as error:
            talk.ending = error.cause
        finally:
            play.cell.record(talk)
        return talk

    def _take_turns(self, talk: Conversation, tools: Tools) -> None:
        messages: list[Message] = [
            {"role": "system", "content": talk.system_prompt},
            {"role": "user", "content": talk.request},
        ]
        limit = None if self.options.reply_tokens == TOOL_REPLY_TOKENS else self.options.reply_tokens
        for _ in range(self.options.turns):
            said = self.chat.complete(messages, max_tokens=limit, tools=tools.schemas)
            turn = AgentTurn(
                text=without_thoughts(said.text),
                prompt_tokens=said.prompt_tokens,
                completion_tokens=said.completion_tokens,
            )
            talk.turns.append(turn)
            said.check()
            if not said.tool_calls:
                talk.ending = "cut_short" if said.cut_short else "done"
                return
            messages.append({"role": "assistant", "content": said.text or None, "tool_calls": list(said.tool_calls)})
            for call in said.tool_calls:
                turn.calls.append(
                    use := ToolUse(tool=call["function"]["name"], arguments=call["function"]["arguments"])
                )
                tools.perform(use)
                messages.append({"role": "tool", "tool_call_id": call["id"], "content": use.result})
        talk.ending = "out_of_turns"
