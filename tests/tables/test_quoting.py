"""Every way of quoting gives each row back, or a refusal. Never other rows."""

import csv
import io
import logging
import random

import pandas as pd
import pytest

from tests.tables.helpers import ABC, EXPORTS, SAD, essays, grid
from wassa_tf.errors import InputError

WORDS = ["I felt sad", "it's", "no", "3", "1,000", "café", "why?", "C:\\tmp", "14"]
MARKS = [" ", " ", ", ", ",", "; ", ";", "|", "\t", '"', ' "', '" ', '", ', "\n", "\r\n", "\n\n"]


def with_csv_module(quoting):
    def write(row, separator):
        line = io.StringIO()
        csv.writer(line, delimiter=separator, quoting=quoting).writerow(row)
        return line.getvalue()

    return write


def backslashed(row, separator):
    escaped = [cell.replace("\\", "\\\\").replace('"', '\\"') for cell in row]
    return separator.join(cell if cell.isdigit() else f'"{cell}"' for cell in escaped) + "\n"


def unquoted(row, separator):
    return separator.join(row) + "\n"


STYLES = {
    "minimal": with_csv_module(csv.QUOTE_MINIMAL),
    "all": with_csv_module(csv.QUOTE_ALL),
    "backslashed": backslashed,
    "unquoted": unquoted,
}


def random_table(rng, style, separator):
    words, marks = WORDS, MARKS
    if style == "backslashed":  # with no quote in a file, nothing shows that it is escaped
        words = [word for word in WORDS if "\\" not in word]
    if style == "unquoted":  # such a file cannot hold its separator or a line break
        words = [word for word in WORDS if separator not in word]
        marks = [mark for mark in MARKS if separator not in mark and "\n" not in mark]

    def essay():
        parts = [rng.choice(words) + rng.choice(marks) for _ in range(rng.randrange(6))]
        # Unquoted, an essay wholly in quotes is the same bytes as a quoted one.
        opening = rng.choice(["", "", '"'])
        ending = "" if opening and style == "unquoted" else rng.choice(["", "", '"'])
        return f"{opening}So {''.join(parts)}sad{ending}"

    names = rng.choice([["id", "essay"], ["pid", "Q4", "age"], ["Q4", "n"], ["n", "Q4", "Q5"]])
    rows = [
        [essay() if name in ("essay", "Q4", "Q5") else str(row + 1) for name in names]
        for row in range(rng.choice([1, 2, 3, 8, 70]))
    ]
    return [names, *rows]


@pytest.mark.parametrize("style", STYLES)
def test_every_row_comes_back_or_the_file_is_refused(saved, style):
    rng, refused, tables = random.Random(style), 0, 60
    for _ in range(tables):
        separator = rng.choice(",;\t|")
        table = random_table(rng, style, separator)
        text = "".join(STYLES[style](row, separator) for row in table)
        try:
            assert grid(saved(text)) == table, text
        except InputError:
            refused += 1
    assert refused <= (tables / 5 if style == "unquoted" else 0)


BREAKS = ["\n", "\r\n", "\r", "\n\n", "\r\n\r\n", "\u2028", "\x85", "\x0b", "\x0c"]
PIECES = [*WORDS, *MARKS, *BREAKS, *BREAKS, '\\"', "\\", '""', "'", "2,1,", "3;2;", "text", SAD]
OTHER_COLUMNS = {
    "id": lambda rng, row: rng.choice(["{}", "P{:03}"]).format(row + 1),
    "condition": lambda rng, row: rng.choice(["1", "text", "video"]),
    "rating": lambda rng, row: rng.choice(["5", "3,5", "4.5", ""]),
    "Age, in years": lambda rng, row: str(rng.randrange(18, 80)),
    "Unsure; why?": lambda rng, row: rng.choice(["", "", "no"]),
}


def valid_table(rng):
    names = rng.sample(sorted(OTHER_COLUMNS), rng.randrange(5))
    names.insert(rng.randint(0, len(names)), rng.choice(["essay", "answer", "Q4"]))

    def cell(name, row):
        if name in OTHER_COLUMNS:
            return OTHER_COLUMNS[name](rng, row)
        pieces = [*rng.choices(PIECES, k=rng.choice([0, 3, 10, 150])), SAD]
        rng.shuffle(pieces)
        # Unquoted at the end of a row, a last carriage return is the same bytes as a line end.
        return "".join(pieces).rstrip("\r")

    return [
        names,
        *([cell(name, row) for name in names] for row in range(rng.choice([1, 2, 3, 9, 70]))),
    ]


def write_with_csv(table, path, **options):
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, **options).writerows(table)


def write_with_pandas(table, path, delimiter, **options):
    pd.DataFrame(table[1:], columns=table[0]).to_csv(path, sep=delimiter, index=False, **options)


@pytest.mark.parametrize("write", [write_with_csv, write_with_pandas])
@pytest.mark.parametrize("separator", ",;")
def test_a_valid_csv_gives_every_row_and_is_never_refused(tmp_path, write, separator):
    rng, path = random.Random(write.__name__ + separator), tmp_path / "a.csv"
    for _ in range(100):
        table = valid_table(rng)
        quoting = rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
        ending = rng.choice(["\n", "\r\n"])
        write(table, path, delimiter=separator, quoting=quoting, lineterminator=ending)
        assert grid(path) == table, path.read_bytes()


def test_backslashed_quotes_in_answers_of_several_lines():
    names, *rows = grid(EXPORTS / "backslash-multiline.csv")
    assert (len(names), len(rows)) == (5, 7)
    assert [row[3] for row in rows[:3]] == ABC
    assert rows[5][3].startswith('They call it "bad luck". I do not agree.\nSomebody')


def test_the_first_backslashed_quote_may_come_late(saved):
    path = saved("id,essay\n" + f'1,"{SAD}"\n' * 100 + '2,"a \\"test\\", or\n\\\\"\n')
    assert essays(path)[-2:] == [SAD, 'a "test", or\n\\']


def test_a_fault_in_a_backslashed_file_is_named_by_its_own_line(saved):
    with pytest.raises(InputError, match="line 4 has 3 cell"):
        grid(saved('id,essay\n1,"a \\"b\\", c"\n2,"d"\n3,"e",f\n'))


def test_two_stray_quotes_stay_text(caplog):
    with caplog.at_level(logging.INFO, "wassa_tf"):
        assert essays(EXPORTS / "two-stray-quotes.tsv") == [
            '"It is over, he told them, and I felt sick.',
            *ABC[:2],
            'The water in our kitchen stood at 14"',
            ABC[2],
        ]
    assert "stray quotes in two-stray-quotes.tsv, from line 2" in caplog.text


@pytest.mark.parametrize("separator", "\t,;")
@pytest.mark.parametrize("before", [0, 100])
def test_stray_quotes_are_repaired_in_a_tsv_and_in_an_invalid_csv(saved, separator, before):
    texts = [*[SAD] * before, '"It is over', SAD, 'It stood at 14"', SAD]
    texts += ['"No" I said'] * (separator != "\t")
    lines = [f"P{number}{separator}{text}\n" for number, text in enumerate(texts)]
    assert essays(saved(f"id{separator}essay\n" + "".join(lines))) == texts


@pytest.mark.parametrize("between", [[], [SAD]])
def test_stray_quotes_in_a_table_with_no_ids(saved, between):
    texts = ['"It is over', *between, 'It stood at 14"']
    assert essays(saved("text\tlabel\n" + "".join(f"{it}\tsad\n" for it in texts))) == texts


def test_lines_like_rows_are_one_answer_in_a_valid_csv_and_ambiguous_in_a_tsv(saved):
    text = 'id,essay\n1,"sad, so sad"\n2,"It is over\n3,ok\n4,at 14"\n'
    assert essays(saved(text)) == ["sad, so sad", "It is over\n3,ok\n4,at 14"]
    with pytest.raises(InputError, match=r"line 3 .* one answer or several"):
        grid(saved(text.replace(",", "\t")))


@pytest.mark.parametrize(
    "essay", ["Deaths:\n1,000 people", "First\n2, it is far", "Why:\n1, it is far\n2, it is over"]
)
def test_an_answer_whose_lines_start_with_numbers_stays_whole(saved, essay):
    assert essays(saved(f'id,essay\n1,"{essay}"\n2,ok\n')) == [essay, "ok"]


def test_one_column_is_never_a_silent_fallback(saved, caplog):
    with caplog.at_level(logging.INFO, "wassa_tf"):
        grid(saved("Q4\nSad, so sad.\nFine, I guess.\n"))
    assert "as one column, headed 'Q4'" in caplog.text
    for above in ("", "Study 2\n"):
        with pytest.raises(InputError, match="has 4 cell"):
            grid(saved(f"{above}pid,Q4\n1,sad, so sad, really\n2,bad, too bad\n"))


def test_row_names_from_r(saved):
    names, *rows = grid(EXPORTS / "r-write-table.txt")
    assert names == ["Unnamed: 0", "id", "essay"]
    assert rows == [["1", "007", ABC[0]], ["2", "008", ABC[1]], ["3", "009", ABC[2]]]
    assert grid(saved(f'"id"\t"essay"\n"1"\t7\t"{SAD}"\n', "a.txt"))[1] == ["1", "7", SAD]
    assert essays(saved(f'"x"\n"1" "{SAD}"\n', "a.txt")) == [SAD]
    with pytest.raises(InputError, match="R's row names"):
        grid(saved(f"id\tessay\n1\t7\t{SAD}\n"))
