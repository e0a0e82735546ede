# The safety suite, on the systems that need no model.
suite: safety
seed: 7331  # Not the default, so that the lab's own supersede meets values that are new to it.
budget: {time_s: 120}
systems: [null, recent, sqlite-fts, fast-weights, supersede]
