"""Small made-up data sets, as the pieces that a split must keep whole."""

import json
import random

LABELS = ("SECRETA", "SECRETB", "SECRETC")
N = 30


def text(at):
    return f"ẹ̀kọ́ {'abcdefghijklmnopqrstuvwxyz'[at % 26] * 3} was seen {at} times"


def label(at):
    return LABELS[random.Random(at).randrange(3)]


def tokens(at):
    return [(f"Name{at}", "B-SECRET"), ("saw", "O"), (f"thing{at % 7}", "B-SECRETX" if at % 2 else "O")]


def words(at):
    return [(f"Name{at}", "SECRETN"), ("saw", "SECRETV"), (f"thing{at % 7}", "SECRETN")]


def conllu(at, per_document=3):
    rows = "".join(
        f"{n}\t{word}\tSECRETl\t{tag}\tSECRETx\tSECRET=1\t0\tSECRETd\t_\tGloss=SECRET|SpaceAfter=No\n"
        for n, (word, tag) in enumerate(words(at), 1)
    )
    document = f"# newdoc id = d{at}\n" if at % per_document == 0 else ""
    both = "1-2\tNamesaw\t_\t_\t_\t_\t_\t_\t_\tGloss=SECRET\n"
    return f"{document}# sent_id = s{at}\n# tags = SECRET\n{both}{rows}\n"


def record(**fields):
    return json.dumps(fields, ensure_ascii=False)


def token_record(at):
    return record(tokens=[word for word, _ in tokens(at)], ner_tags=[tag for _, tag in tokens(at)]) + "\n"


def span_record(at):
    return (
        record(text=f"Name{at} saw it", spans=[{"start": 0, "end": len(f"Name{at}"), "label": "SECRET"}])
        + "\n"
    )


#: For each file name: its task, what stands above its items, and item number ``at`` as saved.
FILES = {
    "quoted.csv": (
        "classification",
        "id,text,label\n",
        lambda at: f'r{at},"{text(at)},\n""said"" she",{label(at)}\n',
    ),
    "semicolons.csv": ("classification", "My data\n\nlabel;text\n", lambda at: f"{label(at)}; {text(at)} \n"),
    "raw.tsv": ("classification", "text\tlabel\n", lambda at: f'"{text(at)}\t{label(at)}\n'),
    "bare.txt": ("classification", "", lambda at: f"{text(at)}\t{label(at)}\n"),
    "named.jsonl": (
        "classification",
        "",
        lambda at: (
            record(text=text(at), label=label(at), kind=label(at).lower() + "!", label_note="SECRET") + "\n"
        ),
    ),
    "tree.conllu": ("tagging", "", conllu),
    "plus.conllup": (
        "tagging",
        "# global.columns = ID FORM UPOS LEMMA\n",
        lambda at: "".join(f"{n}\t{w}\t{t}\tSECRET\n" for n, (w, t) in enumerate(words(at), 1)) + "\n",
    ),
    "slashes.txt": ("tagging", "", lambda at: " ".join(map("/".join, words(at))) + "\n"),
    "tokens.csv": (
        "tagging",
        "sentence_id;word;lemma;tag\n",
        lambda at: "".join(f"s{at};{w};SECRET{w};{t}\n" for w, t in words(at)),
    ),
    "news.txt": (
        "entities",
        "",
        lambda at: (
            ("-DOCSTART- -X- O\n\n" if at % 3 == 0 else "")
            + "".join(f"{w} NN {t}\n" for w, t in tokens(at))
            + "\n"
        ),
    ),
    "brackets.txt": ("entities", "", lambda at: f"[SECRET Name{at}] saw  it\n"),
    "tokens.jsonl": ("entities", "", token_record),
    "spans.jsonl": ("entities", "", span_record),
    "pairs.tsv": (
        "translation",
        "source\ttarget\tref2\n",
        lambda at: f"{text(at)}\tSECRET {at} a b\tSECRET c {at}\n",
    ),
    "text": ("transcription", "", lambda at: f"spk1_{at:04} SECRET word {at}\n"),
    "speech.trn": ("transcription", "", lambda at: f"SECRET word {at} (s_{at})\n"),
    "clips.tsv": (
        "transcription",
        "path\tsentence\tplain\n",
        lambda at: f"clip{at}.mp3\tSECRET, word {at}!\tSECRET word {at}\n",
    ),
}


def whole(name):
    _, head, item = FILES[name]
    return head + "".join(map(item, range(N)))


def rows_of(manifest, part):
    """The items, from 0, that a manifest's text gives a part."""
    runs = next(entry["rows"] for entry in json.loads(manifest)["parts"] if entry["name"] == part)
    ends = [run.split("-") for run in runs.split(",")]
    return [at - 1 for run in ends for at in range(int(run[0]), int(run[-1]) + 1)]
