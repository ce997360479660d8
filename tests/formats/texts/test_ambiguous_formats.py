"""Layouts that a glance would misread: each gives the clean file's score, or says why it may not."""

import json

import pytest

import goldline

GOLD = ["the cat sat down", "a dog ran off", "we like the rain", "she reads old books", "they all went home"]
#: One insertion for every four words.
OUTPUT = [f"{text} x" for text in GOLD]


def laid_out(texts, row, top=""):
    return top + "".join(row.format(n=n, text=text) + "\n" for n, text in enumerate(texts, 1))


@pytest.fixture
def run(write):
    def run(gold, output, suffix, **options):
        files = write(f"gold{suffix}", gold), write(f"out{suffix}", output)
        report = goldline.score("transcription", files[0], {"out": files[1]}, resamples=0, **options)
        doubts = [notice.message for notice in report.warnings if notice.code == "ambiguous-format"]
        return report.systems[0].scores["wer"].value, " ".join(doubts)

    return run


@pytest.mark.parametrize(
    ("suffix", "top", "row"),
    [
        (".csv", "", "AB001-000{n}|{text}"),
        (".csv", "id|text\n", "AB001-000{n}|{text}"),
        (".csv", ",0\n", "{n},{text}"),
        (".csv", '"","x"\n', '"{n}","{text}"'),
        (".txt", "Utterance ID\tSpoken words\n", "a_{n}\t{text}"),
        (".txt", "", "/data/clips/a{n}.wav {text}"),
        (".txt", "", "./clips/a{n}.wav|{text}"),
        (".txt", "", "Recording ({n}).WAV\t{text}"),
        (".txt", "", "-xQ{n}zr_00{n} {text}"),
        (".txt", "", "हिंदी_00{n} {text}"),
        (".txt", "", "\ufeffu_00{n} {text}"),
    ],
)
def test_ids_are_not_scored(run, suffix, top, row):
    assert run(laid_out(GOLD, row, top), laid_out(OUTPUT, row, top), suffix) == (25, "")


@pytest.mark.parametrize(("suffix", "mark"), [(".csv", ";"), (".tsv", "\t"), (".txt", "|")])
def test_a_header_in_another_language_above_ids(run, suffix, mark):
    gold, output = (laid_out(texts, f"{{n}}{mark}{{text}}", f"Nr{mark}Satz\n") for texts in (GOLD, OUTPUT))
    value, doubts = run(gold, output, suffix)
    assert value == 25
    assert "taken for a header" in doubts


def test_a_gold_id_without_a_digit_is_no_header_in_the_output(run):
    rows = [f"intro\t{texts[0]}\n" + laid_out(texts[1:], "u{n}\t{text}") for texts in (GOLD, OUTPUT)]
    assert run("id\ttext\n" + rows[0], rows[1], ".tsv") == (25, "")


def test_a_json_list_under_any_name(run):
    assert run(json.dumps(GOLD, indent=1), json.dumps(OUTPUT), ".txt") == (25, "")


def test_cells_that_excel_quoted_for_their_commas(run):
    assert (
        run('u1\t"yes, sir"\nu2\t"no, sir"\nu3\tgo\n', "u1\tyes, sir\nu2\tno, sir\nu3\tgo\n", ".tsv")[0] == 0
    )


@pytest.mark.parametrize(
    ("suffix", "top", "row", "said"),
    [
        (".txt", "", "utt_00{n}: {text}", "seem to hold ids"),
        (".txt", "", '( arctic_a000{n} "{text}" )', "seem to hold ids"),
        (".txt", "", "{text} (a_000{n} 0.93)", "seem to hold ids"),
        (".csv", "", "utt_00{n} {text}", "seem to hold ids"),
        (".txt", "My test set\nSaved today\n", "utt_00{n}\t{text}", "seem to hold ids"),
        (".csv", "Yoruba\n", "{text}", "If it is a header"),
        (".txt", "Transcript\n", "{text}", "opens with 'Transcript'"),
        (".txt", "", '"{text} ""a"""', "quotes doubled"),
    ],
)
def test_what_is_scored_as_text_in_doubt_draws_a_warning(run, suffix, top, row, said):
    assert said in run(laid_out(GOLD, row, top), laid_out(OUTPUT, row, top), suffix)[1]


def test_the_cure_for_doubled_quotes_works(run):
    assert run('"say ""hi"""\ngo\n', 'say "hi"\ngo\n', ".txt", input_format="tsv") == (0, "")


@pytest.mark.parametrize(("header", "expected"), [("Predictions", 25), ("Model Output", 25), ("whisper", 0)])
def test_an_output_beside_its_reference(run, header, expected):
    output = laid_out(GOLD, "{n}.mp3,{text},{text} x", f"path,sentence,{header}\n")
    value, doubts = run(laid_out(GOLD, "{n}.mp3,{text}", "path,sentence\n"), output, ".csv")
    assert value == expected
    assert ("'whisper' could be the text" in doubts) == (expected == 0)


def test_columns_that_describe_an_item_are_no_rivals(run):
    top = "client_id,path,sentence,up_votes,accents\n"
    row = "9f8e7d6c5b4a39281{n},common_voice_{n}.mp3,{text},{n},from the north"
    assert run(laid_out(GOLD, row, top), laid_out(OUTPUT, row, top), ".csv") == (25, "")


def test_rows_in_another_order_under_an_unknown_id_header(run):
    gold = laid_out(GOLD, "c{n},{text}", "klipu,text\n")
    output = "klipu,text\n" + "\n".join(laid_out(OUTPUT, "c{n},{text}").splitlines()[::-1])
    assert run(gold, output, ".csv") == (25, "")
    assert run(gold, output, ".csv", id_column="klipu") == (25, "")


def test_empty_rows_that_may_be_empty_texts(run):
    assert "different places" in run("text\na\n\nc\nd\n", "text\na\nb\n\nd\n", ".csv")[1]
    assert run("text\na\n\nc\nd\n", "text\na\n\nc\nd\n", ".csv") == (0, "")


def test_a_surplus_row_of_groups_is_not_taken_for_a_header(write):
    groups = write("documents.tsv", "".join(f"news\t{name}\n" for name in "aabbcc"))
    with pytest.raises(goldline.InputError, match="has 5 items"):
        goldline.score("transcription", GOLD, {"out": OUTPUT}, groups=(groups, 2))
