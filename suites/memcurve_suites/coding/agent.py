"""The second mode: a model works through each session and question, and calls the memory as it sees fit."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, get_args
from weakref import WeakKeyDictionary

from memcurve_suites.coding.options import CodingOptions
from memcurve_suites.coding.samples import AgentTurn, Conversation, ToolUse
from memcurve_suites.coding.tools import Tools
from memcurve_suites.common.chat import TOOL_REPLY_TOKENS, Chat, Message, NoReplyError, PromptTooLongError
from memcurve_suites.common.reading.reader import without_thoughts
from memcurve_suites.common.scenarios.answers import UNANSWERED
from memcurve_suites.common.scenarios.judging import judge_reply
from memcurve_suites.common.scenarios.play import Play
from memcurve_suites.common.scenarios.samples import CheckSample, ReplySample
from memcurve_suites.common.scenarios.steps import Handler
from memcurve_workloads.model import WorkloadError
from memcurve_workloads.scenarios.coding_steps import CONTEXT_TOKENS, Findable, Question
from memcurve_workloads.scenarios.model import Cue, Scenario
from memcurve_workloads.scenarios.steps import Filler, Session

_ROLE = "You are a coding agent. Between sessions you keep nothing but what your memory tools hold."
_TASKS = {
    "session": "You are given the log of a working session. Save what later sessions may need, then reply Done.",
    "question": "Search your memory, then answer in one sentence. Give only what was asked for, or say you don't know.",
}


Cause = Literal["too_long", "cut_off", "refused"]
_LOST: dict[str, Cause] = {cause: cause for cause in get_args(Cause)}
_ITS_OWN_LIMIT = "options.reading.max_tokens", "options.coding.reply_tokens"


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
