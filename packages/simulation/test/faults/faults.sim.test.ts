import { execFile } from "node:child_process";
import { beforeAll, describe, expect, test } from "vitest";
import { clouds, physicals } from "../system/support.ts";
import { bundleSimulation } from "./bundle.mjs";

function simulate(program, ...args) {
  return new Promise((resolve) =>
    execFile(process.execPath, [program, ...args], (_error, stdout, stderr) => resolve(stdout + stderr)),
  );
}

const allPassed = /^[1-9]\d* passed, 0 failed\n$/;

describe.concurrent("the simulation finds no fault", () => {
  let program;
  beforeAll(async () => {
    program = await bundleSimulation("intact");
  });

  test.each(clouds)("with a mishap at every step on %s", async (type) => {
    expect(await simulate(program, "--faults", type)).toMatch(allPassed);
  });

  // Their stories are many times longer. `pnpm simulate --faults all` plays every case.
  test.each(physicals)("with every seventh of the mishaps on %s", async (type) => {
    expect(await simulate(program, "--faults", type, "--part", "1/7")).toMatch(allPassed);
  });

  test.each(["1-100", "101-200", "201-300"])("in the histories of seeds %s", async (seeds) => {
    expect(await simulate(program, "--seeds", seeds)).toMatch(allPassed);
  });
});

/** Each of the faults that Hostwright exists to end, put back into the source, with where and how it must be found. */
const faults = [
  {
    name: "vanished-device: a 403 by id is retried for ever",
    edits: [
      [
        "packages/provider-equinix/src/project.ts",
        "return this.askProjectAbout(id);",
        'return fail({ ...read.fault, class: "Transient" });',
      ],
    ],
    args: ["--seeds", "1-300", "--type", "equinix"],
    found: /does not converge/,
  },
  {
    name: "early-csr: an expected wait is taken for an error",
    edits: [
      [
        "packages/provider-hetzner/src/robot/conclude.ts",
        'return { kind: "waiting", message: progress.waiting, retryMs, ...changed };',
        'return { ...failed({ class: "Transient", operation: "ssh", message: progress.waiting }), ...changed };',
      ],
    ],
    args: ["--faults", "hetznerRobot/create"],
    found: /an expected wait was reported as a fault/,
  },
  {
    name: "early-csr: a request is denied before the host's facts are in",
    edits: [
      ["packages/csr-approver/src/host-checks.ts", 'return wait("UnknownAddress"', 'return deny("UnknownAddress"'],
      ["packages/csr-approver/src/host-checks.ts", 'return wait("ServerUnknown"', 'return deny("ServerUnknown"'],
    ],
    args: ["--scenarios", "1"],
    found: /FAILED early-csr/,
  },
  {
    name: "sticky-failure: a failure stays in the status",
    edits: [
      [
        "packages/core/src/conditions.ts",
        "const { tone, unseen } = outlook;",
        'if (conditionOf(resource.status, "Stalled")) return { observedGeneration, conditions: resource.status.conditions };\nconst { tone, unseen } = outlook;',
      ],
    ],
    args: ["--seeds", "1-300", "--type", "openstack"],
    found: /does not say Ready|does not converge/,
  },
  {
    name: "blind-lookup: a failed look-up is taken for absence",
    edits: [
      [
        "packages/engine/src/account.ts",
        "const result = await tenant.list();",
        "const result = await tenant.list().then((listed) => (listed.ok ? listed : { ok: true, value: { servers: [], accountId: this.accountId } }));",
      ],
      [
        "packages/engine/src/host-worker.ts",
        "await session.value.read(id)",
        'await session.value.read(id).then((read) => (read.ok ? read : { ok: true, value: { kind: "gone" } }))',
      ],
    ],
    args: ["--seeds", "1-300", "--type", "openstack"],
    found: /has a second server|are both this host's|is leaked|Absent and has a server/,
  },
  {
    name: "failed-teardown: a host whose cleaning failed is shown as free",
    edits: [
      [
        "packages/provider-ironic/src/next-move.ts",
        "return recoverClean(pursuit);",
        'return goal === "wipe" ? done : recoverClean(pursuit);',
      ],
      [
        "packages/provider-ironic/src/assess.ts",
        'if (!server.mark) return "unknown";',
        'if (!server.mark) return "unknown";\nif (stage === "cleanFailed") return "clean";',
      ],
    ],
    args: ["--seeds", "1-600", "--type", "ironic"],
    found: /is offered with disks that are|Available and not clean/,
  },
];

test.concurrent.each(faults.map((fault, index) => ({ ...fault, index })))(
  "the simulation finds $name",
  async ({ index, edits, args, found }) => {
    const program = await bundleSimulation(`faulty-${index}`, edits);
    expect(await simulate(program, ...args, "--failures", "1", "--no-shrink")).toMatch(found);
  },
);
