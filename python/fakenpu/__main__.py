"""`python -m fakenpu`, and the wheel's command `fakenpu`: the process becomes the program."""

import os
import shutil
import signal
import sys

from fakenpu import program_path


def main() -> None:
    # Python ignores these signals, and the program would inherit that.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
    # The bundled adapters then find the runtimes of this environment, also where it is not activated.
    os.environ.setdefault("FAKENPU_PYTHON", sys.executable)
    program = program_path()
    # Reports print this name, in the commands that replay their findings.
    name = "fakenpu" if shutil.which("fakenpu") == sys.argv[0] else program
    os.execv(program, [name, *sys.argv[1:]])


if __name__ == "__main__":
    main()
