"""docker-compose.yml on a real engine. All of it runs but Grafana."""

import json
import os
import subprocess
import time

import httpx
import psycopg

from memcurve.child import free_port
from memcurve.containers.compose import compose_command
from tests.lab import ROOT

PROJECT = "memcurve-test"


class Stack:
    def __init__(self, engine, model_folder):
        port = free_port()
        self.engine, self.url = engine, f"http://127.0.0.1:{port}"
        self.env = os.environ | {"MEMCURVE_API_PORT": str(port), "MEMCURVE_MODEL_FOLDER": str(model_folder)}

    def compose(self, *arguments):
        command = [*compose_command(), "-p", PROJECT, "--env-file", os.devnull, *arguments]
        done = subprocess.run(command, cwd=ROOT, env=self.env, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr + ("" if arguments == ("logs",) else self.compose("logs"))
        return done.stdout

    def up(self):
        self.compose("up", "--detach", "--wait", "controller", "prometheus")

    def container(self, service):
        return self.engine.containers.get(f"{PROJECT}-{service}-1")

    def address(self, service):
        return self.container(service).attrs["NetworkSettings"]["Networks"][f"{PROJECT}_backend"]["IPAddress"]

    def secret(self, name):
        return self.container("controller").exec_run(["cat", f"/secrets/{name}"]).output.decode()

    def request(self, method, path, **more):
        return httpx.request(method, self.url + path, trust_env=False, timeout=60, **more)

    def get(self, path, **params):
        return self.request("GET", path, params=params).raise_for_status().json()

    def curl(self, plan):
        command = ["curl", "-sS", "--fail-with-body", "--noproxy", "*", "-H", "Content-Type: application/json"]
        reply = subprocess.run([*command, "-d", json.dumps(plan), f"{self.url}/v1/runs"], capture_output=True)
        assert reply.returncode == 0, reply
        return json.loads(reply.stdout)["id"]

    def ended(self, run):
        found = self.get(f"/v1/runs/{run}")
        return found if found["state"] not in ("queued", "running") else None

    def grafanas_connection(self):
        login = {"user": "grafana", "password": self.secret("reader/password"), "dbname": "memcurve"}
        return psycopg.connect(host=self.address("results-db"), autocommit=True, **login)

    def promql(self, query):
        span = {"query": query, "start": time.time() - 900, "end": time.time(), "step": 2}
        reply = httpx.get(f"http://{self.address('prometheus')}:9090/api/v1/query_range", params=span, trust_env=False)
        return reply.raise_for_status().json()["data"]["result"]
