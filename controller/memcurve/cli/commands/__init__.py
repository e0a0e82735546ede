"""Each public function of these modules is a command. It imports what is heavy only when it runs."""
