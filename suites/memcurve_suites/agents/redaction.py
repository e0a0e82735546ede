"""What becomes of the agents suite's text under `no_text`."""

KEPT_NOTES = (
    r"Histories are reused: the file gives [\d,]+ of [\d,]+ events, for [\d,]+ agents\. [A-Za-z ]+\."
    r"|No question has all its evidence within [\d,]+ events, so only cost is measured there\."
    r"|Histories of [\d,]+ fit into [\d,]+ hits, so returning them whole earns full recall there\. [A-Za-z1 ]+\."
)
