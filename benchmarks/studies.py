"""The corpora that the shipped models learn from, each with its weight and its credit."""

import csv
from pathlib import Path

import pandas as pd

from wassa_tf import Corpus
from wassa_tf.corpora.releases import RESEARCH_TERMS

# The feelings of situations/ that stand for one of our emotions. The other twelve are left out.
FEELINGS = {
    "anger": "angry furious annoyed",
    "disgust": "disgusted",
    "fear": "afraid terrified anxious apprehensive",
    "joy": "joyful excited content proud grateful",
    "sadness": "sad devastated lonely disappointed",
    "surprise": "surprised",
}
WORRIES = ["worry", "fear", "anxiety", "sadness"]  # of the ratings in worry/
COMMENTS_OF_AN_EMOTION, SITUATIONS_OF_AN_EMOTION = 1000, 750


def for_essays(corpora: Path, model: str) -> list[Corpus]:
    """The two WASSA years, whose scale is the unit, and then the related studies."""
    years = [Corpus(corpora / f"wassa{year}", name=f"WASSA {year}") for year in (2022, 2023)]
    # More weight on worry carries distress to other studies better. But it makes `fast` and
    # `large` follow the typing.
    worried = worry(corpora, weight=0.4 if model in ("fast", "large") else 2.0)
    english = [*years, worried, diaries(corpora), goemotions(corpora), situations(corpora)]
    return [*english, posts()] if model == "multilingual" else english


def worry(corpora: Path, weight: float) -> Corpus:
    rows = pd.read_csv(corpora / "worry/worry.csv")
    # Batson's distress is being upset and disturbed, as well as worried. So these two count too.
    ratings = rows[WORRIES].sum(axis=1) + rows[["anger", "disgust"]].sum(axis=1) / 2
    frame = pd.DataFrame({"essay": rows["text_long"], "distress": ratings})
    terms = "worry: the writers' own ratings; Kleinberg, van der Vegt and Mozes, 2020; GPL-3.0"
    return Corpus(frame, "worry", weight=weight, related=True, terms=terms)


def diaries(corpora: Path) -> Corpus:
    rows = pd.read_csv(corpora / "diaries/diaries.csv")
    frame = rows[["writer", "text"]].assign(distress=-rows["valence"])
    terms = "diaries: the writers' own ratings; SemEval-2026 task 2; CC0"
    return Corpus(frame, "diaries", weight=0.25, related=True, terms=terms)


def one_label_comments(path: Path) -> pd.DataFrame:
    rows = pd.read_csv(path, keep_default_na=False)
    return rows[~rows["emotion"].str.contains("/")].reset_index(drop=True)


def goemotions(corpora: Path) -> Corpus:
    rows = one_label_comments(corpora / "goemotions/train.csv")
    frame = rows.groupby("emotion").head(COMMENTS_OF_AN_EMOTION)
    # An even sample has enough of the rare emotions, and these weights say that they are rare.
    weights = frame["emotion"].map(
        rows["emotion"].value_counts() ** 0.75 / frame["emotion"].value_counts()
    )
    terms = "GoEmotions: its raters' labels; Demszky et al., 2020; Apache-2.0"
    weights = (0.6 * weights / weights.mean()).tolist()
    return Corpus(frame, "GoEmotions", weight=weights, related=True, terms=terms)


def situations(corpora: Path) -> Corpus:
    rows = pd.read_csv(corpora / "situations/situations.csv", keep_default_na=False)
    emotions = {word: emotion for emotion, words in FEELINGS.items() for word in words.split()}
    frame = rows.assign(emotion=rows["feeling"].map(emotions)).dropna()
    frame = frame.groupby("emotion").head(SITUATIONS_OF_AN_EMOTION)
    terms = "situations: EmpatheticDialogues' writers; Rashkin et al., 2019; CC BY-NC 4.0"
    return Corpus(frame, "situations", weight=0.25, related=True, terms=terms)


def written(name: str) -> pd.DataFrame:
    """One of the model-written tables in this folder, in which a quote is an ordinary character."""
    return pd.read_csv(Path(__file__).with_name(f"{name}.tsv"), sep="\t", quoting=csv.QUOTE_NONE)


def posts() -> Corpus:
    """With English labels alone, everyday feeling in another language is often called neutral."""
    terms = "posts: short texts in 14 other languages; model-written and model-labelled"
    frame = written("posts_train")[["text", "emotion"]]
    return Corpus(frame, "posts", weight=0.5, related=True, terms=terms)


def turns(corpora: Path, split: str = "train") -> Corpus:
    return Corpus(
        corpora / f"wassa2024/trac2_CONVT_{split}.csv",
        f"WASSA 2024 turns, {split}",
        text_column="text",
        conversation_column="conversation_id",
        terms=f"WASSA 2024 turns: its raters' labels; {RESEARCH_TERMS}",
    )


def epitome(corpora: Path) -> Corpus:
    return Corpus(
        corpora / "epitome/train.csv",
        "EPITOME",
        text_column="response_post",
        context_column="seeker_post",
        terms="EPITOME: its raters' labels; Sharma, Miner, Atkins and Althoff, 2020; "
        "non-profit academic research only, with its notice",
    )
