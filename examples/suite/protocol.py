"""Store each stage, then ask each question as it is written, and again with typos."""

import re
from dataclasses import replace
from random import Random

from pydantic import Field

from memcurve_suites.api import Lab
from memcurve_suites.common.asking import Asker
from memcurve_suites.common.options import Section
from memcurve_suites.common.script import Script
from memcurve_suites.common.storing import confirm_fresh, store_stage

from .figures import Pair, Ranks


class TypoOptions(Section):
    """A plan's `options.typos`."""

    share: float = Field(default=0.5, ge=0, le=1)
    """Of the words of four letters or more, those in which two neighbouring letters are swapped."""


def mistype(text: str, share: float, chance: Random) -> str:
    def swap(match: re.Match[str]) -> str:
        word, at = match[0], chance.randrange(1, len(match[0]) - 1)
        return word[:at] + word[at + 1] + word[at] + word[at + 2 :] if chance.random() < share else word

    return re.sub(r"[^\W\d_]{4,}", swap, text)


def run(lab: Lab[TypoOptions], script: Script) -> None:
    plan, cell = lab.plan, lab.start()
    confirm_fresh(cell, script.id_mapping, plan.options.settle_timeout_s)
    for stage in script.stages:
        store_stage(cell, script, stage, plan.options)
        # The text alone is sent, since a question's filter would have no typos.
        asker = Asker(cell, script, stage.size, plan.k, structured=False)
        with cell.phase("query", stage.size, len(stage.questions)) as advance:
            for question in stage.questions:
                written = Ranks.of(asker.ask(question, "measured"))
                # Seeded by the question, so that every system gets the same typos.
                typed = mistype(question.text, plan.own.share, Random(f"{plan.seed} {question.id}"))
                mistyped = Ranks.of(asker.ask(replace(question, text=typed), "variant"))
                cell.record(Pair(stage=stage.size, typed=typed, written=written, mistyped=mistyped))
                advance(1)
        cell.finish_stage(stage.size)
