"""A small application with a form and a Home tab. An order is a row, so that it commits or rolls back."""

import json
from dataclasses import replace

from django.conf import settings
from django.contrib.auth.models import Group

from agent.messages.content import Button, Content, Plain
from agent.messages.forms import Field, Form, FormErrors, Home, Input, Option
from agent.slack.applications import Application, Credentials
from agent.slack.home import refresh_home
from hrassistant.directory.models import Employee

FIELDS = [
    Field("dish", "Dish", initial="noodles", max_length=60),
    Field("portions", "Portions", Input.NUMBER, initial="1", hint="Halves are fine."),
    Field("day", "Day", Input.DATE),
    Field("floor", "Floor", Input.CHOICE, initial="2", options=[Option("1", "First"), Option("2", "Second")]),
    Field("spicy", "Spicy", Input.TICK, is_required=False),
    Field("note", "Note", Input.PARAGRAPH, is_required=False),
]
ORDER = Form("Order lunch", "Cancel", [Plain("Until ten.")], FIELDS, "Next", "order")


def orders():
    return [name.partition(" ")[2] for name in Group.objects.order_by("pk").values_list("name", flat=True)]


class Canteen(Application):
    is_staged = True
    form = ORDER

    @property
    def credentials(self):
        return Credentials(settings.SLACK_BOT_TOKEN, settings.SLACK_SIGNING_SECRET)

    def handle_message(self, incoming, employee):
        with incoming.commit():
            content = Content([Plain("Hungry?")], buttons=[Button("Order", "order", "lunch")])
            incoming.reply(content, employee, purpose="offer")

    def handle_click(self, incoming, employee):
        with incoming.commit():
            incoming.reply(Content([Plain(f"Menu for {incoming.item.value}")]), employee, purpose="menu")

    def opens_form(self, action):
        return action == "order"

    def open_form(self, press, employee):
        asker = Employee.objects.get(slack_user_id=press.conversation.user_id)
        return replace(self.form, body=[Plain(f"{press.value} for {asker.name} in {press.language}"), *self.form.body])

    def submit_form(self, submission, employee):
        values = submission.values
        if submission.action == "order":
            if float(values["portions"]) > 3:
                return FormErrors({"portions": "Three at most."})
            summary = json.dumps(dict(values), ensure_ascii=False)
            return Form("Check", "Cancel", [Plain(summary)], submit="Confirm", action="confirm", value=summary)
        dish = json.loads(submission.value)["dish"]
        Group.objects.create(name=f"{Group.objects.count()} {dish}")
        refresh_home(self.name, Employee.objects.get(pk=employee.pk).pk)
        if dish == "fugu":
            raise RuntimeError(dish)
        return Form("Ordered", "Close", [Plain("It is on its way.")]) if dish == "soup" else None

    def home(self, employee, language):
        name = Employee.objects.get(pk=employee.pk).name
        buttons = [Button("Order", "order", "dinner", primary=True), Button("Menu", "menu", "today")]
        mine = Content([Plain(f"{name}'s orders", bold=True), *map(Plain, orders())], footnotes=[f"In {language}"])
        return Home([mine, Content([], buttons=buttons)])
