"""Makes one OpenStack service's tables and serves it on loopback: serve.py SERVICE PORT, beside its .conf file."""

import os
import sys

SERVICE, PORT = sys.argv[1], int(sys.argv[2])
del sys.argv[1:]  # The services parse the command line themselves.

if SERVICE == "nova":
    import nova.monkey_patch  # noqa: F401
elif SERVICE != "octavia":
    import eventlet

    eventlet.monkey_patch()

import sqlite3
import time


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
    for topic in ("conductor", "scheduler"):
        service.Service.create(binary=f"nova-{topic}", topic=topic).start()
    for host in ("first", "second", "third"):
        service.Service.create(host=host, binary="nova-compute", topic="compute").start()
    cells.discover_hosts()
    return app


def octavia_app():
    """The API and the worker of the usual `amphora` provider, with the drivers that boot and configure nothing."""
    create_databases("octavia")
    from octavia.api import app

    application = app.setup_app(argv=["octavia", *config_file("octavia")])
    from octavia.controller.queue.v2.consumer import ConsumerService
    from octavia.db import api, base_models
    from oslo_config import cfg
    from sqlalchemy import event

    # Octavia's migrations do not run on SQLite, and only they fill the tables of states that foreign keys point to.
    engine = api.get_engine()
    event.listen(engine, "checkout", lambda connection, *_: connection.execute("PRAGMA foreign_keys = OFF"))
    base_models.BASE.metadata.create_all(engine)
    ConsumerService(0, cfg.CONF).run()
    return application


def serve_with_threads(application):
    """Octavia calls Neutron inside a transaction. A green thread that waited for SQLite would stop the one that has it."""
    from socketserver import ThreadingMixIn
    from wsgiref.simple_server import WSGIServer, make_server

    class Server(ThreadingMixIn, WSGIServer):
        request_queue_size = 128

    make_server("127.0.0.1", PORT, application, Server).serve_forever()


def serve_with_eventlet(application):
    import eventlet.wsgi

    eventlet.wsgi.server(eventlet.listen(("127.0.0.1", PORT)), application)


serve = serve_with_threads if SERVICE == "octavia" else serve_with_eventlet
serve(globals()[f"{SERVICE}_app"]())
