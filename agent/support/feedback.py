"""Whether an answer helped, in the asker's own judgement. Nothing else ever counts as confirmed help."""

from agent.messages.content import Button
from agent.slack.incoming import Incoming
from agent.support import handoff
from agent.support.models import Feedback, Mode, Outcome, Turn
from hrassistant.directory.language import Phrase
from hrassistant.directory.models import Employee

ACTIONS = {"feedback.helpful": Feedback.HELPFUL, "feedback.not_helpful": Feedback.NOT_HELPFUL}
LABELS = {
    Feedback.HELPFUL: Phrase("Helpful", "有帮助"),
    Feedback.NOT_HELPFUL: Phrase("Not helpful", "没帮助"),
}
GLAD = Phrase("Thanks, I'm glad that helped.", "谢谢反馈，很高兴能帮上忙。")
SORRY = Phrase(
    "Sorry about that, and thanks for telling me. Would you like to ask a person on the People Team?",
    "抱歉没能帮上忙，谢谢你的反馈。需要转人工，请人事团队来解答吗？",
)
NOT_RECORDED = Phrase("I can't record feedback on that answer any more.", "这条回答已无法再记录反馈。")


def feedback_buttons(turn: Turn) -> list[Button]:
    if turn.outcome != Outcome.ANSWERED:
        return []
    return [Button(LABELS[feedback](turn.language), action, str(turn.pk)) for action, feedback in ACTIONS.items()]


def record_feedback(incoming: Incoming, employee: Employee) -> None:
    """A DM's clicks are handled in order, so the last one stands. Someone else's turn looks like an erased one."""
    feedback = ACTIONS[incoming.item.action]
    with incoming.commit():
        turn = Turn.objects.filter(pk=incoming.value_as_id, employee=employee, outcome=Outcome.ANSWERED).first()
        if turn is None:
            incoming.say(NOT_RECORDED, employee, purpose="feedback")
            return
        turn.feedback = feedback
        turn.save(update_fields=["feedback"])
        if feedback == Feedback.HELPFUL:
            incoming.say(GLAD, employee, purpose="feedback")
        else:
            incoming.say(SORRY, employee, purpose="feedback", buttons=handoff.answer_buttons(turn))


def note_dispute(employee: Employee) -> None:
    """A typed "that's wrong" says of the last answer what the button would."""
    last = Turn.objects.filter(employee=employee).exclude(mode=Mode.FIXED).first()
    if last and last.outcome == Outcome.ANSWERED:
        last.feedback = Feedback.NOT_HELPFUL
        last.save(update_fields=["feedback"])
