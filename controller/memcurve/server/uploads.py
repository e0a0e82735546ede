"""Workload and question files that were sent to the server."""

import hashlib
import re
from collections.abc import AsyncIterator
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from pydantic import BaseModel
from starlette.concurrency import run_in_threadpool

from memcurve.home import Home
from memcurve.home.private_files import private_folder
from memcurve.plans.plan import Plan
from memcurve.server.problems import refusal
from memcurve_suites.api import SYNTHETIC
from memcurve_workloads.model import WorkloadError
from memcurve_workloads.opening import open_workload

_ID = r"upload-[0-9a-f]{32}"
_LONGEST_NAME_BYTES = 255
_READ_AT_ONCE_BYTES = 2**20


class Upload(BaseModel):
    """A stored file. A plan gives its `id` as `workload` or `questions`."""

    id: str
    name: str
    bytes: int
    sha256: str


def is_upload_id(given: object) -> bool:
    return isinstance(given, str) and re.fullmatch(_ID, given) is not None


@dataclass(frozen=True, slots=True)
class Uploads:
    """Each file lies under its own name, which the results show, in a folder named by its id."""

    home: Home

    @property
    def _folder(self) -> Path:
        return self.home.root.resolve() / "uploads"

    async def receive(self, name: str, chunks: AsyncIterator[bytes]) -> Upload:
        """The same file under the same name is kept once."""
        if name in ("", ".", "..") or "/" in name or not name.isprintable() or len(name.encode()) > _LONGEST_NAME_BYTES:
            raise refusal(["name"], "this cannot name a file. Give a name with no folder, such as events.jsonl.")
        private_folder(self._folder)
        digest, size = hashlib.sha256(), 0
        with TemporaryDirectory(dir=self._folder, prefix="partial-") as partial:
            Path(partial, name).touch(0o600)
            with Path(partial, name).open("wb") as file:
                async for chunk in chunks:
                    digest.update(chunk)
                    size += await run_in_threadpool(file.write, chunk)
            if not size:
                raise refusal([], f"{name} is empty. Send the file's content as the body.")
            key = hashlib.sha256(digest.digest() + name.encode()).hexdigest()[:32]
            upload = Upload(id=f"upload-{key}", name=name, bytes=size, sha256=digest.hexdigest())
            private_folder(self._folder / upload.id)
            Path(partial, name).replace(self._folder / upload.id / name)
        return upload

    def find(self, upload_id: str) -> Path | None:
        return next((self._folder / upload_id).glob("*"), None)

    def without_folders(self, message: str) -> str:
        """A reader's message with each file as its sender named it."""
        return re.sub(f"{re.escape(str(self._folder))}/{_ID}/", "", message)

    def read_if_small(self, plan: Plan) -> None:
        """Refuses faulty files at once. Large ones are left to the run, as reading them would disturb another."""
        files = [Path(path) for path in (plan.workload, plan.questions) if path and path != SYNTHETIC]
        if not files or not all(map(self._is_small_upload, files)):
            return
        with TemporaryDirectory(dir=self._folder, prefix="partial-") as scratch:
            try:
                open_workload(
                    files[0], plan.questions, Path(scratch), options=plan.options, pool=plan.options.pool
                ).close()
            except WorkloadError as error:
                key = "workload" if str(error).startswith(plan.workload) else "questions"
                raise refusal([key], self.without_folders(str(error))) from None

    def _is_small_upload(self, path: Path) -> bool:
        if path.parent.parent != self._folder or not path.is_file():
            return False
        with path.open("rb") as file:
            return path.stat().st_size <= _READ_AT_ONCE_BYTES and file.read(2) not in (b"\x1f\x8b", b"PK")
