"""The pages that judges use: plain HTML forms, one screen a page."""

import hmac
import logging
from collections.abc import Iterator
from typing import Any

from flask import Flask, Response, abort, redirect, render_template, request
from flask.typing import ResponseReturnValue
from werkzeug.exceptions import HTTPException, NotFound

from goldline.frozen import frozen
from goldline.human.campaigns.model import PROTOCOLS, SCALES, Direction, direction_of
from goldline.human.campaigns.store import Judge, Question, Store, StoreError
from goldline.human.campaigns.wording import Wording

#: The largest request body, in bytes. A form has only two short fields.
MAX_BODY = 4096

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; "
        "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
    "X-Robots-Tag": "noindex, nofollow",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
}
_STATIC_SECONDS = 3600

_log = logging.getLogger(__name__)


@frozen
class _Passage:
    """A text on a screen. ``role`` is 'source', 'reference' or 'output'."""

    role: str
    heading: str
    text: str
    language: str
    direction: Direction


def make_app(store: Store, wording: Wording) -> Flask:
    app = Flask(__name__)
    app.config.update(MAX_CONTENT_LENGTH=MAX_BODY, SEND_FILE_MAX_AGE_DEFAULT=_STATIC_SECONDS)
    app.jinja_env.trim_blocks = app.jinja_env.lstrip_blocks = True
    site = _Site(store, wording)
    app.add_url_rule("/j/<token>", view_func=site.show)
    app.add_url_rule("/j/<token>", view_func=site.save, methods=["POST"])
    app.register_error_handler(Exception, site.problem)
    app.after_request(_add_security_headers)
    return app


class _Site:
    """The request handlers of one campaign."""

    def __init__(self, store: Store, wording: Wording) -> None:
        self._store = store
        self._wording = wording
        self._page = wording.sections["page"]

    def show(self, token: str) -> ResponseReturnValue:
        judge = self._store.judge(token) or abort(404)
        position = _number(request.args.get("screen", ""))
        if position is not None and position > judge.done + 1:
            # Looking ahead would show a source before its fluency question.
            return _redirect_to_screen(judge.done + 1)
        if position and position <= judge.total:
            return self._screen(judge, position, self._store.question(judge, position))
        if judge.done == judge.total and position != 0:
            return self._render("finished.html", judge)
        return self._render("welcome.html", judge, criteria=PROTOCOLS[self._store.settings.protocol])

    def save(self, token: str) -> ResponseReturnValue:
        judge = self._store.judge(token) or abort(404)
        key = request.form.get("key", "")
        if _is_cross_site() or not hmac.compare_digest(key.encode(), judge.form_key.encode()):
            abort(403)
        position = _number(request.args.get("screen", ""))
        if not position or position > min(judge.done + 1, judge.total):
            abort(409)
        question = self._store.question(judge, position)
        value = _number(request.form.get("answer", ""))
        if value is None or value not in SCALES[question.criterion]:
            return self._screen(judge, position, question, unanswered=True), 400
        self._store.save(judge, position, value)
        return _redirect_to_screen(position + 1)

    def problem(self, error: Exception) -> ResponseReturnValue:
        """Show an error page. Flask's own handler would log the URL, which holds the judge's token."""
        if isinstance(error, HTTPException):
            status = error.code or 500
        else:
            status = 503 if isinstance(error, StoreError) else 500
            _log.error("A request failed. %s", error, exc_info=None if status == 503 else error)
        known = request.endpoint in ("show", "save") and not isinstance(error, NotFound)
        message = self._page["unsaved" if known else "unknown"]
        return self._render("problem.html", message=message, can_resume=known), status

    def _screen(self, judge: Judge, position: int, question: Question, *, unanswered: bool = False) -> str:
        return self._render(
            "screen.html",
            judge,
            position=position,
            key=judge.form_key,
            criterion=question.criterion,
            asked=self._wording.sections[question.criterion],
            passages=list(self._passages(question)),
            answer=question.answer,
            unanswered=unanswered,
        )

    def _passages(self, question: Question) -> Iterator[_Passage]:
        settings, asked = self._store.settings, self._wording.sections[question.criterion]

        def in_target_language(role: str, heading: str, text: str) -> _Passage:
            return _Passage(role, heading, text, settings.language, direction_of(text, settings.direction))

        if question.criterion != "fluency":
            direction = direction_of(question.source, settings.source_direction)
            yield _Passage(
                "source", self._page["source"], question.source, settings.source_language, direction
            )
            if question.reference:
                yield in_target_language("reference", self._page["reference"], question.reference)
        headings = (asked["first"], asked["second"]) if len(question.texts) == 2 else (self._page["output"],)
        for heading, text in zip(headings, question.texts, strict=True):
            yield in_target_language("output", heading, text)

    def _render(self, template: str, judge: Judge | None = None, **values: Any) -> str:
        if judge is not None:
            progress = self._page["progress"].replace("{done}", str(judge.done))
            progress = progress.replace("{total}", str(judge.total))
            values |= {"done": judge.done, "total": judge.total, "progress": progress}
        root = "../" * (request.path.count("/") - 1)
        return render_template(template, wording=self._wording, page=self._page, root=root, **values)


def _number(text: str) -> int | None:
    """A whole number in the digits of any script."""
    text = text.strip()
    return int(text) if text.isdecimal() and len(text) < 10 else None


def _redirect_to_screen(position: int) -> ResponseReturnValue:
    return redirect(f"?screen={position}", 303)


def _is_cross_site() -> bool:
    """Whether the browser marks the request as cross-site. Without such headers, the form's key guards."""
    if (site := request.headers.get("Sec-Fetch-Site")) is not None:
        return site not in ("same-origin", "none")
    # Under 'no-referrer' our own forms send the origin 'null'.
    origin = request.headers.get("Origin", "null")
    return origin != "null" and origin.partition("://")[2] != request.host


def _add_security_headers(response: Response) -> Response:
    response.headers.update(_HEADERS)
    if request.endpoint != "static":
        response.headers["Cache-Control"] = "no-store"
    return response
