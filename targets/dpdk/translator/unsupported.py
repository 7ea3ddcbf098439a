"""Refusal of what lies outside the translator's subset."""

from p4src.c_headers import Json

MAX_WIDTH = 128

_SECTIONS = {
    "header_unions": "header union",
    "header_union_stacks": "header union stack",
    "parse_vsets": "parser value set",
    "extern_instances": "extern object",
}


class UnsupportedError(Exception):
    def __init__(self, construct: str, name: object) -> None:
        super().__init__(f"unsupported {construct}: {name}")


def check_width(name: str, width: int) -> None:
    if not 0 < width <= MAX_WIDTH:
        raise UnsupportedError(f"width of {width} bits", name)


def check_sections(program: Json) -> None:
    version = program["__meta__"]["version"]
    if version[0] != 2:
        raise UnsupportedError("JSON format version", version)
    for section, construct in _SECTIONS.items():
        for item in program.get(section, []):
            raise UnsupportedError(construct, item["name"])
    controls = [pipeline["name"] for pipeline in program["pipelines"]]
    if controls != ["ingress", "egress"] or len(program["parsers"]) != 1:
        raise UnsupportedError("architecture", "only v1model is translated")
    for pipeline in program["pipelines"]:
        for profile in pipeline.get("action_profiles", []):
            raise UnsupportedError("action profile", profile["name"])
