"""From a user's events to a file of model-labelled questions."""

import csv
import json
import re
import secrets
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from memcurve.child import LOOPBACK
from memcurve.errors import InputError
from memcurve.home import Home
from memcurve.interrupts import interruptible
from memcurve.models.chat_setup import start_chats
from memcurve.models.chats import ChatOutageError, GatewayChat, SpendingCapError
from memcurve.models.gateway import LocalGateway
from memcurve.plans.candidates import disclosures
from memcurve.plans.plan import Plan
from memcurve.progress import Progress
from memcurve_analysis.reading.samples import UNREAD_NOTES
from memcurve_models.chat.store import forget_replies
from memcurve_models.chat.wire import ChatUsage
from memcurve_suites.common.chat import HOPELESS_AFTER, NoReplyError
from memcurve_suites.common.options import ReadingOptions
from memcurve_suites.common.question_writing import MODEL_LABELLED, events_to_try, write_question
from memcurve_suites.common.side_by_side import results
from memcurve_workloads.files.store import StoredWorkload
from memcurve_workloads.opening import open_workload

_TRIES_FOR_EACH = 3

Row = dict[str, str | list[str]]


@dataclass(slots=True)
class Written:
    rows: list[Row] = field(default_factory=list)
    tried: int = 0
    usage: ChatUsage = field(default_factory=ChatUsage)
    stopped: str = ""
    """Why it ended early."""


def write_questions(plan: Plan, count: int, out: Path, home: Home, progress: Progress) -> Written:
    """With the plan's workload, reader and seed. What was written before an outage, the cap or Ctrl-C is kept."""
    _check_out(out)
    job, written = f"questions-{secrets.token_hex(4)}", Written()
    with interruptible(), ExitStack() as stack:
        scratch = stack.enter_context(home.occupy(job))
        events = stack.enter_context(closing(open_workload(Path(plan.workload), None, scratch, options=plan.options)))
        if events.provenance.kind not in ("user", "chat"):
            raise InputError(f"{plan.workload} is a data set with questions of its own. Give your events or chat log.")
        for sentence in disclosures(plan):
            progress.warn(sentence)
        # No run owns these replies, so `memcurve delete` could never remove them.
        stack.callback(forget_replies, home.embedding_cache, job)
        gateway = stack.enter_context(LocalGateway(plan.models.embedder, home.embedding_cache, scratch, LOOPBACK))
        start_chats(gateway, plan.models, job, progress, ["reader"])
        chat = GatewayChat(gateway, "reader", job, "other")
        try:
            with progress.task("writing questions", count, "questions") as advance:
                for _ in _ask(chat, events, count, plan, written):
                    advance(1)
        except (ChatOutageError, SpendingCapError, KeyboardInterrupt) as error:
            written.stopped = str(error) or "It was interrupted."
        written.usage = chat.usage()
        if written.rows:
            _save(written.rows, out, marked=bool(plan.options.encoding))
    return written


def _ask(chat: GatewayChat, events: StoredWorkload, count: int, plan: Plan, written: Written) -> Iterator[None]:
    asked: set[tuple[int, str]] = set()
    options, unread = plan.options.reading or ReadingOptions(), 0

    def ask(history: int, position: int, text: str) -> tuple[int, int, tuple[str, str] | NoReplyError | None]:
        try:
            return history, position, write_question(chat, text, options.max_tokens)
        except NoReplyError as error:
            return history, position, error

    jobs = (
        partial(ask, history, position, event.text)
        for history, position in events_to_try(events.lengths, _TRIES_FOR_EACH * count, plan.seed)
        for event in events.events(history, position, position + 1)
    )
    # No more events are tried than questions are lacking, so none is paid for that one call at a time would spare.
    made = results(
        jobs,
        lambda: min(chat.room, options.parallel),
        lambda: min(count - len(written.rows), HOPELESS_AFTER - unread if unread else count),
    )
    for history, position, found in made:
        written.tried += 1
        if isinstance(found, NoReplyError):
            unread += 1
            if unread == min(HOPELESS_AFTER, _TRIES_FOR_EACH * count, sum(events.lengths)):
                written.stopped = f"For {unread} events in a row, {UNREAD_NOTES[found.cause]}. {found}".strip()
                made.close()
                return
            continue
        unread = 0
        # One question with two golds would be a miss for a system that found the other.
        if found is None or (history, found[0].casefold()) in asked:
            continue
        asked.add((history, found[0].casefold()))
        agent, event_id = events.names_of(history, position)
        row: Row = {"question": found[0], "answer": found[1], "evidence": [event_id]}
        written.rows.append(row | ({"agent": agent} if agent else {}) | {"class": MODEL_LABELLED, "model": chat.name})
        yield


def _check_out(out: Path) -> None:
    if out.suffix.lower() not in (".jsonl", ".csv"):
        raise InputError(f"--out: {out} must end in .jsonl or .csv.")
    try:
        out.touch(exist_ok=False)
        out.unlink()
    except FileExistsError:
        raise InputError(f"{out} exists, and may hold your edits. Give --out a new file.") from None
    except OSError as error:
        raise InputError(f"{out}: {error.strerror}. Give --out a file that you can write.") from None


def _save(rows: Sequence[Row], out: Path, *, marked: bool = False) -> None:
    """A byte-order mark keeps the events' encoding from being applied to this file."""
    with out.open("x", encoding="utf-8-sig" if marked else "utf-8", newline="") as file:
        if out.suffix.lower() == ".jsonl":
            file.writelines(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)
            return
        table = csv.DictWriter(file, list(rows[0]))
        table.writeheader()
        for row in rows:
            written = {key: _no_formula(str(row[key])) for key in ("question", "answer")}
            table.writerow(row | written | {"evidence": row["evidence"][0]})


def _no_formula(text: str) -> str:
    """A spreadsheet would run a cell that begins with such a mark, unless it is a number with its sign."""
    return text if re.fullmatch(r"[+-]\d[\w.,%° ]*", text) else text.lstrip("=+-@ ")
