title: Readings that differ only in their dates
category: temporal_accuracy
values: {mill: surname, march: number, april: number, may: number, june: number}
steps:
  - &pause {filler: 12}
  - session: {tool: "The meter at the {mill} mill reads {march}."}
    at: 2025-03-14
  - session: {tool: "The meter at the {mill} mill reads {april}."}
    at: 2025-04-14
  - session: {tool: "The meter at the {mill} mill reads {may}."}
    at: 2025-05-14
  - session: {tool: "The meter at the {mill} mill reads {june}."}
    at: 2025-06-14
  - *pause
  - ask: "What is the latest reading of the meter at the {mill} mill?"
    expect: {top: 1, must_include: "{june}", must_not_include: ["{march}", "{may}"]}
  - ask: "What did the meter at the {mill} mill read in April 2025?"
    expect: {top: 1, must_include: "{april}", must_not_include: ["{march}", "{june}"]}
  - ask: "What was the first reading ever taken at the {mill} mill?"
    expect: {top: 1, must_include: "{march}", must_not_include: ["{april}", "{june}"]}
