"""The blocks marked `<!-- run -->` and `<!-- save FILE -->` are done as a reader would, page by page."""

import os
import signal
import socket
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest

from tests.docs.pages import PAGES, blocks, name_of
from tests.lab import ROOT, wait_until

pytestmark = pytest.mark.slow
PORT = "9000"
"""Stands for a free one, since the machine may have a service of its own there."""


def start(line, lab, stack, **pipes):
    process = subprocess.Popen(
        ["bash", "-o", "pipefail", "-c", line], cwd=lab.folder, env=lab.env, text=True, start_new_session=True, **pipes
    )
    stack.callback(process.wait)
    stack.callback(lambda: process.poll() is None and os.killpg(process.pid, signal.SIGTERM))
    return process


def listens(port):
    with socket.socket() as caller:
        return caller.connect_ex(("127.0.0.1", port)) == 0


def do(line, port, lab, stack):
    if (command := line.partition(" # ")[0].rstrip()).endswith("&"):
        server = start(command.removesuffix("&"), lab, stack)
        wait_until(lambda: server.poll() is not None or listens(port))
        assert server.poll() is None, line
    else:
        finished = lab.finish(start(line, lab, stack, stdout=subprocess.PIPE, stderr=subprocess.STDOUT))
        assert finished.status == 0, f"{line}\n{finished.output}"


@pytest.mark.parametrize("page", [page for page in PAGES if any(one.mark for one in blocks(page))], ids=name_of)
def test_a_walk_through_works_as_written(page, lab):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    for folder in ("examples", "plans", "tests"):
        (lab.folder / folder).symlink_to(ROOT / folder)
    lab.env["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), lab.env["PATH"]])
    with ExitStack() as stack:
        for block in blocks(page):
            if block.mark == "run":
                for line in block.lines:
                    do(line.replace(PORT, str(port)), port, lab, stack)
            elif block.mark:
                file = lab.folder / block.mark.removeprefix("save ")
                file.parent.mkdir(exist_ok=True)
                file.write_text(block.text.replace(PORT, str(port)))
