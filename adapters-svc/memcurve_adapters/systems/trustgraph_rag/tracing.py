"""From the edges that GraphRAG chose to hits, along TrustGraph's own provenance.

An edge lies in a subgraph, which was derived from a chunk, which was derived from an event's document.
"""

from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Any

from memcurve_contract.wire import Hit

Term = Mapping[str, Any]
Triple = Mapping[str, Any]
"""Both as TrustGraph's gateway writes them."""
Lookup = Callable[..., list[Triple]]
"""Takes any of the terms `s`, `p` and `o`, a graph `g`, and a `limit`."""

TG = "https://trustgraph.ai/ns/"
_DOCUMENT = "urn:event:"
_PROVENANCE = "urn:graph:source"
_DERIVED_FROM = "http://www.w3.org/ns/prov#wasDerivedFrom"
_LABEL = "http://www.w3.org/2000/01/rdf-schema#label"


def iri(value: str) -> Term:
    return {"t": "i", "i": value}


def documents_prefix(collection: str) -> str:
    """The librarian's ids are shared by all collections."""
    return f"{_DOCUMENT}{collection}:"


def document_id(collection: str, stamp: int, event_id: str) -> str:
    """With a rising stamp, which orders the documents, and as the librarian refuses an id that it has."""
    return f"{documents_prefix(collection)}{stamp:x}:{event_id}"


def chosen_edges(explanation: Iterable[Triple]) -> list[tuple[Triple, float | None]]:
    """With their scores, in GraphRAG's own order: hop by hop, and the best of each hop first."""
    triples = list(explanation)
    scores = {one["s"]["i"]: float(one["o"]["v"]) for one in triples if one["p"]["i"] == f"{TG}score"}
    return [(one["o"]["tr"], scores.get(one["s"]["i"])) for one in triples if one["p"]["i"] == f"{TG}edge"]


def trace(explanation: Iterable[Triple], lookup: Lookup, k: int) -> list[Hit]:
    """The first k edges. Each names up to k of the events that stated it."""

    @cache
    def label(value: str) -> str:
        found = lookup(s=iri(value), p=iri(_LABEL), g="", limit=1)
        # As GraphRAG words it for the model.
        return str(found[0]["o"]["v"]) if found else value.rpartition("#" if "#" in value else "/")[2]

    @cache
    def source(value: str) -> str:
        if not (found := lookup(s=iri(value), p=iri(_DERIVED_FROM), g=_PROVENANCE, limit=1)):
            raise RuntimeError(f"TrustGraph's provenance ends at {value}, short of a document. Settle before asking.")
        parent = str(found[0]["o"]["i"])
        return parent if parent.startswith(_DOCUMENT) else source(parent)

    def hit(edge: Triple, score: float | None) -> Hit:
        subgraphs = lookup(p=iri(f"{TG}contains"), o={"t": "t", "tr": edge}, g=_PROVENANCE, limit=k)
        # Their ids are random, and those of the documents are in the order of storing.
        documents = sorted({source(one["s"]["i"]) for one in subgraphs})
        words = [label(term["i"]) if term["t"] == "i" else term["v"] for term in (edge["s"], edge["p"], edge["o"])]
        event_ids = dict.fromkeys(document.rpartition(":")[2] for document in documents)
        return Hit(text=" ".join(words), event_ids=list(event_ids), score=score)

    with ThreadPoolExecutor(10) as threads:
        return list(threads.map(lambda chosen: hit(*chosen), chosen_edges(explanation)[:k]))
