"""`python -m memcurve_adapters.contention FAMILY naive|safe PROCESSES EACH`, with a system's variables, prints JSON."""

import json
import sys

from memcurve_adapters.contention.racing import race
from memcurve_adapters.variables import data_folder

if __name__ == "__main__":
    family, way, processes, each = sys.argv[1:]
    print(json.dumps(race(family, data_folder(), int(processes), int(each), safely=way == "safe")))
