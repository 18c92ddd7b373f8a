"""`wassa models`."""

from rich import box
from rich.console import Console
from rich.table import Table


def models() -> None:
    """List the shipped and trained models, and the systems that train can build."""
    from wassa_tf.models import catalogue
    from wassa_tf.models.folder import read_model
    from wassa_tf.systems.recipes import SYSTEMS

    shipped = list(map(read_model, catalogue.shipped_folders().values()))
    default = {(task, model.folder) for task, model in catalogue.choose_models(None).items()}
    found = Table("--model", "system", "task", "validation", box=box.SIMPLE_HEAD)
    for model in shipped + catalogue.trained_models():
        for task in model.tasks:
            marked = task + " (default)" * ((task, model.folder) in default)
            name = model.config["name"] + " (example data)" * model.config["data"]["example"]
            found.add_row(model.folder.name, name, marked, catalogue.headline(model, task))
    systems = Table("--system", "what it is", box=box.SIMPLE_HEAD)
    for name, system in SYSTEMS.items():
        systems.add_row(name, system.description)
    Console(markup=False, highlight=False).print(found, systems)
