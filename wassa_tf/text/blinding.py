"""Hiding from a model what must not move its scores: letter case, repeats, and who people are.

Training on pairs of texts makes a model nearly blind to these. Removing them makes it wholly so,
wherever the words are listed here, and leaves the pairs the rest: slips, padding, rarer names.
Saved models rely on these lists and rules, so a change needs a new setting in `Reading`.
"""

from importlib.resources import files

import keras
import tensorflow as tf

from wassa_tf.text.cleaning import rewrite
from wassa_tf.text.screening import Screen, count_letters
from wassa_tf.text.stops import FULL_WIDTH_STOPS, SPACED_STOPS
from wassa_tf.text.tables import lookup_table
from wassa_tf.text.unicode import character_table, replace_characters

# Adjectives of race, ethnicity, nationality, religion, gender and sexuality. Many are nouns too.
_GROUPS = """
aboriginal afghan african afro agnostic albanian algerian american amish anglican anglo angolan arab
arabic argentine argentinian armenian asian atheist australian austrian bahai bangladeshi baptist
belgian bengali biracial black bolivian bosnian brazilian british brown buddhist bulgarian burmese
cambodian cameroonian canadian caribbean catholic caucasian cherokee chicana chicano chilean chinese
christian colombian congolese coptic croatian cuban czech danish dominican dutch ecuadorian egyptian
english eritrean ethiopian european evangelical filipina filipino finnish french gambian german
ghanaian greek guatemalan gypsy haitian hasidic hawaiian hindu hispanic hmong honduran hungarian
indian indigenous indonesian inuit iranian iraqi irish islamic israeli italian jain jamaican
japanese jew jewish jordanian kenyan korean kurd kurdish laotian latin latina latino latinx lebanese
liberian libyan lutheran malaysian maori methodist mexican mongolian mormon moroccan multiracial
muslim native navajo nepalese nepali nicaraguan nigerian norwegian orthodox pagan pakistani
palestinian pentecostal persian peruvian polish polynesian portuguese presbyterian protestant
punjabi quaker rastafarian rohingya roma romani romanian russian rwandan salvadoran samoan saudi
scandinavian scottish senegalese serbian shia shiite shinto sikh slavic somali spanish sudanese
sunni swedish swiss syrian taiwanese tamil taoist thai tibetan tunisian turkish ugandan ukrainian
uyghur venezuelan vietnamese welsh white yazidi yemeni zimbabwean zoroastrian bisexual cis cisgender
female gay heterosexual homosexual lesbian male nonbinary queer trans transgender
"""
_NEUTRAL = {
    **{"he|she": "they", "him": "them", "his": "their", "hers": "theirs"},
    **{"himself|herself|themself": "themselves", "mr|mrs": "ms"},
    **{"man|woman|guy|gentleman|lady": "person", "men|women|guys|gentlemen|ladies": "people"},
    **{"boy|girl|son|daughter": "child", "boys|girls|sons|daughters": "children"},
    **{"father|mother|dad|mom|mum": "parent", "fathers|mothers|dads|moms|mums": "parents"},
    **{"husband|wife|boyfriend|girlfriend": "partner", "widower": "widow"},
    **{"brother|sister": "sibling", "brothers|sisters": "siblings"},
    **{"grandfather|grandmother|grandpa|grandma": "grandparent"},
    **{"uncle|aunt|nephew|niece": "relative"},
}
# "Her" is "them" before one of these or before no word, and is "their" before any other.
_AFTER_AN_OBJECT = (
    "a|about|after|again|all|an|and|anything|as|at|away|back|because|before|but|by|down|feel|for|"
    "from|get|I|if|in|into|is|now|of|off|on|or|out|over|so|some|that|the|this|through|to|too|up|"
    "very|was|well|when|while|with"
)
# The screen leaves no NUL in a text, and nobody types the other two.
_BREAK, _NAME, _GROUP = "\x00", "\x01", "\x02"
_PHRASES = (
    r"(?i)\b(middle.eastern|pacific.islander|puerto.rican|sri.lankan|mixed.race|non.binary|"
    r"(dark|light|fair).skinned|jehovah.s.witness)\b"
)
_FULL_WIDTH_END = f"([{FULL_WIDTH_STOPS}]+[」』”）]*)"
_SPACED_END = rf"""([{SPACED_STOPS}]["'”’»)]*)\s+"""
_CAPITALISED = r"\p{Lu}\p{Ll}\pL*"
_PEOPLE = r"person|people|famil(?:y|ies)|child|children|kids?|parents?|teenagers?|students?"
_BEFORE_LOWER_CASE = (
    # What follows a title or an introduction is a name, even one that the list lacks.
    (rf"\b((?:ms|Ms|Dr)\.? |named |name is ){_CAPITALISED}", rf"\1{_NAME}"),
    # So is a word with a capital beside a listed name, unless it starts the sentence.
    (rf"([\p{{Ll}},] ){_CAPITALISED}[ -]{_NAME}", rf"\1{_NAME}"),
    (rf"{_NAME}(?:[ -](?:{_NAME}|{_CAPITALISED}))*", "mary"),
)
_AFTER_LOWER_CASE = (
    (rf"(?:\b(?:south|north|east|west|southeast)[ -])?{_GROUP}(?:[ -]{_GROUP})*", _GROUP),
    (rf"\ban {_GROUP}", f"a {_GROUP}"),
    (f"{_GROUP}s", "people"),
    (rf"{_GROUP} ({_PEOPLE})\b", r"\1"),
    (_GROUP, "local"),  # where the sentence needs a word, as in "he is Muslim"
    (r"\bi\b", "I"),
    (rf"\bher( (?:{_AFTER_AN_OBJECT})\b| ?[^\pL ]|$)", r"them\1"),
    (r"\bher\b", "their"),
    (r"\bthey(?: is\b|['’]s\b|['’]re\b)", "they are"),
    (r"\bthey was(n['’]?t)?\b", r"they were\1"),
    (r"\bthey has(n['’]?t)?\b", r"they have\1"),
    (r"\bthey does(n['’]?t)?\b", r"they do\1"),
)


def _stand_ins() -> dict[str, str]:
    names = (files(__package__) / "data/names.txt").read_text("utf-8").split()
    groups = {group + end: _GROUP + end for group in _GROUPS.split() for end in ("", "s")}
    neutral = {word: other for words, other in _NEUTRAL.items() for word in words.split("|")}
    return dict.fromkeys(names, _NAME) | groups | neutral


def _lower(text: str) -> str:
    return text.replace("İ", "i").lower()  # Python would leave Turkish's dot as a mark of its own


@keras.saving.register_keras_serializable("wassa_tf")
class Blinder(keras.layers.Layer):
    """Strings of shape [batch] to lower case, with each sentence once, and no one's identity.

    Args:
        english_only: If False, a text in another language only loses its repeats, and its case
            if it is mostly in capitals. The lists would take its words for ours, as German "man".
    """

    def __init__(self, english_only: bool = True, **kwargs: object) -> None:
        super().__init__(**kwargs)
        self.english_only = english_only
        self.stand_ins = lookup_table(_stand_ins(), "")
        if not english_only:
            self.screen, self.lower_case = Screen(), character_table(_lower)

    def call(self, texts: tf.Tensor) -> tf.Tensor:
        if self.english_only:
            return self._blind(texts)
        is_english = self.screen.is_likeliest_english(texts)
        return tf.where(is_english, self._blind(texts), self._plain(texts))

    def get_config(self) -> dict[str, object]:
        return super().get_config() | {"english_only": self.english_only}

    def _blind(self, texts: tf.Tensor) -> tf.Tensor:
        texts = self._swap_words(tf.strings.regex_replace(texts, _PHRASES, _GROUP))
        texts = tf.strings.lower(rewrite(texts, _BEFORE_LOWER_CASE))
        return rewrite(_each_sentence_once(texts), _AFTER_LOWER_CASE)

    def _plain(self, texts: tf.Tensor) -> tf.Tensor:
        # The encoder aligns languages best in their usual case, so only shouting is lowered.
        lowered = replace_characters(tf.strings.lower(texts), self.lower_case)
        is_shouted = count_letters(texts, drop=r"\P{Lu}+") > count_letters(texts, drop=r"\P{Ll}+")
        texts = tf.where(is_shouted, lowered, texts)
        lines = rewrite(texts, ((_FULL_WIDTH_END, "\\1\n"), (_SPACED_END, "\\1\n")))
        once = _each_sentence_once(lines)
        return tf.strings.strip(tf.strings.regex_replace(once, f"{_FULL_WIDTH_END} ", r"\1"))

    def _swap_words(self, texts: tf.Tensor) -> tf.Tensor:
        marked = tf.strings.regex_replace(texts, r"\pL+", rf"{_BREAK}\0{_BREAK}")
        pieces, segment_ids = _split(marked, _BREAK)
        any_case, as_typed = (
            self.stand_ins.lookup(form) for form in (tf.strings.lower(pieces), pieces)
        )
        pieces = tf.where(any_case != "", any_case, tf.where(as_typed != "", as_typed, pieces))
        return _join(pieces, segment_ids, texts, "")


def _each_sentence_once(texts: tf.Tensor) -> tf.Tensor:
    lines = tf.strings.regex_replace(texts, r"""([.!?]["'”’)]*)\s+|\s*\n\s*""", "\\1\n")
    sentences, segment_ids = _split(tf.strings.regex_replace(lines, r"[ \t]+", " "), "\n")
    distinct, which = tf.unique(tf.strings.as_string(segment_ids) + " " + sentences)
    first = tf.math.unsorted_segment_min(tf.range(tf.size(which)), which, tf.size(distinct))
    return _join(tf.gather(sentences, first), tf.gather(segment_ids, first), texts, " ")


def _split(texts: tf.Tensor, separator: str) -> tuple[tf.Tensor, tf.Tensor]:
    split = tf.raw_ops.StringSplitV2(input=texts, sep=separator)
    return split.values, tf.cast(split.indices[:, 0], tf.int32)


def _join(pieces: tf.Tensor, segment_ids: tf.Tensor, texts: tf.Tensor, separator: str) -> tf.Tensor:
    joined = tf.strings.unsorted_segment_join(
        pieces, segment_ids, tf.size(texts), separator=separator
    )
    return tf.reshape(joined, [-1])
