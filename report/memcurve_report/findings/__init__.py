"""The nine questions and the frontier: gathering the suites' answers, and showing them."""
