"""Whatever a policy or a block list holds, it compiles or is refused with its file's name."""

from pathlib import Path

from hypothesis import given

from control_plane.p4_entries import encode_entries
from control_plane.policy.compiler import compile_policy
from control_plane.policy.loading import load_policy
from control_plane.policy.model import PolicyError
from tests.support.mutation import mutations, seeded

EXAMPLES = Path(__file__).parents[2] / "examples"
POLICIES = [
    "".join(line for line in path.read_text().splitlines(keepends=True) if "# " not in line)
    for path in (EXAMPLES / f"{name}.yaml" for name in ("redis", "security", "telemetry"))
]
TAGGED = "block: &a {addresses: [!!str 1.1.1.1], files: []}\nselect: [{<<: *a}, ? x : *a]"


def check(files):
    try:
        policy = load_policy(Path("policy"), lambda path: files.get(path.name, "").encode())
        entries = [entry for entry, _ in compile_policy(policy, [], None).entries]
    except PolicyError as error:
        assert str(error).startswith(("policy:", "list:"))
    else:
        assert encode_entries(entries)


@seeded(200)
@given(mutations([*POLICIES, TAGGED]))
def test_a_damaged_policy(text):
    check({"policy": text})


@seeded(100)
@given(mutations(["# Note\n192.0.2.0/24 ; SBL1\n2001:db8::/32\n10.0.0.1\n"]))
def test_a_damaged_block_list(text):
    check({"policy": "block: {files: [list]}", "list": text})
