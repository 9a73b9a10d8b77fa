import {
  approved,
  deletion,
  doing,
  endsHold,
  foreign,
  gateTable,
  heldFor,
  holds,
  notes,
  passes,
  running,
  sofar,
  waits,
} from "../../test/gate.ts";
import { knownNode, now } from "../../test/situation.ts";
import { etcdMembership, hooksAfterDrain, hooksBeforeDrain } from "./hooks.ts";

const hook = (name, value = "") => ({ [`hold.hostwright.dev/${name}`]: value });
const onNode = (hooks) => ({ node: { hooks } });
const remembered = running({ node: { ...knownNode, hooks: hook("ceph") } });
const hooked = waits("WaitingForHook");

// biome-ignore format: a table
gateTable("before the drain", hooksBeforeDrain, deletion, [
  ["nothing waits without a hook", { node: {}, annotations: { "example.org/note": "" } }, passes],
  ["a hook on the Host waits", { annotations: hook("backup") }, waits("WaitingForHook", { message: /of hold.hostwright.dev.backup to/ })],
  ["a hook on the Node waits", onNode(hook("ceph")), hooked],
  ["a hook that says destroy does not", onNode(hook("ceph", "destroy")), passes],
  ["a Node that cannot be seen has the hooks that it had", [{ node: "unknown" }, remembered], hooked],
  ["it has none if it was never seen", { node: "unknown" }, passes],
  ["nor on a machine without a system", [{ node: "unknown" }, foreign], passes],
  ["a Node that is gone has none", [{ node: "absent" }, remembered], passes],
  ["a server that holds nothing waits for no hook", { annotations: hook("backup"), risk: "none" }, passes],
  ["it does once it is a Node", { ...onNode(hook("ceph")), risk: "none" }, hooked],
  ["etcd's hook on the Node is noted", onNode({ ...hook("ceph"), ...hook("etcd") }), notes({ sawEtcdHook: "Node" })],
  ["etcd's hook on the Host is noted", { annotations: hook("etcd") }, notes({ sawEtcdHook: "Host" })],
  ["it is noted once", [onNode(hook("etcd")), sofar({ sawEtcdHook: "Node" })], hooked],
]);

gateTable("after the drain", hooksAfterDrain, deletion, [
  ["every hook waits", onNode(hook("ceph", "destroy")), hooked],
]);

const member = { node: { controlPlane: true } };
const gone = [{ node: "absent" }, running({ node: { ...knownNode, controlPlane: true } })];
const etcd = (...names) => ({ controlPlane: { etcd: { kind: "known", members: names.map((name) => ({ name })) } } });

// biome-ignore format: a table
gateTable("a member of an etcd that others run", etcdMembership, deletion, [
  ["is held", member, holds("EtcdMember")],
  ["goes once that is approved", [member, approved("EtcdMember")], passes],
  ["may be rebooted", [member, doing("reboot")], passes],
  ["is not every Node", { node: {} }, passes],
  ["is not a machine without a system", foreign, passes],
  ["is no longer held once its label is gone", [{ node: {} }, heldFor("EtcdMember")], endsHold],
  ["is held after its Node was deleted", gone, holds("EtcdMember")],
  ["goes once the hook on its Node is lifted", [member, sofar({ sawEtcdHook: "Node" })], passes],
  ["goes once the hook on its Host is lifted", [...gone, sofar({ sawEtcdHook: "Host" })], passes],
  ["is held if the hook went with the Node", [...gone, sofar({ sawEtcdHook: "Node" })], holds("EtcdMember")],
  ["goes if this disruption has deleted that Node", [...gone, sofar({ sawEtcdHook: "Node", startedAt: now })], passes],
  ["goes if its request has", [...gone, sofar({ sawEtcdHook: "Node", sentAt: now })], passes],
  ["is left to the quorum's gate where Hostwright has the keys", [member, etcd("web-1")], passes],
  ["is let go once etcd says that it has left", [member, foreign, etcd("web-2"), heldFor("EtcdMember")], endsHold],
  ["is held while etcd still names it", [member, foreign, etcd("web-1")], holds("EtcdMember")],
  ["is held while etcd does not answer", [member, foreign, { controlPlane: { etcd: { kind: "lost" } } }], holds("EtcdMember")],
]);
