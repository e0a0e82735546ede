"""What has been measured, how, and how far each system got."""

from collections import defaultdict
from collections.abc import Iterator

from memcurve_analysis.formatting import counted, format_bytes
from memcurve_analysis.results import Results
from memcurve_report.markup import escape, markdown_table
from study.layout import Study
from study.pages.results import Parts, sentence


def machines(parts: Parts) -> list[str]:
    """Each in words. Where there are several, each names its parts."""
    users: dict[str, list[str]] = defaultdict(list)
    for name, part in parts.items():
        machine = part.manifest.machine
        gpu = "no GPU" if machine["gpu"] == "none" else f"the GPU {machine['gpu']}"
        ram = format_bytes(int(machine["ram_bytes"]))
        users[f"{machine['cores']} cores of {machine['cpu']}, {ram} of RAM and {gpu}, on {machine['os']}"].append(name)
    return [escape(words + (f" ({', '.join(names)})" if len(users) > 1 else "")) for words, names in users.items()]


def parts_table(study: Study, parts: Parts) -> str:
    rows = []
    for part in study.parts:
        measured = parts.get(part.name)
        rows.append([part.name, part.about, part.state, *(_provenance(measured) if measured else [""] * 4)])
    return markdown_table(["part", "about", "state", "repeats", "date", "commit", "noise"], rows)


def _provenance(part: Results) -> list[str]:
    software, noisy = part.manifest.software, sum(row.facts.noisy for row in part.measurements if row.value is not None)
    return [
        "single" if part.repeats == 1 else str(part.repeats),
        f"{part.manifest.started:%Y-%m-%d}",
        software.commit[:7] if software else "",
        f"noisy in {counted(noisy, 'figure', 'figures')}" if part.noisy else "none seen",
    ]


def stops_table(parts: Parts) -> str:
    """Empty where every cell ran to its end."""
    rows = [
        [cell.label, name, str(cell.repeat), cell.state, sentence(cell.note or "?")]
        for name, part in parts.items()
        for cell in part.manifest.cells
        if cell.state != "done"
    ]
    return markdown_table(["system", "part", "repeat", "outcome", "where and why"], rows) if rows else ""


def caveats(parts: Parts) -> Iterator[str]:
    """Those of the measured systems and their runs, as Markdown."""
    systems: dict[str, set[str]] = defaultdict(set)
    for part in parts.values():
        for cell in part.manifest.cells:
            if cell.caveat:
                systems[cell.caveat].add(cell.system)
    for caveat, names in sorted(systems.items(), key=lambda item: sorted(item[1])):
        yield f"{', '.join(f'`{name}`' for name in sorted(names))}: {escape(caveat)}"
    for name, part in parts.items():
        yield from (f"The part `{name}`: {escape(note)}" for note in part.manifest.notes_by_topic.get("resumed", []))
