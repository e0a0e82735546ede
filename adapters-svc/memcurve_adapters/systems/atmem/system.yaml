name: atmem
summary: AtMem's SQLite engine, keeping each user message as a record and searching by words.
verified: real
modes_off: {no extraction: {extract: false}}
event_time: none
caveat: >-
  It takes no event time. It refuses texts that look like secrets, and keeps no searchable record of what a tool or the web said.
capabilities: [audit, consolidate, durable, explain, forget, history, list, receipts]
fault: Breaks `any-text`, since it refuses a ready-made fact of more than 2,000 characters.
product:
  kind: library
  version: 2.3.10
  licence: Apache-2.0
  advice: ["https://github.com/aetna000/atmem"]
  exercised: >-
    remember, with the whole text as the interpreted fact or through its own rules; recall; consolidate; list; forget_record;
    reset_subject; its retrieval log and audit trail.
  not_exercised: Its semantic index, graph recall, context engine, review of quarantined records, and its servers.
  changed:
    force: >-
      On for messages of up to 2,000 characters. Its rules alone keep nothing of most sentences, so a run would stop at
      store-then-find.
  verification: >-
    The real package, locally. Both variants took the conformance check and a kill, and ran one LoCoMo conversation. Both
    ran the safety suite.
  findings:
    - A text that it already holds makes no second record, so only the first event is ever found.
    - It has no type for an assistant's or a system's words, and takes them for the user's.
    - A forced note of 100 kB stalled it for minutes.
    - It tidies what it keeps, with single spaces, a capital and a full stop.
    - Recall fills its limit with records that share no word with the question, so it never abstains.
    - Each recall is written to its audit trail, so its disk grows as it is asked.
params:
  extract: {type: bool, default: false, help: "Whether its own rules pick the facts, which needs no model."}
  force: {type: bool, default: true, help: Whether a user's message in which its rules find no fact is kept as a note.}
variants:
  atmem-extract:
    extract: true
    summary: AtMem's SQLite engine, keeping the fact that its rules find in a message, or else a short message whole.
    caveat: It uses no model. Where its rules find a fact, the rest of the message cannot be searched. It takes no event time.
    fault: ""
