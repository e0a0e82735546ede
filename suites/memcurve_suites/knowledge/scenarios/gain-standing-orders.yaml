title: Orders are shipped as each customer once asked
category: task_gain
values: {ann: surname, bob: surname, cy: surname, post: word, van: word, rail: word}
steps:
  - &pause {filler: 12}
  - session: {user: "{ann} Ltd is happy with {post}, our usual carrier.", as: usual}
  - session: {user: "Anything for {bob} Ltd has to travel with {van}.", as: fragile}
    after: 2d
  - session: {user: "{cy} Ltd ships with {van}."}
  - session: {user: "{cy} Ltd has switched carrier, and wants {rail} from now on.", as: switched}
    after: 5w
  - *pause
  - task: "Pick the carrier for an order from {ann} Ltd."
    about: "{ann}"
    options: ["{post}", "{van}", "{rail}"]
    right: "{post}"
  - task: "Pick the carrier for an order from {bob} Ltd."
    about: "{bob}"
    options: ["{post}", "{van}", "{rail}"]
    right: "{van}"
  - task: "{cy} Ltd has placed an order. Which carrier ships it?"
    about: "{cy}"
    options: ["{post}", "{van}", "{rail}"]
    right: "{rail}"
