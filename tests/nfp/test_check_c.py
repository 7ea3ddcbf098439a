"""The check of Micro-C rejects what it should. `make test` runs it on the real sources."""

import pytest

from targets.nfp import check_c
from targets.nfp.sources import STAND_IN_SDK

PRELUDE = "#include <nfp/mem_bulk.h>\n#include <nfp/cls.h>\n"
ENTRY = "uint32_t entry(__mem40 uint32_t *far, __lmem uint32_t *near, uint32_t n)"


def check(folder, body, before=""):
    unit = folder / "unit.c"
    unit.write_text(f"{PRELUDE}{before}\n{ENTRY}\n{{\n{body}\nreturn *far + *near + n;\n}}\n")
    flags = [f"-I{STAND_IN_SDK}"]
    check_c.check_source(unit, flags)
    return check_c.measure(unit, flags, "entry", {"listed"}, check_c.sdk_names())


def test_what_is_allowed(tmp_path):
    body = """__xread uint32_t in[2]; __xwrite uint32_t out; SIGNAL done;
        mem_read32(in, far, sizeof in); out = in[0] + in[2 - 1] + listed[n];
        __mem_write32(&out, far, sizeof out, 4, ctx_swap, &done);"""
    measures = check(tmp_path, body, "__emem __export uint32_t listed[3];")
    assert measures.instructions > 10
    assert measures.data == {"listed": 12}


@pytest.mark.parametrize(
    ("before", "body", "complaint"),
    [
        ("", "n++; int late = 1; n += late;", "mixed declarations"),
        ("", "uint32_t some[n]; some[0] = 1; n = some[0];", "variable length"),
        ("", "n = (uint32_t)(n * 1.5);", "floats"),
        ("", "float half = 0; (void)half;", "floating point"),
        ("int some(int count, ...);", "", "variable arguments"),
        ("typedef int (*step)(void);", "", "function pointer"),
        ("typedef int step(void); int go(step *it) { return it(); }", "", "through a pointer"),
        ("int f(int n) { return n < 2 ? n : f(n - 1) * f(n - 2) - n; }", "", "f is recursive"),
        ("void *malloc(size_t);", "n = malloc(n) != 0;", "malloc is used"),
        ("", "n = (uint32_t)(((uint64_t)*far << 32) / n);", "wide division"),
        ("uint32_t total;", "total++;", "total is a global"),
        ("static const char table[] = {3, 1, 4, 1, 5};", "n = table[n];", "table is a global"),
        ("", "far = near;", "address space"),
        ("", "__xread uint32_t in; cls_read(&in, far, 4);", "address space"),
        ("", "n = (uint32_t)far;", "cast to smaller integer"),
        ("", "__xread uint32_t in[8]; mem_read32(in, far, n);", "not an integer constant"),
        ("", "__xread uint32_t in[2]; mem_read32(in, far, 8); n = in[n];", "by a variable"),
        ("", "__xread uint32_t in[2]; in[0] = 1; n = in[0];", "is written"),
        ("", "__xwrite uint32_t out = n; n = out + 1;", "read back"),
        ("", "__xwrite uint32_t out[1]; out[0] = 1; out[0] |= n; n = *out;", "read back"),
    ],
)
def test_what_is_not(before, body, complaint, tmp_path):
    with pytest.raises(check_c.BrokenRuleError, match=complaint):
        check(tmp_path, body, before)


def test_pointers_that_are_wider_on_the_card_are_counted(tmp_path):
    unit = tmp_path / "unit.c"
    unit.write_text(
        f"""{PRELUDE}typedef __mem40 uint32_t *far;
        struct inner {{ far one; __lmem uint32_t *near; }};
        struct outer {{ struct inner inner; const __mem40 void *three[3]; uint32_t n; }} it;"""
    )
    assert check_c.wide_pointers(unit, [f"-I{STAND_IN_SDK}"], "outer") == 4
