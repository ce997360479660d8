import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from goldline.errors import InputError
from goldline.text.mojibake import repaired
from goldline.text.normalizers import normalizer
from goldline.text.rulebook import _all_built_in, built_in_rules

ZWNJ, ZWJ = "\u200c", "\u200d"


def normal(text, names, language=None):
    return normalizer(names.split(), language)([text])[0]


SAME = [
    (None, "fẹ́ràn", unicodedata.normalize("NFD", "fẹ́ràn")),
    (None, "a b", "\u200fa\u00a0 b\u200b"),
    (None, "office A1", "oﬃce Ａ１"),
    (None, "۱۲۳ १२", "١٢٣ 12"),
    (None, "سلام", "\ufeb3\ufefc\ufee1"),
    (None, "كتاب", "کتـــاب"),
    ("ar", "في", "فی"),
    ("fa", "یکی", "يكى"),
    ("fa", "خانهٔ", "خانۀ"),
    ("fa", "روزها", f"روز{ZWNJ}ها"),
    ("ur", "کہ", "كه"),
    ("ckb", "کوردی", "كوردي"),
    ("ckb", "هەولێر", f"ھه{ZWNJ}ولێر"),
    ("ckb", "جوانە", "جوانه"),
    ("ckb", "گوناه", "گوناھ"),
    ("ps", "ګل", "گل"),
    (None, "അവൻ", f"അവന്{ZWJ}"),
    (None, "അത്", f"അത്{ZWNJ}"),
    (None, "എന്റെ", "എൻ്റെ"),
    (None, "হঠাৎ", f"হঠাত্{ZWJ}"),
    (None, "\u095b", "ज\u093c"),
    (None, "आओ", "अाअो"),
    (None, "क्षमा", f"क्{ZWJ}षमा"),
    ("mr", "दऱ्या", f"दर्{ZWJ}या"),
    (None, "น้ำ", "น\u0e4d\u0e49\u0e32"),
    (None, "ሰላም ሁሉ።", "ሰላም፡ ሁሉ::"),
    (None, "צה״ל ג׳ון", "צה\"ל ג'ון"),
    (None, "хорошо", "xopoшo"),
    (None, "window", "wind\u043ew"),
    ("mhr", "шӱдыр", "шÿдыр"),
    ("chv", "пӳрт", "пÿрт"),
    ("ckb", "فیقھ", f"فیقه{ZWJ}"),
    ("ce", "кӏант", "кIант"),
    ("ro", "știință", "ştiinţă"),
    (None, "știință", "ştiinţă"),
    (None, "mba'e", "mbaꞌe"),
    ("haw", "ʻōlelo", "‘ōlelo"),
    ("uz", "oʻzbek maʼno", "o'zbek ma‘no"),
    ("tw", "yɛ", "yε"),
    ("yo", "ẹ́", "é\u0329"),
]

DIFFERENT = [
    (None, "ilé", "ilè"),
    ("yo", "ọkọ", "oko"),
    ("ar", "على", "علي"),
    ("ar", "كرة", "كره"),
    ("ar", "أن", "إن"),
    ("ar", "عَلَم", "عِلْم"),
    ("fa", f"نامه{ZWNJ}ای", "نامهای"),
    ("ur", "بھار", "بہار"),
    ("ur", "لڑکی", "لڑکے"),
    ("ur", "ماں", "مان"),
    ("ps", "سړی", "سړي"),
    (None, "سړی", "سړي"),
    ("sd", "ڪل", "کل"),
    ("ug", "تىل", "تيل"),
    ("ckb", "کەر", "کەڕ"),
    ("ckb", "گوڵ", "گول"),
    ("ckb", "بەهار", "بەەار"),
    ("ckb", "فیقهــ", "فیقە"),
    ("ckb", f"فیقه{ZWJ}", "فیقە"),
    ("ks", "ی\u0654ز", "ئز"),
    ("sms", "lue´štted", "lue'štted"),
    ("amh", "sa‘at", "sa’at"),
    ("bn", f"উদ্{ZWNJ}যাপন", "উদ্যাপন"),
    ("hi", "राज़", "राज"),
    ("hi", "हंस", "हँस"),
    ("hi", "दिल", "दाल"),
    ("mr", f"दर्{ZWJ}या", "दर्या"),
    ("ml", "നൻമ", "നന്മ"),
    ("ml", "അവൻ", "അവന്"),
    ("ml", f"സദ്{ZWNJ}വാരം", "സദ്വാരം"),
    ("bn", f"র{ZWJ}্য", "র্য"),
    ("si", f"ක්{ZWJ}ර", "ක්ර"),
    ("th", "ไม่", "ไม้"),
    ("am", "ሰረቀ", "ሠረቀ"),
    ("he", "ג׳יל", "גיל"),
    ("he", "ד״ר", "דר"),
    ("ru", "все", "всё"),
    ("ru", "мой", "мои"),
    (None, "сор", "cop"),
    ("uk", "ґрати", "грати"),
    ("tr", "sınır", "sinir"),
    ("de", "Maße", "Masse"),
    ("ro", "ș", "s"),
    ("gn", "ko'ã", "koã"),
    ("haw", "'ai", "ai"),
    ("yua", "k'aak'", "k'aak"),
    (None, "'ya", "ya"),
    (None, "ʿalam", "ʾalam"),
    ("naq", "!khe", "khe"),
    ("ca", "cel·la", "cella"),
    (None, "3.5", "35"),
    (None, "x²", "x2"),
]


@pytest.mark.parametrize(("language", "first", "second"), SAME)
def test_script_unifies_encodings(language, first, second):
    assert first != second
    assert normal(first, "script", language) == normal(second, "script", language)


@pytest.mark.parametrize(("language", "first", "second"), DIFFERENT)
def test_minimal_pairs_stay_apart(language, first, second):
    assert normal(first, "script lower punct", language) != normal(second, "script lower punct", language)


@pytest.mark.parametrize(
    ("language", "text", "expected"),
    [
        ("tr", "ISPARTA İzmir", "ısparta izmir"),
        ("en", "ISPARTA İzmir", "isparta izmir"),
        ("ga", "ár nAthair", "ár n-athair"),
        ("el", "ΟΔΟΣ", "οδος"),
        ("lt", "Ì i\u0307\u0300", "ì ì"),
    ],
)
def test_lower(language, text, expected):
    assert normal(text, "lower", language) == expected


def test_irish_capitals_match_small_letters_without_punctuation():
    assert normal("ár nAthair", "lower punct", "ga") == normal("ár n-athair", "lower punct", "ga")


@pytest.mark.parametrize(
    ("language", "text", "expected"),
    [
        (None, "Well, well-known—it's “fine”!", "Well well known it's fine"),
        (None, "he said 'don't go' twice", "he said don't go twice"),
        ("en", "the dogs' 'bone", "the dogs bone"),
        ("sm", "'o le fa'a'", "'o le fa'a'"),
        ("en", "ʻaʼ", "ʻaʼ"),
        ("sms", "sää′m, 5′", "sää′m 5"),
        (None, "यह किताब है।", "यह किताब है"),
        (None, "你好，世界。", "你好世界"),
        (None, "ինչո՞ւ", "ինչու"),
        (None, "ሰላም፡ሁሉ።", "ሰላም ሁሉ"),
        (None, "བཀྲ་ཤིས།", "བཀྲ་ཤིས"),
        (None, "$5 + 1,000.", "$5 + 1,000"),
    ],
)
def test_punct(language, text, expected):
    assert normal(text, "punct", language) == expected


MIXED = st.text("aeiI ,.'’ʼ-\u0301\u0323\u200b" + ZWJ + ZWNJ + "هەھیيىكـرाि़्कन്ന്оо፡۱", max_size=10)
LANGUAGES = st.sampled_from([None, "ar", "fa", "ur", "ckb", "hi", "tr", "uz"])


@given(MIXED, LANGUAGES)
def test_punct_keeps_every_letter_and_mark(text, language):
    def spelling(text):
        return [character for character in text if unicodedata.category(character)[0] in "LMN"]

    assert spelling(normal(text, "punct", language)) == spelling(text)


@given(st.lists(MIXED, max_size=5), LANGUAGES)
def test_a_line_is_normalized_alike_in_any_company(texts, language):
    normalize = normalizer(["script", "lower", "punct"], language)
    assert normalize(texts) == [normalize([text])[0] for text in texts]


@given(MIXED, LANGUAGES)
def test_screening_lines_skips_no_rule(text, language):
    expected = unicodedata.normalize("NFC", text)
    for rule in built_in_rules(language):
        if rule.triggers(set(expected)) or rule.script is None:
            expected = rule.apply(expected)
    assert normal(text, "script", language).split() == unicodedata.normalize("NFC", expected).split()


def test_every_built_in_context_compiles():
    assert all(rule.context for rule in _all_built_in())


@pytest.mark.parametrize("text", ["café à Noël", "Привет", "“ọmọ”", "漢字", "Þú ert hér"])
@pytest.mark.parametrize("layers", [1, 2])
def test_mojibake_is_undone(text, layers):
    damaged = text
    for _ in range(layers):
        damaged = "".join(bytes([b]).decode("cp1252", "ignore") or chr(b) for b in damaged.encode())
    assert normal(damaged, "mojibake") == text


@pytest.mark.parametrize("text", ["Viel Spaß…", "CAFÉ”", "NÃO", "„Fuß“", "já……", "É’tait"])
def test_sound_text_is_not_repaired(text):
    assert repaired(text) == text


def test_the_signature_ignores_the_order_of_names():
    assert normalizer(["punct", "script"], "fas").signature == "normalize:script,punct|language:fa"
    assert normalizer(["nfc"], "fas").signature == "normalize:nfc"
    assert normalizer([], "fas").signature == ""


RULES = "version = 1\n[[rule]]\nreason = 'Swiss spelling'\nreplace = { 'ß' = 'ss' }\n"


def test_a_rule_file_is_not_named_by_a_str(write):
    with pytest.raises(InputError, match="given as a str"):
        normalizer([], None, [str(write("a.toml", RULES))])


def test_own_rules_apply_and_sign(write):
    first = normalizer([], None, [write("a.toml", RULES)])
    second = normalizer([], None, [write("b.toml", RULES + "within = 'ß\\b'")])
    assert (first(["Fuß Maße"]), second(["Fuß Maße"])) == (["Fuss Masse"], ["Fuss Maße"])
    assert first.signature.startswith("rules:")
    assert first.signature != second.signature


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-32"])
def test_a_rule_file_may_have_a_byte_order_mark(write, encoding):
    rules = write("a.toml", RULES.replace("\n", "\r\n").encode(encoding))
    assert normalizer([], None, [rules])(["Fuß"]) == ["Fuss"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("version = ", "TOML"),
        (RULES.replace("1", "2"), "version is 2"),
        (RULES.replace("reason", "why"), "no reason"),
        (RULES + "language = 'de'", "no field 'language'"),
        (RULES + "within = '('", "regular expression"),
        (RULES + "languages = ['gsw']", "--language"),
        (RULES.replace("'ss'", "1"), "can't replace"),
    ],
)
def test_bad_rule_files_are_refused(write, text, cause):
    with pytest.raises(InputError, match=f"rules.toml: .*{cause}"):
        normalizer([], None, [write("rules.toml", text)])
