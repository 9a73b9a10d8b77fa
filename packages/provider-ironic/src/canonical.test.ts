import { expect, test } from "vitest";
import { canonical } from "./canonical.ts";

const url = "http://127.0.0.1/os.qcow2";
const of = (fields) => canonical({ driver: "redfish", bootMac: "52:54:00:00:00:01", ...fields });

test.each([
  [{}, { bios: {} }],
  [{ bios: { Cores: 8 } }, { bios: { Cores: "8" } }],
  [{ image: { url, checksum: "5a".repeat(32) } }, { image: { url, checksum: `sha256:${"5A".repeat(32)}` } }],
  [{ rootDevice: { wwn: "0x500a" } }, { rootDevice: { wwn: "0x500A" } }],
  [{ raid: { volumes: [{ level: 1 }] } }, { raid: { volumes: [{ level: "1", root: false, disks: [] }] } }],
])("%j is %j", (a, b) => expect(of(a)).toEqual(of(b)));

test.each([
  [{}, { raid: { volumes: [] } }],
  [{ rootDevice: { model: "x" } }, { rootDevice: { model: "x", rotational: false } }],
  [{ image: { url, checksum: "http://127.0.0.1/SUMS" } }, { image: { url, checksum: "http://127.0.0.1/sums" } }],
])("%j is not %j", (a, b) => expect(of(a)).not.toEqual(of(b)));
