"""The HTML page, in Chromium."""

import pytest

import goldline
from goldline.reporting import html as page_examples
from goldline.reporting.blocks import Example, Examples, Line, Span
from tests.browser import PHONE, browser  # noqa: F401
from tests.reporting.samples import SAVED, Parsed, hostile, saved

GOLD = ["the café is shut", "a red door", "OK قال إنه سيعود غدا", "we sail at dawn"]
OUTPUT = ["the café is shot", "a bed door", "OK قال إنه سيقود غدا", "we sell at dawn"]


@pytest.fixture
def opened(browser, tmp_path):  # noqa: F811
    """opened(report) loads the test's page. Any request but the file's own, or any error, fails the test."""
    faults, pages = [], []

    def open_page(report, **settings):
        path = tmp_path / "report.html"
        goldline.render(report, output=path)
        if not pages:
            pages.append(page := browser.new_page(**settings))
            page.on("request", lambda request: request.url == path.as_uri() or faults.append(request.url))
            page.on("console", lambda message: faults.append(message.text))
            page.on("pageerror", lambda error: faults.append(str(error)))
        pages[0].goto(path.as_uri())
        return pages[0]

    yield open_page
    for page in pages:
        page.close()
    assert faults == []


def test_search_finds_folded_examples_and_ignores_accents(opened):
    page = opened(goldline.score("transcription", GOLD, {"mine": OUTPUT}, errors=True))
    shown, box = page.locator("article:visible"), page.get_by_role("searchbox")
    before = shown.count()
    assert 0 < before < page.locator("article").count() == 4
    for words, line in (("CAFE", 0), ("door bed", 1), ("سَيقود", 2), ("sell", 3)):
        box.fill(words)
        assert shown.count() == 1 and GOLD[line] in shown.inner_text()
        assert page.locator("output").inner_text() == "1 of 4"
    box.fill("(nowhere")
    assert shown.count() == 0
    box.fill("")
    assert shown.count() == before
    assert page.locator("dd[dir=rtl]").all_text_contents() == [GOLD[2], OUTPUT[2]]


def test_every_kind_fits_a_phone_and_asks_for_nothing(opened):
    for report in (*map(saved, SAVED), hostile("classification"), hostile("translation")):
        page = opened(report, **PHONE)
        page.evaluate("document.querySelectorAll('details').forEach(it => it.open = true)")
        assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["viewport"]["width"], (
            report.kind
        )
        assert page.title() == page.locator("h1").inner_text()


def test_verdicts_and_warnings_come_before_the_pictures(opened):
    page = opened(saved("score-translation"))
    tops = [
        page.locator(part).first.bounding_box()["y"]
        for part in (".verdicts", ".warnings", ".scale", ".matrix")
    ]
    assert tops == sorted(tops)


def test_dark_on_screen_and_light_on_paper(opened):
    page = opened(saved("agreement"), color_scheme="dark")
    background = "getComputedStyle(document.body).backgroundColor"
    assert page.evaluate(background) != "rgb(255, 255, 255)"
    page.emulate_media(media="print")
    assert page.evaluate(background) == "rgb(255, 255, 255)"


@pytest.mark.parametrize(
    "parts", [("سي", "ع", "ود"), ("سل", "ا", "م"), ("क्", "ष", "मा"), ("ന", "്", "റെ"), ("ស្", "រ", "ី")]
)
def test_marks_leave_a_word_s_shape_alone(opened, parts):
    """Letters that came apart would take other forms, and so another width."""
    marked = [Span(text, mark) for text, mark in zip(parts, ("changed", "differs", "changed"), strict=True)]
    block = Examples([Example("", [Line("", marked), Line("", [Span("".join(parts))])])])
    page = opened(saved("agreement"))
    widths = page.evaluate(
        """html => {
            document.querySelector('main').innerHTML = html;
            return [...document.querySelectorAll('dd')].map(line => {
                const range = document.createRange();
                range.selectNodeContents(line);
                return range.getBoundingClientRect().width;
            });
        }""",
        str(page_examples.within_budget([block])[id(block)].html),
    )
    assert widths[0] == pytest.approx(widths[1], abs=0.1)


def test_a_mark_grows_to_the_whole_conjunct():
    block = Examples(
        [Example("", [Line("", [Span("ಕ್", "changed"), Span("ಷ", "differs"), Span("ಮೆ", "changed")])])]
    )
    assert "<u><b>ಕ್ಷ</b>ಮೆ</u>" in page_examples.within_budget([block])[id(block)].html


def test_the_page_has_each_picture():
    assert "Spread over runs" in (text := Parsed(goldline.render(saved("score-runs"), "html")).text)
    assert "Bars start at zero" in text and "significantly better than the column's" in text
    assert "<details open>" in (html := goldline.render(saved("score-classification"), "html"))
    assert 'class="matrix counts' in html.partition("<details open>")[2].partition("</details>")[0]


def test_examples_beyond_the_budget_are_left_out_and_counted(monkeypatch):
    report = saved("score-translation")
    whole = Parsed(goldline.render(report, "html")).tags.count("article")
    monkeypatch.setattr(page_examples, "BUDGET", 10_000)
    page = Parsed(goldline.render(report, "html"))
    left_out = [int(text.split()[-1]) for text in page.text.split(" more left out")[:-1]]
    assert left_out and page.tags.count("article") + sum(left_out) == whole


def test_twenty_systems_stay_under_five_megabytes(shared):
    folder = shared / "translation" / "wmt24-en-is"
    systems = {path.stem: path for path in (folder / "systems").iterdir()}
    report = goldline.score(
        "translation",
        folder / "reference.txt",
        systems,
        source=folder / "source.txt",
        resamples=200,
        errors=True,
    )
    html = goldline.render(report, "html")
    assert len(systems) == 20 and len(html.encode()) < 5_000_000
    assert "of the 190 pairs" in html


def test_an_edit_reads_from_the_left_in_any_script(opened):
    page = opened(goldline.score("transcription", GOLD, {"mine": OUTPUT}, errors=True))
    words = page.locator("td", has_text="سيعود → سيقود").first.locator("bdi")
    assert words.nth(0).bounding_box()["x"] < words.nth(1).bounding_box()["x"]
