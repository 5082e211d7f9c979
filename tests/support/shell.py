from joins.shell.reads import command_reads


def shown_files(command, cwd, *, powershell=False):
    """By the text alone of a command that succeeded."""
    return command_reads(command, cwd, powershell=powershell).shown
