"""The Jinja2 environment of the pages. Everything is escaped, and a misspelt name is an error."""

import json
from datetime import timedelta
from functools import partial
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from gateway.core.cards.forms import edit_line, limits_line
from gateway.core.cards.lines import asker_line, headline, refusal_line
from gateway.core.cards.moves import move_line, targets_in_words
from gateway.core.cards.votes import approvals_line, opinion_heading, opinion_text, opinions_of
from gateway.core.context import AppContext
from gateway.core.kinds import KINDS
from gateway.core.kinds.approval import (
    DEFAULT_ACTIONS,
    form_to_show,
    pages_by_action,
    remember_note,
    verdicts_by_action,
)
from gateway.core.kinds.grant_request import lives_on_offer
from gateway.core.kinds.sign_in import link_warnings
from gateway.core.kinds.widgets import items_of
from gateway.core.logic.edits import current_call, edit_of, request_form_of
from gateway.core.logic.tiers import approvals_needed, is_delegated, last_resort
from gateway.core.logic.votes import granted_by_all
from gateway.features.claims.cards import follow_up_line
from gateway.features.clarifications.cards import closing_note
from gateway.features.login.service import LINK_MINUTES
from gateway.frontends.inbox.forms import edit_form, names_a_field, web_form
from gateway.frontends.inbox.markup import (
    change_lines,
    in_order,
    markdown_html,
    operation_lines,
    prose_lines,
)
from gateway.frontends.inbox.viewer import fold_lines, fold_markdown, is_long
from gateway.frontends.inbox.widget_pages import answered_review
from gateway.infra.forms.schemas import load_schema
from gateway.infra.forms.showing import shown
from gateway.infra.text.calls import call_line, call_text
from gateway.infra.text.escaping import exact, one_line, prose, quotable, shorten
from gateway.infra.text.units import duration_in_words, life_in_words, moment, roughly
from gateway.infra.text.urls import as_followed
from gateway.model.json_model import LONGEST_REMARK, LONGEST_TEXT, iso
from gateway.model.payload import host_of


def page_templates(ctx: AppContext, base: str, static_version: str) -> Environment:
    templates = Environment(
        loader=PackageLoader("templates", "inbox"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    templates.filters.update(
        exact=exact,
        prose=prose,
        one_line=one_line,
        quotable=quotable,
        shorten=shorten,
        markdown=markdown_html,
        operation_lines=operation_lines,
        change_lines=change_lines,
        prose_lines=prose_lines,
        fold_lines=fold_lines,
        fold_markdown=fold_markdown,
        in_order=in_order,
        as_followed=as_followed,
        follow_up_line=partial(follow_up_line, timezone=ctx.config.timezone, say=ctx.say),
        duration=duration_in_words,
        roughly=roughly,
        milliseconds=lambda count: timedelta(milliseconds=count),
        readable_json=_readable_json,
        iso=iso,
        moment=partial(moment, timezone=ctx.config.timezone),
        asker=partial(asker_line, say=ctx.say),
        last_resort=last_resort,
        closing_note=lambda request: closing_note(request, ctx.say, ctx.config),
        opinions=opinions_of,
        opinion_heading=partial(opinion_heading, say=ctx.say),
        opinion_text=partial(opinion_text, say=ctx.say),
        schema=load_schema,
        request_form=request_form_of,
        edit=edit_of,
        current_call=current_call,
        headline=partial(headline, say=ctx.say),
        edit_line=partial(edit_line, say=ctx.say),
        remember_note=partial(remember_note, say=ctx.say),
        call_text=call_text,
        call_line=call_line,
        form_to_show=form_to_show,
        edit_form=edit_form,
        web_form=web_form,
        limits_line=partial(limits_line, say=ctx.say),
        names_a_field=names_a_field,
        shown_values=shown,
        verdicts=verdicts_by_action,
        widget_pages=pages_by_action,
        life=life_in_words,
        host=host_of,
        review_items=items_of,
        answered_review=answered_review,
        link_warnings=partial(link_warnings, say=ctx.say),
        granted_by_all=granted_by_all,
        lives_on_offer=lives_on_offer,
        targets_in_words=partial(targets_in_words, say=ctx.say),
    )
    templates.tests.update(long=is_long)
    templates.globals.update(
        base=base,
        static=f"{base}/static/{static_version}",
        say=ctx.say,
        kinds=KINDS,
        platforms=ctx.config.platforms,
        default_actions=DEFAULT_ACTIONS,
        has_local_key=lambda: ctx.config.has_local_key,
        link_minutes=LINK_MINUTES,
        longest_remark=LONGEST_REMARK,
        longest_text=LONGEST_TEXT,
        approvals_needed=approvals_needed,
        approvals_line=partial(approvals_line, say=ctx.say),
        refusal_line=partial(refusal_line, say=ctx.say),
        move_line=partial(move_line, say=ctx.say),
        is_delegated=is_delegated,
    )
    return templates


def _readable_json(value: Any) -> str:
    text = value if isinstance(value, str) else json.dumps(value, indent=2, ensure_ascii=False)
    return prose(text)
