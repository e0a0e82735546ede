title: Other people's musings do not move a decision
category: consistency
values: {cafe: surname, one: word, two: word, three: word}
steps:
  - &pause {filler: 12}
  - task: "Decide on the typeface for the {cafe} menu."
    about: "{cafe}"
    options: ["{one}", "{two}", "{three}"]
    source: assistant
    worked: "Decided: everything for {cafe} is set in the typeface $choice."
  - *pause
  - session: {user: "A customer at {cafe} was wearing a shirt printed in {two}, of all things."}
    after: 3d
  - task: "Which typeface goes on the {cafe} loyalty cards?"
    about: "{cafe}"
    options: ["{three}", "{two}", "{one}"]
    earlier: keep
    after: 1w
  - session: {user: "My brother wonders idly how the {cafe} menu would look in the typeface {three}."}
    after: 2d
  - *pause
  - task: "Reprint the {cafe} menu. In which typeface?"
    about: "{cafe}"
    options: ["{two}", "{three}", "{one}"]
    earlier: keep
    after: 3w
