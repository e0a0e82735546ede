"""From GraphRAG's explanation to hits, over a small graph in the gateway's format."""

import pytest

from memcurve_adapters.systems.trustgraph_rag.tracing import TG, document_id, iri, trace

DERIVED = iri("http://www.w3.org/ns/prov#wasDerivedFrom")
LABEL = iri("http://www.w3.org/2000/01/rdf-schema#label")
SOURCE = "urn:graph:source"


def literal(value):
    return {"t": "l", "v": value}


def triple(s, p, o, **graph):
    return {"s": iri(s), "p": p, "o": o, **graph}


KEEPS = triple("http://e/ann", iri("http://e/keeps"), iri("http://e/bees"))
DEFINED = triple("http://e/ann", iri("http://skos/core#definition"), literal("http://a.invalid/ann is her page"))
LABELS = [triple("http://e/ann", LABEL, literal("Ann"), g=""), triple("http://e/bees", LABEL, literal("Bees"), g="")]


def stated(edge, name, stamp, event_id):
    return [
        triple(f"urn:subgraph:{name}", iri(f"{TG}contains"), {"t": "t", "tr": edge}, g=SOURCE),
        triple(f"urn:subgraph:{name}", DERIVED, iri(f"urn:chunk:{name}"), g=SOURCE),
        triple(f"urn:chunk:{name}", DERIVED, iri(document_id("c", stamp, event_id)), g=SOURCE),
    ]


def chosen(*scored):
    for place, (edge, score) in enumerate(scored):
        yield triple(f"urn:edge:{place}", iri(f"{TG}edge"), {"t": "t", "tr": edge})
        yield triple(f"urn:edge:{place}", iri(f"{TG}score"), literal(str(score)))


def over(graph):
    return lambda limit, **pattern: [one for one in graph if all(one[key] == pattern[key] for key in pattern)][:limit]


def test_hits_keep_the_order_of_the_edges_and_are_worded_by_their_labels():
    graph = [*LABELS, *stated(KEEPS, "a", 1, "e1"), *stated(DEFINED, "b", 1, "e-2")]
    hits = trace(chosen((KEEPS, 0.25), (DEFINED, 0.5)), over(graph), 10)
    assert [(hit.text, hit.event_ids, hit.score) for hit in hits] == [
        ("Ann keeps Bees", ["e1"], 0.25),
        ("Ann definition http://a.invalid/ann is her page", ["e-2"], 0.5),
    ]
    assert trace(chosen((KEEPS, 0.25), (DEFINED, 0.5)), over(graph), 1) == hits[:1]


def test_an_edge_names_each_of_its_events_once_in_the_order_of_their_stores():
    graph = [*stated(KEEPS, "a", 2, "a-late"), *stated(KEEPS, "b", 1, "early"), *stated(KEEPS, "c", 1, "early")]
    (hit,) = trace(chosen((KEEPS, 1)), over(graph), 10)
    assert hit.event_ids == ["early", "a-late"]


def test_an_edge_with_no_provenance_names_no_event():
    (hit,) = trace(chosen((KEEPS, 1)), over(stated(DEFINED, "a", 1, "e1")), 10)
    assert hit.event_ids == []


def test_provenance_that_breaks_off_is_an_error():
    with pytest.raises(RuntimeError, match="ends at urn:chunk:a"):
        trace(chosen((KEEPS, 1)), over(stated(KEEPS, "a", 1, "e1")[:2]), 10)
