"""Who, beyond this machine, will be sent a user's text."""

from collections.abc import Iterator
from contextlib import suppress
from ipaddress import ip_address
from urllib.parse import urlsplit

from memcurve.plans.candidates import packaged_members
from memcurve.plans.plan import Plan
from memcurve_suites.api import SYNTHETIC
from memcurve_workloads.scenarios.names import is_path


def disclosures(plan: Plan) -> Iterator[str]:
    """A sentence for each outside host. What a system sends on by itself, the lab cannot know."""
    yield from dict.fromkeys(_of_clients(plan))
    if not _has_own_text(plan):
        return
    recipients = [(entry.url, f"the system {entry.name}") for entry in plan.members]
    recipients += [(plan.models.embedder.url, "the embedding model"), (plan.server, "the lab")]
    for name, model in (("the reader", plan.models.reader), ("the judge", plan.models.judge)):
        recipients += [(model.url, name)] if model else []
    recipients += [(plan.models.chat.url, "the systems' chat model")] if plan.models.chat else []
    for url, role in recipients:
        if url and not _is_this_machine(host := str(urlsplit(url).hostname)):
            yield f"The workload's text will be sent to {host}, as {role}."


def _of_clients(plan: Plan) -> Iterator[str]:
    """A hosted service is named for the synthetic world too, as it sends a bill."""
    for candidate in packaged_members(plan):
        hosted = candidate.manifest is not None and candidate.manifest.hosted
        for host in candidate.outside_hosts if hosted or _has_own_text(plan) else ():
            if not _is_this_machine(host):
                bill = ", which may charge for it" if hosted else ""
                yield f"The workload's text will be sent to {host}, as the system {candidate.entry.name}{bill}."


def _has_own_text(plan: Plan) -> bool:
    return plan.workload != SYNTHETIC or any(map(is_path, plan.scenarios or ()))


def _is_this_machine(host: str) -> bool:
    with suppress(ValueError):
        return ip_address(host).is_loopback
    return host in ("localhost", "host.docker.internal")
