"""A message that is only a greeting, thanks or a yes. One that also asks something is a question."""

import re
import unicodedata

from agent.support import phrases
from hrassistant.directory.preferences.reading import FixedReply

MAX_LETTERS = 60
_EMOJI_NAME = re.compile(r":[a-z0-9_+-]+:")
_KINDS = {
    phrases.THANKS: r"(?:many)?thanks?(?:you|u)?(?:a(?:lot|ton|bunch|million)|somuch|verymuch|again)?"
    r"(?:for(?:the|your|that|this)?(?:quick)?(?:help(?:ing)?|answer|info(?:rmation)?|reply|explaining)?)?|thx|ty|cheers"
    r"|(?:much)?appreciated?(?:it)?|(?:非常|十分|太)?(?:谢谢|感谢|多谢|谢了|谢啦|辛苦)(?:你|您)?的?(?:帮助|帮忙|解答|回答|回复)?",
    phrases.GREETING: r"hi+|hello+|hey+|hiya|yo|howdy|(?:good)?(?:morning|afternoon|evening)|howareyou(?:doing)?|help"
    r"|whoareyou|whatcanyou(?:do|helpwith|helpmewith)|areyouthere"
    r"|(?:[你您]|大家)好|哈[喽啰罗]|嗨|在[吗么不]|(?:早上|上午|中午|下午|晚上)好|早安?|你是谁|你[能会](?:做|干)(?:什么|啥)|帮助",
    phrases.GOODBYE: r"(?:good)?bye|seeyou|ok(?:ay)?|gotit|great|cool|perfect|nice|awesome|understood|isee|all?right"
    r"|soundsgood|makessense|haveagood(?:day|one)|no(?:pe|need)?|nevermind|(?:that|this|it)?help(?:s|ed)(?:alot)?"
    r"|(?:(?:that|this|it)(?:s|is|was))?(?:very|really|super|so)?(?:helpful|useful|clear)|thatsall"
    r"|再见|拜拜|好的?|收到|我?(?:明白|知道|懂|了解|清楚)|嗯|太好|(?:很|非常|真)?(?:有帮助|有用|清楚)|不用|不需要|没事|没问题",
}
_FILLER = r"there|bot|assistant|hr|team|all|everyone|[了啦啊呀哈哦]"
_PATTERNS = {phrase: re.compile(pattern) for phrase, pattern in _KINDS.items()}
_WHOLE = re.compile(f"(?:{'|'.join([*_KINDS.values(), _FILLER])}){{1,6}}")
_YES = re.compile(
    r"(?:ye[sp]|yeah|sure|ok(?:ay)?|please(?:do)?|goahead"
    r"|好的?|是的?|需?要的?|可以|行|嗯|转|麻烦你?|[了啊吧呀]){1,3}"
)


def small_talk_reply(text: str) -> FixedReply | None:
    letters = _letters(text)
    if not letters:
        if ":wave:" in text or "👋" in text or "@" in text:
            return phrases.GREETING
        return phrases.GOODBYE if _EMOJI_NAME.search(text) else phrases.SAY_MORE
    if len(letters) > MAX_LETTERS or not _WHOLE.fullmatch(letters):
        return None
    if _PATTERNS[phrases.THANKS].search(letters):
        return phrases.THANKS
    return next((phrase for phrase, pattern in _PATTERNS.items() if pattern.match(letters)), None)


def is_yes(text: str) -> bool:
    return bool(_YES.fullmatch(_letters(text)))


def _letters(text: str) -> str:
    # Intake writes a mention, even of the assistant, as "@colleague".
    words = _EMOJI_NAME.sub("", unicodedata.normalize("NFKC", text).casefold()).replace("@colleague", "")
    return "".join(filter(str.isalnum, words))
