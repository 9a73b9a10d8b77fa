import { fault, ok } from "@hostwright/errors";
import { describe, expect, test } from "vitest";
// By path, since these packages depend on this one.
import { acme } from "../../../examples/custom-provider/src/provider.ts";
import { AcmeSimulator } from "../../../examples/custom-provider/src/simulator.ts";
import { hetznerCloud, hetznerRobot } from "../../provider-hetzner/src/index.ts";
import { ironic } from "../../provider-ironic/src/index.ts";
import { conformance, HetznerCloudSimulator, HetznerRobotSimulator, IronicSimulator, openGate } from "../src/index.ts";

// Each breakage takes a sound provider, and gives the members to replace.
const declaring = (members) => () => members;
const connecting = (change) => (sound) => ({
  connect: (connection) => sound.connect({ ...connection, ...change(connection) }),
});
const session = (change) => (sound) => ({
  async connect(connection) {
    const result = await sound.connect(connection);
    return result.ok ? ok({ ...result.value, ...change(result.value, connection) }) : result;
  },
});
const after = (method, change) =>
  session((sound) => ({ [method]: async (...args) => change(await sound[method](...args), ...args) }));
const listing = (change) => after("list", (result) => (result.ok ? ok(change(result.value)) : result));
const servers = (change) => listing((all) => ({ ...all, servers: all.servers.map(change) }));
const reclassed = (method, from, to) =>
  after(method, (result) =>
    result.fault?.class === from ? { ...result, fault: { ...result.fault, class: to } } : result,
  );
const exchanges = (change) =>
  connecting(({ transport }) => ({
    transport: async (request) => change(await transport(request), request, transport),
  }));
const moves = (change) => (sound) => ({ nextMove: (pursuit) => change(sound.nextMove(pursuit), pursuit, sound) });
const assessing = (change) => (sound) => ({
  assess: (machine) => ({ ...sound.assess(machine), ...change(sound.assess(machine), machine) }),
});
const answered = (body) => ({ kind: "answered", response: { status: 200, headers: {}, body: JSON.stringify(body) } });
const pretends = (method) => session(() => ({ [method]: async () => ({ kind: "accepted" }) }));

// What is wrong, how it is made so, the check that must notice, and what that check says.
const cloud = [
  ["leaves a field out", declaring({ fields: { size: "replace" } }), "`fields`", "backups"],
  ["has a bad example", declaring({ example: { size: "small" } }), "`example`", "image is missing"],
  [
    "has an open schema",
    ({ schema }) => ({ schema: { ...schema, additionalProperties: true } }),
    "schemas",
    "unknown fields",
  ],
  ["denies its lag", declaring({ consistentListing: true }), "lagging", "the listing lags"],
  ["always differs", declaring({ diff: () => [{ field: "size", effect: "drift" }] }), "at rest", "drift"],
  [
    "takes a failed listing for empty",
    after("list", (result) => (result.ok ? result : ok({ servers: [] }))),
    "HTML 200",
    "no fault",
  ],
  [
    "takes any 404 for gone",
    after("read", (result) => (result.fault?.status === 404 ? ok({ kind: "gone" }) : result)),
    "HTML 404",
    "gone",
  ],
  [
    "ends a listing at a failed page",
    exchanges((exchange, { url }) =>
      url.includes("after=") && exchange.response?.status !== 200
        ? answered({ project: "ours", machines: [] })
        : exchange,
    ),
    "a page that fails",
    "the listing is short",
  ],
  [
    "loses a second server when one is removed",
    listing((all) => ({ ...all, servers: all.servers.length === 4 ? all.servers.slice(1) : all.servers })),
    "deleted during a listing",
    "the listing is short",
  ],
  ["calls a lost create harmless", reclassed("create", "OutcomeUnknown", "Transient"), "reply is lost", "Transient"],
  [
    "repeats a lost create",
    exchanges((exchange, request, send) => (exchange.kind === "unanswered" ? send(request) : exchange)),
    "reply is lost",
    "m-000002",
  ],
  [
    "ignores the deadline",
    session((sound) => ({ create: (task) => sound.create({ ...task, deadline: Infinity }) })),
    "deadline",
    "accepted",
  ],
  ["ignores the gate", connecting(() => ({ gate: openGate })), "every request", "did not ask the gate"],
  [
    "tells the gate that a delete is a read",
    connecting(({ gate }) => ({
      gate: {
        ...gate,
        admit: (spend) => gate.admit({ ...spend, write: spend.write && !/delete/.test(spend.operation) }),
      },
    })),
    "refusing gate",
    "`delete` wrote",
  ],
  ["takes throttling for a bad login", reclassed("list", "RateLimited", "Credentials"), "throttling", "Credentials"],
  ["takes a bad login for a hiccup", reclassed("list", "Credentials", "Transient"), "revoked", "Transient"],
  ["knows one project", listing((all) => ({ ...all, accountId: "1" })), "another project", "one accountId"],
  [
    "merges twins",
    listing((all) => ({ servers: [...new Map(all.servers.map((server) => [server.name, server])).values()] })),
    "two servers with one mark",
    "m-000001",
  ],
  [
    "goes by names",
    servers((server) => ({ ...server, mark: server.mark ?? { format: 1, fleet: "test", host: server.name } })),
    "our host's name",
    "a name passed for a mark",
  ],
  [
    "fails on a new status",
    servers((server) => ({ ...server, state: server.state === "busy" ? "failed" : server.state })),
    "unknown status",
    "failed",
  ],
  [
    "shows its token",
    session((_sound, { secret }) => ({ describe: async () => ok({ ...acme().example, image: secret.token }) })),
    "`describe`",
    "a credential shows",
  ],
  [
    "quotes user data",
    after("create", async (outcome, task) =>
      outcome.fault
        ? { kind: "failed", fault: fault("InvalidSpec", "create", (await task.bootData()).value.userData) }
        : outcome,
    ),
    "quotes a request",
    "user data shows",
  ],
  ["describes too little", session(() => ({ describe: async () => ok({}) })), "`describe`", "size is missing"],
  ["never deletes", pretends("delete"), "nothing is left over", "gave up"],
  ["never reboots", pretends("reboot"), "a reboot", "not restarted"],
  [
    "drops a key of the mark",
    servers((it) => ({ ...it, mark: it.mark && { ...it.mark, aside: undefined } })),
    "every key",
    "gave up",
  ],
  ["sets every server aside", servers((it) => ({ ...it, setAside: "it is protected" })), "put aside", "is set aside"],
  [
    "takes off for never booted",
    servers((it) => ({ ...it, neverBooted: it.power === "off" })),
    "has run",
    "neverBooted",
  ],
  [
    "canonicalises images away",
    declaring({ canonical: ({ size }) => ({ size }) }),
    "`canonical`",
    "one canonical form",
  ],
  ["never unmarks", pretends("unmark"), "marked anew", "gave up"],
];

const physical = [
  [
    "calls dirty disks clean",
    assessing(({ content }) => ({ content: content === "dirty" ? "clean" : content })),
    "a failed wipe",
    "assessed as clean",
  ],
  ["hides its failures", moves((move) => ({ ...move, after: undefined })), "a failed install", "were reported"],
  ["wipes unannounced", moves((move) => ({ ...move, destructive: false })), "`destructive`", "not marked destructive"],
  [
    "skips the wipe",
    moves((move, { goal }) => (goal === "wipe" ? { kind: "done" } : move)),
    "another image",
    "installed",
  ],
  [
    "reboots a machine to verify it",
    moves((move, pursuit, sound) =>
      pursuit.goal === "verify" ? sound.nextMove({ ...pursuit, goal: "inspect" }) : move,
    ),
    "`verify` leaves it alone",
    "deep-equal",
  ],
];

const calls = (kind, change) =>
  session(({ objects }) => ({ objects: { ...objects, [kind]: { ...objects[kind], ...change(objects[kind]) } } }));
const seen = (kind, change) =>
  calls(kind, ({ read }) => ({ read: (id) => read(id).then((it) => (it.value ? ok(change(it.value)) : it)) }));
const blind = (kind) => (sound) => ({
  objects: { ...sound.objects, [kind]: { ...sound.objects[kind], diff: () => [] } },
});

const objects = [
  [
    "takes any 404 for a missing network",
    calls("HostNetwork", ({ read }) => ({
      read: (id) => read(id).then((it) => (it.fault?.status === 404 ? ok() : it)),
    })),
    "HostNetwork: an answer that is not",
    "no fault",
  ],
  [
    "lists twice",
    calls("HostFirewall", ({ list }) => ({ list: () => list().then(list) })),
    "HostFirewall: a new session",
    "more than one request",
  ],
  [
    "repeats a create under another name",
    calls("HostNetwork", ({ create }) => ({
      create: (task) =>
        create(task).then((it) => (it.fault ? create({ ...task, subject: { ...task.subject, name: "again" } }) : it)),
    })),
    "HostNetwork: a fault at any one write",
    "not exactly one",
  ],
  [
    "forgets a create's deadline",
    calls("HostPlacementGroup", ({ create }) => ({ create: (task) => create({ ...task, deadline: undefined }) })),
    "HostPlacementGroup: a create honours",
    "accepted",
  ],
  [
    "hides a network's servers",
    seen("HostNetwork", (it) => ({ ...it, usedBy: [] })),
    "HostNetwork: a server has it",
    "not among its users",
  ],
  [
    "goes by names at the vendor",
    session(({ create }) => ({ create: (task) => create({ ...task, host: { ...task.host, ids: undefined } }) })),
    "HostPlacementGroup: a server has it",
    "no placement group",
  ],
  [
    "closes all rules before it opens any",
    calls("HostFirewall", ({ update }) => ({
      update(task, edits) {
        const closing = edits.some(({ kind }) => kind === "closeRule");
        return update(task, closing ? task.object.rules.map((rule) => ({ kind: "closeRule", rule })) : edits);
      },
    })),
    "rules change",
    "more closed on the way",
  ],
  [
    "calls every target healthy",
    seen("HostLoadBalancer", (it) => ({ ...it, targets: it.targets.map((each) => ({ ...each, health: "healthy" })) })),
    "targets come and go",
    "unhealthy",
  ],
  ["overlooks a port's settings", blind("HostLoadBalancer"), "ports change", "misses a changed port"],
  ["overlooks another range", blind("HostNetwork"), "leave a server outside", "not reported"],
];

describe.each([
  ["Hetzner Cloud", hetznerCloud, HetznerCloudSimulator, objects],
  ["Acme", acme, AcmeSimulator, cloud],
  ["Ironic", ironic, IronicSimulator, physical],
  ["Robot", ({ shell }) => hetznerRobot({ shell }), HetznerRobotSimulator, physical],
])("%s", (_vendor, factory, Simulator, breakages) => {
  test.each(breakages)("fails if it %s", async (_what, breakage, checkName, complaint) => {
    const provider = (simulator) => {
      const sound = factory(simulator);
      return { ...sound, ...breakage(sound) };
    };
    const checks = conformance({ provider, simulator: (options) => new Simulator(options) });
    await expect(checks.find(({ name }) => name.includes(checkName)).run()).rejects.toSatisfy((error) =>
      JSON.stringify([error.message, error.actual, error.expected]).includes(complaint),
    );
  });
});
