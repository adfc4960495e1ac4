"""The buttons about cases. A value names rows, and each is looked for only among the clicker's own."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

from django.contrib.auth.models import User
from django.db.models import Model, QuerySet
from django.utils.translation import gettext_noop

from agent.desk import privacy, wording
from agent.desk.models import Case, Offer, Status
from agent.desk.opening import Request, add_message, open_case, open_cases_of, take_back_withdrawal, withdraw
from agent.messages.content import Button, Content
from agent.slack.incoming import Incoming
from agent.slack.models import Reply
from agent.support.handoff import offers, phrases
from agent.support.handoff.buttons import Action, reopen_button
from agent.support.handoff.cases import (
    about_case,
    add_turn,
    added,
    attempt,
    open_from_turn,
    reply_about,
    reply_with_receipt,
)
from agent.support.handoff.crisis import tell_readers_of_being_fine
from agent.support.handoff.privacy import hide_turn
from agent.support.models import Outcome, Turn, Visibility
from agent.support.scrubbing import for_record
from agent.support.turn.set_phrases import is_yes_with_more
from hrassistant.directory.models import Employee

M = TypeVar("M", bound=Model)

_IDS = re.compile(r"([0-9]{1,18})(?::([0-9]{1,18}))?")
ASKED_AFTER_ANSWER = gettext_noop("The employee asked for a person after the assistant's reply.")
ASKED_AFTER_DECLINE = gettext_noop("The assistant found no answer, and the employee asked for a person.")
ASKED_AFTER_FAILED_DELIVERY = gettext_noop("Part of a reply did not arrive, and the employee asked for a person.")


class Stale(Exception):
    """The button's row is gone, or was never the clicker's."""


@dataclass(frozen=True)
class Click:
    incoming: Incoming
    employee: Employee
    first_id: int
    second_id: int

    @property
    def language(self) -> str:
        return self.incoming.language

    def own(self, model: type[M], pk: int | None = None) -> M:
        rows: QuerySet[M] = model._default_manager.filter(employee=self.employee)
        if row := rows.filter(pk=self.first_id if pk is None else pk).first():
            return row
        raise Stale

    def person(self) -> User:
        if user := User.objects.filter(pk=self.second_id).first():
            return user
        raise Stale

    def tell(self, case: Case, *lines: str, buttons: tuple[Button, ...] = ()) -> None:
        reply_about(self.incoming, self.employee, case, about_case(self.language, *lines, buttons=buttons))

    def tell_status(self, case: Case) -> None:
        self.tell(case, wording.status_line(case, self.language))

    def tell_privately(self, content: Content, **about: int) -> None:
        self.incoming.reply(content, self.employee, purpose="case", context=about, confidential=True)

    def announce(self, case: Case | None) -> None:
        if case:
            reply_with_receipt(self.incoming, self.employee, case, wording.receipt(case))
        else:
            self.tell_privately(about_case(self.language, phrases.NOT_OPENED(self.language)))


def handle_click(incoming: Incoming, employee: Employee) -> None:
    ids, handler = _IDS.fullmatch(incoming.item.value), _HANDLERS.get(incoming.item.action)
    with incoming.commit():
        try:
            if not (ids and handler):
                raise Stale
            handler(Click(incoming, employee, int(ids[1]), int(ids[2] or 0)))
        except Stale:
            stale = about_case(incoming.language, phrases.STALE_BUTTON(incoming.language))
            incoming.reply(stale, employee, purpose="case", confidential=True)


def accept_offer_of_a_person(incoming: Incoming, employee: Employee, turn: Turn) -> None:
    """A typed "yes" does what the button under that turn would."""
    with incoming.commit():
        _ask(Click(incoming, employee, turn.pk, 0))


def _ask(click: Click) -> None:
    turn = click.own(Turn)
    _open_for(click, turn, ASKED_AFTER_DECLINE if turn.outcome == Outcome.NO_ANSWER else ASKED_AFTER_ANSWER)


def _help(click: Click) -> None:
    reply, employee = click.own(Reply), click.employee
    if turn := Turn.objects.filter(reply=reply).first():
        _open_for(click, turn, ASKED_AFTER_FAILED_DELIVERY)
    elif case := open_cases_of(employee).filter(reason=ASKED_AFTER_FAILED_DELIVERY).first():
        click.tell_status(case)
    else:
        text = phrases.UNDELIVERED_REPLY(click.language)
        request = Request(reply.conversation, employee, click.language, text, ASKED_AFTER_FAILED_DELIVERY)
        click.announce(attempt(lambda: open_case(employee.tenant_id, request)))


def _open_for(click: Click, turn: Turn, reason: str) -> None:
    if case := open_cases_of(click.employee).filter(pk=turn.case_id or 0).first():
        click.tell_status(case)
    elif turn.visibility == Visibility.NORMAL or not (turn.case_id or _is_unshared_report(turn)):
        click.announce(attempt(lambda: _open_with_remark(click, turn, reason)))
    else:
        raise Stale


def _open_with_remark(click: Click, turn: Turn, reason: str) -> Case:
    """A typed yes can say more, or bring a file."""
    incoming, offer = click.incoming, offers.quiet_offer(turn)
    case = open_from_turn(incoming.item.conversation, turn, reason=reason, files=offer.files if offer else ())
    if incoming.files or incoming.quoted or is_yes_with_more(incoming.text):
        add_message(case, for_record(incoming.whole_text), incoming.files)
    return case


def _confide(click: Click) -> None:
    offer = click.own(Offer)
    turn = click.own(Turn, offer.turn_id)
    # Once it is in a case, "nobody has been told" would not be true.
    if case := offer.case or Case.objects.filter(employee=click.employee, pk=turn.case_id or 0).first():
        click.tell_status(case)
        return
    offers.bring_forward(offer)
    hide_turn(turn)
    click.tell_privately(offers.offer_content(offer, turn), offer=offer.pk)


def _is_unshared_report(turn: Turn) -> bool:
    return turn.visibility == Visibility.HIDDEN and turn.outcome == Outcome.ESCALATED


def _add(click: Click) -> None:
    turn, case = click.own(Turn), click.own(Case, click.second_id)
    offer = offers.waiting_offers(click.employee).filter(turn_id=turn.pk).first()
    if _is_unshared_report(turn) and not (offer and (case.is_confidential or case == offers.case_around(turn))):
        raise Stale
    if turn.case_id or case.status == Status.WITHDRAWN:
        click.tell_status(click.own(Case, turn.case_id or case.pk))
        return
    if offer:
        for person in offer.excluded.all():
            privacy.shut_out(case, person, actor=None)
    add_turn(case, turn, offer.files if offer else ())
    if offer:
        offers.settle(offer, case)
    reply_about(click.incoming, click.employee, case, added(case, click.language))


def _accept(click: Click) -> None:
    offer = click.own(Offer)
    if offer.case:
        click.tell_status(offer.case)
        return
    confidential = click.incoming.item.action == Action.ACCEPT
    click.announce(offers.accept(click.incoming, offer, click.own(Turn, offer.turn_id), confidential=confidential))


def _decline(click: Click) -> None:
    offer = click.own(Offer)
    if offer.case:
        _withdraw_case(click, offer.case)
    else:
        offers.decline(offer)
        click.tell_privately(about_case(click.language, phrases.DECLINED(click.language)))


def _exclude(click: Click) -> None:
    offer = click.own(Offer)
    if offer.case:
        _shut_out_of(click, offer.case)
    else:
        turn = click.own(Turn, offer.turn_id)
        # The buttons of an earlier offer still work, and must not let this person in.
        for waiting in offers.waiting_offers(click.employee):
            waiting.excluded.add(click.person())
        click.tell_privately(offers.offer_content(offer, turn), offer=offer.pk)


def _shut_out_of(click: Click, case: Case) -> None:
    person = click.person()
    privacy.shut_out(case, person, actor=None)
    excluded = phrases.EXCLUDED(click.language, names=wording.list_names([person], click.language))
    click.tell(case, wording.sentences(click.language, excluded, wording.who_reads(case, click.language)))


def _withdraw_case(click: Click, case: Case) -> None:
    withdraw(case)
    if case.status == Status.WITHDRAWN:
        told = phrases.WITHDRAWN(click.language, number=case.number)
        click.tell(case, told, buttons=(reopen_button(case, click.language),))
    else:
        click.tell_status(case)


def _reopen(click: Click) -> None:
    case = click.own(Case)
    take_back_withdrawal(case)
    click.tell_status(case)


_HANDLERS: dict[str, Callable[[Click], None]] = {
    Action.ASK: _ask,
    Action.HELP: _help,
    Action.ADD: _add,
    Action.ACCEPT: _accept,
    Action.ACCEPT_ORDINARY: _accept,
    Action.DECLINE: _decline,
    Action.EXCLUDE: _exclude,
    Action.SHUT_OUT: lambda click: _shut_out_of(click, click.own(Case)),
    Action.STATUS: lambda click: click.tell_status(click.own(Case)),
    Action.WITHDRAW: lambda click: _withdraw_case(click, click.own(Case)),
    Action.REOPEN: _reopen,
    Action.CONFIDE: _confide,
    Action.FINE: lambda click: tell_readers_of_being_fine(click.incoming, click.employee, click.own(Case)),
}
