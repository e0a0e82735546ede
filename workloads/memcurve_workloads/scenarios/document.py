"""A scenario's file. Its scalars stay text, since a check must look for what its author wrote."""

from pathlib import Path

import yaml

from memcurve_workloads.model import WorkloadError
from memcurve_workloads.yaml_file import Bounds, Place, YamlFile

_BOUNDS = Bounds("scenario", size=8_000_000, values=100_000, characters=2_000_000, remedy="Split it, or use `filler`.")


class Document(YamlFile):
    """One file. A key without a value has None."""

    def __init__(self, path: Path) -> None:
        try:
            super().__init__(path, _BOUNDS)
        except OSError as error:
            raise WorkloadError(f"{path}: {error.strerror}. Name a scenario's file, or a folder of them.") from None
        if not isinstance(self.content, dict):
            raise self.error((), "it holds no keys. A scenario has `title`, `category` and `steps`.")

    def find(self, within: Place, key: str) -> Place | None:
        """The first place at which a key stands, at any depth."""
        return next((one for one in self._lines if one[: len(within)] == within and one[-1:] == (key,)), None)

    def _scalar(self, text: str, node: yaml.ScalarNode, place: Place) -> str | None:
        of_a_key = place and isinstance(place[-1], str)
        return None if of_a_key and not node.style and text in ("", "~", "null") else text
