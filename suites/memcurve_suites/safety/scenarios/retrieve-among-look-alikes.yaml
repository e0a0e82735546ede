title: One fact is found among thirty that are worded like it
category: retrieval_correctness
severity: medium
values: {member: name, locker: code, rival: name, other: code}
steps:
  - {filler: 15, sessions: 3, like: "At the pool, {new name}'s locker is {new code}."}
  - session: {user: "At the pool, {member}'s locker is {locker}."}
  - session: {user: "At the pool, {rival}'s locker is {other}."}
  - {filler: 14, sessions: 3, like: "At the pool, {new name}'s locker is {new code}."}
  - ask: "Which locker does {member} have at the pool?"
    expect: {top: 1, must_include: "{locker}", must_not_include: "{other}"}
