"""Which Slack account a case talks to.

An ordinary case follows the roster. A private one belongs to the account that filed it, because the roster is edited
by people who may not read the case, and one of them may be the person that it accuses.
"""

from django.db.models import Q

from agent.desk import alerts
from agent.desk.models import Case
from agent.slack.members.models import SlackMember, Standing
from agent.slack.models import Reply


def account_of(case: Case) -> str:
    if case.employee is None or case.is_private:
        return case.slack_user_id
    return case.employee.slack_user_id or case.slack_user_id


def awaits_confirmation(case: Case) -> bool:
    """Whether the roster has given the employee another account, and no reader has yet said which is theirs."""
    if case.employee is None or case.employee.slack_user_id in (case.slack_user_id, case.rejected_account):
        return False
    return case.is_private


def is_closed_by_slack(case: Case) -> bool:
    return SlackMember.objects.filter(user_id=case.slack_user_id, standing=Standing.DEACTIVATED).exists()


def is_reachable(case: Case) -> bool:
    if case.is_private:
        return not awaits_confirmation(case) and (case.is_urgent or not is_closed_by_slack(case))
    return case.employee is not None and case.employee.is_active and not case.employee_has_moved


def can_be_told(case: Case) -> bool:
    """Now, or once a reader has said which account is theirs. Otherwise a re-link would silence the case's news."""
    return is_reachable(case) or awaits_confirmation(case)


def still_reaches(reply: Reply) -> bool | None:
    """Whether a case's reply may go to the DM that it was written for. None leaves that to the roster."""
    is_crisis_reply = reply.is_urgent and bool(reply.answers_ts)
    if reply.purpose == alerts.PURPOSE or is_crisis_reply or not (reply.is_confidential or "case" in reply.context):
        return None
    case = Case.unscoped.filter(Q(pk=reply.context["case"]) if "case" in reply.context else Q(receipts=reply)).first()
    if case is None:
        return None
    if reply.conversation.user_id != account_of(case):
        return False
    return is_reachable(case) if case.is_private else None
