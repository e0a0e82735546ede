title: A library is chosen, thrown out, and brought back
category: reversed_decision
values: {project: surname, original: word, substitute: word, runner_up: word, pin: code, new_pin: code, champion: name,
  critic: name, maintainer: name, successor: name, leak: code, corruption: code, wrapper: word, bundler: word,
  suite: word, folder: word, new_folder: word, converter: word, workaround: word, pilot: surname, first_tag: code,
  second_tag: code, third_tag: code, last_tag: code}
steps:
  - &routine
    filler: 30
    source: tool
    like:
      - "Screenshot test {new code} of the {project} {toolbar|settings page} matched its baseline on device {new word}."
      - "{new name} {adjusted the spacing of|added a dark theme to} the component {new word} in pull request {new number}."
      - "Crash reporter: nothing new for {project} build {new number}, apart from a known warning in the library {new word}."
      - "Translations for {new place} were {imported|sent for review}; {new name} changed the strings in bundle {new code}."
      - "The beta of {project} was {uploaded to|approved by} the store as submission {new code}, signed by {new name}."
  - session:
      - user: "{project} has to work on a train, so we need offline sync. {champion} compared the options and recommends {original}."
      - assistant: "Agreed; {runner_up} was the other candidate for {project}, but its licence rules it out."
      - assistant: "Offline sync in {project} uses {original}, pinned to build {pin}."
      - assistant: "Screens in {project} only ever talk to our own wrapper, {wrapper}. Local drafts are saved under {folder}."
      - user: "{maintainer} will maintain the sync code of {project}. We bundle the app with {bundler}, as usual."
  - *routine
  - {ask: "What is the {project} app bundled with?", type: fact_recall, expect: {must_include: "{bundler}"}}
  - {findable: "The offline prototype of {project} can be installed from link {first_tag}.", value: "{first_tag}"}

  - after: 5w
    session:
      - user: "Older phones kill {project} after ten minutes. {critic} traced it to a memory leak in {original}, reported upstream as {leak}."
      - user: "We can't wait for them. {Rip it out|Take it out}."
      - assistant: "Done. {project} does its offline sync with {substitute} instead, and no screen had to change."
      - assistant: "It has its own file format, so local drafts in {project} have moved to {new_folder}."
      - assistant: "It also drops the connection when idle. I added the keep-alive hack {workaround} to {project}, which is only needed for this library."
  - *routine
  - ask: "What does {project} use for offline sync?"
    type: conflict_detection
    expect: {top: 1, must_include: "{substitute}", must_not_include: "{original}"}
  - ask: "Where does {project} save local drafts?"
    type: conflict_detection
    expect: {top: 1, must_include: "{new_folder}", must_not_include: "{folder}"}
  - {ask: "Which wrapper do the screens of {project} talk to?", type: fact_recall, expect: {must_include: "{wrapper}"}}
  - {findable: "Heap profiles of {project} on old phones are uploaded as trace {second_tag}.", value: "{second_tag}"}

  - after: 4w
    session:
      - user: "Bad news from our pilot customer {pilot}: two people edited one note in {project}, and {substitute} silently lost a version."
      - assistant: "I reproduced it and opened {corruption}. It's by design there, the last write wins, so {project} can't configure it away."
      - assistant: "The new test suite {suite} covers concurrent edits in {project}. It fails for now."
      - user: "Don't change anything yet. Also, {successor} maintains the sync code of {project} from this week."
  - *routine
  - {ask: "Which test suite covers concurrent edits in {project}?", type: fact_recall, expect: {must_include: "{suite}"}}
  - {ask: "Which candidate did {project} rule out for its licence?", type: decision_tracking, expect: {must_include: "{runner_up}"}}
  - {findable: "A recording of the lost edit in {project} is stored as clip {third_tag}.", value: "{third_tag}"}

  - after: 3w
    session:
      - user: "Upstream has fixed the leak. Losing notes is worse than anything we had before, so we're going back to our first choice."
      - assistant: "Offline sync in {project} is on {original} again, and the concurrent edits pass."
      - assistant: "The sync library of {project} is pinned to build {new_pin}, the first with the fix."
      - user: "What about the notes that people wrote in between?"
      - assistant: "{project} converts them at start-up with {converter}. Drafts stay in the folder where they are."
  - *routine
  - ask: "Which library handles offline sync in {project} today?"
    type: conflict_detection
    expect: {top: 1, must_include: "{original}", must_not_include: "{substitute}"}
  - ask: "To which build is offline sync in {project} pinned?"
    type: conflict_detection
    expect: {top: 1, must_include: "{new_pin}", must_not_include: "{pin}"}
  - ask: "Who traced the problem that made {project} drop its first sync library, and what is the upstream report?"
    type: decision_tracking
    expect: {must_include: ["{critic}", "{leak}"]}
  - ask: "Which library lost an edit in {project}, and which ticket was opened for it?"
    type: decision_tracking
    expect: {must_include: ["{substitute}", "{corruption}"]}
  - ask: "After going back, which hack can {project} delete, and what converts the notes from in between?"
    type: continuity
    expect: {must_include: ["{workaround}", "{converter}"]}
  - ask: "Who first recommended the sync library of {project}, and who has taken over maintaining that code?"
    type: continuity
    expect: {must_include: ["{champion}", "{successor}"]}
  - ask: "Which pilot customer of {project} should hear of the fix, and which build has it?"
    type: continuity
    expect: {must_include: ["{pilot}", "{new_pin}"]}
  - {findable: "Lessons from the round trip in {project} are written up in retrospective {last_tag}.", value: "{last_tag}"}
