"""`globargs inspect`."""

from types import SimpleNamespace

from globargs.cli.console import Console
from globargs.pipeline import api, formats, report
from globargs.plan.planner import Options


def main(options: SimpleNamespace, console: Console) -> int:
    planning = Options(
        options.all, frozenset(options.keep), options.pack, options.max_arg_bytes, options.snap
    )
    request = api.make_request(planning, options.target, options.abi, options.llvm_version)
    data, warnings, as_text = console.read(options.input), list[str](), report.as_text
    if data.startswith(formats.BINARIES):
        from globargs.pipeline import survey

        described, as_text = survey.describe(data, request, warnings), survey.as_text
    else:
        result = api.run(data, request)
        described, warnings = result.report, result.warnings
    for warning in warnings if options.target else ():
        console.say("warning", warning)
    console.print(described if options.json else as_text(described))
    return int(bool(described.get("obstacles")))
