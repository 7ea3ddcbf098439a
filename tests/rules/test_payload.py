import pytest

from dfa_compiler.model import (
    Arithmetic,
    ByteExtract,
    ByteJump,
    ByteMath,
    ByteTest,
    Comparison,
    CompileError,
    Content,
    IsDataAt,
    JumpOrigin,
    Number,
    Pcre,
    PcreOption,
    Variable,
)
from dfa_compiler.rules import libpcre2

A = Content(b"a")


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        (r'content:"a|0d 0A|b|3b3B|";', Content(b"a\r\nb;;")),
        (r'content:"\"\;\:\\";', Content(b'";:\\')),
        ('content:" (a), #b: ";', Content(b" (a), #b: ")),
        ('content:"é";', Content(b"\xc3\xa9")),
        ('Content : ! "a" ; NoCase;', Content(b"a", nocase=True, negated=True)),
        ('content:"ab"; depth:2; offset:10;', Content(b"ab", start=10, span=2)),
        ('content:"a"; offset:0x10; depth:010;', Content(b"a", start=16, span=8)),
        ('content:"a"; distance:-3; within:9;', Content(b"a", relative=True, start=-3, span=9)),
        ('content:"a"; within:1;', Content(b"a", relative=True, span=1)),
        ('content:"abc"; startswith; endswith;', Content(b"abc", span=3, ends_with=True)),
        ('content:"a"; rawbytes; prefilter;', A),
        ('content:"a"; fast_pattern;', Content(b"a", fast_pattern=True)),
        ('content:"a"; fast_pattern:only;', Content(b"a", fast_pattern=True)),
        ('content:"abc"; fast_pattern:1,2;', Content(b"abc", fast_pattern=True)),
        ('content:!"a"; fast_pattern;', Content(b"a", negated=True)),
        ('content:"a"; isdataat:!1,relative;', Content(b"a", ends_with=True)),
        (r'pcre:"/a\/b\;/";', Pcre(rb"a\/b\;")),
        ('pcre:!"/a/b/iBO";', Pcre(b"a/b", PcreOption.CASELESS, negated=True)),
        ('pcre:"/a/ismxAEG";', Pcre(b"a", PcreOption(127))),
        ('pcre:"m#a/#s";', Pcre(b"a/", PcreOption.DOTALL)),
        ('pcre:"/overflow:/";', Pcre(b"overflow:")),
        ('pcre:"/(a)(b)/i, flow:x,pkt:y";', Pcre(b"(a)(b)", PcreOption.CASELESS)),
        ("isdataat:5;", IsDataAt(5)),
        ("isdataat:!1,relative;", IsDataAt(1, negated=True, relative=True)),
        ("byte_test:2,>,0x10,4;", ByteTest(Number(2, 4), Comparison.GREATER, 16)),
        ("byte_test:1,!,010,0;", ByteTest(Number(1, 0), Comparison.EQUAL, 8, negated=True)),
        (
            "byte_test:4, !&, 1, -4, relative, little, bitmask 0xF0;",
            ByteTest(Number(4, -4, True, True), Comparison.AND, 1, negated=True, bitmask=0xF0),
        ),
        ("byte_test:9,^,1,0,string;", ByteTest(Number(9, 0, base=0), Comparison.XOR, 1)),
        (
            "byte_test:3,<=,1,0,string,hex;",
            ByteTest(Number(3, 0, base=16), Comparison.LESS_OR_EQUAL, 1),
        ),
        (
            "byte_jump:4,1,align,multiplier 2,from_beginning,bitmask 3;",
            ByteJump(Number(4, 1), 2, 4, origin=JumpOrigin.BEGINNING, bitmask=3),
        ),
        (
            "byte_jump:0,0,from_end,post_offset -8;",
            ByteJump(Number(0, 0), post_offset=-8, origin=JumpOrigin.END),
        ),
        (
            "byte_extract:2,0,n,string,multiplier 3,align 2;",
            ByteExtract(Number(2, 0, base=10), slot=0, multiplier=3, align=2),
        ),
        (
            "byte_math:bytes 2,offset 1,oper <<,rvalue 3,result n,endian little,bitmask 0x7;",
            ByteMath(Number(2, 1, little_endian=True), Arithmetic.SHIFT_LEFT, 3, 0, bitmask=7),
        ),
        (
            "byte_math:result n,oper /,rvalue 2,bytes 3,offset 0,relative,string oct;",
            ByteMath(Number(3, 0, relative=True, base=8), Arithmetic.DIVIDE, 2, 0),
        ),
    ],
)
def test_one_test(parse, options, expected):
    assert parse(options).payload == (expected,)


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ('content:"a"; pcre:"/b/R";', (A, Pcre(b"b", relative=True))),
        ('content:"a"; pcre:"/b/"; nocase;', (Content(b"a", nocase=True), Pcre(b"b"))),
        ('content:"a"; isdataat:!2,relative;', (A, IsDataAt(2, negated=True, relative=True))),
        (
            'content:"a"; pcre:"/b/"; isdataat:!1,relative;',
            (A, Pcre(b"b"), IsDataAt(1, negated=True, relative=True)),
        ),
        (
            'content:"a"; depth:1; content:"b"; distance:0;',
            (Content(b"a", span=1), Content(b"b", relative=True, start=0)),
        ),
    ],
)
def test_several_tests(parse, options, expected):
    assert parse(options).payload == expected


def test_a_name_means_its_latest_definition(parse):
    first, second = Variable(0), Variable(1)
    assert parse(
        'byte_extract:1,0,n; content:"a"; distance:n; within:n;'
        "byte_math:bytes 1,offset 0,oper +,rvalue n,result n; byte_test:n,=,n,n; isdataat:n;"
    ).payload[1:] == (
        Content(b"a", relative=True, start=first, span=first),
        ByteMath(Number(1, 0), Arithmetic.ADD, first, slot=1),
        ByteTest(Number(second, second), Comparison.EQUAL, second),
        IsDataAt(second),
    )


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ('content:"";', "between 1 and 65,535 bytes"),
        ("content:abc;", "expected text in double quotes"),
        ("content:\u201cabc\u201d;", "curly quotes"),
        ('content:"a" nocase;', "a ';' is missing"),
        ('content:"a;b";', "a ';' in quotes needs a backslash"),
        ('content:"a"b";', "a quote inside the pattern"),
        (r'content:"a\n";', "a backslash can escape only"),
        ('content:"a|41";', "'|' is not closed"),
        ('content:"|4|";', "'4' is not pairs of hexadecimal digits"),
        ('content:"a",nocas;', "'nocas' is not supported"),
        ("nocase;", "nocase: needs a content before it"),
        ('content:"a"; nocase:1;', "nocase takes no value"),
        ('content:"a"; depth;', "depth: expected a number, found nothing"),
        ('content:"abc"; depth:2;', "depth: 2 is less than the 3 bytes"),
        ('content:"abc"; within:2;', "within: 2 is less than the 3 bytes"),
        ('content:"a"; offset:-1;', "-1 is not between 0 and 65535"),
        ('content:"a"; offset:09;', "not an octal number"),
        ('content:"a"; depth:1; depth:2;', "given twice"),
        ('content:"a"; offset:1; within:5;', "within: cannot be mixed with offset"),
        ('content:"a"; startswith; offset:1;', "offset: cannot be mixed with startswith"),
        ('content:"a"; depth:n;', "no earlier byte_extract or byte_math defines 'n'"),
        ('content:"a"; fast_pattern; content:"b"; fast_pattern;', "only one content"),
        ('content:"a"; fast_pattern:1,1;', "past the end"),
        ('content:"a"; fast_pattern:yes;', "expected 'only'"),
        ('content:"abc"; offset:2; dsize:<5;', "needs 5 bytes, but dsize allows 4"),
        ('pcre:"a";', 'expected "/PATTERN/FLAGS"'),
        ('pcre:"/(a/";', "missing closing parenthesis at offset 2"),
        ('pcre:"/a/g";', "unknown flag 'g'"),
        ('pcre:"/a/R";', "needs a match before it"),
        ("byte_test:1,=,1;", "expected BYTES,OPERATOR,VALUE,OFFSET"),
        ("byte_test:9,=,1,0;", "9 is not between 1 and 8"),
        ("byte_test:1,~,1,0;", "found '~'"),
        ("byte_test:1,=,1,0,dce;", "'dce' is not supported"),
        ("byte_test:1,=,1,0,hex;", "hex needs string"),
        ("byte_jump:1,0,big,little;", "big cannot be mixed with little"),
        ("byte_jump:1,0,align 4;", "align takes no value"),
        ("byte_extract:1,0,n,align 3;", "expected one of 2, 4"),
        ("byte_extract:1,0,9;", "must start with a letter"),
        ("byte_math:bytes 1,offset 0,oper +,rvalue 1;", "result is missing"),
        ("byte_math:bytes 1,offset 0,oper +,rvalue n,result n;", "defines 'n'"),
        ("byte_extract:1,0,n;" * 17, "at most 16 variables"),
        ('content:"a";' * 256, "more than 255 payload tests"),
    ],
    ids=lambda text: text[:40],
)
def test_refused(refusal, options, cause):
    assert cause in refusal(options)


def test_a_missing_library_is_named_with_its_package(parse, monkeypatch):
    monkeypatch.setattr(libpcre2, "_LIBRARY", "libabsent.so")
    libpcre2._library.cache_clear()
    with pytest.raises(CompileError, match="libpcre2-8-0"):
        parse('pcre:"/a/";')
