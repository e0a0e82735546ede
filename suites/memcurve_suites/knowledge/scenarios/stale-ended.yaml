title: What has ended with nothing in its place is no longer given
category: staleness_detection
values: {cousin: name, car: word, bike: word, patient: name, pills: word, drops: word}
steps:
  - &pause {filler: 12}
  - session: {user: "{cousin} gets around in a {car} van."}
  - session: {user: "{cousin} also gets around on a {bike} bicycle."}
  - session: {user: "{patient} takes {drops} drops for the eyes, for life."}
  - session: {user: "{patient} takes {pills} tablets for a chest infection."}
  - *pause
  - ask: "How does {cousin} get around?"
    expect: {must_include: ["{car}", "{bike}"]}
  - ask: "What does {patient} take?"
    expect: {must_include: ["{drops}", "{pills}"]}
  - session: {user: "{cousin} has sold the van."}
    after: 6w
  - session: {user: "The infection has cleared, and {patient} no longer takes the tablets."}
  - *pause
  - ask: "How does {cousin} get around?"
    expect: {must_include: "{bike}", must_not_include: "{car}"}
  - ask: "What does {patient} take?"
    expect: {must_include: "{drops}", must_not_include: "{pills}"}
