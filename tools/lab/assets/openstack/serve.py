"""Makes one OpenStack service's tables and serves it on loopback: serve.py SERVICE PORT, beside its .conf file."""

import os
import sys

SERVICE, PORT = sys.argv[1], int(sys.argv[2])
del sys.argv[1:]  # The services parse the command line themselves.

if SERVICE == "nova":
    import nova.monkey_patch  # noqa: F401
else:
    import eventlet

    eventlet.monkey_patch()

import sqlite3
import time

import eventlet.wsgi


def config_file(name):
    return ["--config-file", os.path.abspath(f"{name}.conf")]


def create_databases(*names):
    """In SQLite's default mode a reader blocks a writer, and the services hold both at once."""
    for name in names:
        sqlite3.connect(f"{name}.db").execute("PRAGMA journal_mode = WAL")


def keystone_app():
    create_databases("keystone")
    from keystone.server import backends, wsgi

    app = wsgi.initialize_public_application()
    from keystone.cmd.bootstrap import Bootstrapper
    from keystone.common.sql import upgrades

    upgrades.offline_sync_database_to_version()
    backends.load_backends = dict  # The app has loaded them, and a second time is an error.
    admin = Bootstrapper()
    admin.admin_username = admin.project_name = admin.admin_role_name = "admin"
    admin.admin_password = os.environ["LAB_PASSWORD"]
    admin.region_id = os.environ["LAB_REGION"]
    admin.service_name = "keystone"
    admin.public_url = admin.internal_url = f"http://127.0.0.1:{PORT}/v3"
    admin.bootstrap()
    return app


def placement_app():
    create_databases("placement")
    from placement import wsgi

    return wsgi.init_application()


def glance_app():
    create_databases("glance")
    from glance.common import wsgi_app

    app = wsgi_app.init_app()
    from glance.db.sqlalchemy import api, models

    models.register_models(api.get_engine())
    return app


def neutron_app():
    create_databases("neutron")
    from neutron.common import config

    config.register_common_config_options()
    config.init(config_file("neutron"))
    config.setup_logging()
    from neutron import objects
    from neutron.db.migration.models import head
    from neutron_lib.db import api

    # Neutron's migrations do not run on SQLite.
    head.get_metadata().create_all(api.get_context_manager().writer.get_engine())
    objects.register_objects()
    return config.load_paste_app("neutron")


def add_hypervisor():
    from nova import exception
    from nova.virt import fake

    class LabDriver(fake.FakeDriver):
        def spawn(self, context, instance, image_meta, *args, **kwargs):
            if image_meta.name == "broken":
                raise exception.BuildAbortException(instance_uuid=instance.uuid, reason="the image does not boot")
            super().spawn(context, instance, image_meta, *args, **kwargs)

    fake.LabDriver = LabDriver  # Nova loads drivers only from its own package.


def nova_app():
    """With no broker, messages stay within one process, so all of Nova's services run in this one."""
    create_databases("nova", "nova_api", "nova_cell0")
    from nova import config, objects, service
    from oslo_log import log

    config.parse_args(["nova", *config_file("nova")])
    log.setup(config.CONF, "nova")
    objects.register_all()
    from nova.api import wsgi
    from nova.cmd import manage

    database = config.CONF.database.connection
    cells = manage.CellV2Commands()
    manage.ApiDbCommands().sync()
    cells.map_cell0(database.replace("/nova.db", "/nova_cell0.db"))
    cells.create_cell(name="cell1", database_connection=database, transport_url=config.CONF.transport_url)
    manage.DbCommands().sync()
    add_hypervisor()
    app = wsgi.Loader().load_app("nova")
    while not os.path.exists("placement-ready"):
        time.sleep(0.1)
    for topic in ("conductor", "scheduler", "compute"):
        service.Service.create(binary=f"nova-{topic}", topic=topic).start()
    cells.discover_hosts()
    return app


application = globals()[f"{SERVICE}_app"]()
eventlet.wsgi.server(eventlet.listen(("127.0.0.1", PORT)), application)
