"""Imports all that the agent and cloud-init may need, which leaves its bytecode behind."""
import contextlib
import importlib
import pkgutil

for name in ("cloudinit", "ironic_python_agent"):
    package = importlib.import_module(name)
    for module in pkgutil.walk_packages(package.__path__, f"{name}.", onerror=lambda _name: None):
        if ".tests" in module.name:
            continue
        # Some are for other distributions, or need packages that were left out.
        with contextlib.suppress(Exception):
            importlib.import_module(module.name)

for name in ("encodings.idna", "jinja2", "jsonschema"):
    importlib.import_module(name)
