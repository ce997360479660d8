"""Files of tokens in layouts that no reader knows get a warning or a refusal, and lemmas their baselines."""

import pytest

SIGNS = ("ambiguous-format", "tokenized-output", "several-tag-columns")
UNKNOWN = {
    "treetagger": ("tagging", "Dogs\tNNS\tdog\nbark\tVBP\tbark\nloudly\tRB\tloudly\n.\tSENT\t.\n"),
    "freeling": ("tagging", "Dogs dog NNS 0.98\nbark bark VBP 0.6\n. . Fp 1\n\nRain rain NN 0.75\n"),
    "malt": (
        "tagging",
        "Dogs\tNNS\t2\tnsubj\nbark\tVBP\t0\troot\n\nRain\tNN\t2\tnsubj\nfell\tVBD\t0\troot\n",
    ),
    "conll-2012": ("tagging", "Port (GPE*\nElwin *)\nwoke *\n\nVell (GPE)\nslept *\n"),
    "trees": ("tagging", "(S (NP (NNS Dogs)) (VP (VBP bark)))\n(S (NN Rain) (VBD fell))\n(X (UH Oh))\n"),
    "inline": ("tagging", "<LOC>Vell</LOC> woke\nIn <LOC>Port Elwin</LOC> rain fell\nIt was wet\n"),
    "prose": ("tagging", "dogs bark loudly\nthe rain fell on boats\nold doors leak too\nnothing happened\n"),
    "muc": ("entities", '<ENAMEX TYPE="LOC">Vell</ENAMEX> woke\nrain fell on it all day\n'),
    "pubtator": ("entities", "1|t|Rain in Vell\n1|a|It fell.\n1\t8\t12\tVell\tPlace\tD1\n"),
    "rasa": ("entities", "go to [Port Elwin](place) now\nleave [Old Vell](place)\n"),
    "type-last": ("entities", "go to [Port Elwin LOC] now\nleave [Vell LOC]\n"),
    "pieces": ("entities", "El B-LOC\n##win B-LOC\nwoke O\n\nVell B-LOC\nslept O\n"),
    "specials": ("tagging", "[CLS] X\nDogs N\nbark V\n[SEP] X\n\n[CLS] X\nRain N\n[SEP] X\n"),
    "hipe": (
        "entities",
        "TOKEN\tNE-COARSE-LIT\tNE-COARSE-METO\tNE-NESTED\tMISC\nVell\tB-loc\tO\tO\t_\nwoke\tO\tO\tO\tEndOfLine\n",
    ),
    "cupt": (
        "entities",
        "# global.columns = ID FORM UPOS PARSEME:MWE\n1\tgive\tVERB\t1:VPC\n2\tup\tADP\t1\n3\tnow\tADV\t*\n",
    ),
    "chunks-last": ("entities", "Vell B-LOC B-NP\nwoke O B-VP\n\nPort B-LOC B-NP\nElwin I-LOC I-NP\n"),
    "stacked": ("entities", "Vell B-LOC#B-ORG\nwoke O\n\nPort B-LOC\n"),
    "numbered": ("entities", "Vell B-ORG[1]\nUnion I-ORG[1]\n\nwoke O\n"),
    "lemma-last": ("tagging", "Dogs/NNS/dog ran/VBD/run\nRain/NN/rain fell/VBD/fall\n"),
    "apertium": ("tagging", "^Dogs/dog<n><pl>$ ^bark/bark<v>$\n^Rain/rain<n>$ ^fell/fall<v>$\n"),
    "cohorts": ("tagging", '"<Dogs>"\n\t"dog" N Pl\n"<bark>"\n\t"bark" V Prs\n'),
    "tag-first": ("tagging", "NNS Dogs\nVBP bark\n\nNN Rain\nVBD fell\n"),
    "head-last": ("tagging", "old adj 2\ndogs noun 3\nbark verb 0\n\nrain noun 2\nfell verb 0\n"),
    "joined": ("tagging", "Dogs_NNS bark_VBP\nRain_NN fell_VBD today_NN\n"),
}


@pytest.mark.parametrize("name", UNKNOWN)
def test_an_unknown_layout_is_never_scored_silently(cli, write, name):
    task, text = UNKNOWN[name]
    write("gold.txt", text)
    write("found.txt", text + "\n")
    result = cli("score", task, "--gold", "gold.txt", "found.txt", "--resamples", 20, "--format", "json")
    assert result.status == 2 or any(warning["code"] in SIGNS for warning in result.json["warnings"])


def test_the_columns_of_conll_2003_raise_no_doubt(cli, write):
    write("gold.txt", "Vell NNP B-NP B-LOC\nwoke VBD B-VP O\n\nRain NN B-NP O\nfell VBD B-VP O\n")
    write("found.txt", "Vell O\nwoke O\n\nRain B-LOC\nfell O\n")
    report = cli("score", "entities", "--gold", "gold.txt", "found.txt", "--format", "json").json
    assert not any(warning["code"] in SIGNS for warning in report["warnings"])


def test_naming_the_column_settles_it(cli, write):
    write("gold.txt", UNKNOWN["treetagger"][1])
    write("found.txt", UNKNOWN["treetagger"][1].replace("VBP", "NN"))
    report = cli(
        "score", "tagging", "--gold", "gold.txt", "found.txt", "--column", 2, "--format", "json"
    ).json
    assert accuracies(report)["found"] == 75
    assert not any(warning["code"] in SIGNS for warning in report["warnings"])


def accuracies(report):
    return {system["name"]: system["scores"]["accuracy"]["value"] for system in report["systems"]}


def conllu(*words):
    rows = (
        f"{n}\t{form}\t{lemma}\tX\t_\t_\t{head}\t_\t_\t_\n" for n, (form, lemma, head) in enumerate(words, 1)
    )
    return "".join(rows) + "\n"


@pytest.fixture
def treebank(cli, write):
    write("gold.conllu", conllu(("old", "old", 2), ("dogs", "dog", 3), ("ran", "run", 0), ("far", "far", 3)))
    write("train.conllu", conllu(("dogs", "dog", 2), ("bark", "bark", 0)))
    files = ("--gold", "gold.conllu", "x=gold.conllu", "--train", "train.conllu")
    return lambda column: accuracies(
        cli("score", "tagging", *files, "--column", column, "--format", "json").json
    )


def test_an_unseen_word_is_its_own_lemma(treebank):
    rows = treebank("lemma")
    assert (rows["copy"], rows["unigram"]) == (50, 75)


def test_heads_get_their_neighbours_and_no_oracle(treebank):
    rows = treebank("head")
    assert (rows["previous-word"], rows["next-word"]) == (25, 50)
    assert rows.keys().isdisjoint({"unigram", "oracle", "oracle-closed"})
