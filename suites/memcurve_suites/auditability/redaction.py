"""What becomes of the auditability suite's text under `no_text`."""

from memcurve_analysis.redaction.rules import LEFT_OUT, Rules
from memcurve_suites.auditability.samples import AbilityTrial, Check

KEPT_NOTES = r"An ability is earned by behaviour that the lab checks\. [A-Za-z ,'-]+\."

RULES: Rules = {
    AbilityTrial: {"note": lambda trial: trial.note and LEFT_OUT, "transcript": lambda _: []},
    Check: {"name": None, "fault": lambda check: check.fault and LEFT_OUT},
}
