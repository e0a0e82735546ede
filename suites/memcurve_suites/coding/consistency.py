"""Whether a model's conversations agree with the plan, and with what the memory was sent and gave."""

from collections.abc import Iterator, Sequence

from memcurve_analysis.manifest import CellRecord, Manifest
from memcurve_analysis.samples import Sample
from memcurve_suites.coding.samples import Conversation
from memcurve_suites.common.scenarios import consistency
from memcurve_suites.common.scenarios.results import Played, played


def cell_faults(manifest: Manifest, cell: CellRecord, samples: Sequence[Sample]) -> Iterator[str]:
    yield from consistency.cell_faults(manifest, cell, samples)
    if manifest.plan["options"]["coding"]["agent"]:
        for play in played(samples):
            name = f"scenario {play.transcript.scenario} of stage {play.transcript.stage}"
            yield from (f"{name}: {fault}" for fault in _of_conversations(play, bool(manifest.plan.get("no_text"))))
    elif any(isinstance(sample, Conversation) for sample in samples):
        yield "it has a model's conversations, but the plan has no agent"


def _of_conversations(play: Played, no_text: bool) -> Iterator[str]:
    talks = {sample.step: sample for sample in play.samples if isinstance(sample, Conversation)}
    for reply in play.replies:
        if reply.step not in talks:
            yield f"step {reply.step} has an answer without a conversation"
        elif not no_text and reply.answer not in ("", *(turn.text for turn in talks[reply.step].turns[-1:])):
            yield f"the answer of step {reply.step} is not the model's last turn"
    for step, talk in talks.items():
        calls = [call.tool for turn in talk.turns for call in turn.calls if call.valid]
        actions: list[str] = [line.action for line in play.transcript.lines if line.step == step]
        for tool, action in ("remember", "say"), ("search", "ask"), ("forget", "forget"):
            if calls.count(tool) != actions.count(action):
                yield f"step {step} has {calls.count(tool)} calls of {tool}, and {actions.count(action)} were sent"
