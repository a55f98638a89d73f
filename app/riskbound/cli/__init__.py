"""The `riskbound` command, and its exit status."""

import atexit
import gc
import sys
import traceback

# Lazy, so that `main` handles a failed import: Python itself would exit with status 1.
lazy from riskbound.cli.commands import create_app
lazy from riskbound.cli.output import show_error
lazy from riskbound.errors import InputError, RiskboundError

EXIT_GATE_FAILED = 1
EXIT_INVALID_INPUT = 2
EXIT_FAILURE = 3


class GateFailedError(Exception):
    """The reply's `passed` is false. The only cause of exit status 1, on which CI gates rely."""


class RerunRequestedError(Exception):
    """The user selected a suggested command, whose arguments are the exception's only argument."""


def main() -> None:
    # Skip the final garbage collection, which takes 0.1 s and is redundant at exit.
    atexit.register(gc.freeze)
    status = EXIT_FAILURE
    try:
        status = run(sys.argv[1:])
    except BaseException:  # A panic in a Rust extension does not derive from Exception.
        traceback.print_exc()
    finally:
        sys.exit(status)


def run(arguments: list[str]) -> int:
    try:
        create_app()(arguments, prog_name="riskbound")
    except RerunRequestedError as rerun:
        return run(*rerun.args)
    except GateFailedError:
        return EXIT_GATE_FAILED
    except RiskboundError as error:
        show_error(error)
        return EXIT_INVALID_INPUT if isinstance(error, InputError) else EXIT_FAILURE
    except SystemExit as exit_:
        # Typer, Rich and uvicorn exit with 1 on a closed pipe or a port in use.
        return EXIT_FAILURE if exit_.code == 1 or isinstance(exit_.code, str) else exit_.code or 0
    return 0
