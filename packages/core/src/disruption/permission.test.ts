import { because, deletion, doing, gateTable, heldFor, passes, sofar, waits } from "../../test/gate.ts";
import { inRescue, now } from "../../test/situation.ts";
import { permission } from "./permission.ts";

const locked = { server: { protection: "it is locked" } };
const settling = { grants: { removal: "settling" } };
const twin = (sharedAccess) => ({ identityConflict: { message: "web-2 has it too.", sharedAccess } });

// biome-ignore format: a table
gateTable("permission", permission, deletion, [
  ["is given as a rule", {}, passes],
  ["is refused for a server that is set aside", { server: { setAside: "it is v2.1 in rescue." } },
    waits("SetAside", { message: /v2\.1 in rescue\. End/ })],
  ["is refused for its reboot too", [{ server: inRescue }, doing("reboot")], waits("SetAside")],
  ["is not needed to drain it", [{ server: inRescue }, doing("drain")], passes],
  ["is not needed to unenrol it", [{ server: inRescue }, doing("unenrol")], passes],
  ["is refused while another Host has the same access", twin(true), waits("Conflict")],
  ["is given while another Host only has the same name", twin(false), passes],
  ...["delete", "rebuild", "wipe", "install", "release"].map((operation) =>
    [`is refused to ${operation} a protected server`, [locked, doing(operation)], waits("Protected")]),
  ["is given to reboot a protected server", [locked, doing("reboot")], passes],
  ["is refused while the provider is being removed", { providerRemoved: true }, waits("ProviderRemoved")],
  ...["drain", "reboot", "resize", "powerOff", "service"].map((operation) =>
    [`is refused to ${operation} then as well`, [{ providerRemoved: true }, doing(operation)], waits("ProviderRemoved")]),
  ["is refused while the namespace is going", { grants: { removal: "retain" } }, waits("ProviderRemoved")],
  ["is not taken back from what was sent", [{ providerRemoved: true }, sofar({ sentAt: now })], passes],
  ["waits after a Host's removal until removals have stopped", [settling, because("HostRemoved")], waits("Settling")],
  ["waits after a pool's removal too", [settling, because("PoolRemoved")], waits("Settling")],
  ["is given once they have stopped", because("HostRemoved"), passes],
  ["does not wait for that for another cause", settling, passes],
  ["leaves a hold in view meanwhile", [settling, because("HostRemoved"), heldFor("MassChange")], passes],
]);
