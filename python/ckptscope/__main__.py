"""The `ckptscope` command."""

import os
import subprocess
import sys

from .engine import TROUBLE, NodeNotFoundError, command_line


def main() -> int:
    try:
        command = command_line(sys.argv[1:])
    except NodeNotFoundError as error:
        print(error, file=sys.stderr)
        return TROUBLE
    if sys.platform != "win32":  # There, exec would return to the shell too soon.
        os.execv(command[0], command)  # So that signals reach the command itself.
    return subprocess.call(command)


if __name__ == "__main__":
    sys.exit(main())
