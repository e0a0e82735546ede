"""One system, started as for a cell but outside any run, for a caller that only wants to talk to it."""

from collections.abc import Iterator
from contextlib import contextmanager

from memcurve.home import Home
from memcurve.interrupts import interruptible
from memcurve.launchers.base import Launched, LaunchRequest
from memcurve.launchers.clients import open_client, wait_until_ready
from memcurve.launchers.instruments import open_instruments
from memcurve.models.chat_setup import refuse_without_chat, start_chats
from memcurve.plans.candidates import resolve_candidates
from memcurve.plans.plan import Plan
from memcurve.progress import Progress
from memcurve.running.run import new_run_id
from memcurve_collector.watch import WatchSpec
from memcurve_suites.api import CellFailedError


@contextmanager
def standalone(plan: Plan, home: Home, progress: Progress) -> Iterator[Launched]:
    """The plan's first system, ready. Raises CellFailedError if it cannot be started."""
    candidate, run = resolve_candidates(plan, lambda _: "the system")[0], new_run_id()
    refuse_without_chat(plan.models, [candidate])
    with (
        interruptible(),
        home.occupy(run) as scratch,
        open_instruments(plan, home, run, progress, labelled_only=False, resumed=False) as instruments,
    ):
        start_chats(instruments.gateway, plan.models, run, progress, ["chat"])
        launcher = instruments.launcher_of(plan, candidate)
        launcher.prepare(candidate)
        if candidate.needs_embeddings:
            instruments.gateway.start()
        request = LaunchRequest(
            candidate=candidate,
            folder=scratch / "cell-1",
            models_url=instruments.gateway.control.cell_url(run),
            watch=WatchSpec(run=run, system=candidate.entry.name, params=candidate.params, repeat=1),
            agents=lambda salt: [],
        )
        with launcher.launch(request) as launched:
            with open_client(candidate, launched, plan.options.timeout_s) as client:
                try:
                    wait_until_ready(launched, client)
                except CellFailedError as failure:
                    # The log goes with the scratch folder.
                    tail = "".join(f"\n| {line}" for line in launched.log_tail().splitlines())
                    raise CellFailedError(f"{failure}{tail and '. The end of its log:'}{tail}") from failure
            yield launched
