"""What becomes of the durability suite's text under `no_text`."""

import re

from memcurve_analysis.redaction.rules import Rules
from memcurve_suites.durability.samples import Crash

KEPT_NOTES = r"These trials test process death, not power loss: [a-z ,'-]+\."

_STEP = re.compile(r"it (did not start|could not be read|could not be written)")


def _unreadable(crash: Crash) -> str:
    """The step that failed is the lab's word, and what follows it is the system's."""
    return crash.unreadable and (match[0] if (match := _STEP.match(crash.unreadable)) else "the reason was left out")


RULES: Rules = {Crash: {"unreadable": _unreadable}}
