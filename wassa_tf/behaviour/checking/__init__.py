"""A behavioural test in the manner of CheckList, on wordings that training never sees.

`run.check` tests a model. The three steps here need none: score `check_texts(tasks)` in any way,
give the scores to `check_results`, and print its figures with `check_table`.
"""

from wassa_tf.behaviour.checking.results import check_results
from wassa_tf.behaviour.checking.table import check_table
from wassa_tf.behaviour.checking.texts import check_rows, check_texts

__all__ = ["check_results", "check_rows", "check_table", "check_texts"]
