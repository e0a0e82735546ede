"""What a plan of the load suite may not say."""

from collections.abc import Iterator

from memcurve.errors import Objection
from memcurve.plans.plan import Plan

_REMEDY = "If you own it or have its owner's leave, set options.load.outside to true."


def objections_to_load(plan: Plan) -> Iterator[Objection]:
    for index, entry in enumerate(plan.systems):
        if entry.fuse:
            reason = "the lab fuses in its own client, one call at a time, so there is no server to load."
            yield ["systems", index, "fuse"], f"{reason} List its parts by themselves."
    if plan.options.load and not plan.options.load.outside:
        yield from _outside(plan)


def _outside(plan: Plan) -> Iterator[Objection]:
    # Imported late, as it builds on the module that checks plans.
    from memcurve.plans.candidates import packaged_members

    hosts = {one.entry.name: one.outside_hosts[0] for one in packaged_members(plan) if one.outside_hosts}
    for index, entry in enumerate(plan.systems):
        if where := entry.url or hosts.get(entry.name):
            yield ["systems", index], f"this would put {where} under load, which the lab did not start. {_REMEDY}"
    chat = "chat" if plan.models.chat else "reader"
    for role, model in (("embedder", plan.models.embedder), (chat, plan.models.chats.get("chat"))):
        if model and model.url:
            yield ["models", role, "url"], f"a system under load may call this for every request. {_REMEDY}"
