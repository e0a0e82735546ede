"""A stand-in for Supermemory's API v5."""

from math import ceil

from tests.hosted.stand_ins.service import KEY, RefusedError, StandIn, limit, route

SPACE = r"/ns/([\w-]+)"


class Supermemory(StandIn):
    def __init__(self):
        super().__init__()
        self.keys = {"MEMCURVE_SUPERMEMORY_KEY": KEY}
        self.fails_after_writing = False

    @route("GET", "/ns")
    def spaces(self, asked):
        return self._page("namespaces", [{"namespace": name} for name in self.tenants if asked["q"] in name], asked)

    @route("DELETE", SPACE)
    def delete(self, asked, space):
        self.records(space)
        del self.tenants[space]
        return {"status": "deleted", "namespace": space, "deletedDocumentsCount": 0, "deletedMemoriesCount": 0}

    @route("POST", f"{SPACE}/document")
    def add(self, asked, space):
        limit(asked["content"].strip(), "an empty document")
        self.tenants.setdefault(space, [])
        record = self.keep(space, asked["content"], asked["metadata"], extracted=asked["taskType"] == "memory")
        if self.fails_after_writing:
            raise RefusedError(503, "unavailable")
        return {"id": record.id, "status": "queued"}

    @route("GET", f"{SPACE}/document/(.+)")
    def document(self, asked, space, document):
        self.look()
        return _document(self.find(space, document))

    @route("DELETE", f"{SPACE}/document")
    def forget(self, asked, space):
        self.tenants[space] = [one for one in self.records(space) if one.id not in asked["ids"]]
        return {"count": len(asked["ids"]), "errors": []}

    @route("POST", f"{SPACE}/search")
    def search(self, asked, space):
        limit(1 <= asked["limit"] <= 100, "the number of hits")
        results = []
        for record in self.ranked(space, asked["query"], asked["limit"]):
            if asked["searchMode"] == "chunks" or record.extracted:
                text = {"chunk": record.text} if asked["searchMode"] == "chunks" else _memory(record)
                included = {"document": {"id": record.id}} if asked["include"]["documents"] else None
                results.append({"id": f"result-{record.id}", "similarity": 0.5, "included": included} | text)
        return {"results": results, "searchTime": 1}

    @route("POST", f"{SPACE}/list/(documents|chunks|memories)")
    def listing(self, asked, space, kind):
        items = {
            "documents": [_document(one) for one in self.records(space)],
            "chunks": [_chunk(one) for one in self.indexed(space)],
            "memories": [_memory(one) for one in self.indexed(space) if one.extracted],
        }[kind]
        return self._page(kind, items[::-1] if asked["order"] == "desc" else items, asked)

    def _page(self, kind, items, asked):
        limit(int(asked["limit"]) <= 100, "the size of a page")
        page, size = int(asked["page"]), self.page_size or int(asked["limit"])
        pages = {"currentPage": page, "totalItems": len(items), "totalPages": ceil(len(items) / size)}
        return {kind: items[(page - 1) * size : page * size], "pagination": pages}


def _document(record):
    """An extracted one is done before its memories are."""
    status = (
        "failed" if record.state == "failed" else "done" if record.state == "done" or record.extracted else "queued"
    )
    dreaming = "dreaming" if record.extracted and record.state != "done" else "done"
    return {"id": record.id, "system": {"status": status, "dreamingStatus": dreaming}}


def _chunk(record):
    return {"id": f"chunk-{record.id}", "content": record.text, "metadata": record.metadata, "documentId": record.id}


def _memory(record):
    return {"id": f"memory-{record.id}", "memory": f"Extracted: {record.text}", "metadata": record.metadata}
