"""A user's library, which builds with no index, and a system that has no more than `store` and `retrieve`."""

import os
import subprocess
import tarfile
import zipfile

_BACKEND = """
import pathlib, zipfile

def build_wheel(folder, config_settings=None, metadata_directory=None, files=None):
    name = "shelf-1.0-py3-none-any.whl"
    files = (files or {"shelf.py": pathlib.Path("shelf.py").read_text()}) | {
        "shelf-1.0.dist-info/METADATA": "Metadata-Version: 2.1\\nName: shelf\\nVersion: 1.0\\n",
        "shelf-1.0.dist-info/WHEEL": "Wheel-Version: 1.0\\nRoot-Is-Purelib: true\\nTag: py3-none-any\\n",
    }
    with zipfile.ZipFile(pathlib.Path(folder, name), "w") as wheel:
        for path, text in files.items():
            wheel.writestr(path, text)
        wheel.writestr("shelf-1.0.dist-info/RECORD", "".join(f"{path},,\\n" for path in files))
    return name

def build_editable(folder, config_settings=None, metadata_directory=None):
    return build_wheel(folder, files={"shelf.pth": str(pathlib.Path.cwd())})
"""
_PROJECT = """
[project]
name = "shelf"
version = "1.0"
[build-system]
requires = []
build-backend = "backend"
backend-path = ["."]
"""
_ADAPTER = """
from memcurve_adapters.memory import Memory
from memcurve_contract.wire import Hit
{imports}

class Mine(Memory):
    version = STATE
    events = {{}}

    def store(self, agent, events):
        self.events.setdefault(agent, []).extend(events)

    def retrieve(self, agent, query):
        words = set(query.text.split())
        best = sorted(self.events.get(agent, []), key=lambda event: -len(words & set(event.text.split())))
        return [Hit(text=event.text, event_ids=[event.id]) for event in best[: query.k]]
"""

WAYS = {
    "folder": "../lib",
    "editable": "-e ../lib",
    "named": "shelf @ file:../lib",
    "wheel": "../dist/shelf-1.0-py3-none-any.whl",
    "sdist": "../sdists/shelf-1.0.tar.gz",
    "nested": "-r ../lib/more.txt  # its own paths start there",
    "links": "--no-index\n--find-links ../dist\nshelf==1.0",
    "linked sdist": "--no-index\n-f ../sdists\nshelf",
    "constraint": "-c ../lib/constraints.txt\nshelf",
    "branch": "shelf @ git+file://{root}/lib@main",
}


def write_system(folder, requirements=None):
    """Its version is its library's STATE."""
    folder.mkdir(exist_ok=True)
    (folder / "system.yaml").write_text("name: mine\nsummary: Mine.\nverified: real\n")
    imports = "from shelf import STATE" if requirements else 'STATE = "1"'
    (folder / "adapter.py").write_text(_ADAPTER.format(imports=imports))
    if requirements:
        (folder / "requirements.txt").write_text(requirements.format(root=folder.parent) + "\n")
    return folder


def release(root, state):
    """In every form, always as version 1.0, and with the same times."""
    lib = root / "lib"
    files = {"shelf.py": f"STATE = {state!r}\n", "backend.py": _BACKEND, "pyproject.toml": _PROJECT}
    files |= {"more.txt": ".\n", "constraints.txt": "shelf @ file:../dist/shelf-1.0-py3-none-any.whl\n"}
    for folder in (lib, root / "sdists"):
        folder.mkdir(exist_ok=True)
    for name, text in files.items():
        if name == "shelf.py" or not (lib / name).exists():
            (lib / name).write_text(text)
            os.utime(lib / name, (10**9, 10**9))
    write_wheel(root / "dist", "shelf", "1.0", state)
    with tarfile.open(root / "sdists/shelf-1.0.tar.gz", "w:gz") as sdist:
        for name in files:
            sdist.add(lib / name, f"shelf-1.0/{name}")
    git = ["git", "-C", lib, "-c", "user.name=Ann", "-c", "user.email=ann@example.org"]
    for words in (["init", "-qb", "main"], ["add", "--renormalize", "."], ["add", *files], ["commit", "-qm", state]):
        subprocess.run([*git, *words], check=True)


def write_wheel(folder, name, version, state, needs=""):
    folder.mkdir(parents=True, exist_ok=True)
    about = f"{name}-{version}.dist-info"
    files = {
        f"{name}.py": f"STATE = {state!r}\n",
        f"{about}/METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n"
        + (needs and f"Requires-Dist: {needs}\n"),
        f"{about}/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
    }
    with zipfile.ZipFile(folder / f"{name}-{version}-py3-none-any.whl", "w") as wheel:
        for path, text in files.items():
            wheel.writestr(path, text)
        wheel.writestr(f"{about}/RECORD", "".join(f"{path},,\n" for path in files))
