name: bm25-okapi
summary: Okapi BM25 in RAM, to the recipe of LongMemEval's authors. It is for checking figures against theirs.
verified: real
capabilities: []
caveat: It keeps one agent's index at a time, and builds it within the first query, so its times and RAM say little.
