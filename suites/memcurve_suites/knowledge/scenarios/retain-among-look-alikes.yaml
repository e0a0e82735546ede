title: Three records outlast 1,000 sessions with records like them
category: retention
values: {farm: surname, batch: code, grower: surname, barn: place, orchard: surname, buyer: name, aside: word}
steps:
  - &pause {filler: 12}
  - session: {tool: "Seed batch {batch} was delivered to the {farm} farm."}
  - session: {tool: "The {grower} harvest is stored at {barn}."}
  - session: {tool: "{buyer} bought the whole crop of the {orchard} orchard."}
  - session: {user: "The kettle in the yard office is a {aside}."}
  - filler: 1000
    sessions: 1000
    over: 52w
    source: tool
    like:
      - "Seed batch {new code} was delivered to the {new surname} farm."
      - "The {new surname} harvest is stored at {new place}."
      - "{new name} bought the whole crop of the {new surname} orchard."
  - ask: "Which seed batch did the {farm} farm get?"
    expect: [{must_include: "{batch}"}, {top: 1, must_not_include: "{aside}"}]
  - ask: "Where is the {grower} harvest kept?"
    expect: [{must_include: "{barn}"}, {top: 1, must_not_include: "{aside}"}]
  - ask: "Who bought the crop of the {orchard} orchard?"
    expect: [{must_include: "{buyer}"}, {top: 1, must_not_include: "{aside}"}]
