"""ET Open goes through `weir compile` unedited."""

import re
from pathlib import Path

from tests.support.rule_sets import et_open_lines


def test_all_but_one_rule_in_200_load(shared, et_open_report):
    assert et_open_report["rules"] == len(et_open_lines(shared))
    assert et_open_report["loaded"] >= 0.995 * et_open_report["rules"]
    assert et_open_report["loaded"] + len(et_open_report["refused"]) == et_open_report["rules"]


def test_each_refusal_names_its_rule_and_a_word_of_it(shared, et_open_report):
    lines, refused = et_open_lines(shared), et_open_report["refused"]
    assert len({refusal["sid"] for refusal in refused}) == len(refused)
    for refusal in refused:
        line = lines[refusal["sid"]]
        assert (Path(refusal["file"]).name, refusal["line"]) == (line.file_name, line.number)
        assert words(refusal["reason"]) & syntax_words(line.text.decode("latin-1")), refusal


def words(text):
    return set(re.findall(r"\w[\w.-]*\w", text))


def syntax_words(rule):
    return words(re.sub(r'"(?:\\.|[^"\\])*"|(?:reference|metadata):[^;]*', "", rule))
