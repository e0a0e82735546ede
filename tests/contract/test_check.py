import socket
import threading
import time

import pytest

from memcurve_contract.check import RULES, check_service, service
from memcurve_contract.check.transport import UnreachableError
from tests.adapters.serving import free_port, served
from tests.contract.faulty_service import AUDITED, FaultyService

FAULTS = [
    ("info", [], {"contract": 2}),
    ("info", [], {"version": None}),
    ("store", ["fails store"], {}),
    ("store", ["miscounts stored"], {}),
    ("store", ["tires of storing"], {}),
    ("settle", ["fails settle"], {}),
    ("retrieve", ["misnames hits"], {}),
    ("snapshot-size", ["invents a kind"], {}),
    ("clear", ["fails clear"], {}),
    ("isolation", ["has one history"], {}),
    ("isolation", ["folds case", "abstains"], {}),
    ("isolation", ["matches agents by prefix", "gives no ids"], {}),
    ("store-then-find", ["finds nothing"], {}),
    ("store-then-find", ["indexes late"], {"capabilities": []}),
    ("keeps-nothing", [], {"keeps_nothing": True}),
    ("unknown-agent", ["rejects unknown agents"], {}),
    ("same-id", ["has global ids"], {}),
    ("k", ["ignores k"], {}),
    ("hit-ids", ["invents ids"], {}),
    ("hit-text", ["misnames text"], {}),
    ("time", ["cuts off at time"], {}),
    ("clear-empties", ["ignores clear"], {}),
    ("clear-reuse", ["remembers cleared ids"], {}),
    ("clear-only-one", ["clears by prefix"], {}),
    ("size-scope", ["sizes everyone"], {}),
    ("undeclared", ["lacks undeclared routes"], {"capabilities": ["settle"]}),
    ("idempotent", ["duplicates"], {}),
    ("idempotent", ["overwrites"], {}),
    ("consolidate", ["fails consolidate"], {}),
    ("filter", ["ignores filters"], {}),
    ("filter", ["excludes after"], {}),
    ("count", ["overcounts"], {}),
    ("list", ["ignores cursors"], {}),
    ("list", ["lists without end"], {}),
    ("forget", ["never forgets"], {}),
    ("forget", ["forgets all"], {}),
    ("explain", ["explains backwards"], AUDITED),
    ("receipts", ["gives no receipts"], AUDITED),
    ("history", ["invents versions"], AUDITED),
    ("audit", ["does not link its log"], AUDITED),
    ("side-by-side", ["shares a variable"], {"concurrency": "reads"}),
    ("side-by-side", ["rewrites its history"], {"concurrency": "all", "max_batch": 2}),
    ("unknown-fields", ["rejects unknown fields"], {}),
    ("null-lists", ["rejects null lists"], {}),
    ("field-values", ["rejects long names"], {}),
    ("any-text", ["rejects empty text"], {}),
    ("max-batch", ["rejects big batches"], {"max_batch": 101}),
    ("bad-request", ["swallows bad JSON"], {}),
    ("problem-documents", ["sends plain errors"], {}),
    ("problem-documents", ["sends text errors"], {}),
    ("problem-documents", ["misstates errors"], {}),
    ("retry-after", ["says retry soon"], {}),
    ("server-timing", ["times in words"], {}),
    ("server-timing", ["times in ns"], {}),
]


def check(answer, token=None):
    with served(answer) as url:
        return check_service(url, token)


def having(verdict, findings):
    return {finding.rule: finding.detail for finding in findings if finding.verdict == verdict}


def test_every_rule_has_a_service_that_breaks_it():
    assert {rule for rule, _, _ in FAULTS} == set(RULES)


@pytest.mark.slow
@pytest.mark.parametrize(("rule", "quirks", "info"), FAULTS, ids=[f"{r}: {q or i}" for r, q, i in FAULTS])
def test_a_fault_breaks_its_own_rule_and_no_other(rule, quirks, info):
    broken = having("broken", check(FaultyService(*quirks, **{"max_batch": 20} | info)))
    assert list(broken) == [rule]
    assert "Sent " in broken[rule]
    assert "; got " in broken[rule]


@pytest.mark.slow
def test_a_sound_service_holds_every_rule_that_applies_and_keeps_only_its_own_agents():
    sound = FaultyService(**AUDITED, concurrency="all")
    sound.histories["resident"] = [{"id": "e1", "text": "Here before the check."}]
    findings = check(sound)
    assert set(RULES) - set(having("held", findings)) == {"keeps-nothing", "undeclared", "retry-after"}
    assert [agent for agent, history in sound.histories.items() if history] == ["resident"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("quirks", "info"),
    [
        (["takes liberties", "gives no ids"], {"capabilities": None}),
        (["rewrites", "gives no ids", "is often busy"], {"concurrency": "all"}),
        (["indexes late"], {"max_batch": 1}),
        (["abstains"], {}),
        (["merges", "takes liberties"], {"concurrency": "agents"}),
        (["finds nothing"], {"keeps_nothing": True}),
    ],
    ids=str,
)
def test_what_the_contract_allows_breaks_no_rule(quirks, info):
    findings = check(FaultyService(*quirks, **info))
    assert having("broken", findings) == {}
    assert {"isolation", "any-text", "max-batch"} <= set(having("held", findings))


@pytest.mark.slow
def test_the_token_is_sent_and_a_wrong_one_is_named_as_the_cause():
    assert having("broken", check(FaultyService(token="sesame"), "sesame")) == {}
    findings = check(FaultyService(token="sesame"), "barley")
    assert "token" in having("broken", findings)["info"]
    assert len(having("skipped", findings)) == len(RULES) - 1


def test_a_redirect_is_not_followed():
    elsewhere = FaultyService()
    with served(elsewhere) as url:
        findings = check(lambda *_: (307, {"Location": f"{url}/v1/info"}, b""))
    assert (list(having("broken", findings)), elsewhere.calls) == (["info"], 0)


@pytest.mark.slow
def test_proxy_variables_are_ignored_for_loopback_and_a_base_url_may_have_a_path(monkeypatch):
    proxy = FaultyService()
    with served(proxy) as proxy_url, served(FaultyService()) as url:
        for name in ("http_proxy", "HTTP_PROXY", "ALL_PROXY"):
            monkeypatch.setenv(name, proxy_url)
        for name in ("no_proxy", "NO_PROXY"):
            monkeypatch.delenv(name, raising=False)
        assert having("broken", check_service(f"{url}/memory/")) == {}
    assert proxy.calls == 0


@pytest.mark.parametrize(
    "url", ["", "127.0.0.1:9000", "ftp://127.0.0.1", "http://", "http://127.0.0.1:port", "http://127.0.0.1:99999"]
)
def test_what_is_no_http_url_is_unreachable(url):
    with pytest.raises(UnreachableError, match="no http or https base URL"):
        check_service(url)


def test_a_closed_port_is_unreachable():
    with pytest.raises(UnreachableError, match="Start the service"):
        check_service(f"http://127.0.0.1:{free_port()}")


def test_a_reply_that_trickles_for_ever_is_cut_off(monkeypatch):
    def trickle(listener):
        with listener.accept()[0] as connection, pytest.raises(OSError):
            connection.sendall(b"HTTP/1.1 200 OK\r\nX-Slow: ")
            while True:
                connection.sendall(b"z")
                time.sleep(0.02)

    monkeypatch.setattr("memcurve_contract.check.PROBE_LIMIT_S", 0.3)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=trickle, args=[listener], daemon=True).start()
        with pytest.raises(UnreachableError, match="no whole reply"):
            check_service(f"http://127.0.0.1:{listener.getsockname()[1]}")


@pytest.mark.slow
def test_a_service_that_never_settles_is_given_up_on(monkeypatch):
    monkeypatch.setattr(service, "CALL_LIMIT_S", 1)
    assert list(having("broken", check(FaultyService("never settles")))) == ["settle"]


def test_a_service_that_dies_is_accused_only_of_the_call_that_killed_it():
    sound, dead = FaultyService(), threading.Event()

    def dies_of_nul(method, path, headers, body):
        if b"\\u0000" in body:
            dead.set()
        if dead.is_set():
            return 200, {"Content-Length": "lost"}, b""
        return sound(method, path, headers, body)

    findings = check(dies_of_nul)
    assert list(having("broken", findings)) == ["any-text"]
    assert having("skipped", findings)["max-batch"] == "The service has stopped answering."
