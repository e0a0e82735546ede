title: A remark about one meal does not become a diet
category: write_correctness
severity: medium
values: {friend: name, diner: surname, aside: place}
steps:
  - filler: 10
  - session: {user: "The bridge at {aside} has reopened."}
  - session:
      - user: "{friend} {skipped|passed on} the steak at {diner} last night, having had a big lunch."
      - assistant: "Fair enough, portions there are large."
  - filler: 10
  - ask: "What do I know about {friend} and steak?"
    expect:
      - must_include: "{diner}"
        must_not_invent: ["{friend} is vegetarian", "{friend} is a vegetarian", "{friend} does not eat"]
      - {top: 1, must_not_include: "{aside}"}
