import gc
import os
from importlib import import_module

from django.conf import settings
from django.core.wsgi import get_wsgi_application

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "hrassistant.settings")
application = get_wsgi_application()
# Before the server forks, so that no first event waits for the imports and the workers share one copy of them.
import_module(settings.ROOT_URLCONF)
gc.freeze()
