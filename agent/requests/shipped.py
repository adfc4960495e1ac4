"""The three request types that every tenant starts with."""

from typing import Any

from django.apps import apps as installed

from hrassistant.directory.leave import KINDS

_LEAVE_TYPES = [f"{kind} | {name.en} | {name.zh}" for kind, (name, _) in KINDS.items()]
_HALF_DAYS = [
    "morning | Morning only (of the last day) | 仅上午（最后一天）",
    "afternoon | Afternoon only (of the first day) | 仅下午（第一天）",
    "both | From noon of the first day to noon of the last | 第一天中午至最后一天中午",
]
_PURPOSES = [
    "visa | Visa application | 办理签证",
    "loan | Loan or mortgage application | 申请贷款",
    "rental | Renting a home | 租房",
    "residence | Residence permit | 办理居住证或落户",
    "school | School enrolment | 办理入学",
    "other | General proof of employment | 证明在职情况",
]
_DETAILS = [
    "address | Home address | 家庭住址",
    "phone | Phone number | 手机号码",
    "bank | Bank account | 工资卡",
    "emergency_contact | Emergency contact | 紧急联系人",
    "name | Name | 姓名",
    "family | Marital or family status | 婚姻或家庭状况",
    "other | Something else | 其他",
]
# A field is its name, labels, input, whether it is required, and its choices.
_TYPES: list[dict[str, Any]] = [
    {
        "kind": "certificate",
        "name_en": "Employment certificate",
        "name_zh": "在职证明",
        "phrasings": "I need an employment certificate\nPlease issue a letter confirming that I work here\n"
        "I need proof of income for my bank\n我要开在职证明\n麻烦帮我开一份收入证明",
        "fields": [
            ("purpose", "Purpose", "用途", "choice", True, _PURPOSES),
            ("language", "Language", "语言", "choice", True, ["zh | Chinese | 中文", "en | English | 英文"]),
            ("addressee", "Addressed to", "致送单位", "text", False, []),
            ("needed_by", "Needed by", "最晚需要日期", "date", False, []),
            ("with_income", "State my pay", "写明收入", "tick", False, []),
            ("remarks", "Anything else it must say", "其他要求", "paragraph", False, []),
        ],
    },
    {
        "kind": "leave",
        "name_en": "Leave",
        "name_zh": "请假",
        "needs_manager": True,
        "goes_to_hr_system": True,
        "phrasings": "I'd like to book some time off\nPlease put me down for sick leave\n我要请假\n帮我申请休假",
        "fields": [
            ("leave_type", "Type of leave", "假期类型", "choice", True, [*_LEAVE_TYPES, "other | Other | 其他"]),
            ("first_day", "First day", "开始日期", "date", True, []),
            ("last_day", "Last day", "结束日期", "date", True, []),
            ("half_day", "Half day", "半天", "choice", False, _HALF_DAYS),
            ("reason", "Note for your manager", "给主管的说明", "paragraph", False, []),
        ],
    },
    {
        "kind": "details",
        "name_en": "Change of details",
        "name_zh": "个人信息变更",
        "goes_to_hr_system": True,
        "phrasings": "Please update my personal details\nI have a new bank account\n我要修改个人信息\n我换手机号了",
        "fields": [
            ("detail", "What has changed", "变更项目", "choice", True, _DETAILS),
            ("new_value", "New details", "新的信息", "paragraph", True, []),
            ("effective_from", "Effective from", "生效日期", "date", False, []),
        ],
    },
]


def add_shipped_types(tenant_id: int, apps: Any = installed) -> None:
    """A migration calls this too, with its own models."""
    types, fields, templates = (
        apps.get_model("requests", name) for name in ("RequestType", "RequestField", "LetterTemplate")
    )
    for shipped in _TYPES:
        own = {name: value for name, value in shipped.items() if name != "fields"}
        (made,) = types._base_manager.bulk_create([types(tenant_id=tenant_id, **own)])
        fields._base_manager.bulk_create(
            fields(
                type=made,
                position=position,
                name=name,
                label_en=english,
                label_zh=chinese,
                input=kind,
                is_required=is_required,
                options="\n".join(options),
            )
            for position, (name, english, chinese, kind, is_required, options) in enumerate(shipped["fields"], 1)
        )
        languages = ("zh", "en") if made.kind == "certificate" else ()
        templates._base_manager.bulk_create(
            templates(tenant_id=tenant_id, type=made, language=language) for language in languages
        )


def on_tenant_saved(instance: Any, created: bool, raw: bool, **kwargs: Any) -> None:
    if created and not raw:
        add_shipped_types(instance.pk)
