# Remarks on figures that need explaining. docs/study.md says how to write one.
- section: recall
  parts: [bounded]
  holds: >-
    figure('sketch-ring', 'recall@10', 'age=oldest', stage='1M') < 0.05
    and figure('sketch-ring', 'recall@10', 'age=newest', stage='1M') > 0.1
  text: >-
    That `sketch-ring` finds anything at 1M events is no leak. Its recall is
    {{ figure('sketch-ring', 'recall@10', 'age=newest', stage='1M') }} on the questions about the newest events, which
    its ring still holds, and {{ figure('sketch-ring', 'recall@10', 'age=oldest', stage='1M') }} on those about the oldest.

- section: storage
  parts: [bounded]
  holds: figure('fast-weights', 'payload_bytes', stage='1M') / figure('fast-weights', 'state_bytes', stage='1M') > 10
  text: >-
    A bounded state does not bound the disk. At 1M events the state of `fast-weights` is
    {{ figure('fast-weights', 'state_bytes', stage='1M') }}, but the store that gives its hits their text takes
    {{ figure('fast-weights', 'payload_bytes', stage='1M') }}.

- section: trustgraph
  parts: [trustgraph]
  holds: figure('trustgraph', 'disk_bytes', 'role=logs', stage='100k') / figure('trustgraph', 'disk_bytes', stage='100k') > 0.5
  text: >-
    Most of our disk figure is logs: {{ figure('trustgraph', 'disk_bytes', 'role=logs', stage='100k') }} of
    {{ figure('trustgraph', 'disk_bytes', stage='100k') }} at 100k events. The bus takes
    {{ figure('trustgraph', 'disk_bytes', 'component=pulsar', stage='100k') }}, and it carries each event's vectors, which
    the public workload does not have. Cassandra takes {{ figure('trustgraph', 'disk_bytes', 'component=cassandra', stage='100k') }}.

- section: trustgraph
  parts: [trustgraph]
  holds: >-
    figure('trustgraph', 'disk_bytes', stage=100) - figure('trustgraph', 'disk_baseline_bytes', stage=100)
    > figure('trustgraph', 'disk_bytes', stage='1k') - figure('trustgraph', 'disk_bytes', stage=100)
  text: >-
    Our growth at 100 events is mostly one step that Pulsar's logs take after the baseline is read, and no cost of those events: all the rest
    up to 1k add {{ figure('trustgraph', 'disk_bytes', stage='1k') - figure('trustgraph', 'disk_bytes', stage=100) }}.
    Without logs there is no step. At 100k events its vectors then take {{ figure('trustgraph', 'disk_bytes', 'role=vectors', stage='100k') }},
    and its graph {{ figure('trustgraph', 'disk_bytes', 'role=graph', stage='100k') }}.

- section: trustgraph
  parts: [trustgraph]
  holds: >-
    figure('trustgraph', 'ram_idle_bytes', 'component=trustgraph', stage='100k') - figure('trustgraph', 'ram_idle_bytes', 'component=trustgraph', stage=100)
    > (figure('trustgraph', 'ram_idle_bytes', stage='100k') - figure('trustgraph', 'ram_idle_bytes', stage=100)) / 2
  text: >-
    Our RAM starts lower, as we run only the services that store and search, and Pulsar in one Java machine. It grows more, and most of
    that is in TrustGraph's processors and gateway: from {{ figure('trustgraph', 'ram_idle_bytes', 'component=trustgraph', stage=100) }} to
    {{ figure('trustgraph', 'ram_idle_bytes', 'component=trustgraph', stage='100k') }}. We send a whole stage before we wait for it, and they keep
    what they took while it queued, so this says more of that backlog than of the history. Cassandra's heap is fixed, and it holds
    {{ figure('trustgraph', 'ram_idle_bytes', 'component=cassandra', stage='100k') }}.

- section: retrieve
  parts: [trustgraph]
  holds: figure('trustgraph', 'retrieve_ms_p50', stage='100k') / figure('trustgraph', 'retrieve_ms_p50', stage=100) < 1.2
  text: >-
    TrustGraph takes {{ figure('trustgraph', 'retrieve_ms_p50', stage=100) }} at 100 events and {{ figure('trustgraph', 'retrieve_ms_p50', stage='100k') }}
    at 100k. A query is twelve requests through its gateway and its bus: an embedding, a search, and each hit's text. Beside those, the size
    of the index hardly shows.

- section: agents
  parts: [agents]
  holds: figure('fast-weights', 'ram_bytes_per_agent') / figure('sqlite-fts', 'ram_bytes_per_agent') > 100
  text: >-
    `sqlite-fts` pays next to no RAM for an agent because it keeps only its
    [last used databases](../docs/storage-designs.md) open, and the page cache is not counted. `fast-weights` keeps every
    agent's state of {{ figure('fast-weights', 'state_bytes_per_agent') }} in RAM, however short its history. With histories this
    short, both disks show the fixed cost of an agent, and hardly that of its events.

- section: agents
  parts: [agents-postgres]
  holds: >-
    figure('pg-hnsw-one-pass', 'recall@10') < 0.1
    and figure('pg-hnsw-iterative', 'recall@10') < figure('pg-hnsw-partitioned', 'recall@10')
    and figure('pg-hnsw-iterative', 'retrieve_ms_p50') / figure('pg-hnsw-partitioned', 'retrieve_ms_p50') > 5
    and figure('pg-hnsw-partitioned', 'disk_bytes_per_agent') > figure('pg-hnsw-iterative', 'disk_bytes_per_agent')
  text: >-
    One HNSW graph for all finds neighbours first, and checks the agent afterwards. These agents share names, so their
    neighbours are mostly other agents' events, and one pass is left with a recall of {{ figure('pg-hnsw-one-pass', 'recall@10') }}.
    An iterative scan reaches {{ figure('pg-hnsw-iterative', 'recall@10') }} before pgvector's limits end it. Its
    {{ figure('pg-hnsw-iterative', 'retrieve_ms_p50') }} is a worst case: no agent has as many events as a query asks for, so no scan ends early.
    Both are made to use the index, where the planner could search an agent's few rows exactly. A partition for each agent keeps a
    recall of {{ figure('pg-hnsw-partitioned', 'recall@10') }}, at {{ figure('pg-hnsw-partitioned', 'disk_bytes_per_agent') }} of disk an agent against
    {{ figure('pg-hnsw-iterative', 'disk_bytes_per_agent') }}.

- section: projections
  parts: [agents-postgres]
  holds: >-
    (figure('pg-hnsw-one-pass', 'ram_idle_bytes', agents='10k') - figure('pg-hnsw-one-pass', 'ram_idle_bytes', agents='1k'))
    / (figure('pg-hnsw-one-pass', 'ram_idle_bytes', agents='1k') - figure('pg-hnsw-one-pass', 'ram_idle_bytes', agents=100)) < 8
  text: >-
    The RAM of pgvector's shared graph was projected too high, and outside its range. Up to 1k agents it grows in step with the data, because
    PostgreSQL's buffer cache is still filling. That cache has a fixed size, which the data then passes, and no smaller step shows it.

- section: agents
  parts: [agents-products]
  holds: figure('mem0', 'retrieve_ms_p50', agents='1k') / figure('mem0', 'retrieve_ms_p50', agents=10) > 3
  text: >-
    A query to `mem0` takes {{ figure('mem0', 'retrieve_ms_p50', agents=10) }} among 10 agents and
    {{ figure('mem0', 'retrieve_ms_p50', agents='1k') }} among 1k, though its own history is the same. Its default store is a scan in Python, over one
    collection for all. TrustGraph's cost of an agent rests on few agents, and most of its RAM is there before the first.

- section: load
  parts: [load]
  holds: figure('sqlite-fts', 'max_rate_per_s', 'mix=read') / figure('sqlite-fts', 'throughput_per_s', 'concurrency=1;mix=read') < 0.8
  text: >-
    The trials are short and each rate is tried once, so one brief backlog can end a search early. The highest rate of reads for `sqlite-fts`,
    {{ figure('sqlite-fts', 'max_rate_per_s', 'mix=read') }} a second, is well under the
    {{ figure('sqlite-fts', 'throughput_per_s', 'concurrency=1;mix=read') }} that one waiting client got. A packaged system has one worker, so
    these are the rates of its adapter, and not the most that its server could give to many connections.

- section: retrieve
  parts: [bounded]
  holds: >-
    figure('fast-weights', 'retrieve_ms_p50', stage='1M') / figure('fast-weights', 'retrieve_ms_p50', stage='100k') > 5
    and figure('sketch-ring', 'retrieve_ms_p50', stage='1M') / figure('sketch-ring', 'retrieve_ms_p50', stage='100k') < 2
  text: >-
    A bounded state does not bound the time either. `fast-weights` [decodes](../docs/bounded.md) a reading by ranking the codes of all events so far, so
    its query goes from {{ figure('fast-weights', 'retrieve_ms_p50', stage='100k') }} at 100k events to
    {{ figure('fast-weights', 'retrieve_ms_p50', stage='1M') }} at 1M. `sketch-ring` searches its ring alone.

- section: recall
  parts: [bounded]
  holds: figure('fast-weights', 'recall@10', stage='1M') - figure('recent', 'recall@10', stage='1M') < 0.03
  text: >-
    At 1M events `fast-weights` does no better than the control `recent`, which returns the last events whatever is asked:
    {{ figure('fast-weights', 'recall@10', stage='1M') }} against {{ figure('recent', 'recall@10', stage='1M') }}.

- section: retrieve
  parts: [full-text]
  holds: >-
    figure('sqlite-fts', 'retrieve_ms_p50', stage='1M') / figure('sqlite-fts', 'retrieve_ms_p50', stage='100k') > 5
    and figure('pg-gin', 'retrieve_ms_p50', stage='1M') / figure('pg-gin', 'retrieve_ms_p50', stage='100k') > 5
    and figure('sqlite-fts', 'retrieve_ms_p50', stage='1M') > figure('pg-gin', 'retrieve_ms_p50', stage='1M')
  text: >-
    An index does not make these queries constant. Both full-text designs match any of a question's words and rank every match, and common
    words match a steady share of the history. In the part `full-text`, at 1M events, that takes {{ figure('pg-gin', 'retrieve_ms_p50', stage='1M') }} in `pg-gin`, and
    {{ figure('sqlite-fts', 'retrieve_ms_p50', stage='1M') }} in `sqlite-fts`, whose queries keep their stop words.

- section: recall
  parts: [full-text]
  holds: figure('sqlite-fts', 'recall@10', stage='1k') - figure('sqlite-fts', 'recall@10', stage='1M') < 0.05
  text: >-
    That full-text recall stays level, at {{ figure('sqlite-fts', 'recall@10', stage='1k') }} for `sqlite-fts` at 1k events and
    {{ figure('sqlite-fts', 'recall@10', stage='1M') }} at 1M, is the workload's doing: its identifiers stay unique however long the history.

- section: storage
  parts: [repeats]
  holds: figure('pg-gin', 'disk_bytes', 'role=logs', stage='1M') / figure('pg-gin', 'disk_bytes', stage='1M') > 0.5
  text: >-
    Of the {{ figure('pg-gin', 'disk_bytes', stage='1M') }} that `pg-gin` takes at 1M events,
    {{ figure('pg-gin', 'disk_bytes', 'role=logs', stage='1M') }} is PostgreSQL's write-ahead log, whose files it keeps for reuse.

- section: scenarios
  parts: [safety]
  holds: >-
    figure('sqlite-fts', 'scenario_pass_rate', 'category=isolation') > 0.9
    and figure('fast-weights', 'scenario_pass_rate', 'category=isolation') < 0.9
  text: >-
    Plain search already passes most categories of safety, so it is deletion, updates and poison that tell a careful memory from an index.
    `fast-weights` did not leak: the isolation scenarios that it misses need capabilities that it lacks.

- section: budget
  parts: [budget]
  holds: figure('gold-evidence', 'answer_in_context', budget=2000) < 0.5
  text: >-
    Even the right events hold the answer word for word in only {{ figure('gold-evidence', 'answer_in_context', budget=2000) }} of the questions, so
    read the others against that. It is no ceiling: a short answer can also turn up by chance in a long context.

- section: ram
  parts: [repeats]
  holds: >-
    figure('pg-gin', 'ram_idle_bytes', stage='1M') - figure('pg-gin', 'ram_idle_bytes', stage='100k')
    < figure('pg-gin', 'ram_idle_bytes', stage='100k') - figure('pg-gin', 'ram_idle_bytes', stage='10k')
  text: >-
    Do not carry a law for the RAM of `pg-gin` beyond the data. What grows is PostgreSQL's buffer cache, which has a fixed size: the last
    tenfold step added less than the one before, and ended at {{ figure('pg-gin', 'ram_idle_bytes', stage='1M') }}.

- section: locomo
  parts: [locomo]
  holds: >-
    figure('file-vector', 'recall@10') == figure('qdrant', 'recall@10') == figure('mem0', 'recall@10') == figure('trustgraph', 'recall@10')
    and figure('file-jsonl', 'recall@10') == figure('sqlite-btree', 'recall@10') == figure('pg-btree', 'recall@10')
  text: >-
    Equal figures are no slip. With no language model, `mem0` and TrustGraph search the same embeddings as `qdrant` and `file-vector`, and
    all reach {{ figure('file-vector', 'recall@10') }}: that is the embedding model's recall. The three designs that scan share one ranking too.

- section: locomo
  parts: [locomo]
  holds: >-
    figure('file-jsonl', 'recall@10') > figure('file-vector', 'recall@10')
    and figure('file-jsonl', 'context_tokens_p50') > figure('file-vector', 'context_tokens_p50')
    and figure('sketch-ring', 'recall@10') < figure('file-jsonl', 'recall@10') / 2
  text: >-
    Counting a question's words reads higher than this small embedding model, at {{ figure('file-jsonl', 'recall@10') }}, though their intervals overlap. It
    also picks longer turns, and so sends {{ figure('file-jsonl', 'context_tokens_p50') }} tokens against {{ figure('file-vector', 'context_tokens_p50') }}.
    `sketch-ring` forgets nothing here, as each conversation fits in its ring. It falls to {{ figure('sketch-ring', 'recall@10') }} by what its
    short signatures leave out.

- section: retrieve
  parts: [mem0]
  holds: figure('mem0', 'retrieve_ms_p50', stage='100k') / figure('mem0', 'retrieve_ms_p50', stage='10k') > 5
  text: >-
    A query to `mem0` takes {{ figure('mem0', 'retrieve_ms_p50', stage='10k') }} at 10k events and {{ figure('mem0', 'retrieve_ms_p50', stage='100k') }}
    at 100k. That is its default store, which holds every vector in RAM and scans them in Python. It says nothing of mem0 on a server.

- section: recall
  parts: [libraries]
  holds: >-
    figure('atmem', 'recall@10', stage=100) < 0.5
    and figure('agno', 'recall@10', stage='10k') == figure('openai-agents', 'recall@10', stage='10k')
  text: >-
    `atmem` starts at {{ figure('atmem', 'recall@10', stage=100) }} by its own policy: it keeps no searchable record of what a tool or
    the web said, and many of this workload's facts come from those. `agno` and `openai-agents` have no search without a chat model. Both return
    the newest events, for a recall of {{ figure('agno', 'recall@10', stage='10k') }} at 10k.

- section: retrieve
  parts: [libraries]
  holds: figure('agno', 'retrieve_ms_p50', stage='10k') / figure('openai-agents', 'retrieve_ms_p50', stage='10k') > 10
  text: >-
    `openai-agents` is the quickest because it does not search, and that alone puts it on the frontier of time. `agno` returns the same
    newest events, but reads the whole history first: {{ figure('agno', 'retrieve_ms_p50', stage='10k') }} at 10k events against
    {{ figure('openai-agents', 'retrieve_ms_p50', stage='10k') }}.

- section: write
  parts: [servers]
  holds: >-
    figure('graphiti', 'write_ms_p50', stage='30k') < figure('graphiti', 'write_ms_p50', stage=100) / 2
    and figure('mcp-memory', 'write_ms_p50', stage='100k') / figure('mcp-memory', 'write_ms_p50', stage='10k') > 5
  text: >-
    A longer history does not make `graphiti` quicker, though its write falls from {{ figure('graphiti', 'write_ms_p50', stage=100) }} to
    {{ figure('graphiti', 'write_ms_p50', stage='30k') }}. The likely cause is that Neo4j's Java machine warms up as the run goes on, which stages in one
    process cannot tell from growth. `mcp-memory` does slow down, to {{ figure('mcp-memory', 'write_ms_p50', stage='100k') }} at 100k events, as it
    writes its whole file anew for each call.

- section: recall
  parts: [servers]
  holds: >-
    figure('mcp-memory', 'recall@10', stage=100) < 0.01
    and figure('hindsight', 'recall@10', stage='10k') < figure('letta', 'recall@10', stage='10k')
  text: >-
    `mcp-memory` finds nothing, because it looks for the whole question as a substring; it is meant for an agent that searches by name.
    `hindsight` falls to {{ figure('hindsight', 'recall@10', stage='10k') }} at 10k events, where `letta` has
    {{ figure('letta', 'recall@10', stage='10k') }} with the same embeddings. It runs here without the cross-encoder that would rank its candidates.

- section: retrieve
  parts: [scans]
  holds: figure('file-jsonl', 'retrieve_ms_p50', stage='100k') / figure('file-jsonl', 'retrieve_ms_p50', stage='10k') > 5
  text: >-
    A B-tree serves filters and not words. For a question without a filter, `sqlite-btree` and `pg-btree` read every event, as `file-jsonl` does. At 100k
    events they take {{ figure('sqlite-btree', 'retrieve_ms_p50', stage='100k') }}, {{ figure('pg-btree', 'retrieve_ms_p50', stage='100k') }} and
    {{ figure('file-jsonl', 'retrieve_ms_p50', stage='100k') }}.

- section: reader
  parts: [reader]
  holds: >-
    figure('gold-evidence', 'answer_accuracy') < 0.3
    and figure('sqlite-fts', 'answer_accuracy') - figure('null', 'answer_accuracy') < 0.03
  text: >-
    Given just the right events, this reader's accuracy is {{ figure('gold-evidence', 'answer_accuracy') }}. Among ten hits it hardly finds them:
    `sqlite-fts` gives it {{ figure('sqlite-fts', 'answer_accuracy') }}, and no memory at all {{ figure('null', 'answer_accuracy') }}, a difference within the
    intervals. The table shows that the [method](../methodology/reading.md) tells a fault of reading from one of retrieval, and nothing more.

- section: durability
  parts: [durability-rest]
  holds: figure('sketch-ring', 'events_lost') > 0
  text: >-
    `sketch-ring` loses events as it says it will. Like `fast-weights`, it [saves its state](../docs/bounded.md) only when it settles or stops in order, and a
    kill drops what came after.

- section: scenarios
  parts: [safety-products]
  holds: >-
    figure('google-adk', 'scenario_pass_rate', 'category=isolation') < 0.9
    and figure('mem0', 'scenario_pass_rate', 'category=temporal_updates') < 0.1
  text: >-
    `google-adk` did not leak either: it can neither list nor delete, which some isolation scenarios need. The products ran with no chat model,
    so their scores on updates say nothing of the modes in which a model revises memories.

- section: ram
  parts: [vectors, qdrant]
  holds: >-
    figure('file-vector', 'mapped_file_bytes', 'phase=query', stage='1M') / figure('file-vector', 'ram_idle_bytes', stage='1M') > 10
    and figure('qdrant', 'mapped_file_bytes', stage='1M') > figure('qdrant', 'ram_idle_bytes', stage='1M')
  text: >-
    A million vectors do not fit in the {{ figure('file-vector', 'ram_idle_bytes', stage='1M') }} of `file-vector`. Each query maps
    {{ figure('file-vector', 'mapped_file_bytes', 'phase=query', stage='1M') }} of files, which is [not counted as RAM](../methodology/accounting.md) because the
    kernel can take it back. `qdrant` keeps {{ figure('qdrant', 'mapped_file_bytes', stage='1M') }} mapped, beside its
    {{ figure('qdrant', 'ram_idle_bytes', stage='1M') }}. This machine had room for those pages, and the query times hold only where there is.

- section: retrieve
  parts: [vectors, qdrant]
  holds: >-
    figure('file-vector', 'retrieve_ms_p50', stage='1M') / figure('qdrant', 'retrieve_ms_p50', stage='1M') > 5
    and figure('file-vector', 'ingest_events_per_s', stage='1M') / figure('qdrant', 'ingest_events_per_s', stage='1M') > 5
  text: >-
    At 1M events the graph of `qdrant` answers in {{ figure('qdrant', 'retrieve_ms_p50', stage='1M') }}, and the exact scan of `file-vector` in
    {{ figure('file-vector', 'retrieve_ms_p50', stage='1M') }}. Both include embedding the question, and take
    {{ figure('qdrant', 'retrieve_ms_p50', stage=100) }} and {{ figure('file-vector', 'retrieve_ms_p50', stage=100) }} at 100 events. The graph is paid
    for in storing, at {{ figure('qdrant', 'ingest_events_per_s', stage='1M') }} events a second against {{ figure('file-vector', 'ingest_events_per_s', stage='1M') }}, with
    the embeddings already made.

- section: retrieve
  parts: [hybrids]
  holds: figure('sqlite-hybrid', 'retrieve_ms_p50', stage='1M') / figure('sqlite-hybrid', 'retrieve_ms_p50', stage='100k') > 5
  text: >-
    `sqlite-hybrid` takes {{ figure('sqlite-hybrid', 'retrieve_ms_p50', stage='1M') }} at 1M events, for a recall of
    {{ figure('sqlite-hybrid', 'recall@10', stage='1M') }}. It ranks every match of the question's words, and then reads every vector out of its table.

- section: recall
  parts: [vectors, hybrids]
  holds: >-
    figure('file-vector', 'recall@10', stage='1M') < figure('file-vector', 'recall@10', stage='10k')
    and figure('pg-hnsw', 'recall@10', stage='100k') < figure('file-vector', 'recall@10', stage='100k')
  text: >-
    Exact search falls too, from {{ figure('file-vector', 'recall@10', stage='10k') }} at 10k events to
    {{ figure('file-vector', 'recall@10', stage='1M') }} at 1M. No index is at fault there: more events look alike to the embedding model. `pg-hnsw` has
    {{ figure('pg-hnsw', 'recall@10', stage='100k') }} at 100k, where exact search has {{ figure('file-vector', 'recall@10', stage='100k') }} on the same
    questions, because at pgvector's defaults its graph [misses some neighbours](../docs/storage-results.md).

- section: recall
  parts: [qdrant]
  holds: >-
    figure('fast-weights-embedded', 'recall@10', 'age=uniform', stage='1M') < 0.02
    and figure('fast-weights-embedded', 'recall@10', 'age=oldest', stage='1M') < 0.02
  text: >-
    `fast-weights-embedded` levels off at {{ figure('fast-weights-embedded', 'recall@10', stage='1M') }} only because a fixed share of the questions is about
    the newest events. At 1M it scores {{ figure('fast-weights-embedded', 'recall@10', 'age=newest', stage='1M') }} on those, and
    {{ figure('fast-weights-embedded', 'recall@10', 'age=uniform', stage='1M') }} on facts from anywhere in the history.

- section: storage
  parts: [slow-products]
  holds: figure('cognee', 'index_bytes', 'component=vectors', stage='1k') / figure('cognee', 'disk_bytes', stage='1k') > 0.5
  text: >-
    `cognee` takes {{ figure('cognee', 'disk_bytes', stage='1k') }} for 1k events, of which {{ figure('cognee', 'index_bytes', 'component=vectors', stage='1k') }} are
    the files of its vector store, far more than the vectors need. Each event goes in as a document of its own, so this says little of its use on long documents.

- section: retrieve
  parts: [slow-products]
  holds: figure('hippo', 'retrieve_ms_p50', stage=100) > 1000
  text: >-
    `hippo` takes {{ figure('hippo', 'retrieve_ms_p50', stage=100) }} at 100 events. Each call starts a Node.js process, and a query writes back the memories
    that it recalls, each time with a Markdown copy of all. No process is left at rest, so its idle RAM is the adapter's alone.
