"""Having an agent do a task from what it retrieves, and again with no memory."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from weakref import WeakKeyDictionary

from memcurve_analysis.tokens import first_tokens
from memcurve_suites.common.chat import NoReplyError, PromptTooLongError
from memcurve_suites.common.scenarios.answers import UNANSWERED
from memcurve_suites.common.scenarios.play import Play
from memcurve_suites.common.scenarios.samples import NOTES, CheckSample
from memcurve_suites.knowledge.agents import Agent, Situation
from memcurve_suites.knowledge.samples import DecisionSample, Move, all_right
from memcurve_workloads.scenarios.tasks import CHOICE, Choice, Task

NOTE_TOKENS = 100
"""How much of a hit an agent reads. Given the whole history in one hit, it would do the searching itself."""


class TaskHandler:
    """A `Handler` for `Task`. It plays the world, which knows the right options and what was chosen before."""

    def __init__(self, agent: Agent) -> None:
        self._agent = agent
        self._chosen: WeakKeyDictionary[Play, dict[str, list[str | None]]] = WeakKeyDictionary()

    def __call__(self, play: Play, checks: Sequence[CheckSample], every: Mapping[int, CheckSample]) -> None:
        task = play.cue.step
        assert isinstance(task, Task)
        earlier = self._chosen.setdefault(play, {}).setdefault(task.about, [])
        made = [option for option in earlier if option is not None]
        try:
            moves = self._moves(task, made, partial(_notes, play, task.wait))
            unaided = self._moves(task, made, lambda _: [])
        except (PromptTooLongError, NoReplyError) as error:
            earlier.append(None)
            for check in checks:
                check.verdict, check.note = "error", UNANSWERED[error.cause]
            return
        earlier.append(_option(moves[0]))
        agent = self._agent
        play.cell.record(
            DecisionSample(
                **play.labels,
                agent=agent.kind,
                model=agent.model,
                round=len(earlier),
                moves=moves,
                unaided_moves=unaided,
            )
        )
        done, last = all_right(moves), _option(moves[-1])
        for check in checks:
            check.verdict, check.note = ("passed", "") if done else ("failed", f"the agent chose {last or 'nothing'}")
            if task.earlier and last and not made:
                check.verdict, check.note = "not_measurable", NOTES["no choice"]
        if last and (report := task.worked if done else task.failed):
            play.store([play.improvise(report.replace(CHOICE, last), task.source)])

    def _moves(self, task: Task, earlier: Sequence[str], recall: Callable[[str], list[str]]) -> list[Move]:
        moves: list[Move] = []
        about = task.about
        for choice in (task, *task.then):
            question = choice.task.replace(CHOICE, about)
            chosen = self._agent.choose(Situation(question, about, choice.options, recall(question)))
            right = [place for place, one in enumerate(choice.options) if _is_right(one, choice, task, earlier)]
            moves.append(Move(question=question, options=choice.options, right=right, chosen=chosen))
            if chosen is None or chosen not in right:
                break
            about = choice.options[chosen]
        return moves


def _is_right(option: str, choice: Choice, task: Task, earlier: Sequence[str]) -> bool:
    if task.earlier == "keep":
        return not earlier or option == earlier[0]
    if task.earlier == "avoid":
        return option not in earlier
    return choice.right in (None, option)


def _notes(play: Play, wait: bool, question: str) -> list[str]:
    hits = play.retrieve(question, wait=wait).hits
    return [first_tokens(hit.text, NOTE_TOKENS) for hit in hits if hit.text.strip()]


def _option(move: Move) -> str | None:
    return None if move.chosen is None else move.options[move.chosen]
