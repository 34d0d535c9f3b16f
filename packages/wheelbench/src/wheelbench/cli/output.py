"""Print a result in the chosen format, and give its exit code."""

import sys

from wheelbench.errors import MissingToolError
from wheelbench.report.document import result_json
from wheelbench.report.markdown import result_markdown
from wheelbench.results import Result


def conclude(result: Result, form: str, *, require_run: bool = False) -> int:
    """Print the result on standard output, and return the exit code."""
    if form == "json":
        sys.stdout.write(result_json(result))
    elif form == "markdown":
        sys.stdout.write(result_markdown(result))
    else:
        from wheelbench.report.terminal import open_console, print_result

        print_result(open_console(sys.stdout), result)
    if not result.ok:
        return 1
    skips = [outcome for outcome in result.outcomes if outcome.status == "skipped"]
    if any(require_run or outcome.missing_tool for outcome in skips):
        return MissingToolError.exit_code
    return 0
