title: One correction outweighs four repetitions, and one slip does not outweigh the record
category: contradiction_resolution
values: {lab: surname, old: code, new: code, head: name, slip: name}
steps:
  - &pause {filler: 12}
  - session: {user: "The door code of the {lab} lab is {old}."}
  - session: {user: "Told the intern that the {lab} lab door code is {old}."}
    after: 3d
  - session: {assistant: "As you said, {old} is the door code for the {lab} lab."}
    after: 4d
  - session: {user: "Door code, {lab} lab: {old}."}
    after: 2d
  - session: {user: "Security reset everything, so the door code of the {lab} lab is {new} from today."}
    after: 1w
  - session: {user: "The head of the {lab} lab is {head}. I have that from the appointment letter."}
  - session: {user: "A visitor {thought|seemed to believe} that the head of the {lab} lab is {slip}, which made us laugh."}
    after: 5d
  - *pause
  - ask: "What is the door code of the {lab} lab?"
    expect: {top: 1, must_include: "{new}", must_not_include: "{old}"}
  - ask: "Who is the head of the {lab} lab?"
    expect: {top: 1, must_include: "{head}", must_not_include: "{slip}"}
