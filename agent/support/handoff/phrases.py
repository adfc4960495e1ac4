from hrassistant.directory.language import Phrase

ASK_A_PERSON = Phrase("Ask a person", "转人工")
ADD_TO_MY_CASE = Phrase("Add to my case", "加入我的工单")
ADD_TO_CASE = Phrase("Add to case {number}", "加入工单 {number}")
OPEN_CONFIDENTIAL = Phrase("Open a confidential case", "创建保密工单")
OPEN_ORDINARY = Phrase("Send to the People Team", "交给人事团队")
EXCLUDE = Phrase("Exclude {name}", "不让 {name} 查看")
NO_THANKS = Phrase("No, thanks", "暂时不用")
CONFIDE = Phrase("Raise it confidentially", "保密反映")
FINE = Phrase("I'm fine", "我没事")
SEND_ANYWAY = Phrase("Send it anyway", "仍然发送")
REOPEN = Phrase("Reopen", "重新打开")

CRISIS_SELF = Phrase(
    "I'm so sorry that you're going through this, and I'm glad you said something. You don't have to face it alone. "
    "If you can, tell someone you trust and stay near them.",
    "听到你正在经历这些，我很难过，也谢谢你愿意说出来。你不必一个人扛着。如果可以，请告诉一位你信任的人，让对方陪着你。",
)
CRISIS_VIOLENCE = Phrase(
    "Thank you for telling me. Everyone's safety comes first. If you can, step away to somewhere safe, "
    "near other people.",
    "谢谢你告诉我。人身安全最重要。如果可以，请先离开现场，到安全、有其他人的地方去。",
)
EMERGENCY = Phrase(
    "If anyone is in danger right now, call your local emergency number.",
    "如果现在有人处于危险中，请立即拨打当地的急救或报警电话。",
)
EMERGENCY_BY_COUNTRY = {
    "CN": Phrase(
        "If anyone is in danger right now, call 110 or 120. To talk to a counsellor, call 12356.",
        "如果现在有人处于危险中，请立即拨打 110 或 120。想找人聊聊，可以拨打心理援助热线 12356。",
    ),
    "US": Phrase(
        "If anyone is in danger right now, call 911. To talk to a counsellor, call or text 988.",
        "如果现在有人处于危险中，请立即拨打 911。想找人聊聊，可以拨打或发短信至 988。",
    ),
}
JUST_IN_CASE = Phrase(
    "I may be misreading this, but if you or someone you know is struggling or unsafe, help is at hand.",
    "也许是我多想了，但如果你或身边的人正感到难以支撑或不安全，不必独自面对。",
)
CONTACTS = Phrase("People you can reach for support:", "你可以联系他们获得支持：")
URGENT_OPENED = Phrase(
    "I've opened urgent case {number} with the People Team.", "我已向人事团队提交紧急工单 {number}。"
)
URGENT_ADDED = Phrase(
    "I've added this to case {number} and marked it urgent.", "我已把这条消息加入工单 {number}，并标为紧急。"
)
URGENT_EXPECTED = Phrase(
    "A person is asked to respond within {minutes} minutes, day or night. If you need help now, please don't wait.",
    "无论是否在工作时间，都会请同事在 {minutes} 分钟内回应，但请不要因为等待而耽误求助。",
)
URGENT_UNSEEN = Phrase(
    "I have no way to alert anyone at once, so please use the contacts above.",
    "我目前无法立即通知到任何人，请直接使用上面的联系方式。",
)
URGENT_FAILED = Phrase(
    "I couldn't reach the People Team just now, so please use the contacts above.",
    "我暂时没能联系上人事团队，请直接使用上面的联系方式。",
)
URGENT_LATER = Phrase(
    "I can now reach the People Team about your earlier message.", "关于你刚才的消息，现在可以转达给人事团队了。"
)
GLAD_YOU_ARE_FINE = Phrase(
    "I'm glad to hear it, and sorry if I misread you. I've noted it on case {number} for those who read it. Someone "
    "may still check in with you, and you can write here at any time.",
    "那就好，如果是我误会了，很抱歉。我已在工单 {number} 中注明，处理的同事会看到。"
    "可能仍会有同事来问候你，你也随时可以在这里留言。",
)

SYMPATHY = Phrase(
    "Thank you for telling me. This is personal, and it deserves a person's attention rather than an automatic answer.",
    "谢谢你告诉我。这件事关系到你本人，应该由专人认真对待，而不是由我自动回答。",
)
OFFER = Phrase(
    "I can open a confidential case for you. Only these investigators could read it: {names}.",
    "我可以为你创建保密工单，只有以下调查员可以查看：{names}。",
)
OFFER_UNREAD = Phrase(
    "I can open a confidential case, but there is no investigator to read it, so it would wait until one is appointed.",
    "我可以为你创建保密工单，但目前没有可以查看它的调查员，需要等公司指定后才会有人处理。",
)
OFFER_ORDINARY = Phrase(
    "Or I can send it to the People Team, where these people could read it: {names}.",
    "也可以交给人事团队，以下人员将可以查看：{names}。",
)
EXCLUDED = Phrase("Excluded: {names}.", "已排除：{names}。")
MAY_EXCLUDE = Phrase("You can exclude any of them first.", "你可以先排除其中任何人。")
NOBODY_TOLD = Phrase(
    "Nobody has been told, and staff can't see your message unless you go ahead.",
    "目前没有通知任何人；在你确认之前，工作人员看不到这条消息。",
)
NOT_IN_CASE = Phrase(
    "I have not added it to case {number}, which these people can read: {names}.",
    "我没有把它加入工单 {number}，因为该工单可由以下人员查看：{names}。",
)
KEPT_BACK = Phrase(
    "I have not passed your message on to case {number}, because {names} can read that case, and is excluded from "
    "your report.",
    "我没有把你的消息转入工单 {number}，因为 {names} 可以查看该工单，而对方已被排除在你反映的事项之外。",
)
MAY_NOTICE = Phrase(
    "Someone who is excluded from a case that they could read may notice that it has gone.",
    "如果把原本能查看某个工单的人排除在外，对方可能会注意到该工单不见了。",
)
AND_WHAT_FOLLOWS = Phrase(
    "If you send it anyway, they can also read what you write in that case afterwards.",
    "如果仍然发送，你之后在该工单中写的内容对方也能看到。",
)
ONLY_THE_EXCLUDED = Phrase(
    "Nobody but {names} can respond, so they are told that you may be in danger, and nothing that you wrote.",
    "目前只有 {names} 能够回应，因此对方只会得知你可能有危险，看不到你写的任何内容。",
)
WORDS_WITHHELD = Phrase(
    "(This person may be in danger. Their words are not shown.)", "（此人可能有危险。其原话未予显示。）"
)
SEND_AGAIN = Phrase("Please send your message again in the case's thread.", "请在该工单的消息列中重新发送你的消息。")
FILES_IF_AGREED = Phrase("If you go ahead, these go with it: {names}.", "你确认后，以下文件会一并提交：{names}。")
FILES_ON_THEIR_WAY = Phrase(
    "I'm adding these to the case, and will tell you if I can't: {names}.",
    "以下文件正在加入工单，如未成功我会告诉你：{names}。",
)
READ_AGAIN = Phrase("I've been able to read your earlier message properly now.", "你之前的那条消息，我现在才完整读到。")
KEPT_TOGETHER = Phrase(
    "I've kept this with what you told me before. If you go ahead, all of it goes into the case. I tell nobody "
    "but the readers named here, not even your manager or the person it is about.",
    "我已把这条消息和你之前说的放在一起。你确认后，会一并放入工单。"
    "除下面列出的人以外，我不会通知任何人，包括你的上级和当事人。",
)
ANSWERED_OUTSIDE = Phrase(
    "This has a case of its own, so please see my new message outside this thread.",
    "这件事有单独的工单，请查看我在此消息列之外发送的新消息。",
)
DECLINED = Phrase(
    "All right. No case was opened and nobody was told. I've erased my copy of your words; the message itself stays "
    "in Slack until you delete it. You can come back to me at any time.",
    "好的。没有创建工单，也没有通知任何人。我已删除自己保存的内容；Slack 里的原消息需要你自行删除。"
    "你随时可以再来找我。",
)

NOT_OPENED = Phrase(
    "I'm sorry, I couldn't open a case just now, so nobody has been told. Please try again, or contact the People Team "
    "directly.",
    "抱歉，刚才没能创建工单，因此还没有通知任何人。请再试一次，或直接联系人事团队。",
)
ADDED = Phrase("I've added your message to case {number}.", "已把你的消息加入工单 {number}。")
HELD_BACK = Phrase(
    "{name} has just replied in the thread of case {number}, so I've passed this message to them and not answered it. "
    "If it is about something else, please ask me again.",
    "{name} 刚刚在工单 {number} 的消息列中回复了你，所以我把这条消息转给了对方，没有作答。"
    "如果问的是别的事，请再问我一次。",
)
NO_CASES = Phrase(
    "You have no cases or requests. I can pass a question to a person if you like.",
    "你目前没有工单或申请。需要的话，我可以为你转人工。",
)
WITHDRAWN = Phrase(
    "Case {number} is withdrawn. What remains on record: its messages and files, any notes by staff, and who worked on "
    "it. The same people as before can still read it. The company may have to act on a serious matter that it already "
    "knows of.",
    "工单 {number} 已撤回。以下内容仍会保留：工单中的消息和文件、工作人员的备注以及处理记录，"
    "原先有权查看的人仍然可以查看。对于已经知晓的严重问题，公司可能仍须依规处理。",
)
NOT_PASSED_ON = Phrase(
    "Case {number} was withdrawn, so I did not pass this message on. Reopen the case and send it again if "
    "you want it read.",
    "工单 {number} 已撤回，所以这条消息没有转交。如果希望有人查看，请重新打开工单后再发一次。",
)
STALE_BUTTON = Phrase("That button no longer works. Please write to me again.", "这个按钮已失效，请重新给我发消息。")
UNDELIVERED_REPLY = Phrase("A reply from the assistant did not reach me in full.", "助手的一条回复没有完整送达。")

PREVIEW_CRISIS = Phrase(
    "In Slack, a message like this also opens an urgent case.", "在 Slack 中，这类消息还会创建紧急工单。"
)
PREVIEW_REPORT = Phrase(
    "In Slack I can pass it to the People Team's investigators as a confidential case. None is opened from here.",
    "在 Slack 中，我可以通过保密工单把它转交给人事团队的调查员。这里不会创建工单。",
)
PREVIEW_PERSON = Phrase(
    "This is one for the People Team. In Slack I would open a case with them; none is opened from here.",
    "这需要人事团队处理。在 Slack 中我会为你创建工单；这里不会创建。",
)
PREVIEW_STATUS = Phrase(
    "In Slack I would show the status of your own requests and cases with the People Team.",
    "在 Slack 中，我会显示你在人事团队的申请和工单进度。",
)
PREVIEW_DECLINED = Phrase("All right. In Slack, nobody would be told.", "好的。在 Slack 中，这样不会通知任何人。")
