"""A Neutron mechanism driver for a cloud with no agents and no switches. The .dist-info folder registers it."""

from neutron_lib.plugins.ml2.api import MechanismDriver


class AgentlessDriver(MechanismDriver):
    def initialize(self):
        pass

    def bind_port(self, context):
        segment = context.segments_to_bind[0]
        context.set_binding(segment["id"], "other", {}, status="ACTIVE")
