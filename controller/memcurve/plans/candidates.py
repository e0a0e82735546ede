"""From a plan's entries to the configurations that are measured, checked beforehand, and who is sent a user's text."""

import os
import shutil
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import product
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import psutil

from memcurve.errors import InputError, suggest
from memcurve.machine import is_loopback
from memcurve.plans.plan import Plan, SystemEntry
from memcurve.plans.prerequisites import caveat_of, check_supplied, outside_hosts, short_values
from memcurve.plans.suites import own_options
from memcurve_adapters.backend_manifest import BackendManifest, needed_backends
from memcurve_adapters.manifest import ManifestError, Parameter, SystemManifest, load_system, packaged_systems
from memcurve_analysis.controls import CONTROLS
from memcurve_analysis.measurements import join_pairs, split_pairs
from memcurve_suites.api import SYNTHETIC, Location, PlannedSystem, SuitePlan
from memcurve_suites.common.options import FULL_REST_S
from memcurve_workloads.scenarios.names import is_path

_SWITCHES = {"yes": True, "on": True, "no": False, "off": False}
_FUSION = SystemManifest(
    name="fuse",
    summary="Reciprocal-rank fusion.",
    verified="real",
    folder=Path(),
    params={
        "constant": Parameter(type="float", default=60, min=0, help="Added to each rank."),
        "depth": Parameter(type="int", default=1, min=1, max=10_000, help="Hits asked of each part, if above k."),
    },
)
_LEAST_VERIFIED_FIRST = (None, "client only", "real, scripted model", "real")


@dataclass(frozen=True, slots=True)
class Candidate:
    """A system in one configuration. Each repeat of it is a cell."""

    entry: SystemEntry
    manifest: SystemManifest | None = None
    params: str = ""
    settings: Mapping[str, object] = field(default_factory=dict)
    backends: Sequence[BackendManifest] = ()
    parts: Sequence["Candidate"] = ()
    """Of a fused system."""
    rerank: int = 0
    """How many of its first hits the lab reranks."""

    @property
    def needs_embeddings(self) -> bool:
        return any("embeddings" in manifest.models for manifest in self._manifests if manifest)

    @property
    def needs_reranker(self) -> bool:
        return bool(self.rerank) or any("rerank" in manifest.models for manifest in self._manifests if manifest)

    @property
    def needs_chat(self) -> bool:
        return any("chat" in manifest.models for manifest in self._manifests if manifest)

    @property
    def least_rest_s(self) -> float:
        """A server, or a program that the lab does not know, may work by timers and look steady between them."""
        if self.parts:
            return max(part.least_rest_s for part in self.parts)
        manifest = self.manifest
        in_the_host = (
            manifest and not manifest.programs and (not manifest.product or manifest.product.kind == "library")
        )
        return max([0 if in_the_host else FULL_REST_S, *(backend.idle_s for backend in self.backends)])

    @property
    def needs_gpu(self) -> bool:
        return any(member.settings.get("device") == "cuda" for member in self.parts or [self])

    @property
    def verified(self) -> str | None:
        """A fused system is no better verified than any of its parts."""
        levels = [manifest.verified if manifest else None for manifest in self._manifests]
        return next(level for level in _LEAST_VERIFIED_FIRST if level in levels)

    @property
    def caveat(self) -> str:
        if self.entry.control:
            return CONTROLS[self.entry.control]
        caveats = (caveat_of(one.manifest, one.settings) for one in self.parts or [self] if one.manifest)
        return " ".join(dict.fromkeys(filter(None, caveats)))

    @property
    def modes_off(self) -> list[str]:
        own = (one.manifest.off_under(one.settings) for one in self.parts or [self] if one.manifest)
        return list(dict.fromkeys(words for some in own for words in some))

    @property
    def instructions(self) -> str:
        """The plan's, even if empty; or else those of its system.yaml, or of its parts."""
        if self.entry.instructions is not None:
            return self.entry.instructions
        if self.manifest:
            return self.manifest.instructions
        return "\n\n".join(dict.fromkeys(filter(None, (part.instructions for part in self.parts))))

    @property
    def outside_hosts(self) -> list[str]:
        """Where its adapter calls a server that the lab did not start."""
        return outside_hosts(self.manifest, self.settings) if self.manifest else []

    @property
    def _manifests(self) -> list[SystemManifest | None]:
        return [member.manifest for member in self.parts or [self]]

    @property
    def token(self) -> str | None:
        return os.environ[self.entry.token_env] if self.entry.token_env else None

    @property
    def database_password(self) -> str | None:
        watch = self.entry.watch
        return os.environ[watch.password_env] if watch and watch.password_env else None


def resolve_candidates(plan: Plan, place: Callable[[Location], str]) -> list[Candidate]:
    """One candidate for each entry, and for each point of its sweep."""
    candidates: dict[tuple[str, str], Candidate] = {}
    for index, entry in enumerate(plan.systems):
        try:
            for own in _candidates_of(entry, local=plan.launcher == "local"):
                candidate = _reranked(own, plan.reranked(entry))
                if (entry.name, candidate.params) in candidates:
                    raise InputError(f"{entry.name} is listed twice. Name each entry apart, or set repeats.")
                candidates[entry.name, candidate.params] = candidate
        except (InputError, ManifestError) as error:
            raise InputError(f"{place(('systems', index))}: {error}") from None
    return list(candidates.values())


def _reranked(candidate: Candidate, hits: int) -> Candidate:
    """Its params say so, since its figures are no longer the system's own."""
    if not hits:
        return candidate
    if "rerank" in (named := split_pairs(candidate.params)):
        raise InputError("its own parameter rerank could not be told from the lab's. Set only one of them.")
    return replace(candidate, rerank=hits, params=join_pairs({**named, "rerank": hits}))


def packaged_members(plan: Plan) -> Iterator[Candidate]:
    """Of the entries and their parts, those that have a manifest. One that is wrong is left for others to refuse."""
    for entry in plan.members:
        with suppress(InputError, ManifestError):
            yield from _candidates_of(entry, local=plan.launcher == "local") if entry.use else ()


def suite_plan(plan: Plan) -> SuitePlan[Any]:
    """What its suite may see of it."""

    def outside_hosts() -> dict[int, str]:
        hosts = {one.entry.name: one.outside_hosts[0] for one in packaged_members(plan) if one.outside_hosts}
        return {index: at for index, entry in enumerate(plan.systems) if (at := entry.url or hosts.get(entry.name))}

    systems = [
        PlannedSystem(
            until=entry.until,
            params=entry.params,
            fused=bool(entry.fuse),
            reranked=bool(plan.reranked(entry)),
            instructed=any(one.instructions is not None for one in (entry, *entry.members)),
        )
        for entry in plan.systems
    ]
    models = {"embedder": plan.models.embedder, "chat" if plan.models.chat else "reader": plan.models.chats.get("chat")}
    return SuitePlan(
        own=own_options(plan.chosen_suite, plan.options),
        systems=systems,
        has_reader=bool(plan.models.reader),
        model_urls={role: model.url for role, model in models.items() if model and model.url},
        outside_hosts=outside_hosts,
        **{key: getattr(plan, key) for key in ("options", "workload", "scenarios", "stages", "queries", "k", "seed")},
    )


def find_system(use: str) -> SystemManifest:
    """A packaged system by its name, or the one in a folder."""
    if "/" in use:
        return load_system(Path(use))
    systems = packaged_systems()
    if use not in systems:
        raise InputError(f"there is no system {use!r}. {suggest(use, systems)} Your own service is NAME=URL.")
    return systems[use]


def _candidates_of(entry: SystemEntry, *, local: bool) -> Iterator[Candidate]:
    if entry.fuse:
        parts = [_part(part, local=local) for part in entry.fuse]
        # What a part must always name, such as its back ends, the whole must too.
        named: dict[str, object] = {
            f"{part.entry.name}.{key}": text for part in parts for key, text in split_pairs(part.params).items()
        }
        for chosen in _sweep(entry, _FUSION):
            yield Candidate(entry, None, join_pairs(chosen | named), _FUSION.settings(chosen), parts=parts)
    elif entry.control:
        yield Candidate(entry)
    elif entry.use is None:
        _check_outside(entry)
        yield Candidate(entry)
    else:
        manifest = find_system(entry.use)
        _check_outside(entry)
        defaults = {key: one.local_default for key, one in manifest.params.items() if one.local_default is not None}
        for chosen in _sweep(entry, manifest):
            settings = manifest.settings(defaults | chosen if local else chosen)
            check_supplied(entry, manifest, settings, local)
            named = {key: settings[key] for key, one in manifest.params.items() if one.always_named}
            params = join_pairs(short_values(named | chosen))
            yield Candidate(entry, manifest, params, settings, needed_backends(manifest, settings))


def _part(entry: SystemEntry, *, local: bool) -> Candidate:
    if swept := [key for key, values in entry.params.items() if isinstance(values, list) and len(values) > 1]:
        raise InputError(f"its part {entry.name} sweeps {swept[0]}. Give one value, and list a fused system for each.")
    return next(_candidates_of(entry, local=local))


def _sweep(entry: SystemEntry, manifest: SystemManifest) -> Iterator[dict[str, object]]:
    sweep = {key: value if isinstance(value, list) else [value] for key, value in entry.params.items()}
    for key, values in sweep.items():
        if not values:
            raise InputError(f"the list for {key} is empty. Give it a value, or remove it.")
    for point in product(*sweep.values()):
        yield {key: _as_typed(value, manifest.params.get(key)) for key, value in zip(sweep, point, strict=True)}


def _as_typed(value: object, parameter: Parameter | None) -> object:
    """`no` is false for a switch, and a word for any other parameter."""
    is_switch = parameter is not None and parameter.type == "bool"
    return _SWITCHES.get(value.lower(), value) if is_switch and isinstance(value, str) else value


def _check_outside(entry: SystemEntry) -> None:
    for variable in filter(None, (entry.token_env, entry.watch.password_env if entry.watch else None)):
        secret = os.environ.get(variable, "")
        if not (secret and secret.isascii() and secret.isprintable() and secret == secret.strip()):
            raise InputError(f"{variable} is not set, or is not one line of ASCII. Export it.")
    if entry.compose and not entry.compose.is_file():
        raise InputError(f"there is no file {entry.compose}. Correct compose.")
    if entry.watch:
        if entry.watch.pid and not psutil.pid_exists(entry.watch.pid):
            raise InputError(f"there is no process {entry.watch.pid} to watch. Give the service's current process id.")
        for path in entry.watch.path:
            if not path.exists():
                raise InputError(f"there is no {path} to watch. Give the folder in which the service keeps its data.")
    if entry.command and entry.cwd:
        program = entry.command[0]
        if not entry.cwd.is_dir():
            raise InputError(f"{entry.cwd} is no folder. Correct cwd.")
        if not shutil.which(entry.cwd / program if "/" in program else program, path=entry.env.get("PATH")):
            raise InputError(f"{program} is no program that can be run from {entry.cwd}. Correct the command.")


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
    return is_loopback(host) or host == "host.docker.internal"
