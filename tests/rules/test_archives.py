import bz2
import gzip
import io
import lzma
import tarfile
import zipfile

import pytest

from dfa_compiler.model import CompileError, SourceFile
from dfa_compiler.rules import limits, load_rules, read_sources

RULE = b"alert tcp any any -> any any (classtype:mine; sid:%d;)\n"
PUBLISHED = {
    "./rules/b.rules": RULE % 1,
    "rules/deeper/a.rules": RULE % 2 + b"nonsense\n",
    "rules/._b.rules": b"\0",
    "rules/sid-msg.map": b"1 || one\n",
    "etc/classification.config": b"config classification: mine,My own,1\n",
    "../../outside.rules": RULE % 3,
}


def tar_of(files):
    data = io.BytesIO()
    with tarfile.open(fileobj=data, mode="w") as tar:
        for name, content in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            tar.addfile(member, io.BytesIO(content))
        link = tarfile.TarInfo("rules/link.rules")
        link.type, link.linkname = tarfile.SYMTYPE, "b.rules"
        tar.addfile(link)
    return data.getvalue()


@pytest.fixture
def read(tmp_path):
    def read(data):
        path = tmp_path / "a/b/set"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)
        return read_sources([path])

    return read


@pytest.mark.parametrize("compress", [bytes, gzip.compress, bz2.compress, lzma.compress])
def test_an_archive_loads_like_a_folder_and_leaves_no_file(read, tmp_path, compress):
    loaded = load_rules(read(compress(tar_of(PUBLISHED))), {})
    assert [(rule.sid, rule.category) for rule in loaded.rules] == [
        (sid, "My own") for sid in (1, 2, 3)
    ]
    (refused,) = loaded.refused
    assert (refused.file, refused.line) == (f"{tmp_path}/a/b/set/rules/deeper/a.rules", 2)
    assert [path.name for path in tmp_path.rglob("*") if path.is_file()] == ["set"]


def test_one_compressed_file(read):
    assert [source.data for source in read(gzip.compress(RULE % 1))] == [RULE % 1]


def test_an_archive_that_is_cut_never_loads_in_part(read):
    whole = tar_of({"a.rules": RULE % 1, "b.rules": RULE % 2})
    packed = gzip.compress(whole)
    cuts = [whole[:size] for size in range(300, 2600, 106)] + [whole[:1024]]
    for data in cuts + [packed[:size] for size in range(2, len(packed), 7)]:
        with pytest.raises(CompileError, match=r"cut short|damaged"):
            read(data)


def test_archives_that_give_no_rules(read):
    with pytest.raises(CompileError, match=r"holds no \*\.rules"):
        read(tar_of({"README": b"text"}))
    with pytest.raises(CompileError, match="is damaged"):
        read(gzip.compress(RULE % 1)[:-8] + bytes(8))
    zipped = io.BytesIO()
    with zipfile.ZipFile(zipped, "w") as archive:
        archive.writestr("a.rules", RULE % 1)
    with pytest.raises(CompileError, match="is a zip archive"):
        read(zipped.getvalue())


@pytest.mark.parametrize(
    ("limit", "value", "data", "cause"),
    [
        ("SOURCE_BYTES", 1 << 20, gzip.compress(bytes(1 << 20)) * 1000, "more than 1 MiB"),
        ("LINES", 10, b"\r" * 11, "more than 10 lines"),
        ("ARCHIVE_MEMBERS", 3, tar_of(PUBLISHED), "more than 3 files"),
    ],
    ids=["bytes", "lines", "members"],
)
def test_limits_on_files(read, monkeypatch, limit, value, data, cause):
    monkeypatch.setattr(limits, limit, value)
    with pytest.raises(CompileError, match=cause):
        read(data)


def test_the_limit_on_rules_counts_all_files(monkeypatch):
    monkeypatch.setattr(limits, "RULES", 2)
    sources = [SourceFile(f"{sid}.rules", RULE % sid) for sid in (1, 2, 3)]
    assert load_rules(sources[:2], {}).total == 2
    with pytest.raises(CompileError, match=r"3\.rules: there are more than 2 rules"):
        load_rules(sources, {})
