"""The one exception for mistakes that the user can mend."""


class UserError(Exception):
    """Its message names the file, the line and the cure; commands print it with no traceback."""
