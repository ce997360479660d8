"""One small ARPA model, and the ways in which real files depart from the tidy form."""

import gzip

TIDY = """\\data\\
ngram 1=8
ngram 2=7
ngram 3=4

\\1-grams:
-1.6\t<unk>\t-0.05
-99\t<s>\t-0.45
-0.8\t</s>\t0
-0.7\tmaji\t-0.31
-0.9\tya\t-0.22
-1.1\tmvua\t0.12
-1.3\tñaar\u00a0fukk\t0
-1.4\t-1.5\t-0.4

\\2-grams:
-0.3\t<s> maji\t-0.17
-0.25\tmaji ya\t-0.28
-0.5\tya mvua\t-0.09
-0.2\tmvua </s>\t0
-0.6\t<unk> ya\t0
-0.75\tya maji\t0
-0.95\tmaji -1.5\t0

\\3-grams:
-0.1\t<s> maji ya
-0.15\tmaji ya mvua
-0.35\tmaji ya maji
-0.07\tya mvua </s>

\\end\\
"""

LINES = ["maji ya mvua", "mto ya maji ya maji -1.5", "", "ñaar\u00a0fukk  mvua\tya <unk> ya", "ya maji"]


def _edited(*changes):
    text = TIDY
    for old, new in changes:
        assert old in text
        text = text.replace(old, new)
    return text


#: Other models. KenLM reads each as it stands.
MODELS = {
    "tidy": TIDY,
    "no-unknown": _edited(
        ("-1.6\t<unk>\t-0.05\n", ""), ("-0.6\t<unk> ya\t0\n", ""), ("1=8", "1=7"), ("2=7", "2=6")
    ),
    "pruned-suffix": _edited(("-0.75\tya maji\t0\n", ""), ("2=7", "2=6")),
    "minus-99": _edited(("-0.9\tya", "-99\tya"), ("-0.31", "-99")),
    "minus-infinity": _edited(("-1.1\tmvua", "-inf\tmvua")),
    "no-trigrams": TIDY[: TIDY.index("-0.1\t<s> maji ya")].replace("3=4", "3=0") + "\n\\end\\\n",
}

#: The tidy model, saved in other ways. KenLM refuses several of them.
FORMS = {
    "no-zero-backoffs": _edited(("\t0\n", "\n")),
    "spaces": _edited(("\t", " ")),
    "padded": _edited(("\t", " \t  "), ("\n", " \n"), ("ngram ", "ngram  "), ("=", "=    ")),
    "crlf": _edited(("\n", "\r\n")),
    "gzip": gzip.compress(TIDY.encode(), mtime=0),
    "byte-order-mark": "\ufeff" + TIDY,
    "utf-16": TIDY.encode("utf-16"),
    "comments": "# Made for the tests\n\n" + TIDY,
    "prose": "The model starts at\n\\data\\\nngram 1=nr\n\\1-grams:\np wd bo\nand ends at \\end\\\n\n" + TIDY,
    "capitals": _edited(("<unk>", "<UNK>")),
    "no-blank-lines": _edited(("\n\n", "\n")).rstrip(),
    "exponents": _edited(("-0.07", "-7e-02"), ("-0.05", "-.5E-1"), ("<s>\t-0.45", "<s>\t-0.450000")),
    "start-is-certain": _edited(("-99\t<s>", "0\t<s>")),
    "last-order-backoffs": _edited(("maji ya mvua\n", "maji ya mvua\t0\n")),
}
