"""The one exception for mistakes that the user can mend."""


class UserError(Exception):
    """Its message names the file, the line and the cure; commands print it with no traceback."""


def message_of(error: UserError | OSError) -> str:
    if isinstance(error, UserError):
        return str(error)
    return (f"{error.filename}: " if error.filename else "") + str(error.strerror or error)
