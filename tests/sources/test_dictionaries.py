import pytest

from garim import DetectorError
from garim.sources.dictionaries import read_names


def names(tmp_path, text):
    file = tmp_path / "names.txt"
    file.write_text(text, "utf-8")
    return list(read_names(file))


def test_a_comma_may_stand_inside_one_name(tmp_path):
    assert names(tmp_path, 'Doe, Jane\r\n"Roe, Ann",\r\n김하늘;') == [
        "Doe, Jane",
        "Roe, Ann",
        "김하늘",
    ]


@pytest.mark.parametrize("line", ["김하늘, 박도윤", "김하늘,VIP", "Jane Doe, 1990", "1|김하늘"])
def test_a_line_of_several_columns_is_refused_and_not_taken_for_one_name(tmp_path, line):
    with pytest.raises(DetectorError, match="line 2 has several columns"):
        names(tmp_path, f"이서준\n{line}\n")
