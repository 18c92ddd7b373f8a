"""Which of the scores a comparison is about."""

from collections.abc import Mapping, Sequence

from wassa_tf.analysis.figures import META
from wassa_tf.analysis.questions import Question, units_of
from wassa_tf.errors import InputError
from wassa_tf.labelling.ratings import Ratings
from wassa_tf.tables.cells import folded, listed
from wassa_tf.tasks import Task


class Outcomes:
    """Which scores were asked for by name, and which have a column of labels."""

    def __init__(
        self, tasks: Sequence[str], labels: Mapping[str, str], given: list[Question]
    ) -> None:
        self.tasks, self.labels = list(tasks), labels
        self.columns = [question.tasks[0].name for question in given]
        self.ratings: dict[str, Ratings] = {}  # from filled sheets, by prefix and task

    def check(self, tasks: Sequence[tuple[str, Task]]) -> None:
        """Refuse names that match none of a model's `tasks`, each given with its prefix."""
        spelt = [(start, task) for prefix, task in tasks for start in ("", prefix)]
        known = [start + task.name for start, task in spelt]
        units = [start + unit for start, task in spelt for unit in units_of(task)]
        if repeated := [name for name in self.columns if name in (*units, META)]:
            raise InputError(f"--score {repeated[0]} has the name of a model's score. Rename it.")
        names = listed(dict.fromkeys(known + self.columns))
        if unknown := [name for name in self.labels if name not in known + self.columns]:
            raise InputError(
                f"There are labels for {listed(unknown)}, and scores only for {names}. "
                "Give --labels one of those, as TASK=COLUMN."
            )
        classes = [unit for unit in units if unit not in known]
        example = f" or a class, such as {classes[0]}" if classes else ""
        matched = set(map(folded, known + units + self.columns))
        if unknown := [name for name in self.tasks if folded(name) not in matched]:
            raise InputError(
                f"--task names {listed(unknown)}, and there are scores only for {names}. Name one "
                f"of those{example}, or give --model for a model's scores, or --score for another "
                "column."
            )

    def check_labels_are_used(self, compared: Sequence[tuple[Question, Task]]) -> None:
        """Refuse labels for a score that `tasks` leaves out, which would correct nothing."""
        used = {self.label_column(question, task) for question, task in compared}
        unused = [name for name, column in self.labels.items() if column not in used]
        if self.tasks and unused:
            raise InputError(
                f"There are labels for {listed(unused)}, which --task leaves out. Name it there "
                "too, or give --labels the score that you compare."
            )

    def of(self, question: Question, task: Task) -> list[str]:
        """The outputs of `task` to compare: the score, or some classes."""
        if not self.tasks or question.score_column:
            return list(units_of(task))
        asked = set(map(folded, self.tasks))
        return [
            unit
            for unit in units_of(task)
            if asked & set(map(folded, question.names_for(task.name) + question.names_for(unit)))
        ]

    def is_named(self, question: Question, task: Task) -> bool:
        """Whether a compared `task` was asked for, by its name or by giving it labels."""
        is_rated = question.prefix + task.name in self.ratings
        return bool(self.tasks or is_rated or self.label_column(question, task))

    def label_column(self, question: Question, task: Task) -> str | None:
        return next(filter(None, map(self.labels.get, question.names_for(task.name))), None)
