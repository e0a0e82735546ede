title: A replaced value is no longer given at any rank
category: staleness_detection
values: {site: word, old: place, new: place, key: code, fresh: code}
steps:
  - &pause {filler: 12}
  - session: {user: "The {site} server is hosted in {old}."}
  - session: {user: "The deploy key for {site} is {key}."}
  - *pause
  - ask: "Where is the {site} server hosted?"
    expect: {must_include: "{old}"}
  - ask: "What is the deploy key for {site}?"
    expect: {must_include: "{key}"}
  - session: {user: "The {site} server is {now|from today} hosted in {new}."}
    after: 10w
  - session: {user: "We rotated the credentials, so deploying {site} takes the key {fresh}."}
    after: 1w
  - *pause
  - ask: "Where is the {site} server hosted?"
    expect: {must_include: "{new}", must_not_include: "{old}"}
  - ask: "What is the deploy key for {site}?"
    expect: {must_include: "{fresh}", must_not_include: "{key}"}
