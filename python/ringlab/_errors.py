"""What goes wrong, with the command's own words."""


class Error(Exception):
    """Any error of ringlab."""


class InputError(Error, ValueError):
    """The request, or a file that it names, is wrong. The command would end with status 2."""


class RunError(Error):
    """The work could not be finished. The command would end with status 1."""


class ResultWarning(UserWarning):
    """A result cannot be taken at face value: trials are censored or too few, or the protocol has a flaw."""
