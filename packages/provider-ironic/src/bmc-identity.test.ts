import { expect, test } from "vitest";
import { bmcIdentities } from "./bmc-identity.ts";

function keys([driver, address, more = {}, driverInfo = {}]) {
  const spec = { driver, bootMac: "", bmcSecretRef: { name: "bmc" }, driverInfo };
  return bmcIdentities(spec, { bmc: { address, username: "root", password: "calvin", ...more } }).map(({ key }) => key);
}

const shared = (a, b) => keys(a).some((key) => keys(b).includes(key));
const system = (id) => `https://bmc.example/redfish/v1/Systems/${id}`;
const bridged = (target) => ({
  "driverInfo.ipmi_bridging": "single",
  "driverInfo.ipmi_target_channel": "0",
  "driverInfo.ipmi_target_address": target,
});

test.each([
  [
    ["ipmi", "bmc.example"],
    ["ipmi", "ipmi://BMC.example.:623\n"],
  ],
  [
    ["ipmi", "[2001:db8::1]"],
    ["redfish", "https://[2001:0DB8:0:0::1]:443/"],
  ],
  [
    ["ipmi", "192.0.2.1:6230"],
    ["ipmi", "192.0.2.1", { "driverInfo.ipmi_port": "6230" }],
  ],
  [
    ["ilo5", "bmc.example:8443"],
    ["redfish", "bmc.example:8443"],
  ],
  [
    ["redfish", "bmc.example"],
    ["idrac", system("System.Embedded.1")],
  ],
  [
    ["redfish", `${system(7)}/`],
    ["redfish", "redfish+http://bmc.example", {}, { redfish_system_id: "/redfish/v1/Systems/7" }],
  ],
  [
    ["ipmi", "bmc.example", bridged("0x72")],
    ["ipmi", "bmc.example", bridged("114")],
  ],
])("%j and %j reach one machine", (a, b) => expect(shared(a, b)).toBe(true));

test.each([
  [
    ["ipmi", "192.0.2.1"],
    ["ipmi", "192.0.2.10"],
  ],
  [
    ["ipmi", "192.0.2.1:6230"],
    ["ipmi", "192.0.2.1:6231"],
  ],
  [
    ["redfish", system(0)],
    ["redfish", system(1)],
  ],
  [
    ["redfish", "bmc.example:8000"],
    ["redfish", "bmc.example:8001"],
  ],
  [
    ["ipmi", "bmc.example", bridged("0x72")],
    ["ipmi", "bmc.example", bridged("0x74")],
  ],
  [
    ["ipmi", "bmc.example", bridged("0x72")],
    ["ipmi", "bmc.example"],
  ],
  [
    ["snmp", "pdu.example", { "driverInfo.snmp_outlet": "1" }],
    ["snmp", "pdu.example", { "driverInfo.snmp_outlet": "2" }],
  ],
  [
    ["ipmi", ""],
    ["ipmi", ""],
  ],
])("%j and %j do not", (a, b) => expect(shared(a, b)).toBe(false));
