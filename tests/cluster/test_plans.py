"""What is sent to a cluster, and what is refused. Nothing here imports Ray."""

import os
import socket
import threading

import pytest

from memcurve.child import free_port
from memcurve.cluster import admission, order
from memcurve.cluster.admission import why_unreachable
from memcurve.cluster.nodes import (
    CellResources,
    Node,
    refuse_shared_machines,
    refuse_unfit,
    request_of,
    why_hindered,
    why_unlike,
)
from memcurve.errors import InputError
from memcurve.home import Home
from memcurve.plans.candidates import resolve_candidates
from memcurve.plans.inputs import prepare_inputs
from memcurve.plans.plan import Plan
from memcurve.plans.source import PlanError, checked_plan
from memcurve.plans.suites import SUITES
from memcurve.progress import Progress
from tests.lab import PLANTED, ROOT


def plan_of(**keys):
    return checked_plan({"systems": ["null"], "cluster": f"127.0.0.1:{free_port()}"} | keys, ROOT)


def node(**resources):
    return Node("id", "n", {"memcurve": 1, "CPU": 8} | resources, "host")


@pytest.mark.parametrize(
    ("keys", "place", "said"),
    [
        *(
            ({"cluster": text}, "cluster", "HOST:PORT")
            for text in ("", "local", "ray://a:1", "a:0", "a:65536", "u:p@a:1")
        ),
        ({"launcher": "docker"}, "launcher", "plain processes"),
        ({"models": {"reader": "scripted", "cap": "calls=5"}}, "models", "memcurve read"),
        ({"systems": ["mine=http://127.0.0.1:1"]}, "systems", "one service at once"),
        ({"systems": [{"name": "f", "fuse": ["null", {"name": "c", "command": "x"}]}]}, "systems", "same program"),
    ],
)
def test_what_cannot_run_on_a_cluster_is_refused_with_its_place(keys, place, said):
    with pytest.raises(PlanError) as refusal:
        plan_of(**keys)
    ((location, why),) = refusal.value.faults
    assert location[0] == place and said in why


def test_a_plan_without_a_cluster_is_dumped_as_before():
    assert "cluster" not in Plan.model_validate({"systems": ["null"]}).model_dump()


def test_all_that_is_lacking_is_told_at_once(tmp_path, monkeypatch):
    monkeypatch.delenv("MEMCURVE_DATABASE_URL", raising=False)
    monkeypatch.setattr(admission, "find_spec", lambda name: None)
    plan = plan_of(systems=["zep", {"use": "mcp", "params": {"command": "x"}}])
    with pytest.raises(InputError) as refusal:
        admission.admit(plan, resolve_candidates(plan, str), Home(tmp_path))
    for said in ("zep keeps its memory", "mcp: the lab cannot", "memcurve[ray]", "MEMCURVE_DATABASE_URL", "be reached"):
        assert said in str(refusal.value)


def test_another_server_at_the_address_is_not_taken_for_ray():
    def answer():
        with listener.accept()[0] as connection:
            connection.recv(100)
            connection.sendall(b"HTTP/1.1 400 Bad Request\r\n\r\n")

    with socket.create_server(("127.0.0.1", 0)) as listener:
        (server := threading.Thread(target=answer)).start()
        assert "not Ray's head" in why_unreachable(f"127.0.0.1:{listener.getsockname()[1]}")
        server.join()


@pytest.mark.parametrize(("nodes", "said"), [([], "No node"), ([node(memcurve=2)], "a node to itself")])
def test_a_cluster_must_offer_whole_nodes(nodes, said):
    with pytest.raises(InputError, match=said):
        refuse_unfit(nodes)


@pytest.mark.parametrize(
    ("system", "nodes", "expected"),
    [
        ("sqlite-fts", [node(GPU=1), node(GPU=1, CPU=4)], CellResources(4, 0)),
        ("file-vector", [node(GPU=1), node(GPU=2)], CellResources(8, 1)),
        ("file-vector", [node(GPU=1), node()], CellResources(8, 0)),
        ({"use": "fast-weights", "params": {"device": "cuda"}}, [node(GPU=1), node(CPU=2)], CellResources(8, 1)),
    ],
)
def test_a_cell_asks_for_a_gpu_only_where_it_uses_one(system, nodes, expected):
    plan = plan_of(systems=[system])
    assert request_of(plan, *resolve_candidates(plan, str), nodes) == expected


def test_a_package_counts_only_where_both_have_it():
    assert why_unlike({"numpy": "2", "torch": "2"}, {"numpy": "2", "ray": "2"}) is None
    assert "numpy: 1, against 2 here" in why_unlike({"numpy": "1"}, {"numpy": "2"})


def on_a_node(plan, folder):
    portable = order.PortablePlan(plan)
    files, pieces = portable.send(bytes)
    order.unpack(files, iter(pieces), folder)
    return Plan.model_validate(portable.plan, context={"folder": folder})


def prepared(plan, scratch):
    scratch.mkdir()
    return prepare_inputs(plan, scratch, Progress())[1]


def test_a_node_gets_the_same_workload_from_its_own_copy(tmp_path, monkeypatch):
    monkeypatch.setattr(order, "_PIECE_BYTES", 7)
    (events := tmp_path / "my notes.csv").write_text("id,text\na,the port is 8080\nb,the host is é\n")
    (questions := tmp_path / "asked.csv").write_text("question,evidence\nwhich port,a\n")
    system = {"name": "f", "fuse": ["null", {"use": PLANTED, "env": {"KEY": "v"}}]}
    plan = plan_of(workload=str(events), questions=str(questions), systems=[system])
    here, there = prepared(plan, tmp_path / "here"), on_a_node(plan, tmp_path / "node")
    events.unlink()
    questions.unlink()
    assert prepared(there, tmp_path / "there") == here
    part = resolve_candidates(there, str)[0].parts[1]
    assert part.manifest.folder.is_relative_to(tmp_path / "node") and part.entry.env == {"KEY": "v"}


def test_a_node_gets_the_same_scenarios(tmp_path):
    first, second = sorted(SUITES["safety"].scenarios.glob("*.yaml"))[:2]
    (tmp_path / "own/deep").mkdir(parents=True)
    (tmp_path / "own/deep" / first.name).write_bytes(first.read_bytes())
    plan = plan_of(scenarios=[str(tmp_path / "own"), second.stem])
    assert prepared(on_a_node(plan, tmp_path / "node"), tmp_path / "there") == prepared(plan, tmp_path / "here")


def test_a_pipe_cannot_be_sent(tmp_path):
    os.mkfifo(tmp_path / "events.jsonl")
    with pytest.raises(InputError, match="Save it to a file"):
        order.PortablePlan(plan_of(workload=str(tmp_path / "events.jsonl")))


def test_only_named_keys_are_sent(monkeypatch):
    for name in ("MY_KEY", "UNNAMED"):
        monkeypatch.setenv(name, "secret")
    plan = plan_of(models={"reader": {"name": "m", "url": "http://127.0.0.1:1/v1", "key_env": "MY_KEY"}})
    assert order.named_keys(plan, resolve_candidates(plan, str)) == {"MY_KEY": "secret"}


def test_two_nodes_on_one_machine_are_refused():
    a, b, c = (Node(name, name, {}, machine) for name, machine in ("ax", "by", "cx"))
    refuse_shared_machines([a, b])
    with pytest.raises(InputError, match="Nodes a and c share a machine"):
        refuse_shared_machines([a, b, c])


@pytest.mark.parametrize(("nice", "monitor", "said"), [(15, "0", "low priority"), (0, "250", "kill"), (0, "0", "None")])
def test_a_node_with_rays_own_priority_or_killer_is_unfit(nice, monitor, said, monkeypatch):
    monkeypatch.setattr("os.getpriority", lambda _, pid: 0 if pid else nice)
    monkeypatch.setenv("RAY_memory_monitor_refresh_ms", monitor)
    assert said in str(why_hindered())


def test_a_folder_of_logs_reaches_a_node_without_what_its_links_lead_to(tmp_path):
    (tmp_path / "logs/a").mkdir(parents=True)
    (tmp_path / "logs/a/1.jsonl").write_text("{}")
    (tmp_path / "other.jsonl").write_text("{}")
    (tmp_path / "logs/2.jsonl").symlink_to(tmp_path / "other.jsonl")
    portable = order.PortablePlan(plan_of(workload=str(tmp_path / "logs")))
    files, _ = portable.send(bytes)
    assert (portable.plan["workload"], [file.path for file in files]) == ("./0/logs", ["0/logs/a/1.jsonl"])
