"""What becomes of a model's conversations under `no_text`. Their turns, calls and tokens stay."""

from memcurve_analysis.redaction.rules import LEFT_OUT, Rules
from memcurve_suites.coding.samples import AgentTurn, Conversation, ToolUse

KEPT_NOTES = r"The reader's model drives the memory through tool calls\."

RULES: Rules = {
    Conversation: dict.fromkeys(("system_prompt", "request"), lambda _: ""),
    AgentTurn: {"text": lambda _: ""},
    ToolUse: {
        # A model can make up any name.
        "tool": lambda call: call.tool if call.valid else LEFT_OUT,
        **dict.fromkeys(("arguments", "result"), lambda _: ""),
    },
}
