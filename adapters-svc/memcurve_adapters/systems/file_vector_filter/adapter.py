from memcurve_adapters.designs.files import admits
from memcurve_adapters.designs.vector_files import VectorFiles
from memcurve_adapters.memory import Query
from memcurve_contract.wire import Hit


class FileVectorFilter(VectorFiles):
    """Filters after the search, so a narrow filter leaves fewer than k hits."""

    filter = True

    def retrieve(self, agent: str, query: Query) -> list[Hit]:
        if not (limits := query.filter):
            return super().retrieve(agent, query)
        nearest = self.nearest(agent, query.text, query.k * self.setup.settings["overfetch"])
        hits = [Hit(text=row[1], event_ids=[row[0]], score=score) for row, score in nearest if admits(limits, row)]
        return hits[: query.k]
