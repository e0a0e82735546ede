"""The filter or the count that an agent would send with a question.

It is made from the words that the question shows and from the asker's clock. No gold is at hand here, so a question
that has no answer gets the same as one that has.
"""

from datetime import datetime, timedelta

from memcurve_workloads.model import Structure
from memcurve_workloads.synthetic.episode import Fields


def structure_of(form: str, fields: Fields, now: str, *, portuguese: bool) -> Structure | None:
    match form:
        case "release_on":
            # A note may be written any time after its release, so the day itself would be too narrow a window.
            until = datetime.fromisoformat(now) + timedelta(seconds=1)
            return Structure(window=(f"{fields['date']}T00:00:00Z", f"{until:%Y-%m-%dT%H:%M:%SZ}"))
        case "load":
            return Structure(count=f"{fields['witness']} {fields['service']}")
        case "witness":
            return Structure(count=f"{fields['load']} {fields['service']}")
        case "incidents":
            return Structure(count=f"{'incidente' if portuguese else 'incident'} {fields['service']}", asks_number=True)
    return None
