"""Rejects P4 that the SDK of 2018 does not take, or would get wrong. It needs no p4c.

"Sheet N" is line N of the fact sheet, agilio-sdk.md.
"""

import re
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

from p4src.c_headers import Json
from targets.nfp.program import EXTERN_HEADERS, fields

STANDARD_METADATA = {
    "ingress_port": 16,
    "egress_spec": 16,
    "egress_port": 16,
    "packet_length": 14,
    "egress_instance": 10,
    "instance_type": 4,
    "clone_spec": 32,
    "parser_error_location": 8,
    "parser_status": 3,
    "checksum_error": 1,
}
"""Sheet 107."""

ACTION_WORDS = 22
LOCAL_WORDS = 256
PLUGIN_LOCAL_WORDS = 64
"""The plugin's share. The rest is for headers and metadata."""
HEADROOM_BYTES = 136

_TYPE = r"(?:bit<\w+>|\w+)"
_FORBIDDEN = {
    r"\bmark_to_drop\s*\(\s*[^)\s]": "mark_to_drop takes no argument (sheet 97)",
    r"_preserving_field_list|@field_list": "there are no field list annotations (sheet 98)",
    r"\bcounter\s*<": "a counter has no index type (sheet 100)",
    r"\bmeter\s*<": "a meter has no index type (sheet 101)",
    r"\bV1MODEL_METER_COLOR_": "there are no colour constants (sheet 101)",
    rf"\bregister\s*<\s*{_TYPE}\s*,": "a register has no index type (sheet 102)",
    r"\b(?:log_msg|assert|assume)\s*\(": "there is no such extern (sheet 104)",
    r":\s*optional\b": "there is no optional match (sheet 105)",
    rf"\bextern\s+(?:(?!void){_TYPE}\s+\w+\s*\(|void\s+\w+\s*\(\s*[^)\s])": (
        "an extern has no parameters and no result (sheet 111)"
    ),
    r"\bheader_union\b|\.advance\s*\(": "unions and advance are unconfirmed (sheet 120)",
    r"\blookahead\s*<\s*(?!bit\b)": "lookahead takes no header type (sheet 121)",
    r"(?<![=\s])\s*\bNoAction\s*\(": "NoAction is called outside a table (sheet 125)",
    r"@atomic\b|\breglocked\b": "this is ignored (sheet 126)",
    r"\w\s*\((?:[^(){};]*,)?\s*\w+\s*=(?!=)": "named arguments are too new (sheet 131)",
    r"[=(,]\s*\{\s*\w+\s*=(?!=)[^;{}]*\}": "named initialisers are too new (sheet 131)",
    r"\benum\s+(?:bit|int)\b": "an enum with a width is too new (sheet 131)",
    rf"(?:^|[;}}])\s*type\s+{_TYPE}\s+\w+\s*;": "`type` is too new (sheet 131)",
    r"(?:^|[;}])\s*(?:void|bool|bit<\w+>|\w+_t)\s+\w+\s*\([^)]*\)\s*\{": (
        "functions are too new (sheet 131)"
    ),
    r"\bswitch\s*\((?![^{]*\.action_run)": "a switch on a value is too new (sheet 131)",
    r"\bfor\s*\(": "loops are too new (sheet 131)",
}


def preprocess(source: Path, defines: Sequence[str]) -> str:
    """The program's own text, as the SDK's compiler would see it."""
    with tempfile.TemporaryDirectory() as folder:
        for name in "core.p4", "v1model.p4":
            Path(folder, name).touch()
        command = ["gcc", "-E", "-P", "-undef", "-nostdinc", "-xassembler-with-cpp", f"-I{folder}"]
        command += [*(f"-D{define}" for define in defines), str(source)]
        return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout


def source_faults(text: str) -> Iterator[str]:
    """`text` is preprocessed."""
    text = re.sub(r'"[^"]*"', '""', text)

    def fault(cause: str, found: re.Match[str]) -> str:
        end = found.end() - 1
        return f"{cause}: {text[text.rfind(chr(10), 0, end) + 1 :].partition(chr(10))[0].strip()}"

    for pattern, cause in _FORBIDDEN.items():
        yield from (fault(cause, found) for found in re.finditer(pattern, text))
    for name in set(re.findall(r"\bstandard_metadata_t\s+(\w+)", text)):
        for found in re.finditer(rf"(?<![\w.]){name}\.(\w+)", text):
            if found[1] not in STANDARD_METADATA:
                yield fault(f"there is no standard metadata {found[1]} (sheet 107)", found)
    for found in re.finditer(r"\.isValid\s*\(", text):
        statement = re.split(r"[;{}]", text[: found.start()])[-1]
        if not re.match(r"\s*(?:(?:else\s+)?if|(?:verify|update)_checksum\w*)\s*\(", statement):
            yield fault("isValid works only in an if or a checksum (sheet 124, 125)", found)
    for found in re.finditer(r"\.result\.\w+(?:\[[^]]*\])?\s*=(?!=)", text):
        yield fault("p4c would take this value for the extern's result", found)


def program_faults(program: Json) -> Iterator[str]:
    """`program` is p4c's output for any target, since these limits concern what all share."""
    for action in program["actions"]:
        words = sum(-(-each["bitwidth"] // 32) for each in action["runtime_data"])
        if words > ACTION_WORDS:
            yield f"{action['name']} has {words} words of data, of {ACTION_WORDS} (sheet 115)"
    for instance in EXTERN_HEADERS:
        start = 0
        for name, width in fields(program, instance):
            if start % 32 + width > 32:
                yield f"{instance}.{name} crosses a word, so the SDK would split it (sheet 156)"
            start += width
        if instance == "host" and start > 8 * HEADROOM_BYTES:
            yield f"the host header is longer than the {HEADROOM_BYTES} bytes of room (sheet 89)"


def parsed_words(program: Json) -> int:
    """An estimate of the local memory that headers and metadata take (sheet 117).

    `program` must be the card's form, so this one needs p4c.
    """
    types = {kind["name"]: kind for kind in program["header_types"]}
    bits = [sum(STANDARD_METADATA.values()), len(program["headers"])]
    for header in program["headers"]:
        if header["name"] != "standard_metadata":
            fixed = sum(width for _, width in fields(program, header["name"]))
            bits.append(max(fixed, 8 * types[header["header_type"]].get("max_length", 0)))
    return sum(-(-count // 32) for count in bits)
