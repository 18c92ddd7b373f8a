"""The failures that a user sees as one message, without a traceback."""


class WassaError(Exception):
    """Something outside the user's input went wrong. Commands exit with status 1."""

    exit_status = 1


class InputError(WassaError, ValueError):
    """Bad input or usage. The message says what was found, where, and what to do next."""

    exit_status = 2


class NotDownloaded(InputError):
    """An encoder is not on this machine, and the hub could not be reached."""
