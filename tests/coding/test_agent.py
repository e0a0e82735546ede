import json
import re
import shutil
from dataclasses import replace

import pytest

from memcurve.bundles.verification import verify_bundle
from memcurve.errors import InputError
from memcurve.plans.candidates import resolve_candidates
from memcurve.plans.plan import Plan
from memcurve.plans.source import PlanSource
from memcurve_adapters.manifest import packaged_systems
from memcurve_results.seal import SEAL, Seal
from memcurve_suites.coding.agent import Agent, for_an_agent
from memcurve_suites.coding.options import CodingOptions
from memcurve_suites.coding.samples import Conversation
from memcurve_suites.common.chat import Completion, NoReplyError, PromptTooLongError
from memcurve_suites.common.options import ReadingOptions
from memcurve_suites.common.reading.reader import Reader
from memcurve_workloads.model import WorkloadError
from tests.coding.memories import Keywords, ReturnsEverything, SlowToIndex, perform
from tests.coding.test_scores import ONE, own_scenario, value
from tests.lab import ROOT, Lab
from tests.models.scripted_gateway import scripted_gateway
from tests.privacy.canary import CANARY, holding_canary

ASK = '{ask: "What does {app} run on?", type: fact_recall, wait: true, expect: {must_include: "{db}"}}'
DRIVEN = {"suite": "coding", "models": {"reader": "scripted"}, "options": {"coding": {"agent": True}}}


class Puppet:
    """A stand-in for a model: each reply is the next of a list, being text, a tool call or an error."""

    name, window = "puppet", None

    def __init__(self, *replies):
        self.replies, self.prompts, self.offered = list(replies), [], []

    def complete(self, messages, *, max_tokens, tools):
        self.prompts.append(list(messages))
        self.offered.append([tool["function"]["name"] for tool in tools])
        reply, spent = self.replies.pop(0), {"prompt_tokens": 10, "completion_tokens": 1, "seconds": 0}
        if isinstance(reply, Exception):
            raise reply
        if isinstance(reply, str):
            return Completion(text=reply, **spent)
        call = {"id": "1", "type": "function", "function": {"name": reply[0], "arguments": reply[1]}}
        return Completion(text="", tool_calls=[call], **spent)


class Forgets(Keywords):
    def forget(self, agent, event_ids):
        self.events[agent] = [event for event in self.events[agent] if event.id not in event_ids]
        return len(event_ids)


def drive(kind, folder, puppet, **options):
    return perform(kind, folder, own_scenario(folder, ASK), agent=Agent(puppet, "Be brief.", CodingOptions(**options)))


def talks(outcome):
    return [sample for sample in outcome.system.samples if isinstance(sample, Conversation)]


@pytest.fixture(scope="module")
def gateway():
    with scripted_gateway() as running:
        yield running


def test_the_memory_holds_only_what_the_model_keeps_and_a_question_has_a_fresh_context(tmp_path):
    search = ("search", '{"query": "note"}')
    notes = [("remember", json.dumps({"note": text})) for text in ("note one", "note two")]
    puppet = Puppet(*notes, search, ("forget", '{"number": 1}'), "Done.", search, "I don't know.")
    outcome = drive(Forgets, tmp_path, puppet)
    assert (puppet.offered[0], puppet.offered[-1]) == (["search", "remember", "forget"], ["search"])
    assert [message["role"] for message in puppet.prompts[-1]] == ["system", "user", "assistant", "tool"]
    assert puppet.prompts[-1][-1]["content"] == "[1] (2025-01-06) note two"
    assert all(prompt[0]["content"].startswith("Be brief.\n\n") for prompt in puppet.prompts)
    figures = ("answer_agent_coding_accuracy", "agent_turns", "agent_tool_calls", "agent_tokens", "agent_unfinished")
    assert [value(outcome, name) for name in figures] == [0, 7, 5, 77, 0]
    assert not [row for row in outcome.rows if row.metric.startswith(("coding_", "answer_coding_"))]


def test_an_invalid_call_is_answered_with_an_error_and_never_reaches_the_memory(tmp_path):
    bad = [("shell", "{}"), ("forget", '{"number": 1}'), ("remember", "{"), ("remember", "[]"), ("search", "{}")]
    bad += [("remember", json.dumps({"note": note})) for note in (" ", 3, "a\0", "\ud800")]
    outcome = drive(Keywords, tmp_path, Puppet(*bad, "Done.", ("remember", '{"note": "x"}'), "No idea."))
    calls = [call for talk in talks(outcome) for turn in talk.turns for call in turn.calls]
    assert value(outcome, "agent_invalid_calls") == 10 and all(call.result.startswith("Error: ") for call in calls)
    assert not outcome.plays["mine"].transcript.lines


@pytest.mark.parametrize("number", [0, 2, -1, True, "1"])
def test_only_a_note_that_was_shown_can_be_forgotten(number, tmp_path):
    calls = [("remember", '{"note": "a"}'), ("search", '{"query": "a"}'), ("forget", json.dumps({"number": number}))]
    assert value(drive(Forgets, tmp_path, Puppet(*calls, "Done.", "No idea.")), "agent_invalid_calls") == 1


class FailsToSearch(Keywords):
    def retrieve(self, agent, query):
        if query.text == "x":
            raise RuntimeError("broken")
        return super().retrieve(agent, query)


@pytest.mark.parametrize(
    ("kind", "replies", "ending", "verdict"),
    [
        (Keywords, [("search", '{"query": "x"}')] * 2, "out_of_turns", "failed"),
        (Keywords, [PromptTooLongError()], "too_long", "error"),
        (Keywords, [NoReplyError("refused")], "refused", "error"),
        (FailsToSearch, [("search", '{"query": "x"}')], "error", "error"),
    ],
)
def test_a_conversation_that_does_not_finish_is_saved_and_not_passed(kind, replies, ending, verdict, tmp_path):
    outcome = drive(kind, tmp_path, Puppet("Done.", *replies), turns=2)
    assert [talk.ending for talk in talks(outcome)] == ["done", ending] and value(outcome, "agent_unfinished") == 1
    assert outcome.plays["mine"].verdict("answer") == verdict


def test_a_session_that_thinking_cut_off_is_not_put_down_to_the_memory(tmp_path):
    class Thinker(Puppet):
        def complete(self, messages, *, max_tokens, tools):
            assert max_tokens is None
            said = super().complete(messages, max_tokens=max_tokens, tools=tools)
            return replace(said, thought=True, cut_short=said.text == "Hm")

    outcome = drive(Keywords, tmp_path, Thinker("Hm", "I don't know."))
    assert [talk.ending for talk in talks(outcome)] == ["cut_off", "done"]
    assert outcome.plays["mine"].verdict("answer") == "error"


@pytest.mark.slow
def test_the_scripted_model_tells_memories_apart(gateway, tmp_path):
    agent = Agent(gateway.chat(), "", CodingOptions())
    slow, everything = (perform(kind, tmp_path, ONE, agent=agent) for kind in (SlowToIndex, ReturnsEverything))
    assert value(slow, "answer_agent_coding_conflict") > 0.5 and value(everything, "answer_agent_coding_score") == 0
    assert value(slow, "answer_agent_coding_score_no_wait") < value(slow, "answer_agent_coding_score")
    assert slow.row("answer_agent_coding_score").note == slow.row("agent_turns").note == "scripted model"


def test_a_reader_has_scores_of_its_own_and_sees_no_more_than_the_checks(gateway, tmp_path):
    chat = gateway.chat()
    reader = Reader(chat, ReadingOptions(mode="plain"))
    assert value(perform(ReturnsEverything, tmp_path, ONE, reader=reader), "answer_coding_score") == 0
    assert chat.usage().paid.prompt_tokens / chat.usage().paid.calls < 1000
    outcome = perform(SlowToIndex, tmp_path, ONE, reader=reader)
    assert 0 < value(outcome, "answer_coding_accuracy") < value(outcome, "coding_accuracy")


def test_a_step_that_names_turns_cannot_be_played_by_an_agent(tmp_path):
    (scenario,) = own_scenario(tmp_path, '{memory: {must_include: "{db}"}}')
    with pytest.raises(WorkloadError, match="mine cannot be played by an agent"):
        for_an_agent(scenario)


def test_instructions_are_the_plans_or_else_the_systems():
    entries = ["langmem", "null", {"name": "bare", "use": "langmem", "instructions": ""}]
    entries += [{"name": "both", "fuse": [{"name": "recent", "instructions": "Mine."}, "langmem"]}]
    candidates = resolve_candidates(Plan.model_validate(DRIVEN | {"systems": entries}), str)
    own = packaged_systems()["langmem"].instructions
    assert own and [one.instructions for one in candidates] == [own, "", "", f"Mine.\n\n{own}"]


def test_the_methodology_names_the_systems_that_have_instructions():
    named = re.search(r"system\.yaml\. (.*)\nhave them", (ROOT / "methodology/coding.md").read_text())[1]
    folders = {system.folder.name for system in packaged_systems().values() if system.instructions}
    assert {name.replace("-", "_") for name in re.findall(r"`(.*?)`", named)} == folders


@pytest.mark.parametrize(
    ("plan", "message"),
    [
        (DRIVEN | {"models": {}}, "the agent is the reader's model"),
        (DRIVEN | {"suite": "safety"}, "this is for the coding suite"),
        ({"suite": "coding", "systems": [{"name": "recent", "instructions": "Hi."}]}, "only the coding suite's agent"),
    ],
)
def test_a_plan_that_contradicts_the_mode_is_refused(plan, message, tmp_path):
    (path := tmp_path / "plan.json").write_text(json.dumps({"systems": ["null"]} | plan))
    with pytest.raises(InputError, match=message):
        PlanSource(path, {}).plan()


def run_driven(lab, text, **keys):
    (path := lab.folder / "mine.yaml").write_text(text)
    entry = {"name": "sqlite-fts", "instructions": f"Think of {CANARY}."}
    (plan := lab.folder / "plan.json").write_text(
        json.dumps(DRIVEN | {"systems": [entry], "scenarios": str(path)} | keys)
    )
    finished = lab.memcurve("run", plan, "--out", lab.out)
    assert finished.status == 0, finished.output
    return finished


OWN_PROJECT = (ROOT / "suites/memcurve_suites/coding/scenarios/project-auth.yaml").read_text()
OWN_PROJECT = OWN_PROJECT.replace("{project}", "{project} " + CANARY).replace("filler: 30", "filler: 3")


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    return run_driven(Lab(tmp_path_factory.mktemp("lab")), OWN_PROJECT)


@pytest.mark.slow
def test_a_run_saves_turns_calls_and_tokens_that_agree_with_the_ledger(finished):
    saved = [json.loads(line) for line in (finished.out / "trials.jsonl").read_text().splitlines()]
    assert len(saved) == 4 + 2 * 13 and all(one["system_prompt"].startswith(f"Think of {CANARY}.") for one in saved)

    def figure(metric):
        return finished.value("sqlite-fts", metric, stage=0)

    assert figure("agent_turns") == figure("chat_calls") == sum(len(one["turns"]) for one in saved)
    assert figure("agent_tokens") == figure("chat_prompt_tokens") + figure("chat_completion_tokens")
    assert 0 < figure("answer_agent_coding_score") < 1 and "the model's work: turns 60" in finished.output
    assert not verify_bundle(finished.out).faults


@pytest.mark.slow
@pytest.mark.parametrize(
    ("old", "new", "fault"),
    [('"tool":"remember"', '"tool":"search"', "calls of remember"), ('"text":"', '"text":"So ', "model's last turn")],
)
def test_a_conversation_that_was_edited_and_sealed_again_does_not_verify(finished, old, new, fault, tmp_path):
    copy = shutil.copytree(finished.out, tmp_path / "copy")
    (copy / "trials.jsonl").write_text((copy / "trials.jsonl").read_text().replace(old, new))
    (copy / SEAL).write_text(Seal.of(copy, Seal.read(copy).hashes).text)
    assert fault in " ".join(verify_bundle(copy).faults)


@pytest.mark.slow
def test_without_text_the_figures_are_the_same_and_the_bundle_verifies(finished, lab):
    private = run_driven(lab, OWN_PROJECT, no_text=True)
    assert holding_canary(finished.out) and not holding_canary(private.out) and not verify_bundle(private.out).faults
    for metric in ("answer_agent_coding_score", "agent_tool_calls", "agent_tokens"):
        assert private.value("sqlite-fts", metric, stage=0) == finished.value("sqlite-fts", metric, stage=0)
