"""From posted JSON to a plan that may run. The server asks when it is posted, and the worker again when it starts.

No link-local address is called, since that is where clouds hand out their machines' credentials.
"""

import errno
import json
import socket
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

import orjson

from memcurve.errors import InputError
from memcurve.launchers.instruments import launcher_name
from memcurve.plans.candidates import Candidate, resolve_candidates
from memcurve.plans.plan import Limits, Plan
from memcurve.plans.source import PlanError, checked_plan, dotted
from memcurve.plans.suites import DATA_SETS
from memcurve.plans.text import BOUNDS
from memcurve.server.permissions import forbidden
from memcurve.server.problems import Fault, RefusedError, refusal
from memcurve.server.settings import Policy
from memcurve.server.uploads import Uploads, is_upload_id
from memcurve_models.chat.settings import ROLES
from memcurve_suites.api import Location
from memcurve_suites.common.options import FILE_OPTIONS
from memcurve_workloads.datasets import is_downloaded
from memcurve_workloads.yaml_file import Tally, YamlError

LINK_LOCAL = "this is a link-local address, which the server never calls. Give the service's ordinary address."
# IPv6 ranges whose last 32 bits are an IPv4 address: mapped, compatible and NAT64.
_CARRYING_IPV4 = [ip_network(network) for network in ("::ffff:0:0/96", "::/96", "64:ff9b::/96")]


def admit(body: bytes, policy: Policy, uploads: Uploads) -> tuple[Plan, list[Candidate]]:
    """Raises RefusedError."""
    written: dict[str, Any] = {"launcher": policy.default_launcher} | _parse(body)
    _refuse_any(forbidden(written, policy))
    options = written["options"] if isinstance(written.get("options"), dict) else {}
    for *within, key in (["workload"], ["questions"], *(["options", key] for key in FILE_OPTIONS)):
        section, place = options if within else written, [*within, key]
        if is_upload_id(name := section.get(key)):
            section[key] = _uploaded(place, section[key], uploads)
        elif key != "questions" and isinstance(name, str) and name in DATA_SETS:
            # Never a file of that name in the server's own folder, which the caller may not be allowed.
            if not is_downloaded(DATA_SETS[name]):
                raise refusal(place, f"this lab lacks {name}. Have the operator run `memcurve data {name}`.")
            section[key] = str(DATA_SETS[name].path)
    if isinstance(models := written.get("models"), dict) and is_upload_id(models.get("replay")):
        models["replay"] = _uploaded(["models", "replay"], models["replay"], uploads)
    if isinstance(chosen := written.get("scenarios"), list | str):
        listed = [chosen] if isinstance(chosen, str) else chosen
        written["scenarios"] = [_uploaded(["scenarios"], one, uploads) if is_upload_id(one) else one for one in listed]
    try:
        plan = checked_plan(written, Path.cwd())
    except PlanError as error:
        raise RefusedError([Fault.at(*fault) for fault in error.faults]) from None
    _refuse_any(_contradictions(plan))
    _refuse_any(Fault.at(location, LINK_LOCAL) for location, url in _urls(plan) if url and leads_to_link_local(url))
    try:
        return plan, resolve_candidates(plan, dotted)
    except InputError as error:
        field, _, detail = str(error).partition(": ")
        raise RefusedError([Fault(field=field, detail=detail)]) from None
    except (OSError, ValueError, OverflowError) as error:
        raise refusal(["systems"], f"a path or a value cannot be read: {error}") from None


def _uploaded(place: Location, upload_id: str, uploads: Uploads) -> str:
    if not (path := uploads.find(upload_id)):
        raise refusal(place, "there is no such upload. Send the file to POST /v1/workloads, and give its id.")
    return str(path)


def _parse(body: bytes) -> dict[str, Any]:
    try:
        BOUNDS.check_size(len(body))
        written = orjson.loads(body)
        Tally(BOUNDS).count_all(written)
        # orjson would keep the last of two like keys.
        json.loads(body, object_pairs_hook=_refuse_repeats)
    except YamlError as error:
        raise refusal([], str(error)) from None
    except orjson.JSONDecodeError as error:
        raise refusal([], f"this is no JSON: {error}. Send the plan as JSON in UTF-8.") from None
    if not isinstance(written, dict):
        raise refusal([], 'a plan is an object. Start with {"systems": ["sqlite-fts"]}.')
    return written


def _refuse_repeats(pairs: list[tuple[str, object]]) -> None:
    for key, times in Counter(key for key, _ in pairs).items():
        if times > 1:
            raise refusal([], f"{key[:100]} is given twice. Keep one.")


def _refuse_any(faults: Iterable[Fault]) -> None:
    if found := list(faults):
        raise RefusedError(found)


def _contradictions(plan: Plan) -> Iterator[Fault]:
    if plan.limits != Limits() and any(launcher_name(plan, entry) == "local" for entry in plan.members):
        yield Fault.at(["limits"], "plain processes cannot be limited. Set launcher to docker, or remove the limits.")


def _urls(plan: Plan) -> Iterator[tuple[Location, str | None]]:
    yield ["models", "embedder", "url"], plan.models.embedder.url
    for role in ROLES:
        if model := getattr(plan.models, role):
            yield ["models", role, "url"], model.url
    for index, entry in enumerate(plan.systems):
        yield ["systems", index, "url"], entry.url
        yield ["systems", index, "watch", "database"], entry.watch.database if entry.watch else None
        for place, part in enumerate(entry.fuse or []):
            yield ["systems", index, "fuse", place, "url"], part.url


def leads_to_link_local(url: str) -> bool:
    """A name that does not resolve passes: calling it fails by itself."""
    return _is_link_local(unquote(urlsplit(url).hostname or ""))


def refuse_link_local_connections(event: str, arguments: tuple[Any, ...]) -> None:
    """An audit hook, since a name may resolve otherwise when it is called than when it was checked."""
    if event == "socket.connect" and isinstance(address := arguments[1], tuple) and _is_link_local(str(address[0])):
        raise PermissionError(errno.EACCES, f"{address[0]}: {LINK_LOCAL}")


def _is_link_local(host: str) -> bool:
    for address in _addresses(host.partition("%")[0]):
        carried = IPv4Address(address.packed[-4:]) if any(address in net for net in _CARRYING_IPV4) else address
        if carried.is_link_local:
            return True
    return False


def _addresses(host: str) -> list[IPv4Address | IPv6Address]:
    with suppress(ValueError):
        return [ip_address(host)]
    # Reads 2852039166, 0xa9.254.0.1 and their kin as a resolver would.
    with suppress(OSError, ValueError):
        return [ip_address(socket.inet_aton(host.encode("idna").decode().rstrip(".")))]
    with suppress(OSError, ValueError):
        return [ip_address(found[4][0]) for found in socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)]
    return []
