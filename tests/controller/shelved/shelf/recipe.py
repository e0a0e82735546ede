import json
import os
import sys
from pathlib import Path

from memcurve_adapters.installing import MissingError
from memcurve_adapters.recipe import Command, Recipe, listens


class Shelf(Recipe):
    def install(self):
        if json.loads(os.environ["MEMCURVE_SETTINGS"])["fault"] == "absent":
            raise MissingError("Shelf is not installed. Install it.")
        return "Shelf 3"

    def command(self, setup, address):
        if setup.settings["fault"] == "dead":
            return Command([sys.executable, "-c", "raise SystemExit('the shelf fell down')"])
        server = Path(__file__).with_name("server.py")
        return Command([sys.executable, server, address.host, address.ports["http"]], {"PASSWORD": address.password})

    def ready(self, setup, address):
        return listens(address.host, address.ports["http"])
