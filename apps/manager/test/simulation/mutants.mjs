// Each mutant takes one safeguard out of the source. `in` narrows the search to histories that can meet it, by the line
// that describes a history, and `by` is the judge's check that has to find it.
import { always, among, cloud, core, disruption, never } from "./edits.mjs";
import { harms } from "./harms.mjs";
import { oldFaults } from "./old-faults.mjs";

const withoutGate = (gate) => [
  disruption("pipeline"),
  "const step = gate(review);",
  `const step = gate === ${gate} ? undefined : gate(review);`,
];

const gates = [
  { name: "permission", in: cloud("put aside", "; (replace|state|reboot)"), by: "data|downtime" },
  { name: "approval", in: among("type=ironic", "overwrite=nobody"), by: "data" },
  { name: "guard", in: cloud("guards=tight", "which=all"), by: "maxDestroy" },
  { name: "preflight", in: cloud("image=missing", "; replace"), by: "successor" },
  { name: "maintenanceWindow", in: cloud("; windows"), by: "windows" },
  { name: "turn", in: cloud("nodes=true", "reboot[^;]* which=all"), by: "availability" },
  { name: "hooksAfterDrain", in: cloud("hook[^;]*;.* (replace|state)"), by: "hooks" },
  { name: "hooksBeforeDrain", in: cloud("hook[^;]*value= .* (replace|state)"), by: "hooks" },
  { name: "drain", in: cloud("nodes=true", "; replace"), by: "pods" },
  { name: "leaveBalancers", in: among("objects=balanced", "; (reboot|replace)"), by: "traffic" },
  { name: "etcdMembership", in: cloud("control plane.* (replace|state)"), by: "etcd" },
].map((gate) => ({ ...gate, name: `no gate ${gate.name}`, edits: [withoutGate(gate.name)] }));

const withoutObjectGate = (gate) => [
  disruption("objects"),
  "const step = gate(context);",
  `const step = gate === ${gate} ? undefined : gate(context);`,
];

const objectGates = [
  {
    name: "permission",
    in: among("atomicApply=false", "objects=unused objectPolicy=Delete", "; remove object"),
    by: "data",
  },
  {
    name: "namedInInventory",
    in: among("^[^;]*; empty the pool .(look on|settle).; remove object \\("),
    by: "in use",
  },
  {
    name: "retained",
    in: among("objects=unused objectPolicy=Delete", "; object policy.*; remove object.*; restore"),
    by: "data",
  },
  {
    name: "stillBalancing",
    in: among("objects=balanced objectPolicy=Delete", "; remove object kind=(all|HostLoadBalancer)"),
    by: "in use",
  },
  {
    name: "usedAtProvider",
    in: among("type=hetznerCloud", "objectPolicy=Delete", "; (remove everything|a stranger.*kind=all)"),
    by: "in use",
  },
  {
    name: "freshRead",
    in: among("^[^;]*objects=unused[^;]*; a stranger[^;]*\\((0s|together).; remove object kind=(all|HostNetwork)"),
    by: "in use",
  },
].map((gate) => ({ ...gate, name: `no gate ${gate.name} for objects`, edits: [withoutObjectGate(gate.name)] }));

const clauses = [
  {
    name: "a pool surges outside its window",
    edits: [[core("pool/windows"), "mayBegin: 0,", "mayBegin: Infinity,"]],
    in: cloud("members=", "; windows"),
    by: "windows",
  },
  {
    name: "a server does not wait for its balancer's answer",
    edits: [never(disruption("balancers"), "!status?.withdrawn?.includes(withdrawal)")],
    in: among("objects=balanced", "; (reboot|replace)"),
    by: "traffic",
  },
  {
    name: "a balancer that no longer selects a server is not waited for",
    edits: [never(disruption("balancers"), "it.status?.targets?.some((target) => target.host === name)")],
    in: among("objects=balanced", "deletionPolicy=Delete", "; remove[ ;]"),
    by: "traffic",
  },
  {
    name: "a server that nobody saw run holds no data",
    edits: [never(core("host/states/installing"), "!server.neverBooted && !isTooYoung(context, state)")],
    in: among(
      "type=(openstack|equinix)",
      "^(?![^;]*nodes=true).*; add hosts[^;]*(together|\\(0s|\\(1s).; sync ends(?![^;]*away)[^;]*(s|together).; hardware breaks",
    ),
    by: "data",
  },
  {
    name: "an unknown machine holds no data",
    edits: [always(disruption("data-risk"), "from.wasEmpty")],
    in: among("type=ironic", "overwrite=nobody"),
    by: "data",
  },
  {
    name: "an attempt at a firmware update is forgotten",
    edits: [
      [
        "packages/provider-ironic/src/standing.ts",
        "return afterFailure(machine, ledger, fault.message)",
        "return { resumes: presentMoment(machine) }",
      ],
    ],
    in: among("firmware[^;]*change=a refused image \\((look on|settle)"),
    by: "firmware",
  },
  {
    name: "overwriteUntil never ends",
    edits: [[disruption("approval"), "until !== undefined && date <=", "until !== undefined && 0 <="]],
    in: among("type=ironic", "away=1814400000.*(add hosts|add a Host|scale)"),
    by: "data",
  },
  {
    name: "a backup's Delete outweighs the mark's Retain",
    edits: [always(disruption("approval"), 'policy === "both"')],
    in: cloud("deletionPolicy=Delete", "; deletionPolicy.*; remove.*; restore"),
    by: "data",
  },
  {
    name: "a removal at Robot needs no approval",
    edits: [[disruption("approval"), 'return risk === "none" ? undefined : ask(', "return true ? undefined : ask("]],
    in: among("type=hetznerRobot", "deletionPolicy=Delete", "; deletionPolicy.*; remove.*; restore"),
    by: "data|downtime|pods",
  },
  {
    name: "forget and maintenance stay out of the mark",
    edits: [[core("host/marks"), "encodeDated(newestAside(context))", "undefined"]],
    in: cloud("members=", "forget.*lose state"),
    by: "data|pods|convergence",
  },
  {
    name: "a removed provider's servers are destroyed",
    edits: [
      never(disruption("permission"), "isRemoved(wanted.hostProvider)"),
      never(core("host/host-object"), "isRemoved(wanted.hostProvider)"),
    ],
    in: cloud("deletionPolicy=Delete", "remove all up=HostProvider"),
    by: "data|pods",
  },
  {
    name: "a paused or observed host is acted on",
    edits: [always(core("host/decide"), "!standsBy(context.wanted)")],
    in: cloud("(pause|observe).*(state|replace)"),
    by: "ownership|pods",
  },
  {
    name: "a forgotten host is managed",
    edits: [always(core("host/host-object"), "record.state.generation !== host.metadata.generation")],
    in: cloud("forget.*(remove|scale)"),
    by: "data|pods|convergence",
  },
  {
    name: "drift replaces a host without updatePolicy Replace",
    edits: [never(core("host/states/in-service"), "!allowsReplacement(context)")],
    in: cloud("hosts=", "; image"),
    by: "data|pods",
  },
  {
    name: "a default that is written out is a change",
    edits: [[core("diff"), "provider.canonical?.(block) ?? block", "block"]],
    in: cloud("members=", "reword among=members"),
    by: "data|creation|status",
  },
  {
    name: "a vanished host is made anew unasked",
    edits: [always(core("host/states/vanished"), 'wanted.spec.onVanished === "Recreate"')],
    in: cloud("hosts=", "; vanish"),
    by: "creation",
  },
  {
    name: "growth is not counted",
    edits: [[core("host/states/unbound"), "awaitGrowth(context, state) ?? ", ""]],
    in: cloud("guards=tight", "count=4"),
    by: "maxCreate",
  },
  {
    name: "the guard forgets what it has counted",
    edits: [[disruption("budget"), "at > now - countLifeMs", "at > now"]],
    in: cloud("guards=tight", "; replace.*; replace"),
    by: "maxDestroy|maxCreate",
  },
  {
    name: "the default maxDestroy is higher",
    edits: [[disruption("budget"), "Math.max(3,", "Math.max(4,"]],
    in: cloud("members=5", "; image among=members"),
    by: "maxDestroy",
  },
  {
    name: "a roll with no readiness check is not counted",
    edits: [always(core("pool/resize"), "spec.template.spec.node !== undefined")],
    in: cloud("members=5", "; image among=members"),
    by: "maxDestroy",
  },
  {
    name: "a roll does not wait for its new member",
    edits: [[core("pool/resize"), "maxUnavailable ?? (surge > 0 ? 0 : 1)", "maxUnavailable ?? 1"]],
    in: cloud("members=", "; image among=members"),
    by: "availability",
  },
  {
    name: "a pool surges without limit",
    edits: [[core("pool/resize"), "spec.maxSurge ?? 1", "spec.maxSurge ?? 9"]],
    in: cloud("members=[235]", "; image among=members"),
    by: "creation",
  },
  {
    name: "OnDelete rolls",
    edits: [always(core("pool/resize"), 'strategy !== "OnDelete"')],
    in: cloud("members=", "pool=OnDelete", "; image among=members"),
    by: "creation",
  },
  {
    name: "a pool lets one member too many go down",
    edits: [[disruption("turn"), "<= floor) continue", "< floor) continue"]],
    in: cloud("members=[235]", "reboot among=members which=all"),
    by: "availability",
  },
  {
    name: "a cluster lets one host too many go down",
    edits: [[disruption("turn"), "unavailable.size >= maxUnavailable", "unavailable.size > maxUnavailable"]],
    in: cloud("nodes=true", "hosts=[235]", "reboot which=all"),
    by: "availability",
  },
  {
    name: "a host that is meant to be off takes room",
    edits: [[core("host/readiness"), 'wantedPower(context) === false ? "off" : "out"', '"out"']],
    in: cloud("nodes=true", "hosts=[235]", "power which=all"),
    by: "convergence",
  },
  {
    name: "a drain is not checked again at the last moment",
    edits: [[disruption("drain"), "(!atLastMoment || hasPassed(", "(true || hasPassed("]],
    in: cloud("nodes=true", "; hook[^;]*; (replace|state)[^;]*(look on|0s)\\); uncordon"),
    by: "pods",
  },
  {
    name: "every drain is forced",
    edits: [always(disruption("drain"), "wanted.spec.node?.drain?.force === true")],
    in: cloud("stubborn pod.*(replace|state)"),
    by: "pods",
  },
  {
    name: "an adopted host whose Node is not found needs no drain",
    edits: [[disruption("drain"), "return unfound", "return false && unfound"]],
    in: cloud("nodes=true", "node=other name"),
    by: "pods",
  },
  {
    name: "a Node is back without a new boot",
    edits: [always(core("host/readiness"), "node.node.bootID !== bootID")],
    in: cloud("nodes=true", "; reboot"),
    by: "pods|availability",
  },
  {
    name: "any Node of the Host's name is its own",
    edits: [always(core("host/node"), "isHostsNode(seen.node, server, system)")],
    in: cloud("foreign Node"),
    by: "ownership",
  },
  {
    name: "a pool claims hosts that it does not select",
    edits: [always(core("pool/members"), "!hostSelector")],
    in: among("type=ironic", "relabel.*replace"),
    by: "creation",
  },
  {
    name: "two Hosts may share a BMC",
    edits: [
      [core("host/decide"), "if (!identityConflict ||", "if (true ||"],
      never(disruption("permission"), "identityConflict?.sharedAccess"),
    ],
    in: among("another's BMC"),
    by: "ownership",
  },
];

/** The faults that Hostwright exists to end, put back. */
const incidents = [
  {
    name: "vanished-device: a 403 by id is retried for ever",
    edits: [
      [
        "packages/provider-equinix/src/project.ts",
        "return this.askProjectAbout(id);",
        'return fail({ ...read.fault, class: "Transient" });',
      ],
    ],
    in: among("type=equinix", "image=broken"),
    by: "convergence",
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
    args: ["--faults", "hetznerRobot/create", "--most", "1"],
    by: "status",
  },
  {
    name: "early-csr: a request is denied before the host's facts are in",
    edits: [
      ["packages/csr-approver/src/host-checks.ts", 'return wait("UnknownAddress"', 'return deny("UnknownAddress"'],
      ["packages/csr-approver/src/host-checks.ts", 'return wait("ServerUnknown"', 'return deny("ServerUnknown"'],
    ],
    args: ["--scenarios", "1"],
    by: "early-csr",
  },
  {
    name: "sticky-failure: a failure stays in the status",
    edits: [
      [
        core("conditions"),
        "const { severity, unseen } = summary;",
        'if (conditionOf(resource.status, "Stalled")) return { observedGeneration, conditions: resource.status.conditions };\nconst { severity, unseen } = summary;',
      ],
    ],
    in: cloud("image=broken"),
    by: "convergence",
  },
  {
    name: "blind-lookup: a failed look-up is taken for absence",
    edits: [
      [
        "packages/engine/src/accounts/account.ts",
        "const result = await tenant.list();",
        "const result = await tenant.list().then((listed) => (listed.ok ? listed : { ok: true, value: { servers: [], accountId: this.accountId } }));",
      ],
      [
        "packages/engine/src/hosts/at-provider.ts",
        "await session.read(id)",
        'await session.read(id).then((read) => (read.ok ? read : { ok: true, value: { kind: "gone" } }))',
      ],
    ],
    in: among("type=openstack", "outage"),
    by: "creation|leaks|pods|status|convergence",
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
    args: ["--scenarios", "1"],
    by: "failed-teardown",
  },
];

const autoscaling = [
  {
    name: "the autoscaler's choice is ignored",
    edits: [[core("pool/steer"), "  chosen,\n", "\n"]],
    in: cloud("autoscaler removes"),
    by: "data|requests",
  },
  {
    name: "the autoscaler's removals count against maxDestroy",
    edits: [never(disruption("guard"), 'disruption.cause === "Autoscaler"')],
    in: cloud("autoscaler removes which=all"),
    by: "maxDestroy",
  },
  {
    name: "a restored backup shrinks an autoscaled pool",
    edits: [never(core("pool/replicas"), 'system?.origin !== "installed"')],
    in: cloud("; autoscaler .*; back up[^;]*; autoscaler adds[^;]*(look on|settle).; restore"),
    by: "data|convergence",
  },
];

const controlPlane = (file) => `packages/control-plane/src/${file}.ts`;
/** One story of a cluster, with no fault. */
const story = (name) => ["--cluster-faults", name, "--most", "1"];

const clusters = [
  { name: "no gate quorum", edits: [withoutGate("quorum")], args: story("reboot-beside-dead"), by: "quorum" },
  { name: "no gate memberTurn", edits: [withoutGate("memberTurn")], args: story("reboot"), by: "quorum" },
  { name: "no gate leaveEtcd", edits: [withoutGate("leaveEtcd")], args: story("replace"), by: "quorum" },
  { name: "no gate upgradeOrder", edits: [withoutGate("upgradeOrder")], args: story("upgrade"), by: "order" },
  {
    name: "cluster: a second founding needs no person",
    edits: [[controlPlane("founding"), "doubt: doubtOf(input),", ""]],
    args: story("found-anew"),
    by: "founding",
  },
  {
    name: "cluster: a founder that no listing shows yet is not waited for",
    edits: [always(controlPlane("founding"), "hasNewEndpoint(input) ")],
    args: ["--cluster-faults", "found", "--matching", "lose state.*POST"],
    by: "founding",
  },
  {
    name: "cluster: the founder keeps the keys",
    edits: [never(core("kubeadm/installation"), "holdsKeys(systemOf(record.state))")],
    args: story("found"),
    by: "keys",
  },
  {
    name: "cluster: members join with no turn",
    edits: [[core("kubeadm/joining"), "asking(awaitMemberTurn(context, cluster, phase) ?? ", "asking("]],
    args: story("found-apart"),
    by: "join",
  },
  {
    name: "cluster: a new worker gets the version that the members are being brought to",
    edits: [[controlPlane("view"), "releasesOf(version, applied, forWorkers)", "releasesOf(version, applied)"]],
    args: story("upgrade-and-grow"),
    by: "skew",
  },
];

export const mutants = [
  ...autoscaling,
  ...gates,
  ...objectGates,
  ...clauses,
  ...harms,
  ...oldFaults,
  ...incidents,
  ...clusters,
];
