import { expect, test } from "vitest";
import { driverInfoOf } from "./bmc.ts";

function infoFor(driver: string, secret: object, driverInfo = {}) {
  const bmc = { username: "root\n", password: "calvin \n", ...secret };
  return driverInfoOf({ driver, bootMac: "", bmcSecretRef: { name: "bmc" }, driverInfo }, { bmc });
}

test.each([
  ["ipmi", "bmc.example", { ipmi_address: "bmc.example", ipmi_port: undefined, ipmi_password: "calvin " }],
  ["ipmi", "ipmi://[2001:db8::1]:6230", { ipmi_address: "2001:db8::1", ipmi_port: 6230, ipmi_username: "root" }],
  ["redfish", "bmc.example:8443", { redfish_address: "https://bmc.example:8443", redfish_system_id: undefined }],
  [
    "redfish",
    "http://bmc.example/redfish/v1/Systems/2",
    { redfish_address: "http://bmc.example", redfish_system_id: "/redfish/v1/Systems/2" },
  ],
  ["redfish", "redfish+http://bmc.example:8000", { redfish_address: "http://bmc.example:8000" }],
  ["redfish", "redfish-virtualmedia+https://bmc.example", { redfish_address: "https://bmc.example" }],
  ["idrac", "bmc.example", { redfish_address: "https://bmc.example", drac_address: "bmc.example" }],
  ["ilo5", "bmc.example:444", { ilo_address: "bmc.example", client_port: 444 }],
  ["irmc", "bmc.example:443", { irmc_address: "bmc.example", irmc_port: 443 }],
])("%s at %s", (driver, address, entries) => {
  expect(infoFor(driver, { address })).toMatchObject({ value: { entries, sensitive: ["calvin "] } });
});

test("the secret has the last word", () => {
  const secret = { address: "https://bmc.example/redfish/v1/Systems/2", "driverInfo.redfish_verify_ca": "false\n" };
  const entries = { redfish_system_id: "/redfish/v1/Systems/2", redfish_verify_ca: "false" };
  expect(infoFor("redfish", secret, { redfish_system_id: "/redfish/v1/Systems/1" })).toMatchObject({
    value: { entries },
  });
});

test.each([{}, { address: "https://root:calvin@bmc.example" }, { address: "bmc.example", password: "" }])(
  "%o is this host's fault alone, and is not quoted",
  (secret) => {
    const fault = { class: "InvalidSpec", message: expect.not.stringContaining("calvin") };
    expect(infoFor("ipmi", secret)).toMatchObject({ ok: false, fault });
  },
);

test("a rack's secret has one login, and an address for each host", () => {
  const rack = { username: "root", password: "calvin", address: "other", "address.a": "one", "address.b": "two:6230" };
  const infoOf = (addressOf) =>
    driverInfoOf({ driver: "ipmi", bootMac: "", bmcSecretRef: { name: "rack", addressOf } }, { rack });
  expect(infoOf("a").value.entries).toMatchObject({ ipmi_address: "one", ipmi_password: "calvin" });
  expect(infoOf("b").value.entries).toMatchObject({ ipmi_address: "two", ipmi_port: 6230, ipmi_username: "root" });
  for (const absent of ["c", "password"])
    expect(infoOf(absent).fault).toMatchObject({
      class: "InvalidSpec",
      message: `the key "address.${absent}" is missing or empty`,
    });
});
