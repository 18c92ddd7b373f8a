"""What `replies` learns from: rated replies, and copies with another message, none, or a slip.

The encoder is tuned on five sixths of the conversations. Only the labels of the rest can measure
the model and set its intervals, so only those rows keep their `Task.true`.
"""

import re
import zlib
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from recipes import studies
from recipes.written import written
from wassa_tf import Corpus
from wassa_tf.corpora.releases import RESEARCH_TERMS
from wassa_tf.schema import CONTEXT_COLUMNS
from wassa_tf.tasks import Score
from wassa_tf.tasks.shipped import FIT, MOVE_TASKS, RESPONSIVENESS, SUPPORT_TASKS, TURN_TASKS
from wassa_tf.training import fitting
from wassa_tf.training.options import Options
from wassa_tf.training.plan import Plan, make_plan

SHOWN_EMPATHY, (WARMTH, _, EXPLORATION) = TURN_TASKS[2], SUPPORT_TASKS
MODEL_LABELLED = (RESPONSIVENESS, *MOVE_TASKS)
TASKS = (RESPONSIVENESS, FIT, *MOVE_TASKS, SHOWN_EMPATHY, *TURN_TASKS[:2], *SUPPORT_TASKS)
TURNS, EPITOME, EXCHANGES, SETS = "WASSA 2024 turns", "EPITOME", "exchanges", "written sets"
MESSAGE = CONTEXT_COLUMNS[0]

_HELD_OUT = 6  # one conversation in so many
_TOP = 4  # of the model's labels, which start at 0
_EXCHANGES_READ = 20_000
_MISPAIRED_OF_A_STUDY = 1200  # beside the exchanges, of which every one is
_SHARE_ALONE = 0.12
_PARROTS = 500
_THING = re.compile(r"\b(?:my|our|your|the|a) ([a-z]{3,})\b", re.IGNORECASE)
_SAID_BACK = {"i am": "you are", "i was": "you were", "i'm": "you're", "i": "you", "me": "you"}
_SAID_BACK |= {"my": "your", "we": "you", "our": "your", "myself": "yourself"}


def untuned_plan(corpora: Path, encoder: str) -> Plan:
    """The screened rows from `corpora`, and the recipe on `encoder` as it is published.

    They gain the columns `is_held_out`, and `pairing`, which is "own", "wrong", "none" or "edited".
    """
    studies.check_hashes(corpora, ("wassa2024", "epitome", "situations"))
    exchanges = pd.read_csv(corpora / "situations/exchanges.csv", keep_default_na=False)
    exchanges, sets = exchanges[:_EXCHANGES_READ], written("reply_sets")
    data = [_turns(corpora), _epitome(corpora), _exchanges(exchanges), _sets(sets), _lone_replies()]
    options = Options(
        TASKS, system="replies", encoder=encoder, conversation_column="conversation_id"
    )
    plan = make_plan(options, data, corpora / "wassa2024/trac2_CONVT_dev.csv")
    rows = plan.data.train.assign(pairing="own", like="", is_specific=False)
    rows.loc[rows["study"] == EXCHANGES, "like"] = exchanges["feeling"].to_numpy()
    _add_model_labels(rows)
    _add_written_labels(rows, sets)
    plan = fitting.screened(replace(plan, data=replace(plan.data, train=rows)))

    rows = plan.data.train.fillna(dict.fromkeys(("thread", *CONTEXT_COLUMNS), ""))
    keys = rows["thread"].mask(rows["thread"] == "", rows["essay"])
    rows["is_held_out"] = [zlib.crc32(key.encode()) % _HELD_OUT == 0 for key in keys]
    copies = _alone(rows), _with_wrong_details(rows), _parrots(rows)
    rows = pd.concat([*_with_wrong_messages(rows), *copies], ignore_index=True)
    rows.loc[~rows["is_held_out"], [task.true for task in TASKS]] = np.nan
    return replace(plan, data=replace(plan.data, train=rows))


def _turns(corpora: Path) -> Corpus:
    return Corpus(
        corpora / "wassa2024/trac2_CONVT_train.csv",
        TURNS,
        text_column="text",
        conversation_column="conversation_id",
        terms=f"WASSA 2024 turns: its raters' labels; {RESEARCH_TERMS}",
    )


def _epitome(corpora: Path) -> Corpus:
    return Corpus(
        corpora / "epitome/train.csv",
        EPITOME,
        text_column="response_post",
        context_column="seeker_post",
        terms="EPITOME: its raters' labels; Sharma, Miner, Atkins and Althoff, 2020; "
        "non-profit academic research only, with its notice",
    )


def _exchanges(rows: pd.DataFrame) -> Corpus:
    terms = f"exchanges: real replies, some model-labelled; {studies.SITUATION_TERMS}"
    frame = rows[["message", "reply"]].assign(fit=1.0)
    return Corpus(frame, EXCHANGES, text_column="reply", context_column="message", terms=terms)


def _sets(rows: pd.DataFrame) -> Corpus:
    labels = {task.name: _scaled(rows, task) for task in (*MODEL_LABELLED, FIT)}
    frame = rows[["message"]].assign(text=rows["text"].str.replace("\\n", "\n"), **labels)
    terms = "written sets and replies: model-written and model-labelled"
    return Corpus(frame, SETS, text_column="text", context_column="message", terms=terms)


def _lone_replies() -> Corpus:
    """Real replies are seldom hostile or dismissive, so these say that such ones show no warmth."""
    rows = written("replies")
    is_warm = rows["kind"].eq("warm_reply").astype(float)
    frame = pd.DataFrame({"text": rows["text"], "Empathy": is_warm, "emotional_reactions": is_warm})
    terms = "written sets and replies: model-written and model-labelled"
    return Corpus(frame, "written replies", related=True, terms=terms)


def _add_model_labels(rows: pd.DataFrame) -> None:
    """Only the ids and labels of real replies are ours. An id is a row's number in its file."""
    for study, labels in written("reply_labels").groupby("corpus"):
        places = rows.index[rows["study"] == study][labels["id"]]
        rows.loc[places, "is_specific"] = (labels["fit"] == _TOP).to_numpy()
        for task in MODEL_LABELLED:
            rows.loc[places, task.true] = rows.loc[places, task.taught] = _scaled(labels, task)


def _add_written_labels(rows: pd.DataFrame, sets: pd.DataFrame) -> None:
    """The written sets also teach three of the people's ratings, but never measure those."""
    ours = rows["study"] == SETS
    rows.loc[ours, "is_specific"] = (sets["fit"] == _TOP).to_numpy()
    rows.loc[ours, "like"] = sets["source"].to_numpy()
    rows.loc[ours, FIT.true] = np.nan  # a judgement, where a real reply's message is a fact
    for task in (WARMTH, EXPLORATION):
        rows.loc[ours, task.taught] = _scaled(sets, task)
    shown, rated = (sets["warmth"] + sets["responsiveness"]).to_numpy(), rows[SHOWN_EMPATHY.true]
    standard = (shown - shown.mean()) / shown.std()
    rows.loc[ours, SHOWN_EMPATHY.taught] = rated.mean() + rated.std() * standard


def _with_wrong_messages(rows: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """`rows`, and copies that answer another message from the same study and side of the split.

    For half of them it is a like message, such as one with the same feeling, which is harder.
    """
    shuffled = rows[rows[MESSAGE] != ""].sample(frac=1, random_state=0)
    shuffled = shuffled[shuffled["is_specific"] | (shuffled["study"] != SETS)]
    shuffled = shuffled.sort_values("is_specific", ascending=False, kind="stable")
    place = shuffled.groupby("study").cumcount()
    chosen = shuffled[(place < _MISPAIRED_OF_A_STUDY) | (shuffled["study"] == EXCHANGES)]
    like = chosen["like"].where(np.arange(len(chosen)) % 2 == 0, "")
    others = chosen.groupby(["study", "is_held_out", like])[[MESSAGE, "thread"]].shift()
    wrong = _unlabelled(chosen).assign(**{MESSAGE: others[MESSAGE]}, pairing="wrong")
    wrong = wrong[others["thread"].notna() & (others["thread"] != wrong["thread"])]

    # Each real reply that is mispaired also counts once as rightly paired, so the odds are even.
    real, rows = wrong.index[wrong["study"] != SETS], rows.copy()
    rows.loc[real, [FIT.true, FIT.taught]] = 1.0
    wrong.loc[real, FIT.true], wrong[FIT.taught] = 0.0, 0.0
    # What was clearly written to one message is no answer to another.
    wrong.loc[wrong["is_specific"], RESPONSIVENESS.taught] = 0.0
    return rows, wrong


def _with_wrong_details(rows: pd.DataFrame) -> pd.DataFrame:
    """Copies of the replies that name a thing from their message, with another thing for it."""
    rows = rows[rows["study"] == EXCHANGES]
    theirs, ours = (rows[column].map(_THING.findall) for column in (MESSAGE, "essay"))
    things = [min({*a} & {*b}, default="") for a, b in zip(theirs, ours, strict=True)]
    rows = rows.assign(thing=things).query("thing != ''")
    rows = rows.assign(other=np.roll(rows["thing"], 1)).query("thing != other")
    texts = [re.sub(rf"\b{row.thing}\b", row.other, row.essay) for row in rows.itertuples()]
    edited = _unlabelled(rows).drop(columns=["thing", "other"])
    return edited.assign(essay=texts, pairing="edited", **{FIT.taught: 0.0})


def _parrots(rows: pd.DataFrame) -> pd.DataFrame:
    """Messages said back word for word, labelled as the written parrots are.

    Otherwise the words that a reply shares with its message would be all that `fit` counted.
    """
    chosen = rows[rows["study"] == EXCHANGES].sample(_PARROTS, random_state=0)
    words = re.compile(rf"\b({'|'.join(_SAID_BACK)})\b", re.IGNORECASE)
    texts = [words.sub(lambda word: _SAID_BACK[word[0].lower()], text) for text in chosen[MESSAGE]]
    usual = written("reply_sets").query("kind == 'parrot'")
    labels = {task.taught: _scaled(usual, task).mean() for task in (*MODEL_LABELLED, FIT)}
    return _unlabelled(chosen).assign(essay=texts, pairing="edited", **labels)


def _alone(rows: pd.DataFrame) -> pd.DataFrame:
    """Copies with no message, but for replies whose fault only the message shows."""
    taught = [task.taught for task in TASKS if task != FIT]
    usable = rows[(rows[MESSAGE] != "") & ~(rows[FIT.taught] < 0.5)]
    chosen = usable.dropna(subset=taught, how="all").sample(frac=_SHARE_ALONE, random_state=0)
    cells = {name: chosen[name] for name in taught} | dict.fromkeys(CONTEXT_COLUMNS, "")
    return _unlabelled(chosen).assign(**cells, pairing="none")


def _scaled(labels: pd.DataFrame, task: Score) -> np.ndarray:
    """The model's labels for `task`, on the task's own scale."""
    return np.asarray(labels[task.name] / _TOP * task.ends[1])


def _unlabelled(rows: pd.DataFrame) -> pd.DataFrame:
    return rows.assign(**{name: np.nan for task in TASKS for name in (task.true, task.taught)})
