from typing import Any

from django.core.management import BaseCommand
from django.db import transaction

from agent.desk.demo import demo_tenant
from agent.outreach.actions import start
from agent.outreach.models import Announcement, Timing
from hrassistant.directory.scope import tenant_scope

WELCOME = {
    "title_en": "Welcome to Lanternfish",
    "text_en": "We are glad that you are here. For your first week:\n\n"
    "- [ ] Give the People Team your bank details\n- [ ] Read the Respect at work policy\n"
    "- [ ] Book half an hour with your manager\n\nAsk me about leave, pay or expenses at any time.",
    "title_zh": "欢迎加入灯笼鱼",
    "text_zh": "很高兴你的加入。第一周请完成：\n\n"
    "- [ ] 向人事团队提交工资卡信息\n- [ ] 阅读职场尊重政策\n- [ ] 与主管约半小时面谈\n\n"
    "休假、薪酬或报销问题，随时可以问我。",
}
FIRE_DRILL = {
    "title_en": "Fire drill next Thursday",
    "text_en": "Every office has a fire drill next Thursday at 15:00. It takes about 20 minutes.\n\n"
    "Leave by the stairs, and meet your team at the east gate.",
    "title_zh": "下周四消防演习",
    "text_zh": "各办公室将于下周四 15:00 举行消防演习，约需 20 分钟。\n\n请走楼梯撤离，到东门与所在团队集合。",
}


class Command(BaseCommand):
    help = "Give the demo company a welcome for new hires, and a draft to send. Safe to repeat."

    def handle(self, *args: Any, **options: Any) -> None:
        tenant = demo_tenant("The demo is never loaded beside a real Slack workspace")
        with tenant_scope(tenant.pk), transaction.atomic():
            if not Announcement.objects.exists():
                start(Announcement.objects.create(tenant=tenant, timing=Timing.HIRE_DAY, **WELCOME), actor=None)
                Announcement.objects.create(
                    tenant=tenant, timing=Timing.AT_ONCE, asks_acknowledgement=True, **FIRE_DRILL
                )
