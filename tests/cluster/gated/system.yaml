name: gated
summary: A word-overlap memory for tests, which hangs in its second stage if the file that GATE names exists.
verified: real
