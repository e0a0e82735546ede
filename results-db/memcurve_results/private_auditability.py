"""What becomes of the auditability suite's text under `no_text`."""

from memcurve_analysis.auditability.samples import AbilityTrial, Check
from memcurve_results.redaction import LEFT_OUT, Rules

OWN_NOTES = r"An ability is earned by behaviour that the lab checks\. [A-Za-z ,'-]+\."

RULES: Rules = {
    AbilityTrial: {"note": lambda trial: trial.note and LEFT_OUT, "transcript": lambda _: []},
    Check: {"name": None, "fault": lambda check: check.fault and LEFT_OUT},
}
