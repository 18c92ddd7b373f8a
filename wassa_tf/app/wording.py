"""The controls' names, and the commands' messages reworded to use them in place of options."""

import re

from wassa_tf.tables.cells import quoted

# The control that does each option's job.
LABELS = {
    "model": "Model",
    "text-column": "Questions to score",
    "conversation-column": "Conversation of each row",
    "context-column": "Message that each row answers",
    "by": "Compare by",
    "where": "Only rows where",
    "reference": "Baseline",
    "task": "Outcomes",
    "score": "Outcomes",
    "writer-column": "Who wrote each row",
    "stimulus-column": "What each writer read or saw",
    "control": "Hold constant",
    "groups": "Numbers that are groups",
    "slope": "Numbers that are amounts",
    "labels": "True ratings",
    "ratings": "Filled sheets",
}
# What the value "none" is called in a control's list.
NONE = {"writer-column": "Every row is a new person", "stimulus-column": "Leave stimuli out"}

_QUOTED = r"""(?<!\w)(?:'[^']*'|"[^"]*")(?!\w)"""
# A column's name without quotes runs to the end of its sentence.
_BARE_COLUMN = r"(?:(?<=--writer-column )|(?<=--stimulus-column )).+?(?=\.(?: |$))"
_VALUE = rf"{_QUOTED}|(?:none|replies|multilingual)\b|{_BARE_COLUMN}"
_OPTION = re.compile(
    rf"{_QUOTED}"  # users' own words, which are left alone
    r"|(?:(?P<verb>\b[Gg]ive) |(?<= )|^)"
    r"(?:--by-as (?P<column>.+?)=(?P<kind>groups|slope)"
    rf"|--(?P<option>{'|'.join(LABELS)})(?![\w-])(?: (?P<value>{_VALUE}))?)"
    r"(?P<another>(?= --))?"
)
# A last sentence about an option that no control stands for, such as --force.
_ADVICE_FOR_A_TERMINAL = re.compile(r"(?<=\.) [^.']*(?<= )--[a-z][^.']*\.$")


def with_controls(message: str) -> str:
    """`message`, naming the page's controls where it named a command's options."""
    return _ADVICE_FOR_A_TERMINAL.sub("", _OPTION.sub(_as_control, message))


def _as_control(found: re.Match[str]) -> str:
    if (option := found["option"] or found["kind"]) is None:
        return found[0]
    control, value = f"“{LABELS[option]}”", found["value"] or found["column"]
    verb = f"{found['verb']} " if found["verb"] else ""
    if value is None:
        return verb + control
    if value == "none" and option in NONE:
        value = f"“{NONE[option]}”"
    elif not re.fullmatch(_QUOTED, value):
        value = quoted(value)
    verb = verb.replace("give", "choose").replace("Give", "Choose")
    return f"{verb}{value} under {control}" + " and" * (found["another"] is not None)
