"""Parts of the admin that bring their own expectations (`ACCESS`, `ACTS_ON`) and sample rows (`plant`)."""

import pkgutil
from importlib import import_module

AREAS = [import_module(f"{__name__}.{module.name}") for module in pkgutil.iter_modules(__path__)]
