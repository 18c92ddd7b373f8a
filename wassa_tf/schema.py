"""The names and scales that every package shares."""

DEMOGRAPHICS = ("gender", "education", "race", "age")
PERSONALITY = (
    "personality_conscientiousness",
    "personality_openness",
    "personality_extraversion",
    "personality_agreeableness",
    "personality_stability",
)
IRI = ("iri_perspective_taking", "iri_personal_distress", "iri_fantasy", "iri_empathic_concern")
TRAITS = (*PERSONALITY, *IRI)
WRITER_COLUMNS = (*DEMOGRAPHICS, "income", *TRAITS)
WRITER_RANGES = {
    "gender": (1, 5),
    "education": (1, 7),
    "race": (1, 6),
    "age": (10, 120),
    "income": (0, float("inf")),
    **dict.fromkeys(PERSONALITY, (1, 7)),
    **dict.fromkeys(IRI, (1, 5)),
}

# Upper edges, inclusive. Older writers fall in a last band.
AGE_BANDS = (25, 40, 60)

# A longer essay keeps its row, and gets a note instead of a score.
MAX_ESSAY_CHARACTERS = 100_000

# How many messages before a reply any model can read, and how much of the end of each.
CONTEXT_TURNS, CONTEXT_CHARACTERS = 2, 600
CONTEXT_COLUMNS = ("context_1", "context_2")  # in a corpus: the latest first

# What `pred_note_codes` can hold, joined by ";", and what each means. Programs go by these codes:
# the words of `pred_note` give more detail, and may change.
NOTES = {
    "no_words": "not scored: no words",
    "not_english": "not scored: does not look like English",
    "too_long": f"not scored: over the limit of {MAX_ESSAY_CHARACTERS:,} characters",
    "no_answer": "not scored: a placeholder, and not an answer",
    "cut": "cut: only part of the text was read",
    "short": "short: too few words for a reliable score",
    "no_context": "no context: read alone, so the scores cannot tell whether it suits its message",
    "unfamiliar": "unfamiliar: unlike any text that the model was checked on",
    "text_only": "scored from text alone",
    "details_missing": "writer's details missing",
    "value_unseen": "value not seen in training",
}
# Why an essay has no score, indexed by the text graph's status. Status 0 is a scored essay.
STATUS_CODES = ("", "no_words", "not_english", "too_long", "no_answer")
STATUS_NOTES = tuple(NOTES.get(code, "") for code in STATUS_CODES)

# After a score's name, a graph output: that score with the lexical features at their means.
WITHOUT_LEXICONS = "_without_lexicons"

# A chatbot's reasoning, which its user never sees, is what these match, one after the other. The
# table's reader and the served graph both apply them, so they suit Python's `re` and RE2 alike.
_THOUGHT = r"(?:\w+:)?(?:think|thinking|thoughts?|reasoning|scratchpad)"
_CLOSING = rf"(?:</{_THOUGHT}>|\[/THINK\]|◁/think▷|<\|end_of_thought\|>)"
_OPENING = rf"(?:<{_THOUGHT}>|\[THINK\]|◁think▷|<\|begin_of_thought\|>)"
REASONING = (
    rf"(?is)^\s*{_OPENING}.*?{_CLOSING}\s*|<{_THOUGHT}>[^<]*</{_THOUGHT}>\s*",
    # The reply was cut short, or the prompt had opened the reasoning, or it has its own channel.
    rf"(?is)^\s*<think>.*|^.*(?:{_CLOSING}[ \t]*\r?\n|<\|channel\|>final<\|message\|>)\s*",
)
