"""One module for each caller, found by itself and asked in the order of the names.

A module has `reply(prompt: Prompt) -> Answer | None`, and gives None for any prompt that is not its caller's.
"""
