"""An Octavia network driver for amphorae that do not exist. The .dist-info folder registers it."""

from octavia.network.drivers.neutron.allowed_address_pairs import AllowedAddressPairsDriver
from octavia.network.drivers.noop_driver.driver import NoopNetworkDriver


class AddressesOnlyDriver(NoopNetworkDriver):
    """Plugs nothing in, but leaves a balancer's own port, and every look-up of a network, to the usual driver."""

    def __init__(self):
        super().__init__()
        usual = AllowedAddressPairsDriver()
        for name in ("allocate_vip", "deallocate_vip", "get_network", "get_subnet", "get_network_ip_availability"):
            setattr(self, name, getattr(usual, name))

    def plug_fixed_ip(self, port_id, subnet_id, ip_address=None):
        """The no-op driver would invent a network, which Neutron does not know."""
        return self.get_port(port_id)
