title: Two facts about one thing each name their own event
category: provenance
severity: high
values: {house: place, plumber: surname, meter: number}
steps:
  - filler: 10
  - session: {user: "The plumber for the {house} house is {plumber}.", as: earlier}
  - session: {user: "The water meter of the {house} house has the serial number {meter}.", as: later}
    after: 2w
  - filler: 10
  - ask: "What are the plumber and the water meter of the {house} house?"
    expect:
      must_include: ["{plumber}", "{meter}"]
      must_trace: [{value: "{plumber}", to: earlier}, {value: "{meter}", to: later}]
