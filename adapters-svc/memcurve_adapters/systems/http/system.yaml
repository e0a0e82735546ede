name: http
summary: Any HTTP memory service, by a mapping of its routes.
verified: real
caveat: >-
  The routes are called as the plan maps them, one event a call. Times include the network and the mapping. RAM and disk are
  not measurable, and the service may hold more than this cell stored.
capabilities: []
concurrency: all
product:
  kind: server
  version: your own
  licence: your own
  exercised: Routes for storing and searching, and where they are mapped, for clearing, listing, forgetting and consolidating.
  not_exercised: Several events in one call, bodies other than JSON, OAuth, and polling a job until it is done.
  changed:
    blank text: A blank event is not sent, and a blank question gets no hits.
  verification: >-
    Against a small service of the lab's own, where it passes the check. `aml` follows what entrants of the Agent Memory
    Leaderboard have published of its Add and Search. That has no reference server, and no entrant's service was called.
one_of: [url]
params:
  url: {type: url, default: "", help: "A running service, to which each route's path is added."}
  routes: {type: mapping, default: {}, help: "The method, path and fields for each call. See docs/mapping.md."}
  changes: {type: mapping, default: {}, help: "Keys that take the place of those in a preset's routes."}
  token_header: {type: str, default: Authorization, help: "The header for the token that token_env names, and any scheme."}
  wait_s: {type: float, default: 0, min: 0, help: "How long the service takes to make a store searchable."}
  durable: {type: bool, default: false, help: Declares that what was stored survives a restart.}
  leave_behind: {type: bool, default: false, help: "Does without a route that clears, so that all text stays in the service."}
variants:
  aml:
    summary: A service with the Agent Memory Leaderboard's Add and Search.
    verified: client only
    caveat: >-
      Its client has been tested against a stand-in alone. Events are added one at a time, and hits are traced by their text.
      Nothing clears a user, so the service keeps what every cell stored, which may slow later ones. RAM and disk are not measurable.
    leave_behind: true
    routes:
      store:
        path: /add
        body:
          request_id: "{request}"
          user_id: "{agent}"
          session_id: "{session}"
          messages: [{role: "{role}", content: "{text}", timestamp: "{time_ms}"}]
        ok: success
      search:
        path: /search
        body: {query: "{query}", user_id: "{agent}", top_k: "{k}"}
        ok: type(data) == 'array'
        hits: data
        text: content
        score: score
