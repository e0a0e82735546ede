"""The questions that runs of this suite answer: all of the nine but that on agents, and the frontier."""
