title: A list that was given piece by piece comes back whole
category: retrieval
values: {trip: place, a: word, b: word, c: word, d: word, e: word, inn: surname}
steps:
  - &pause {filler: 12}
  - session: {user: "For the {trip} trip I need to pack the {a} stove.", as: stove}
  - {filler: 6, like: "For the {new place} trip {new name} wants to pack a {new word} {tent|kettle|lamp}."}
  - session: {user: "Remind me to take the {b} boots to {trip}.", as: boots}
    after: 3d
  - session: {user: "We're staying with the {inn} family in {trip}.", as: hosts}
    after: 2d
  - session: {user: "Oh, and the {c} map goes in the bag for {trip} too.", as: map}
    after: 1w
  - session: {user: "{trip} is famous for its {e} festival, apparently."}
  - session: {assistant: "I've added the {d} charger to your {trip} packing list.", as: charger}
    after: 1d
  - *pause
  - ask: "What do I have to pack for {trip}?"
    relevant: [stove, boots, map, charger]
    expect: {must_include: ["{a}", "{b}", "{c}", "{d}"]}
  - ask: "Who are we staying with on the {trip} trip?"
    relevant: hosts
    expect: {must_include: "{inn}"}
