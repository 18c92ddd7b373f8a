"""From scores to a result: differences between groups, their intervals, and a report."""
