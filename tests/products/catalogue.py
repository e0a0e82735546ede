"""`python -m tests.products.catalogue` writes docs/catalogue.md from the systems' manifests."""

from pathlib import Path

from memcurve_adapters.manifest import packaged_systems

PAGE = Path(__file__).parents[2] / "docs/catalogue.md"
HEAD = """\
# Catalogue of systems

Every packaged [system](systems.md), with its variants. `make catalogue` writes this page from each `system.yaml`.
`memcurve systems NAME` adds the parameters, what is and is not exercised, each changed setting, and the findings.

The [capabilities](contract.md) are those declared with the default settings, as are the calls that it serves
[side by side](systems.md#calls-side-by-side). Under load, a `serial` system is one worker with a queue.
`real` was verified with the real thing,
`real, scripted model` with the scripted model in place of a chat model, and `client only` against a local stand-in.
A product is given an event's time in a `native` field for it, as `metadata` beside the text, or not at all (`none`).
`advice` links the pages of its makers that the adapter follows.
"""
KINDS = {
    None: "Designs of the lab's own, and controls",
    "library": "Libraries",
    "server": "Servers and programs",
    "from source": "Built from source, or supplied by you",
    "hosted": "[Hosted services](hosted.md)",
}


def page():
    systems = packaged_systems().values()
    sections = [HEAD]
    for kind, title in KINDS.items():
        chosen = [system for system in systems if (system.product and system.product.kind) == kind]
        sections.append(f"## {title}\n\n{_table([_row(system) for system in chosen])}")
    faults = {}
    for system in (one for one in systems if one.fault):
        faults.setdefault(system.fault, []).append(f"`{system.name}`")
    if faults:
        rows = [{"systems": ", ".join(names), "fault": fault} for fault, names in faults.items()]
        sections.append(f"## Faults that fail `memcurve check`\n\n{_table(rows)}")
    return "\n".join(sections)


def _row(system):
    product = {}
    if system.product:
        product = {"version": system.product.version, "licence": system.product.licence}
        product["event time"] = system.event_time or "as mapped"
        product["advice"] = ", ".join(f"[{number}]({url})" for number, url in enumerate(system.product.advice, 1))
    backends = dict.fromkeys(need.backend for need in system.needs if not (need.when or need.given))
    needs = [*system.models, *(Path(backend).name for backend in backends), *(f"`{key}`" for key in system.key_env)]
    return {
        "system": f"`{system.name}`",
        "summary": system.summary,
        **product,
        "needs": ", ".join(needs),
        "capabilities": ", ".join(sorted(system.capabilities)),
        "side by side": system.concurrency or "serial",
        "verified": system.verified + (", with a fault" if system.fault else ""),
    }


def _table(rows):
    lines = [list(rows[0]), ["---"] * len(rows[0]), *(row.values() for row in rows)]
    return "".join(f"| {' | '.join(map(_cell, line))} |\n" for line in lines)


def _cell(text):
    return " ".join(text.split()).replace("|", "\\|")


if __name__ == "__main__":
    PAGE.write_text(page())
