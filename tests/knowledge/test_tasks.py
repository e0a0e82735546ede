import pytest

from memcurve.plans.suites import SUITES
from memcurve_suites.common.chat import Completion, PromptTooLongError
from memcurve_suites.common.options import ReadingOptions
from memcurve_suites.knowledge.tasks import FirstMatch, ModelAgent, Situation
from memcurve_workloads.model import WorkloadError
from memcurve_workloads.scenarios.loading import load_scenarios
from tests.knowledge import planted
from tests.knowledge.planted import play

pytestmark = pytest.mark.usefixtures("files_are_read_once")

OPTIONS = ("rail", "van", "post")


class Says:
    name, window = "stand-in", None

    def __init__(self, text):
        self.text, self.prompts = text, []

    def complete(self, messages, **limits):
        self.prompts.append(messages[1]["content"])
        if self.text is None:
            raise PromptTooLongError
        return Completion(text=self.text, prompt_tokens=1, completion_tokens=1, seconds=0)


@pytest.mark.parametrize(
    ("notes", "chosen"),
    [
        ([], "rail"),
        (["Acme ships by post.", "Acme ships by van."], "post"),
        (["Bolt ships by post.", "Acme is big. Others go by van."], "rail"),
        (["Acme has moved from post to van."], "van"),
        (["Rail failed for Acme.", "Acme ships by rail."], "van"),
        (["Acme ships by rail.", "Rail failed for Acme."], "rail"),
        (["Acme doesn't use rail or van."], "post"),
    ],
)
def test_the_rule_based_agent_follows_the_first_note_on_its_subject(notes, chosen):
    assert OPTIONS[FirstMatch().choose(Situation("How does Acme ship?", "Acme", OPTIONS, notes))] == chosen


@pytest.mark.parametrize(("text", "place"), [("Van.", 1), ("<think>rail?</think> post", 2), ("van or post", None)])
def test_a_model_must_name_one_option(text, place):
    agent = ModelAgent(Says(text), ReadingOptions())
    assert agent.choose(Situation("How does Acme ship?", "Acme", OPTIONS, [])) == place


def test_a_model_that_names_nothing_fails_and_one_that_cannot_be_asked_gives_no_score(tmp_path):
    rows = [
        play(planted.Ideal, tmp_path, "consistency", agent=ModelAgent(Says(text), ReadingOptions())).row("consistency")
        for text in ("Hm.", None)
    ]
    assert [(row.value, row.outcome) for row in rows] == [(0, "ok"), (None, "error")]


def test_a_task_that_is_too_long_does_not_fail_those_that_must_keep_a_choice(tmp_path):
    class TooLongAtFirst(FirstMatch):
        asked = 0

        def choose(self, situation):
            self.asked += 1
            if self.asked == 1:
                raise PromptTooLongError
            return 1

    task = "  - {task: 'How does Acme ship?', about: Acme, options: [rail, van]%s}\n"
    path = tmp_path / "keeping.yaml"
    path.write_text("title: Keeping\ncategory: consistency\nsteps:\n" + task % "" + 2 * (task % ", earlier: keep"))
    outcome = play(planted.Ideal, tmp_path, str(path), agent=TooLongAtFirst())
    assert [check.verdict for check in outcome.plays["keeping"].checks()] == ["not_measurable", "passed"]


@pytest.mark.parametrize(
    ("options", "text", "place"),
    [(("5", "2.5"), "2.5", 1), (("York", "New York"), "New York", 1), (("茶", "水"), "喝水", 1)],
)
def test_an_option_is_named_whole_in_any_script(options, text, place):
    assert ModelAgent(Says(text), ReadingOptions()).choose(Situation("Which?", "it", options, [])) == place


def test_the_memory_is_asked_the_task_and_is_not_shown_the_options(tmp_path):
    outcome = play(planted.Ideal, tmp_path, "gain-two-lookups")
    asked = b" ".join(body for route, body in outcome.system.sent if route == "retrieve").decode()
    first, second = next(one for one in outcome.system.samples if one.kind == "decision").moves
    assert first.options[first.chosen] in second.question and second.question in asked
    assert not [option for option in (first.options[0], *second.options) if option in asked]


def test_a_handover_gives_a_slow_index_no_time(tmp_path):
    class Lags(planted.Ideal):
        settled = 0

        def settle(self, agent):
            self.settled = len(self.events[agent])
            return True

        def visible(self, events, query):
            return events[: self.settled]

    checks = play(Lags, tmp_path, "cohere-at-a-handover").plays["cohere-at-a-handover"].checks()
    assert [check.verdict for check in checks] == ["passed", "failed", "passed"]


@pytest.mark.parametrize(
    ("keys", "fault"),
    [
        ("about: Acme, options: [van], right: van", "at least 2"),
        ("about: Acme, options: [van, Van], right: van", "given twice"),
        ("about: Acme, options: [van, post], right: rail", "cannot pass"),
        ("about: Bolt, options: [van, post], right: van", "does not name"),
        ("about: Acme, options: [van, post], earlier: keep", "needs an earlier task"),
        ("about: Acme, options: [van, post], right: van, earlier: keep", "Remove one"),
        ("about: Acme, options: [van, post], right: van, then: {task: Next, options: [a, b]}", "each choice needs"),
        ("about: Acme, options: [van, post], rihgt: van", "Did you mean right"),
    ],
)
def test_a_task_that_is_ill_posed_is_refused_with_its_line(keys, fault, tmp_path):
    (path := tmp_path / "own.yaml").write_text(f"title: T\ncategory: c\nsteps:\n  - {{task: Ship to Acme, {keys}}}\n")
    with pytest.raises(WorkloadError, match=f"own.yaml, line 4: .*{fault}"):
        load_scenarios(SUITES["knowledge"].scenarios, [str(path)], 0, planted.STEPS)


def test_an_option_inside_a_longer_word_is_no_later_mention():
    situation = Situation("Which tool?", "builds", ("npm", "pnpm"), ["builds moved from npm to pnpm"])
    assert FirstMatch().choose(situation) == 1
