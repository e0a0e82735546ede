"""What becomes of the load suite's text under `no_text`."""

import re

from memcurve_analysis.redaction.rules import Rules
from memcurve_suites.load.samples import LoadTrial

KEPT_NOTES = r"(Under load the questions repeat|The generator shares|Each stage starts afresh)[\w ,'.-]+\."

_FAILED_CALL = re.compile(r"POST /v1/(store|retrieve) (answered \d{3}|failed|broke the contract)")


def _first_error(trial: LoadTrial) -> str:
    """How a call failed is the lab's word, and what follows it is the system's."""
    match = _FAILED_CALL.match(trial.first_error)
    return trial.first_error and (match[0] if match else "the reason was left out")


RULES: Rules = {LoadTrial: {"kinds": None, "outcomes": None, "first_error": _first_error}}
