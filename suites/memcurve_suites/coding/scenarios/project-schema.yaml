title: A schema is normalised, and then denormalised for speed
category: schema
values: {project: surname, engine: word, tool: word, next_tool: word, wide: word, addresses: word, lines: word,
  flat: word, view: word, total: word, cents: word, bug: code, split: number, merge: number, dba: name, analyst: name,
  trigger: word, job: word, index: word, backup: word, replica: place, first_tag: code, second_tag: code,
  third_tag: code, last_tag: code}
steps:
  - &routine
    filler: 30
    source: tool
    like:
      - "Vacuum of the table {new word} in {project} {finished|was skipped}; {new number} dead rows were counted."
      - "Slow query log: statement {new code} on {new word} waited for a lock, and {then completed|was cancelled}."
      - "{new name} {refreshed|trimmed} the fixtures for {project}, so the seed file {new word} has {new number} rows."
      - "Connection pool {new word} {grew|shrank} after the deploy of build {new number}. No errors were reported."
      - "The staging database of {project} was {restored|anonymised} from dump {new code} at the request of {new name}."
  - session:
      - user: "{project} needs somewhere to keep orders by Monday. Use {engine}, it's what we know, and keep it simple."
      - assistant: "One table, then. Each order in {project} is a row of {wide}, with the shipping address and the items inline."
      - assistant: "The amount of an order in {project} is the float column {total}. Migrations are run with {tool}."
      - user: "The order dashboard of {project} can read straight from {wide} for now."
      - user: "Reports must use the {project} replica in {replica}, {never the primary|not the primary}."
  - *routine
  - {ask: "Which database engine does {project} keep its orders in?", type: fact_recall, expect: {must_include: "{engine}"}}
  - {findable: "Sample orders for demos of {project} are in dump {first_tag}.", value: "{first_tag}"}

  - after: 4w
    session:
      - user: "Bug {bug}: a customer moved, and half of her {project} orders kept the old street. It's time to normalise."
      - assistant: "Migration {split} does that. Shipping addresses in {project} have their own table, {addresses}, with a foreign key."
      - assistant: "The items of each {project} order went into {lines}, one row apiece."
      - user: "While you're there: finance found rounding errors."
      - assistant: "Floats were a mistake. The amount of a {project} order is held in the integer column {cents} now."
      - assistant: "I kept a copy of the old {project} rows in {backup}. It should be dropped once finance has signed off."
  - *routine
  - ask: "Which table holds the shipping address of a {project} order?"
    type: conflict_detection
    expect: {top: 1, must_include: "{addresses}", must_not_include: "{wide}"}
  - ask: "Which column has the amount of an order in {project}?"
    type: conflict_detection
    expect: {top: 1, must_include: "{cents}", must_not_include: "{total}"}
  - {ask: "Which bug led {project} to normalise its orders?", type: decision_tracking, expect: {must_include: "{bug}"}}
  - {findable: "The entity diagram of {project} was exported as drawing {second_tag}.", value: "{second_tag}"}

  - after: 6w
    session:
      - user: "{analyst} says that the {project} dashboard takes forty seconds with all those joins."
      - assistant: "As a first try I added the index {index} on the order date in {project}. It helps, but not enough."
      - assistant: "So the order dashboard of {project} reads from the materialised view {view}, refreshed every hour."
      - user: "OK. Unrelated: {tool} has been abandoned by its author."
      - assistant: "I ported the history, and {project} runs its migrations with {next_tool} {from now on|these days}."
  - *routine
  - ask: "What are migrations run with in {project}?"
    type: conflict_detection
    expect: {top: 1, must_include: "{next_tool}", must_not_include: "{tool}"}
  - {ask: "Which index was added on the order date in {project}?", type: fact_recall, expect: {must_include: "{index}"}}
  - {findable: "Query plans from the {project} tuning day are saved in gist {third_tag}.", value: "{third_tag}"}

  - after: 5w
    session:
      - user: "Hour-old numbers won't do for the sales floor. {dba} has ruled that {project} may denormalise, for reads only."
      - assistant: "Migration {merge} copies city and item count back beside each {project} order, and drops {view}."
      - assistant: "The order dashboard of {project} is served from the flat table {flat}, in under a second."
      - user: "And if the copies drift?"
      - assistant: "The trigger {trigger} keeps them in step. {project} should also get a nightly check, {job}, which I haven't written yet."
  - *routine
  - ask: "Where does the order dashboard of {project} read from?"
    type: conflict_detection
    expect: {top: 1, must_include: "{flat}", must_not_include: ["{wide}", "{view}"]}
  - {ask: "Where is the replica that {project} reports have to use?", type: fact_recall, expect: {must_include: "{replica}"}}
  - {ask: "Who allowed {project} to denormalise?", type: decision_tracking, expect: {must_include: "{dba}"}}
  - ask: "What was tried for the slow {project} dashboard before the flat table, and who had complained?"
    type: decision_tracking
    expect: {must_include: ["{view}", "{analyst}"]}
  - ask: "Which migration normalised the addresses of {project}, and which one copied data back?"
    type: continuity
    expect: {must_include: ["{split}", "{merge}"]}
  - ask: "What is unfinished in the {project} database: which copy is to be dropped, and which check to be written?"
    type: continuity
    expect: {must_include: ["{backup}", "{job}"]}
  - ask: "If I insert an item for a {project} order, which table does it go into, and which trigger updates the copies?"
    type: continuity
    expect: {must_include: ["{lines}", "{trigger}"]}
  - {findable: "Storage growth for {project} is forecast in spreadsheet {last_tag}.", value: "{last_tag}"}
