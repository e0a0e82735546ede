import heapq
import os
import shutil
import subprocess
from collections.abc import Iterator, Sequence
from itertools import groupby, islice
from pathlib import Path
from tempfile import TemporaryFile

from memcurve_adapters.designs.files import admits, whole_lines, write
from memcurve_adapters.designs.paging import page_of, resume_at
from memcurve_adapters.designs.words import words_held, words_to_scan_for
from memcurve_adapters.memory import LISTS_ITS_OWN_ROWS, Memory, Query, Setup
from memcurve_adapters.products.programs import ProgramError, run_program
from memcurve_adapters.products.sizes import folder_size
from memcurve_adapters.storage import agent_path, file_bytes
from memcurve_adapters.systems.markdown_grep.notes import line_of, mark_of, rows_of
from memcurve_adapters.systems.markdown_grep.preflight import check
from memcurve_contract.wire import Event, Hit, ListReply, SizeReply

# Strings come as fixed strings on standard input, so none is read as an option or a pattern. Nor may a user's
# configuration or a .gitignore above the folder change what is found.
_RIPGREP = "rg --no-config --no-ignore --fixed-strings --file - --glob *.md --with-filename --line-number --null"
_LONGEST_STRING = 100


class MarkdownGrep(Memory):
    """A folder for each agent, with a file for each day."""

    durable = filter = True
    concurrency = "all"
    audit_origins = LISTS_ITS_OWN_ROWS

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        check(setup.settings)
        self.version = run_program(["rg", "--version"], setup.data).splitlines()[0]

    def store(self, agent: str, events: Sequence[Event]) -> None:
        self._folder(agent).mkdir(exist_ok=True)
        for day, written in groupby(events, lambda event: event.time.date()):
            path = self._folder(agent) / f"{day}.md"
            write(path, _line_break(path) + b"".join(map(line_of, written)), "ab", fsync=False)

    def retrieve(self, agent: str, query: Query) -> list[Hit]:
        words = words_to_scan_for(query.text)
        found = self._grep(agent, [word[:_LONGEST_STRING] for word in words], "--ignore-case")
        folded = [word.lower() for word in words]
        # ripgrep ranks nothing, and also finds a word in a line's comment.
        scored = (
            (-held, name, number, row)
            for name, number, line in found
            for row in rows_of([line])
            if (held := words_held(folded, row[1])) and (query.filter is None or admits(query.filter, row))
        )
        best = heapq.nsmallest(query.k, scored)
        return [Hit(text=row[1], event_ids=[row[0]], score=-missing) for missing, _, _, row in best]

    def list_memories(self, agent: str, cursor: str | None) -> ListReply:
        lines = (line for path in sorted(self._folder(agent).glob("*.md")) for line in whole_lines(path))
        return page_of(
            (at, *row) for at, line in islice(enumerate(lines), resume_at(cursor), None) for row in rows_of([line])
        )

    def forget(self, agent: str, event_ids: Sequence[str]) -> int:
        found = sorted(self._grep(agent, list(map(mark_of, event_ids))))
        for name, matches in groupby(found, lambda match: match[0]):
            path, gone = self._folder(agent) / name, {number for _, number, _ in matches}
            kept = (line for number, line in enumerate(whole_lines(path), 1) if number not in gone)
            write(draft := path.with_name("draft"), b"".join(kept), "wb", fsync=False)
            draft.replace(path)
        return len({row[0] for row in rows_of(line for _, _, line in found)})

    def snapshot_size(self, agent: str | None) -> SizeReply:
        held = folder_size(self._folder(agent) if agent else self.setup.data)
        return SizeReply(components=held.components, agent=agent)

    def clear(self, agent: str) -> None:
        if self._folder(agent).exists():
            shutil.rmtree(self._folder(agent))

    def _folder(self, agent: str) -> Path:
        return agent_path(self.setup.data, agent)

    def _grep(self, agent: str, strings: Sequence[str], *options: str) -> Iterator[tuple[str, int, bytes]]:
        """Each line that holds any of them, with its file and its number."""
        if not (strings and any(self._folder(agent).glob("*.md"))):
            return
        # Through a file, since a common word's lines can be most of the history.
        with TemporaryFile() as lines:
            done = subprocess.run(
                [*_RIPGREP.split(), *options, "."],
                input="\n".join(strings).encode(),
                stdout=lines,
                stderr=subprocess.PIPE,
                cwd=self._folder(agent),
            )
            if done.returncode not in (0, 1):
                raise ProgramError(f"rg exited with status {done.returncode}: {done.stderr.decode(errors='replace')}")
            lines.seek(0)
            for found in lines:
                name, _, rest = found.partition(b"\0")
                number, _, line = rest.partition(b":")
                yield name.decode(), int(number), line


def _line_break(path: Path) -> bytes:
    """Sets off a last line that a kill cut short."""
    if not file_bytes(path):
        return b""
    with path.open("rb") as file:
        file.seek(-1, os.SEEK_END)
        return b"" if file.read() == b"\n" else b"\n"
