title: A monolith is split into services, and its parts are replaced one by one
category: architecture
values: {project: surname, framework: word, queue: word, broker: word, stream: word, host: word, cluster: word,
  cache: word, billing: word, mailer: word, search: word, owner: name, heir: name, architect: name, region: place,
  outage: code, record: code, flag: word, bucket: word, first_tag: code, second_tag: code, third_tag: code, last_tag: code}
steps:
  - &routine
    filler: 30
    source: tool
    like:
      - "{project} build {new number} {finished|completed} on runner {new word}: unit tests green, {lint clean|two lint warnings}."
      - "{new name} {merged|rebased} the branch {new word}, which {tidies imports|renames a helper|drops dead code} in the order module."
      - "Dependency bot: {new word} has a {patch|minor} release. Pull request {new code} is open against {project}."
      - "The flaky test in {new word}_spec was {retried|quarantined} after a timeout; {new name} filed {new code}."
      - "Preview environment {new word} for {project} was {created|torn down}, and the service logs went to archive {new code}."
  - session:
      - user: "Let's get {project} off the ground. {One deployable for now|A single codebase to begin with}, written on {framework}."
      - assistant: "I scaffolded {project} as a monolith. Background jobs go through {queue}, which needs no extra server."
      - user: "Fine. We'll {run|host} {project} on {host}, in the {region} data centre, since that's where the customers are."
      - user: "{owner} {looks after|is responsible for} the payments code in {project}, so ask before touching it."
      - assistant: "Uploaded invoices in {project} land in the bucket {bucket}. I haven't set a retention rule on it yet."
      - user: "Leave that for another day."
  - *routine
  - {ask: "Which framework is {project} written on?", type: fact_recall, expect: {must_include: "{framework}"}}
  - {ask: "In which data centre does {project} live?", type: fact_recall, expect: {must_include: "{region}"}}
  - {findable: "The walking skeleton of {project} is tagged {first_tag}.", value: "{first_tag}"}

  - after: 3w
    session:
      - user: "Checkout froze for an hour on Friday. The post-mortem, {outage}, blames {queue} for locking the jobs table of {project}."
      - assistant: "Then the jobs need a server of their own. From today {project} sends its background jobs through {broker}."
      - user: "{architect} wants payments carved out of {project} so that it can ship on its own schedule. {Go ahead|Please do}."
      - assistant: "Payments is now a separate {project} service called {billing}. The old code path stays behind the flag {flag} until we trust it."
      - user: "Product pages are slow, too."
      - assistant: "I put {cache} in front of the {project} catalogue, and the pages {render|load} in a third of the time."
  - *routine
  - ask: "What carries the background jobs of {project}?"
    type: conflict_detection
    expect: {top: 1, must_include: "{broker}", must_not_include: "{queue}"}
  - {ask: "Who pushed for splitting payments from the rest of {project}?", type: decision_tracking, expect: {must_include: "{architect}"}}
  - {findable: "A snapshot of {project} from before the split is kept as {second_tag}.", value: "{second_tag}"}

  - after: 5w
    session:
      - user: "{heir} is taking over the payments code in {project} as of this sprint."
      - user: "Next, pull e-mail out of {project} as well."
      - assistant: "Done: outgoing mail is its own {project} service, {mailer}."
      - user: "With three deployables the manual releases hurt. {Move|Migrate} everything to the new cluster."
      - assistant: "All of {project} is hosted on {cluster} now, in the same data centre as before."
      - assistant: "I wrote down why {project} left {host} in design record {record}: it couldn't scale one service without the others."
  - *routine
  - ask: "Who should review a change to the payments code in {project}?"
    type: conflict_detection
    expect: {top: 1, must_include: "{heir}", must_not_include: "{owner}"}
  - ask: "What is {project} hosted on?"
    type: conflict_detection
    expect: {top: 1, must_include: "{cluster}", must_not_include: "{host}"}
  - ask: "Which platform did {project} leave, and where is the reasoning written down?"
    type: decision_tracking
    expect: {must_include: ["{host}", "{record}"]}
  - {findable: "The load test of the {project} cluster is filed under {third_tag}.", value: "{third_tag}"}

  - after: 6w
    session:
      - user: "Analytics keeps asking to replay last week's orders, and {broker} throws messages away once they're read."
      - assistant: "A log suits that better. I've switched the background jobs of {project} over to {stream}."
      - user: "Good. Product search is the last big piece, isn't it?"
      - assistant: "It was. It runs as the {project} service {search} since this morning, and the monolith only renders pages."
      - user: "Before we call it finished, go through whatever we postponed."
  - *routine
  - ask: "If I add a background job to {project} today, what does it go through?"
    type: conflict_detection
    expect: {top: 1, must_include: "{stream}", must_not_include: ["{queue}", "{broker}"]}
  - ask: "Which incident made {project} give up its first job queue, and which queue was that?"
    type: decision_tracking
    expect: {must_include: ["{outage}", "{queue}"]}
  - {ask: "What speeds up the catalogue of {project}?", type: fact_recall, expect: {must_include: "{cache}"}}
  - ask: "Name every service that has been split off from {project}."
    type: continuity
    expect: {must_include: ["{billing}", "{mailer}", "{search}"]}
  - ask: "What is left to clean up in {project}: which bucket lacks retention, and which flag guards old code?"
    type: continuity
    expect: {must_include: ["{bucket}", "{flag}"]}
  - ask: "What is the payments service of {project} called, and who took it over?"
    type: continuity
    expect: {must_include: ["{billing}", "{heir}"]}
  - {findable: "The final diagram of {project} is attached to ticket {last_tag}.", value: "{last_tag}"}
