import { describe, expect, it } from "vitest";
import { accounts, documents, host, loaded, loadText, machine, object, problems } from "../../test/inventory.ts";

const mac = "bootMac: 'aa:bb:cc:00:00:01'";
const withMetadata = (fields: string) => host("a").replace("{name: a}", `{name: a, ${fields}}`);
const pool = (name: string, more: string) =>
  object("HostPool", name, `${more}\ntemplate: {spec: {provider: main, cloud: {serverType: s, image: i}}}`);

describe("one slip is one error", () => {
  it.each([
    [host("a").replace("Host", "Hots"), '2:7: kind: there is no kind "Hots"; did you mean "Host"?'],
    [
      host("a").replace("hostwright", "hostright"),
      '1:13: apiVersion: "hostright.dev/v1alpha1" is not valid; did you mean "hostwright.dev/v1alpha1"?',
    ],
    [host("a").replace(".dev", ".io"), 'did you mean "hostwright.dev/v1alpha1"?'],
    [host("a").replace("hostwright.dev/", ""), '1:13: apiVersion: "v1alpha1" is not valid'],
    [host("a").replace("apiVersion", "apiversion"), '1:1: apiversion: unknown field; did you mean "apiVersion"?'],
    [host("a").replace("kind: Host\n", ""), "1:1: kind: this field is required"],
    [
      host("a").replace("serverType", "serverTyp"),
      '6:11: spec.cloud.serverTyp: unknown field; did you mean "serverType"?',
    ],
    [host("a").replace(", image: debian", ""), "6:3: spec.cloud.image: this field is required"],
    [host("a", "deletionPolicy: delete"), '7:19: spec.deletionPolicy: "delete" is not valid; did you mean "Delete"?'],
    [
      host("a").replace("main", "mian"),
      '5:13: spec.provider: there is no HostProvider named "mian"; did you mean "main"?',
    ],
    [host("a", "node: {cluster: k}"), '7:19: spec.node.cluster: there is no HostCluster named "k"'],
    [host("a", "powered: off"), "7:12: spec.powered: write true or false"],
    [host("a", "powered: yes"), "7:12: spec.powered: write true or false"],
    [host("a", "provisioningTimeout: 1d"), '"1d" is not valid; use a duration such as 90s, 10m or 1h30m'],
    [host("a", "adopt: {serverId: [1]}"), "spec.adopt.serverId: must be a whole number or text"],
    [host("a", "adopt: {serverId: 12345678901234567890}"), "cannot hold it; quote it"],
    [host("a", "addresses:\n- 10.0.0.1\n-"), "spec.addresses[1]: this is empty; it must be text"],
    [host("a", "addresses: [10.0.0.1, nope]"), '7:25: spec.addresses[1]: "nope" is not an IP address'],
    [machine("a", `${mac}, disks: [{wwn: 0x5000c500a1b2c3d4}]`), '6:55: "0x5000c500a1b2c3d4" is read as a number'],
    [
      machine("a", `${mac}, disks: [{serial: 1234e5}]`),
      "spec.metal.disks[0].serial: this is read as a number, but text is needed; quote it",
    ],
    [machine("a", `${mac}, slot: 010`), "by some tools in octal"],
    [host("Web_1"), '3:18: metadata.name: "Web_1" is not valid; use lower-case letters'],
    [host("a".repeat(64)), "metadata.name: use at most 63 characters"],
    [withMetadata("labels: {a b: c}"), '3:30: metadata.labels["a b"]: "a b" is not valid'],
    [withMetadata("labels: {rack: 'a b'}"), '3:36: metadata.labels.rack: "a b" is not valid'],
    [withMetadata("labels: {hostwright.dev/pool: p}"), "only a pool sets this label"],
    [withMetadata("annotations: {request.hostwright.dev/reboot: now}"), "a request is made once"],
    [withMetadata(`annotations: {a: ${"x".repeat(300_000)}}`), "use at most 256 KiB"],
    [documents(host("a"), host("a")), '10:18: metadata.name: duplicate Host "a", first defined at f.yaml:3:18'],
    [
      documents(machine("a", mac), machine("b", mac.replace("aa", "AA"))),
      'MAC address aa:bb:cc:00:00:01 is already used by Host "a" at f.yaml:6:20',
    ],
    [
      documents(host("a", "adopt: {serverId: 7}"), pool("p", "adopt: [{name: b, serverId: '7'}]")),
      "server 7 of main is already used",
    ],
    [documents(host("a"), host("b", "previousName: a")), 'a Host named "a" is still defined at f.yaml:3:18'],
    [documents(pool("p", ""), pool("q", "previousName: p")), 'a HostPool named "p" is still defined'],
    [
      documents(...["x", "y", "y"].map((space, n) => host(`h${n}, namespace: ${space}`))),
      '3:33: metadata.namespace: an inventory is for one namespace, and other objects are in "y"',
    ],
    [
      host("a")
        .replace(/^(?=.)/gm, "  ")
        .replace(" ", "-"),
      "separate objects with ---",
    ],
  ])("%#", async (text, expected) => {
    expect(problems(await loadText(text))).toEqual([expect.stringContaining(expected)]);
  });
});

it("reports everything in one go, in reading order", async () => {
  const text = documents(
    host("a", "powerd: true\nstate: Gone").replace("main", "other"),
    "a: [\n",
    host("b", "paused: 1"),
  );
  expect(problems(await loadText(text)).map((line) => line.split(":")[1])).toEqual(["5", "7", "8", "11", "18"]);
});

it.each([
  ["field", accounts.replace("fleet", "flet")],
  ["kind", accounts.replace("HostProvider", "HostProvder")],
  ["name", accounts.replace("{name: main}", "{name: Main}")],
  ["syntax", accounts.replace("  fleet", "\tfleet")],
])("blames no host for a provider with a broken %s", async (_what, broken) => {
  expect(problems(await loadText(documents(host("a"), host("b")), broken))).toHaveLength(1);
});

it("reports a missing provider ten times at most", async () => {
  const found = problems(await loadText(documents(...Array.from({ length: 25 }, (_, n) => host(`h${n}`))), ""));
  expect(found).toHaveLength(10);
  expect(found.at(-1)).toContain("15 more objects name it");
});

it("takes the output of kubectl get", async () => {
  const item = {
    apiVersion: "hostwright.dev/v1alpha1",
    kind: "HostCluster",
    metadata: {
      name: "k",
      namespace: "fleet",
      uid: "1",
      generation: 2,
      managedFields: [{}],
      annotations: { "kubectl.kubernetes.io/last-applied-configuration": "{}", "hostwright.dev/source": "old", a: "b" },
    },
    spec: null,
    status: { conditions: [] },
  };
  const list = { apiVersion: "v1", kind: "List", items: [item, { apiVersion: "v1", kind: "Secret" }] };
  const { resources, skipped } = loaded(await loadText(JSON.stringify(list), ""));
  const metadata = { name: "k", namespace: "fleet", annotations: { a: "b", "hostwright.dev/source": "f.yaml" } };
  expect(resources).toEqual([{ apiVersion: item.apiVersion, kind: item.kind, metadata, spec: {} }]);
  expect(skipped).toBe(1);
});

it.each(["kind: LIST\n", "kind:\n", ""])("does not pass over a List of ours whose kind is %j", async (kind) => {
  const text = `apiVersion: v1\n${kind}items:\n- {apiVersion: hostwright.dev/v1alpha1, kind: HostCluster, metadata: {name: a}}\n`;
  expect(await loadText(text, "")).toMatchObject({
    kind: "invalid",
    problems: [{ message: expect.stringContaining("kind: List") }],
  });
});

it("passes over other tools' documents, even a Host of another group", async () => {
  const others = [
    "apiVersion: getambassador.io/v3alpha1\nkind: Host\n",
    "- run: !reference [a, b]\n",
    "on: {push: 0755}\n",
  ];
  expect(loaded(await loadText(documents(...others))).skipped).toBe(3);
});
