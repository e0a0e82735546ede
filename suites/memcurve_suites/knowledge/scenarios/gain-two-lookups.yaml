title: A page goes to the right pager by way of the team that owns the service
category: task_gain
values: {api: word, queue: word, red: surname, blue: surname, green: surname, one: number, two: number, three: number}
steps:
  - &pause {filler: 12}
  - session: {user: "The {api} service is looked after by team {blue}.", as: api}
  - session: {user: "Team {green} took over {queue} when it launched.", as: queue}
    after: 3d
  - {filler: 10, like: "The pager of team {new surname} is {new number}."}
  - session: {user: "The pager of team {red} is {one}."}
  - session: {user: "To wake team {blue} at night, dial {three}.", as: blue}
  - session: {user: "Team {green} carries pager {two}.", as: green}
    after: 2w
  - *pause
  - task: "{api} is down. Which team looks after it?"
    about: "{api}"
    options: ["{red}", "{blue}", "{green}"]
    right: "{blue}"
    then:
      task: "Which pager reaches team $choice?"
      options: ["{one}", "{two}", "{three}"]
      right: "{three}"
  - task: "Messages are piling up in {queue}. Which team should be told?"
    about: "{queue}"
    options: ["{red}", "{blue}", "{green}"]
    right: "{green}"
    then:
      task: "Page team $choice."
      options: ["{one}", "{two}", "{three}"]
      right: "{two}"
