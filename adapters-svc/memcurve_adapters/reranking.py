"""Scores from the model gateway's reranker. A system that uses it has `rerank` among its `models`."""

from collections.abc import Sequence

from memcurve_adapters.embeddings import ModelClient


class Reranker(ModelClient):
    """Reranks with whichever model the plan chose."""

    def rank(self, query: str, texts: Sequence[str], k: int | None = None) -> list[tuple[int, float]]:
        """The best k texts' places, each with its score from 0 to 1. Of two that tie, the earlier is first."""
        if not texts:
            return []
        reply = self._post("rerank", {"query": query, "documents": list(texts), "top_n": k})
        return [(one["index"], one["relevance_score"]) for one in reply.json()["results"]]
