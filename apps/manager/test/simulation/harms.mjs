// Mutants that duplicate a server, lose data outside the gates, or make a plan understate.
import { always, among, cloud, core, disruption, never } from "./edits.mjs";

const plan = (file) => `apps/manager/src/commands/plan/${file}.ts`;
/** This step is the first of its history, and is planned. */
const planned = (step) => `^[^;]*; ${step}[^;]*\\(review`;
/** Too few random histories meet these. */
const detour = (name) => ["--explore", "0", "--matching", name];

const duplicates = [
  {
    name: "a create is repeated before a listing could show it",
    edits: [[core("host/wanted"), "return sentBy + timing.requestTimeoutMs + timing.listingLagMs;", "return sentBy;"]],
    args: ["--faults", "openstack/create", "--most", "60"],
    by: "creation",
  },
  {
    name: "a create is sent before its intent is stored",
    edits: [[core("host/states/creating"), "before: { state: { ...state, sent }, ", "before: { "]],
    args: ["--faults", "openstack/create", "--most", "60"],
    by: "creation",
  },
  {
    name: "another project's credential is accepted",
    edits: [always(core("account-pin"), 'recorded === "seen"')],
    in: cloud("; wrong credentials"),
    by: "creation|status|pods",
  },
];

const losses = [
  {
    name: "a server that was seen running holds no data if it fails young",
    edits: [
      [
        core("host/states/in-service"),
        "if (isEmptied(context.found)) return vanish(binding, system);",
        `if (isEmptied(context.found)) return vanish(binding, system);
        if (context.wanted.provider.kind === "cloud" && context.found.server.state === "failed" && context.now < system.startedAt + 20 * 60_000)
          return note({ state: { kind: "Installing", binding, system: { origin: "installed" }, since: context.now, failedEmpty: true } });`,
      ],
    ],
    in: among("type=(openstack|equinix)", "hosts=", "^[^;]*; hardware breaks( which=\\w+)? \\("),
    by: "data",
  },
  {
    name: "a removal does not wait for further removals",
    edits: [never(disruption("permission"), 'grants.removal === "settling"')],
    in: cloud("atomicApply=false", "deletionPolicy=Delete", "; remove( among| which| \\()"),
    by: "data",
  },
  {
    name: "a forced drain gives up early",
    edits: [
      [
        disruption("drain"),
        "durationMs(timeout, 10 * minute)",
        "durationMs(timeout, forces({ wanted }) ? 2 * minute : 10 * minute)",
      ],
    ],
    in: cloud(
      "^(?![^;]*members=)",
      "; force drains.*; replace",
      "; stubborn pod( among=\\w+)?( which=all)? \\(.*; replace",
    ),
    by: "pods",
  },
  {
    name: "a symptom of the whole pool is repaired",
    edits: [[core("pool/repair"), "if (stopped) return", "if (false) return"]],
    in: cloud("pool=repair", "members=[235]", "nodes=true", "; node unwell among=members which=all ms=1200000"),
    by: "data|downtime",
  },
  {
    name: "a repair does not wait",
    edits: [[core("pool/repair"), "durationMs(spec.repair.after, 0)", "0"]],
    in: cloud("pool=repair", "nodes=true", "; node unwell among=members"),
    by: "data|downtime",
  },
  {
    name: "members that vanish together are not counted",
    edits: [
      [
        core("host/states/vanished"),
        'awaitPermit(context, { budget: "destroy", key: "vanished", phase: "Vanished", what }) ??',
        "",
      ],
    ],
    in: cloud("members=5", "; vanish among=members which=all"),
    by: "maxDestroy",
  },
  {
    name: "an approval outlasts an operation that is called off",
    edits: [
      [
        core("host/states/disrupting"),
        'if (sentAt === undefined || from.kind !== "InService") return from;',
        'if (sentAt === undefined || from.kind !== "InService") return { ...from, kept: disruption.consent };',
      ],
      [core("host/states/handler"), "cause, since: now }", "cause, since: now, consent: from.kept }"],
    ],
    args: detour("an approved delete is called off"),
    by: "maxDestroy",
  },
  {
    name: "the guard's hour ends four minutes early",
    edits: [[disruption("budget"), "hour + permitLifeMs", "hour - 4 * minute"]],
    args: detour("just within the hour"),
    by: "maxDestroy",
  },
  {
    name: "a Node that is not Ready counts as serving",
    edits: [
      [core("host/readiness"), "&& sight.node.ready && !sight", "&& !sight"],
      [
        core("host/readiness"),
        "return node.node.ready\n",
        "return node.node.ready || (system.node?.joined && !context.record.state.outage)\n",
      ],
    ],
    args: detour("while another Node is down"),
    by: "availability",
  },
  {
    name: "a paused host is drained",
    edits: [
      always(core("host/decide"), "!standsBy(context.wanted)"),
      [
        disruption("send"),
        "const attempt = { ...effects, action: new",
        "if (review.context.wanted.spec.paused || review.context.wanted.hostProvider.spec.mode === 'Observe') return blocked(summary.phase, 'Paused', 'It is paused.');\nconst attempt = { ...effects, action: new",
      ],
    ],
    in: cloud("nodes=true", "^[^;]*; pause( which=all)? \\([^;]*; replace( which=all)? \\("),
    by: "pods",
  },
  {
    name: "a request to replace is carried out twice",
    edits: [
      [
        core("host/states/installing"),
        "replace: orderInService(context, system),",
        'replace: record.requests?.replace && record.retired?.length === 1 ? { cause: "Request" } : undefined,',
      ],
    ],
    in: cloud("hosts=", "; replace \\("),
    by: "data",
  },
  {
    name: "deletionPolicy Delete leaves the server running",
    edits: [never(core("host/wanted"), 'host.spec.deletionPolicy === "Delete"')],
    in: cloud("hosts=", "deletionPolicy=Delete", "; remove \\("),
    by: "requests",
  },
];

const plans = [
  {
    name: "a plan shows only the first batch of a roll",
    edits: [never(plan("pool-items"), "isOutdated(member) || isAged(pool, member)")],
    in: cloud("members=[235]", planned("image among=members")),
    by: "plan",
  },
  {
    name: "a plan calls a replacement an update",
    edits: [[plan("host-items"), 'replace: "replace",', 'replace: "update",']],
    in: cloud("hosts=", "updatePolicy=Replace", planned("(image|site)")),
    by: "plan",
  },
  {
    name: "an offline plan counts one member too few",
    edits: [[plan("offline"), "count: rest.length + 1", "count: Math.max(1, rest.length)"]],
    in: cloud("members=[235]", planned("(scale|image among=members)")),
    by: "offline plan",
  },
  {
    name: "an offline plan does not doubt what has drifted",
    edits: [never(plan("offline-doubts"), "replaces(host, after) && waited")],
    in: cloud(
      "hosts=",
      "^(?![^;]*updatePolicy=)",
      "; (image|site) .*(look on|settle).; updatePolicy( which=\\w+)? \\(review",
    ),
    by: "offline plan",
  },
  {
    name: "a plan is silent about a server that is stopped for another size",
    edits: [
      [
        plan("host-items"),
        'purpose.verb === "none" ||',
        'purpose.verb === "none" || purpose.operation === "resize" ||',
      ],
    ],
    in: among("type=hetznerCloud", "hosts=", "updatePolicy=Replace", planned("size(?! among)")),
    by: "plan",
  },
];

export const harms = [...duplicates, ...losses, ...plans];
