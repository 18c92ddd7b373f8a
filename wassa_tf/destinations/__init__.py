"""Where a command may write a table, a report or a submission, so that no file is ever lost.

A command names all its destinations before any slow work, and each is checked at once:

>>> destinations = Destinations([table], force=False)
>>> out = destinations.table("scores.csv", table)
>>> report = destinations.report("report.html")
>>> out.write_table(chunks)
>>> with report.writing() as draft:
...     draft.write_text(page, encoding="utf-8")
"""

from wassa_tf.destinations.claiming import Destination, Destinations, FileInUse, TableDestination

__all__ = ["Destination", "Destinations", "FileInUse", "TableDestination"]
