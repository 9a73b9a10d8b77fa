"""Interfaces for fake-hardware that a test steers through files in the working folder.

rack/KEY/FACT holds one fact about the node whose uuid, name or MAC address is KEY. The facts are the behaviour of
each step, `powered`, `bmc-password` and `disks`. They are outside the database, as a real machine is.
"""
import json
import time
from pathlib import Path

from ironic.common import exception, states
from ironic.conductor import utils
from ironic.drivers import base
from ironic.drivers.modules import fake
from ironic.objects.node_inventory import NodeInventory


def keys_of(task):
    return [port.address for port in task.ports] + [task.node.uuid, task.node.name or task.node.uuid]


def read(task, fact):
    for key in keys_of(task):
        try:
            return Path("rack", key, fact).read_text()
        except FileNotFoundError:
            continue
    return None


def switch(task, on):
    for port in task.ports:
        Path("rack", port.address).mkdir(parents=True, exist_ok=True)
        Path("rack", port.address, "powered").write_text("on" if on else "off")
    task.node.power_state = states.POWER_ON if on else states.POWER_OFF
    task.node.save()


def run(task, step, **details):
    """Logs the step and plays its script. Says whether the step is left waiting for an agent."""
    with open("steps.jsonl", "a") as log:
        print(json.dumps({"step": step, "keys": keys_of(task), **details}), file=log)
    while (behaviour := read(task, step)) == "hold":
        time.sleep(0.05)
    if behaviour == "fail":
        raise exception.IronicException(f"scripted {step} failure")
    password = read(task, "bmc-password")
    given = [value for key, value in task.node.driver_info.items() if key.endswith("_password")]
    if password is not None and password not in given and step != "adopt":
        raise exception.IronicException("the BMC refused the login")
    if behaviour and behaviour.isdigit():
        time.sleep(int(behaviour) / 1000)
    return behaviour == "wait"


class Deploy(fake.FakeDeploy):
    @base.deploy_step(priority=100)
    def deploy(self, task):
        if run(task, "deploy", instanceInfo=task.node.instance_info):
            return states.DEPLOYWAIT
        switch(task, True)
        return None

    @base.clean_step(priority=10, abortable=True, requires_ramdisk=False)
    def erase_devices(self, task):
        try:
            if run(task, "clean"):
                return states.CLEANWAIT
        except exception.IronicException:
            # A real agent is still running when its step fails.
            switch(task, True)
            raise
        if task.node.power_state != states.POWER_OFF:
            switch(task, False)
        return None

    @base.clean_step(priority=0, requires_ramdisk=False)
    def erase_devices_metadata(self, task):
        pass

    def clean_up(self, task):
        # As after a real agent's failure, the power-off takes last_error with it.
        if task.node.provision_state == states.DEPLOYING and task.node.last_error:
            switch(task, True)
            utils.node_power_action(task, states.POWER_OFF)

    def tear_down(self, task):
        run(task, "teardown")
        switch(task, False)
        return states.DELETED

    def take_over(self, task):
        run(task, "adopt")


class Inspect(fake.FakeInspect):
    def inspect_hardware(self, task):
        run(task, "inspect")
        disk = {"name": "/dev/sda", "serial": "S1", "size": 480 * 2**30, "rotational": False}
        inventory = {
            "cpu": {"architecture": "x86_64", "count": 32},
            "memory": {"physical_mb": 131072},
            "disks": json.loads(read(task, "disks") or "null") or [disk],
            "interfaces": [{"name": f"eno{n}", "mac_address": port.address} for n, port in enumerate(task.ports, 1)],
        }
        NodeInventory(task.context, node_id=task.node.id, inventory_data=inventory, plugin_data={}).create()
        return states.MANAGEABLE


class Power(fake.FakePower):
    def get_power_state(self, task):
        if task.node.provision_state == states.VERIFYING:
            run(task, "verify")
        return states.POWER_ON if read(task, "powered") == "on" else states.POWER_OFF

    def set_power_state(self, task, power_state, timeout=None):
        run(task, "power")
        if power_state in (states.SOFT_POWER_OFF, states.SOFT_REBOOT):
            run(task, "shutdown")
        switch(task, power_state not in (states.POWER_OFF, states.SOFT_POWER_OFF))

    def reboot(self, task, timeout=None):
        self.set_power_state(task, states.POWER_ON)


class Raid(fake.FakeRAID):
    @base.clean_step(priority=0)
    def delete_configuration(self, task):
        pass

    @base.clean_step(priority=0)
    def create_configuration(self, task, create_root_volume=True, create_nonroot_volumes=True):
        run(task, "configure", raid=task.node.target_raid_config)
