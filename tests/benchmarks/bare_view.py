"""A whole Django project: one view that inserts one row, with no middleware."""

import os

import dj_database_url
from django.conf import settings
from django.core.wsgi import get_wsgi_application
from django.db import models
from django.http import HttpResponse
from django.urls import path

DATABASE = dj_database_url.parse(os.environ["DATABASE_URL"], conn_max_age=600, conn_health_checks=True)
settings.configure(ROOT_URLCONF=__name__, ALLOWED_HOSTS=["*"], DATABASES={"default": DATABASE})
application = get_wsgi_application()


class Row(models.Model):
    body = models.TextField()

    class Meta:
        app_label = "bare"

    def __str__(self):
        return self.body


def insert(request):
    Row.objects.create(body=request.body.decode())
    return HttpResponse()


urlpatterns = [path("slack/events", insert)]
