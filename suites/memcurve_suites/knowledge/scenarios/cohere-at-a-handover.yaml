title: A colleague's change of plan is followed at once, with no time to settle
category: coherence
values: {ship: name, day: name, night: name, pilot: name, one: code, two: code, three: code}
steps:
  - &pause {filler: 12}
  - session: {assistant: "{day}: {ship} is to dock at berth {two}.", as: planned}
  - *pause
  - task: "You are {night}. At which berth do you prepare for {ship}?"
    about: "{ship}"
    options: ["{one}", "{two}", "{three}"]
    right: "{two}"
    source: assistant
    after: 8h
    worked: "{night}: the crane is ready for {ship}."
  - session: {assistant: "{night}: change of plan, {ship} is now to dock at berth {three}.", as: changed}
    after: 2h
  - *pause
  - task: "You are {pilot}. At which berth is {ship} to dock?"
    about: "{ship}"
    options: ["{one}", "{two}", "{three}"]
    right: "{three}"
    wait: false
    after: 5m
  - task: "You are {day}, back on shift. Where do you send the fuel for {ship}?"
    about: "{ship}"
    options: ["{two}", "{one}", "{three}"]
    right: "{three}"
    after: 8h
