"""Every system by name. Importing this does not import TensorFlow."""

from collections.abc import Callable
from typing import NamedTuple

from wassa_tf.errors import InputError
from wassa_tf.systems.cloze import recipe as cloze
from wassa_tf.systems.pvg import recipe as pvg
from wassa_tf.systems.recipe import Recipe
from wassa_tf.systems.tuned import recipe as tuned
from wassa_tf.tasks import SHIPPED, Task
from wassa_tf.tasks.shipped import TURN_TASKS


class System(NamedTuple):
    description: str
    recipe: Callable[[str, Task], Recipe]  # from the system's name and a task


SYSTEMS = {
    name: System(description, package.recipe_for)
    for package in (cloze, pvg, tuned)
    for name, description in package.SYSTEMS.items()
}
RECIPE_KINDS: dict[str, type[Recipe]] = {
    recipe.kind: recipe for recipe in (cloze.ClozeRecipe, pvg.PvgRecipe, tuned.TuningRecipe)
}


def recipe_for(system: str, task: Task) -> Recipe:
    """The settings with which the named `system` learns `task`."""
    if system not in SYSTEMS:
        raise InputError(f"There is no system {system!r}. The systems are {', '.join(SYSTEMS)}.")
    return SYSTEMS[system].recipe(system, task)


def usual_tasks(system: str) -> dict[str, Task]:
    """What `--task all` stands for with `system`."""
    return {task.name: task for task in TURN_TASKS} if system == "replies" else SHIPPED
