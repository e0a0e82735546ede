"""The lab's prompts, the scripted model's replies to them, and the files that may take their place."""

import json
import re

import pytest
import yaml

from memcurve_adapters.installing import MissingError
from memcurve_adapters.systems.trustgraph_rag.preflight import check
from memcurve_models.scripted.rules import Prompt, Turn, trustgraph
from tests.backends.servers import manifest

CONFIGURATION = yaml.safe_load((manifest("trustgraph").folder / "prompts.yaml").read_text())
PROMPTS = CONFIGURATION["prompt"]


def scripted(name, text, statements=""):
    task = re.sub(r"\{% for.*endfor %\}", statements, PROMPTS[f"template.{name}"]["prompt"], flags=re.DOTALL)
    task = task.replace("{{text}}", text).replace("{{query}}", text)
    return trustgraph(Prompt(turns=[Turn("user", f"{PROMPTS['system']}\n\n{task}")], tools={}))


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("extract-definitions", {"entity": "bees", "definition": 'Ann keeps "bees".'}),
        ("extract-relationships", {"subject": "ann", "predicate": "mentions", "object": "bees", "object-entity": True}),
    ],
)
def test_an_extraction_is_one_line_with_the_keys_of_its_schema_and_blank_text_has_none(name, expected):
    (line,) = scripted(name, 'Ann keeps\n"bees".').splitlines()
    assert json.loads(line) == expected
    assert set(expected) == set(PROMPTS[f"template.{name}"]["schema"]["required"])
    assert scripted(name, " ") == ""


def test_a_question_is_its_own_concept_and_is_answered_by_the_first_statement():
    assert scripted("extract-concepts", "Who keeps\nbees?") == "Who keeps bees?"
    assert scripted("kg-synthesis", "Who?", "bees | definition | Ann | Bob\nbob | mentions | violins\n") == "Ann | Bob"


def test_no_reply_to_a_question_is_empty_which_trustgraph_would_fail_on():
    assert scripted("extract-concepts", "") == "nothing"
    assert scripted("kg-synthesis", "Who?") == "I do not know."


def test_other_callers_are_left_alone():
    assert trustgraph(Prompt(turns=[Turn("user", "Answer the question briefly.")], tools={})) is None


@pytest.mark.parametrize(
    ("written", "said"),
    [
        (b"\xff{", "cannot be read as JSON"),
        (b"[]", "has no template.extract-definitions"),
        (json.dumps({"prompt": PROMPTS | {"template.kg-synthesis": "x"}}).encode(), "has no template.kg-synthesis"),
    ],
)
def test_a_file_of_prompts_that_will_not_do_is_refused_before_the_start(tmp_path, written, said):
    settings = {"prompts": str(path := tmp_path / "config.json"), "reranker": ""}
    path.write_text(json.dumps(CONFIGURATION))
    check(settings)
    path.write_bytes(written)
    with pytest.raises(MissingError, match=said):
        check(settings)


def test_a_reranker_folder_with_no_model_is_refused(tmp_path):
    with pytest.raises(MissingError, match=r"holds no \.onnx file"):
        check({"prompts": "", "reranker": str(tmp_path)})
