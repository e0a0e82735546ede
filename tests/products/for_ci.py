"""`python -m tests.products.for_ci [COMMIT]` prints a value for MEMCURVE_TEST_PRODUCTS.

It names the hosted services' clients, mem0, and two others that the commit's hash chooses.
"""

import re
import subprocess
import sys
from hashlib import sha256
from pathlib import Path

from memcurve_adapters.manifest import packaged_systems

HERE = Path(__file__).parent
TOO_SLOW = {"cognee", "graphiti", "trustgraph-rag"}
"""Each can take ten minutes or more on two cores."""


def with_tests():
    sources = (path.read_text() for path in HERE.glob("test_*.py"))
    return {name for source in sources for name in re.findall(r'mark\.product\("([\w-]+)"\)', source)}


def installable():
    """Less those that need the user's own build, and the slowest."""
    systems = packaged_systems()
    return {name for name in with_tests() - TOO_SLOW if systems[name].product.kind != "from source"}


def chosen(commit):
    names, hosted = installable(), {name for name, system in packaged_systems().items() if system.hosted}
    always = [*sorted(names & hosted), "mem0"]
    return always + sorted(names - set(always), key=lambda name: sha256(f"{commit} {name}".encode()).digest())[:2]


if __name__ == "__main__":
    head = ["git", "rev-parse", "HEAD"]
    print(",".join(chosen(sys.argv[1] if sys.argv[1:] else subprocess.check_output(head, cwd=HERE, text=True).strip())))
