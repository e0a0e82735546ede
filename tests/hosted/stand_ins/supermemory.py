"""A stand-in for Supermemory's API v5."""

import re
from itertools import groupby
from math import ceil

from tests.hosted.stand_ins.service import KEY, RefusedError, StandIn, limit, route

SPACE = r"/ns/([\w-]+)"


class Supermemory(StandIn):
    def __init__(self):
        super().__init__()
        self.keys = {"MEMCURVE_SUPERMEMORY_KEY": KEY}
        self.fails_after_writing = False
        self.passages = False
        """Whether a search gives an extracted document's text too, after the memories."""

    @route("GET", "/ns")
    def spaces(self, asked):
        return self._page("namespaces", [{"namespace": name} for name in self.tenants if asked["q"] in name], asked)

    @route("DELETE", SPACE)
    def delete(self, asked, space):
        self.records(space)
        del self.tenants[space]
        return {"status": "deleted", "namespace": space, "deletedDocumentsCount": 0, "deletedMemoriesCount": 0}

    @route("POST", f"{SPACE}/document/batch")
    def add(self, asked, space):
        """An extracted document is kept as a record for each turn."""
        limit(len(asked["documents"]) <= 600, "the documents in a batch")
        self.tenants.setdefault(space, [])
        results, extracted = [], asked["taskType"] == "memory"
        for sent in asked["documents"]:
            limit(sent["content"].strip(), "an empty document")
            document = self.new_id()
            for place, text in enumerate(re.split(r"\n(?=\[)", sent["content"]) if extracted else [sent["content"]]):
                self.keep(space, text, sent["metadata"], id=f"{document}.{place}", extracted=extracted)
            results.append({"id": document, "status": "queued"})
        if self.fails_after_writing:
            raise RefusedError(503, "unavailable")
        return {"results": results, "count": len(results), "failed": 0}

    @route("GET", f"{SPACE}/document/(.+)")
    def document(self, asked, space, document):
        self.look()
        return self._documents(space)[document]

    @route("DELETE", f"{SPACE}/document")
    def forget(self, asked, space):
        self.tenants[space] = [one for one in self.records(space) if _document_of(one) not in asked["ids"]]
        return {"count": len(asked["ids"]), "errors": []}

    @route("POST", f"{SPACE}/search")
    def search(self, asked, space):
        limit(1 <= asked["limit"] <= 100, "the number of hits")
        found = [
            (_document_of(one), _memory(one) if one.extracted else {"chunk": one.text})
            for one in self.ranked(space, asked["query"], asked["limit"])
        ]
        if self.passages and asked.get("searchMode", "hybrid") == "hybrid":
            found += [(name, {"chunk": one["content"]}) for name, one in self._documents(space).items()]
        results = [
            {"id": "result", "similarity": 0.5, "included": {"document": {"id": document}}} | text
            for document, text in found
        ]
        return {"results": results, "searchTime": 1}

    @route("POST", f"{SPACE}/list/(documents|chunks|memories)")
    def listing(self, asked, space, kind):
        items = {
            "documents": list(self._documents(space).values()),
            "chunks": [_chunk(one) for one in self.indexed(space)],
            "memories": [_memory(one) for one in self.indexed(space) if one.extracted],
        }[kind]
        return self._page(kind, items[::-1] if asked["order"] == "desc" else items, asked)

    def _documents(self, space):
        return {name: _document(name, list(records)) for name, records in groupby(self.records(space), _document_of)}

    def _page(self, kind, items, asked):
        limit(int(asked["limit"]) <= 100, "the size of a page")
        page, size = int(asked["page"]), self.page_size or int(asked["limit"])
        pages = {"currentPage": page, "totalItems": len(items), "totalPages": ceil(len(items) / size)}
        return {kind: items[(page - 1) * size : page * size], "pagination": pages}


def _document_of(record):
    return record.id.partition(".")[0]


def _document(name, records):
    """An extracted one is done before its memories are."""
    record, content = records[-1], "\n".join(one.text for one in records)
    status = (
        "failed" if record.state == "failed" else "done" if record.state == "done" or record.extracted else "queued"
    )
    dreaming = "dreaming" if record.extracted and record.state != "done" else "done"
    return {"id": name, "content": content, "system": {"status": status, "dreamingStatus": dreaming}}


def _chunk(record):
    return {"id": record.id, "content": record.text, "metadata": record.metadata, "documentId": _document_of(record)}


def _memory(record):
    said = record.text.partition(": ")[2]
    return {"id": f"memory-{record.id}", "memory": f"Extracted: {said}", "metadata": record.metadata}
