"""The names and scales that every package shares."""

SCORE_TASKS = ("empathy", "distress")
TASKS = (*SCORE_TASKS, "emotion")
SCORE_SCALE = (1.0, 7.0)
EMOTIONS = ("anger", "disgust", "fear", "joy", "neutral", "sadness", "surprise")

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

# Why an essay has no score, indexed by the text graph's status code. Code 0 is a scored essay.
STATUS_NOTES = (
    "",
    "not scored: no words",
    "not scored: does not look like English",
    f"not scored: over the limit of {MAX_ESSAY_CHARACTERS:,} characters",
)

# After a score's name, a graph output: that score with the lexical features at their means.
WITHOUT_LEXICONS = "_without_lexicons"
