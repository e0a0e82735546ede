"""What every built-in system must do, for the tests of those that need a set-up of their own too."""

from hypothesis import example, given, settings
from hypothesis import strategies as st

from memcurve_adapters.manifest import packaged_systems
from memcurve_contract.check import check_service
from tests.adapters.serving import TIME, event

AWKWARD = [
    *('"', "'", "\\", "%", "_", "%s", "{0}", ";--", "NEAR(", " AND ", " OR ", "NOT", "*", "^", "text:"),
    *("&", "|", "!", ":*", "<->", "\0", "\1", "\2", "\n", "\u2028", "🤗", "\ufe0f", "a", "ç"),
]
texts = st.text() | st.lists(st.sampled_from(AWKWARD)).map("".join)
_AGENT = "any-text"


def assert_takes_any_text(system, examples=8, verbatim=True):
    """Any string is treated as text, or refused with a 4xx that says why. `system` is a `Hosted`.

    With `verbatim`, a hit that names one event must have that event's very text.
    """
    capabilities = system.http.get("/v1/info").json()["capabilities"]

    @settings(max_examples=examples)
    @given(stored=st.lists(texts, max_size=4), query=texts, k=st.integers(1, 5))
    @example(stored=[""], query="", k=1)
    @example(stored=["".join(AWKWARD), " ".join(AWKWARD)], query="100% 'a\"", k=2)
    @example(stored=["before\0after", "before\1\2after"], query="after\0", k=2**31 - 1)
    @example(stored=["a " * 50_000], query="a " * 50_000, k=1)
    @example(stored=["x" * 100_000, "w7"], query=" ".join(f"w{n}" for n in range(17_000)) + " " + "x" * 100_000, k=2)
    def holds(stored, query, k):
        system.post("clear", agent=_AGENT)
        kept = {}
        for position, text in enumerate(stored):
            labelled = event(f"e{position}", text) | {"metadata": {"note": query[:100]}}
            if reply := _answer(system, "store", events=[labelled]):
                assert reply == {"stored": 1}
                kept[labelled["id"]] = text
        while "settle" in capabilities and not system.post("settle", agent=_AGENT)["settled"]:
            pass
        limits = [None, {"metadata": {"note": query[:100]}}] if "filter" in capabilities else [None]
        for asked in (query, *stored):
            for limit in limits:
                reply = _answer(system, "retrieve", query=asked, k=k, time=TIME, filter=limit)
                _assert_from(kept, reply["hits"] if reply else [], k, verbatim)
            if "count" in capabilities and (reply := _answer(system, "count", query=asked)):
                assert reply["count"] <= len(kept)

    holds()
    system.post("clear", agent=_AGENT)


def assert_conforms(system):
    findings = check_service(system.url)
    assert [finding for finding in findings if finding.verdict == "broken"] == []
    assert {"isolation", "any-text", "server-timing"} <= {f.rule for f in findings if f.verdict == "held"}


def assert_declares_what_is_listed(system, name):
    info, listed = system.http.get("/v1/info").json(), packaged_systems()[name]
    assert sorted(info["capabilities"]) == sorted(listed.capabilities)
    assert info["concurrency"] == (listed.concurrency or "serial")


def _answer(system, route, **body):
    """None for a refusal."""
    reply = system.http.post(f"/v1/{route}", json={"agent": _AGENT, **body})
    if reply.is_client_error:
        assert len(reply.json()["detail"].split()) > 3, "a refusal says why"
        return None
    assert reply.is_success, reply.text[:1000]
    return reply.json()


def _assert_from(kept, hits, k, verbatim):
    assert len(hits) <= k
    for hit in hits:
        assert set(hit["event_ids"]) <= set(kept)
        if verbatim and len(hit["event_ids"]) == 1:
            assert hit["text"] == kept[hit["event_ids"][0]]
