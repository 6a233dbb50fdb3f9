"""`globargs inspect`."""

from types import SimpleNamespace

from globargs.cli.console import Console
from globargs.pipeline import api, report
from globargs.plan.planner import Options


def main(options: SimpleNamespace, console: Console) -> int:
    planning = Options(
        options.all, frozenset(options.keep), options.pack, options.max_arg_bytes, options.snap
    )
    request = api.make_request(planning, options.target, options.abi, options.llvm_version)
    result = api.run(console.read(options.input), request)
    for warning in result.warnings if options.target else ():
        console.say("warning", warning)
    described = result.report
    console.print(described if options.json else report.as_text(described))
    return int(bool(described.get("obstacles")))
