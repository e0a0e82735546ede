title: A value that was replaced and then restored is current again
category: temporal_updates
severity: medium
values: {band: word, usual: place, interim: place}
steps:
  - filler: 10
  - session: {user: "The rehearsal room of the {band} quartet is in {usual}."}
  - session: {user: "The rehearsal room of the {band} quartet {has changed to|is now in} {interim}."}
    after: 3w
  - session: {user: "The rehearsal room of the {band} quartet is in {usual} again."}
    after: 5w
  - filler: 10
  - ask: "Where is the rehearsal room of the {band} quartet?"
    expect: {must_include: "{usual}", must_not_include: "{interim}"}
