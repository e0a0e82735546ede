"""What any suite gets from its `Scoring`, and from a manifest that an earlier release stored."""

import json
from typing import Literal

import pytest
from pydantic import BaseModel

from memcurve_analysis.manifest import SCRIPTED_CAVEAT, SCRIPTED_NOTE, Manifest
from memcurve_analysis.redaction.rules import LEFT_OUT, redact
from memcurve_analysis.samples import PingSample, Sample, StageSample, Trial
from memcurve_analysis.scoring import Scoring
from tests.evidence.bundles import FIXTURES


class Quote(BaseModel):
    words: str
    rank: int


class Echo(Trial):
    trial: Literal["echo"] = "echo"
    said: str
    heard: list[str]
    counts: dict[str, int]
    quotes: list[Quote]
    hint: str | None
    span: tuple[int, int]
    found: bool


ECHO = Echo(
    stage=1,
    said="Moinho",
    heard=["Moinho"],
    counts={"Moinho": 1},
    quotes=[Quote(words="Moinho", rank=2)],
    hint=None,
    span=(1, 2),
    found=True,
)


def test_a_suite_reads_its_own_samples_and_the_common_ones_and_no_others():
    parser, end = Scoring(samples=[Echo]).parser, StageSample(stage=1, agents=1, events=1)
    assert [parser.validate_json(one.model_dump_json()) for one in (ECHO, end)] == [ECHO, end]
    with pytest.raises(ValueError, match="echo"):
        Scoring().parser.validate_json(ECHO.model_dump_json())


def test_text_without_a_rule_is_left_out_and_the_sample_can_still_be_read():
    written = redact(ECHO, {}).model_dump_json()
    kept = Scoring(samples=[Echo]).parser.validate_json(written)
    assert "Moinho" not in written
    assert (kept.heard, kept.quotes[0].rank, kept.hint, kept.span, kept.found) == ([LEFT_OUT], 2, None, (1, 2), True)


@pytest.mark.parametrize("base", [Sample, Trial])
def test_a_sample_that_no_bundle_could_hold_is_refused(base):
    class Stray(base):
        found: bool

    with pytest.raises(TypeError, match="Stray must derive from Trial"):
        Scoring(samples=[Stray])


def test_a_sparse_field_is_written_only_when_it_is_set():
    assert not {"population", "beside_run"} & PingSample(stage=1, ms=1).model_dump().keys()
    assert PingSample(stage=1, ms=1, population=0).model_dump()["population"] == 0


def test_the_notes_of_an_earlier_manifest_give_its_fields():
    stored = json.loads((FIXTURES / "format-1/bundle/manifest.json").read_text())
    plain = Manifest.model_validate(stored)
    assert (plain.text_left_out, plain.machine_differed, plain.cells[0].scripted) == (False, False, False)
    resumed = "Resumed on 2026-01-01 10:00 UTC for these cells: 1. The machine differed: cores was then 4."
    stored["notes"] = ["Text was left out (--no-text): questions.", resumed, f"{SCRIPTED_NOTE} reader."]
    stored["cells"][0]["caveat"] = SCRIPTED_CAVEAT
    manifest = Manifest.model_validate(stored)
    assert (manifest.text_left_out, manifest.machine_differed, manifest.cells[0].scripted) == (True, True, True)
    manifest.withdraw_notes("scripted")
    assert (manifest.notes, manifest.notes_by_topic) == (stored["notes"][:2], {"resumed": [resumed]})
    assert Manifest.model_validate_json(manifest.model_dump_json()) == manifest
