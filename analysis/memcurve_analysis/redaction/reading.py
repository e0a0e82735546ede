"""What becomes of the reader's and the judge's text under `no_text`."""

from collections.abc import Mapping

from memcurve_analysis.manifest import Manifest
from memcurve_analysis.reading.samples import AnswerSample, DatesSample, Grouped, PassSample, VerdictSample
from memcurve_analysis.reading.scores import answer_scores
from memcurve_analysis.redaction.rules import LEFT_OUT, Rule, Rules


def reading_rules(labels: Mapping[str, Rule | None], *, locomo: bool) -> Rules:
    """`labels` are the rules for a question's id, text, entity, class, age and gold answer."""
    return {
        DatesSample: {"events": lambda _: {}},
        Grouped: {"group": None},
        AnswerSample: {
            **labels,
            **dict.fromkeys(("answer", "refusal"), lambda _: ""),
            "replies": lambda answer: [""] * len(answer.replies),
            "left_out": lambda answer: answer_scores(answer, locomo=locomo),
        },
        VerdictSample: {"decoy_text": lambda _: "", "replies": lambda verdict: [""] * len(verdict.replies)},
        # The note is the lab's own sentence, and quotes no server.
        PassSample: {"model": None, "note": None},
    }


def pass_rules(manifest: Manifest) -> Rules:
    """A model from a folder goes unnamed, as in the manifest. The rows' notes take their names from the passes."""
    models = manifest.plan.get("models", {})
    from_folder = {role for role in ("reader", "judge") if models.get(role, {}).get("path")}
    return {PassSample: {"model": lambda end: LEFT_OUT if end.role in from_folder else end.model, "note": None}}
