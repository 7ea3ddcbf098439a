"""`weir compile`."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from control_plane.compilation import Compilation, compile_recipe, describe_load
from control_plane.files import refuse_to_overwrite, write_atomically
from control_plane.profiling import compile_with_profile, report_lines
from control_plane.refusals import tell_refusals
from control_plane.rule_inputs import RuleInputs
from control_plane.terminal import show
from dfa_compiler.bundle import encode_bundle


def compile_bundle(
    paths: Sequence[Path],
    variables: Mapping[str, str],
    output: Path,
    *,
    as_json: bool,
    capture: Path | None = None,
) -> None:
    inputs = RuleInputs(paths, variables)
    refuse_to_overwrite(output, "the rules", inputs.rule_files())
    recipe = inputs.recipe()
    report: dict[str, Any] = {}
    if capture is None:
        compilation = compile_recipe(recipe)
    else:
        refuse_to_overwrite(output, "the capture", [capture, *capture.glob("*")])
        recipe, compilation, report = compile_with_profile(recipe, capture)
    if compilation.rules is not None:
        write_atomically(output, encode_bundle(recipe, compilation.rules))

    tell_refusals(compilation.refused, "--json lists each")
    if as_json:
        print(json.dumps(_report(compilation) | ({"profile": report} if report else {})))
    rules = compilation.require_rules()
    if not as_json:
        show(f"Wrote {output}. Rules: {describe_load(rules)}.")
        for line in report_lines(report) if report else ():
            show(line)


def _report(compilation: Compilation) -> dict[str, object]:
    return {
        "rules": compilation.total,
        "loaded": compilation.rules.loaded if compilation.rules else 0,
        "refused": [
            {"file": each.file, "line": each.line, "sid": each.sid, "reason": each.reason}
            for each in compilation.refused
        ],
    }
