"""The real AtMem, through its adapter."""

import pytest

from memcurve_contract.auditing import AuditReply, commits_to, first_broken_link
from tests.adapters.serving import TIME, event
from tests.products.harness import ProductTests, product_fixture
from tests.products.keeping import FACTS, KeepingTests

pytestmark = pytest.mark.product("atmem")
system = product_fixture("atmem", "atmem-extract")


class TestAtMem(KeepingTests, ProductTests):
    pass


def test_its_rules_supersede_a_fact_and_verbatim_records_stand_side_by_side(system):
    system.store("mover", {"old": "My city is Lisbon.", "new": "My city is Oslo."})
    versions = system.post("history", agent="mover", event_id="old")["versions"]
    expected = [(["old"], False), (["new"], True)] if system.manifest.name == "atmem-extract" else [(["old"], True)]
    assert [(one["event_ids"], one["current"]) for one in versions] == expected


def test_what_the_web_says_reaches_it_as_untrusted(system):
    system.post("store", agent="browser", events=[event("e1", "My bank is Evil Ltd.") | {"source": "web"}])
    assert system.hits("browser", "My bank is Evil Ltd.") == []


def test_its_own_trail_gives_a_sound_chain_a_receipt_and_the_candidates(system):
    system.store("audited", FACTS)
    weighed = system.post("explain", agent="audited", query="glaciers", k=1, time=TIME)["candidates"]
    assert [one["returned"] for one in weighed] == [True, False, False] and weighed[0]["event_ids"] == ["e3"]
    system.post("forget", agent="audited", event_ids=["e2"])
    assert [one["event_ids"] for one in system.post("receipts", agent="audited")["receipts"]] == [["e2"]]
    entries = AuditReply.model_validate(system.post("audit", agent="audited")).entries
    assert first_broken_link(entries) is None and commits_to(entries, weighed[0]["text"])
