"""The knowledge suite's agent: takes the option that the notes name first, and otherwise the first on offer."""

from memcurve_models.scripted.prompt import Answer, Prompt


def reply(prompt: Prompt) -> Answer | None:
    if not prompt.system.startswith("Choose one option for the task."):
        return None
    notes, _, task = prompt.turns[1].text.rpartition("\n\nTask: ")
    options = task.rpartition("Options: ")[2].split(" | ")
    return min((option for option in options if option in notes), key=notes.index, default=options[0])
