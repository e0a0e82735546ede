"""Reciprocal-rank fusion: several systems that are launched apart, and are watched and answer as one."""

import time
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import cached_property, partial

from memcurve.launchers.base import Launched, Launcher, LaunchRequest, Revival
from memcurve.plans.candidates import Candidate
from memcurve.plans.versions import Version, joint_version
from memcurve_collector.watch import Service, WatchSpec
from memcurve_contract import auditing, wire
from memcurve_contract.client import CallError, Client, Reply, Timed
from memcurve_suites.api import CellFailedError
from memcurve_suites.common.id_mapping import EVENT_ID

_OF_ANY_PART = ("settle", "consolidate")
_OF_ALL_PARTS = ("idempotent", "durable", "filter", "forget")

_EXIT_POLL_S = 0.1


def fuse(rankings: Iterable[Sequence[wire.Hit]], constant: float, k: int) -> list[wire.Hit]:
    """Each ranking gives a hit 1 / (constant + rank). Of two that tie, the one that an earlier ranking has is first."""
    scores: dict[Hashable, float] = defaultdict(float)
    hits: dict[Hashable, wire.Hit] = {}
    for ranking in rankings:
        seen = set()
        for rank, hit in enumerate(ranking, 1):
            if (key := frozenset(hit.event_ids) or hit.text) not in seen:
                seen.add(key)
                scores[key] += 1 / (constant + rank)
                hits.setdefault(key, hit)
    # Rounded, as sums of the same terms in another order differ in their last digit.
    best = sorted(scores, key=lambda key: -round(scores[key], 14))[:k]
    return [hits[key].model_copy(update={"score": scores[key]}) for key in best]


def named_alike(rankings: Sequence[Sequence[wire.Hit]]) -> list[list[wire.Hit]]:
    """A hit with none of the lab's ids gets those that another has for its text, or its votes would be split."""

    def is_named(hit: wire.Hit) -> bool:
        return any(map(EVENT_ID.fullmatch, hit.event_ids))

    named = {hit.text: hit.event_ids for ranking in rankings for hit in reversed(ranking) if is_named(hit)}
    return [
        [hit if is_named(hit) else hit.model_copy(update={"event_ids": named.get(hit.text, [])}) for hit in ranking]
        for ranking in rankings
    ]


class FusedClient(Client):
    """Every time is the sum of the parts' times. It declares no route on which parts may differ, such as `list`."""

    def __init__(self, name: str, parts: Mapping[str, Client], constant: float, depth: int) -> None:
        self._name, self._parts, self._constant, self._depth = name, parts, constant, depth
        self._abort = None

    def __exit__(self, *_: object) -> None:
        for part in self._parts.values():
            part.__exit__()

    def abort(self, error: BaseException) -> None:
        self._abort = self._abort or error
        for part in self._parts.values():
            part.abort(error)

    def info(self) -> Timed[wire.Info]:
        replies = self._each(Client.info)
        infos = [timed.reply for timed in replies.values()]
        shared = [name for name in _OF_ALL_PARTS if all(name in info.capabilities for info in infos)]
        unlike = (info.contract for info in infos if info.contract != wire.CONTRACT_VERSION)
        joint = wire.Info(
            contract=next(unlike, wire.CONTRACT_VERSION),
            name=self._name,
            version=" + ".join(f"{info.name} {info.version}" for info in infos),
            capabilities=[name for name in _OF_ANY_PART if any(name in info.capabilities for info in infos)] + shared,
            max_batch=min(info.max_batch for info in infos),
            keeps_nothing=all(info.keeps_nothing for info in infos),
            forgets_by_design=all(info.forgets_by_design or info.keeps_nothing for info in infos),
            idle_s=max(info.idle_s for info in infos),
            # `kept` comes first, and is the worse.
            after_clear=min((info.after_clear for info in infos if info.after_clear), default=None),
        )
        return _summed(joint, replies)

    def store_encoded(self, agent: str, events: Sequence[bytes]) -> Timed[wire.StoreReply]:
        replies = self._each(lambda part: part.store_encoded(agent, events))
        wrong = (timed.reply for timed in replies.values() if timed.reply.stored != len(events))
        return _summed(next(wrong, wire.StoreReply(stored=len(events))), replies)

    def retrieve(self, request: wire.RetrieveRequest) -> Timed[wire.RetrieveReply]:
        deep = request.model_copy(update={"k": max(request.k, self._depth)})
        replies = self._each(lambda part: part.retrieve(deep))
        rankings = named_alike([timed.reply.hits[: deep.k] for timed in replies.values()])
        start = time.perf_counter()
        hits = fuse(rankings, self._constant, request.k)
        return _summed(wire.RetrieveReply(hits=hits), replies, (time.perf_counter() - start) * 1000)

    def snapshot_size(self, agent: str | None = None) -> Timed[wire.SizeReply]:
        replies = self._each(lambda part: part.snapshot_size(agent))
        components = []
        for name, timed in replies.items():
            components += [one.model_copy(update={"name": f"{name}/{one.name}"}) for one in timed.reply.components]
            # Silence from one part must not read as a sum that is whole.
            if not timed.reply.components and not self._infos[name].keeps_nothing:
                components.append(wire.Component(name=f"{name}/unreported", kind="other", where="ram"))
        scoped = all(timed.reply.agent for timed in replies.values())
        return _summed(wire.SizeReply(components=components, agent=agent if scoped else None), replies)

    def clear(self, agent: str) -> Timed[wire.Done]:
        return _summed(wire.Done(), self._each(lambda part: part.clear(agent)))

    def settle(self, agent: str) -> Timed[wire.SettleReply]:
        replies = self._each(lambda part: part.settle(agent), "settle")
        return _summed(wire.SettleReply(settled=all(timed.reply.settled for timed in replies.values())), replies)

    def consolidate(self, agent: str) -> Timed[wire.Done]:
        return _summed(wire.Done(), self._each(lambda part: part.consolidate(agent), "consolidate"))

    def forget(self, agent: str, event_ids: Sequence[str]) -> Timed[wire.ForgetReply]:
        replies = self._each(lambda part: part.forget(agent, event_ids))
        return _summed(wire.ForgetReply(forgotten=max(timed.reply.forgotten for timed in replies.values())), replies)

    def count(self, request: wire.CountRequest) -> Timed[wire.CountReply]:
        raise _lacking("count")

    def list_memories(self, agent: str, cursor: str | None = None) -> Timed[wire.ListReply]:
        raise _lacking("list")

    def explain(self, request: wire.RetrieveRequest) -> Timed[auditing.ExplainReply]:
        raise _lacking("explain")

    def receipts(self, agent: str, cursor: str | None = None) -> Timed[auditing.ReceiptsReply]:
        raise _lacking("receipts")

    def history(self, agent: str, event_id: str) -> Timed[auditing.HistoryReply]:
        raise _lacking("history")

    def audit(self, agent: str, cursor: str | None = None) -> Timed[auditing.AuditReply]:
        raise _lacking("audit")

    @cached_property
    def _infos(self) -> dict[str, wire.Info]:
        return {name: timed.reply for name, timed in self._each(Client.info).items()}

    def _each(self, call: Callable[[Client], Timed[Reply]], capability: str = "") -> dict[str, Timed[Reply]]:
        replies: dict[str, Timed[Reply]] = {}
        for name, part in self._parts.items():
            if capability and capability not in self._infos[name].capabilities:
                continue
            try:
                replies[name] = call(part)
            except CallError as error:
                spent = error.ms + sum(timed.ms for timed in replies.values())
                raise type(error)(f"{error} (in its part {name})", spent, error.outcome, error.status) from error
        return replies


def _lacking(capability: str) -> CallError:
    return CallError(f"a fused system lacks the capability {capability}", 0, status=501)


def _summed(reply: Reply, parts: Mapping[str, Timed[Reply]], own_ms: float = 0) -> Timed[Reply]:
    inside = [timed.system_ms for timed in parts.values() if timed.system_ms is not None]
    system_ms = sum(inside) + own_ms if len(inside) == len(parts) else None
    return Timed(reply, sum(timed.ms for timed in parts.values()) + own_ms, system_ms)


class FusedLauncher:
    """Implements `Launcher`. Whatever is named in a part gets the part's name and a slash before it."""

    def __init__(self, launcher_of: Callable[[Candidate], Launcher]) -> None:
        self._launcher_of = launcher_of

    def prepare(self, candidate: Candidate) -> None:
        for part in candidate.parts:
            self._launcher_of(part).prepare(part)

    def version(self, candidate: Candidate) -> Version:
        return joint_version({part.entry.name: self._launcher_of(part).version(part) for part in candidate.parts})

    @contextmanager
    def launch(self, request: LaunchRequest) -> Iterator[Launched]:
        with ExitStack() as stack:
            parts = {}
            for number, part in enumerate(request.candidate.parts, 1):
                folder = request.folder / f"{request.folder.name}-part-{number}"
                own = replace(request, candidate=part, folder=folder, part_of=request.folder.name)
                parts[part.entry.name] = stack.enter_context(self._launcher_of(part).launch(own))
            yield _joint(request.watch, parts)


def _joint(labels: WatchSpec, parts: Mapping[str, Launched]) -> Launched:
    return Launched(
        url=" and ".join(part.url for part in parts.values()),
        parts=parts,
        watch=_joint_watch(labels, {name: part.watch for name, part in parts.items()}),
        start_timeout_s=max(part.start_timeout_s for part in parts.values()),
        agent_salt=max(part.agent_salt for part in parts.values()),
        images={f"{name}/{key}": image for name, part in parts.items() for key, image in part.images.items()},
        backends={f"{name}/{key}": it for name, part in parts.items() for key, it in part.backends.items()},
        ending=partial(_first_ending, parts),
        revival=_joint_revival(labels, parts),
        log_tail=lambda: "\n".join(
            f"{name}: {line}" for name, part in parts.items() for line in part.log_tail().splitlines()
        ),
    )


def _joint_revival(labels: WatchSpec, parts: Mapping[str, Launched]) -> Revival | None:
    revivals = {name: part.revival for name, part in parts.items() if part.revival}

    def kill() -> None:
        with ThreadPoolExecutor(len(revivals)) as threads:
            list(threads.map(lambda revival: revival.kill(), revivals.values()))

    def restart() -> Launched:
        return _joint(labels, {name: revival.restart() for name, revival in revivals.items()})

    return Revival(kill, restart) if len(revivals) == len(parts) else None


def _joint_watch(labels: WatchSpec, parts: Mapping[str, WatchSpec]) -> WatchSpec:
    services, spoiled = [], ""
    for name, watch in parts.items():
        if watch.services:
            services += [one.model_copy(update={"name": f"{name}/{one.name}"}) for one in watch.services]
        else:
            services.append(Service(name=name, pid=watch.pid, paths=watch.paths))
        if watch.spoiled or not (watch.services or watch.pid):
            spoiled = f"its part {name} runs outside the lab, so the sum of the parts is unknown"
    containers = [container for watch in parts.values() for container in watch.containers]
    return labels.model_copy(update={"services": services, "containers": containers, "spoiled": spoiled})


def _first_ending(parts: Mapping[str, Launched], wait_s: float) -> CellFailedError | None:
    deadline = time.monotonic() + wait_s
    while True:
        for name, part in parts.items():
            if failure := part.ending(0):
                return CellFailedError(f"in its part {name}, {failure}", failure.outcome)
        if time.monotonic() >= deadline:
            return None
        time.sleep(_EXIT_POLL_S)
