import os
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

HEAP = os.urandom(50_000_000)


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        for name, size in ("all.vec", 4096), ("journal", 8192):
            with Path(name).open("ab") as file:
                file.write(os.urandom(size * int(self.path[1:])))
        self.send_response(204 if self.headers["password"] == os.environ["PASSWORD"] else 403)
        self.end_headers()


HTTPServer((sys.argv[1], int(sys.argv[2])), Handler).serve_forever()
