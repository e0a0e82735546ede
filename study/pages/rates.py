"""The study's rates as the wheel carries them, for estimates in a lab that has run nothing yet."""

import json
from collections import defaultdict

from memcurve.choosing.rates import Speed, StudyRates, model_speed_of, speed_of
from study.pages.results import Parts, histories


def rates_file(parts: Parts) -> bytes:
    """Each system has those of its largest synthetic history."""
    systems, token_s, machines = defaultdict[str, dict[str, Speed]](dict), {}, set()
    for name, part in parts.items():
        manifest = part.manifest
        rows = [row for row in part.measurements if row.repeat and row.value is not None]
        machines.add(f"{manifest.machine['cores']} cores of {manifest.machine['cpu']}")
        if (reader := manifest.chat_models.get("reader")) and (model := model_speed_of(rows, "read", name)):
            token_s[reader.name] = model.token_s
        uses = {entry["name"]: entry.get("use") for entry in manifest.plan["systems"]}
        for cell in manifest.cells if name in histories(parts) else ():
            speed = speed_of([row for row in rows if (row.system, row.params) == (cell.system, cell.params)])
            if speed and (use := uses[cell.system]):
                known = systems[use].get(cell.params, speed)
                systems[use][cell.params] = max(known, speed, key=lambda one: one.events)
    rates = StudyRates(machine=" or ".join(sorted(machines)), systems=systems, token_s=token_s)
    rounded = json.loads(rates.model_dump_json(), parse_float=lambda text: float(f"{float(text):.3g}"))
    lines = ",\n".join(f"  {json.dumps(use)}: {json.dumps(own)}" for use, own in sorted(rounded.pop("systems").items()))
    return f'{json.dumps(rounded)[:-1]}, "systems": {{\n{lines}\n}}}}\n'.encode()
