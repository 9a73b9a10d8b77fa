import { deletion, foreign, gateTable, notes, passes, sofar, waits } from "../../test/gate.ts";
import { ago, now } from "../../test/situation.ts";
import { leaveBalancers } from "./balancers.ts";

const balancer = (name, hosts, status, kind = "HostLoadBalancer") => ({
  kind,
  metadata: { name },
  spec: { targets: { hosts } },
  status,
});
const behind = (...balancers) => ({ balancers });
const asked = sofar({ leavingSince: ago(1) });
const asks = notes({ leavingSince: now });
const withdrawn = { withdrawn: [`web-1/${ago(1)}`] };
const api = balancer("api", ["web-1"]);

// biome-ignore format: a table
gateTable("a server", leaveBalancers, deletion, [
  ["asks the balancer that selects it to take it out", behind(api), asks],
  ["asks one that still has it as a target", behind(balancer("api", [], { targets: [{ host: "db" }, { host: "web-1" }] })), asks],
  ["asks no other", behind(balancer("a", ["db"]), balancer("b", [], {}), balancer("c", [], { targets: [{ host: "db" }] })), passes],
  ["asks no firewall", behind(balancer("wall", ["web-1"], {}, "HostFirewall")), passes],
  ["asks nobody unless it is in service", [behind(api), foreign], passes],
  ["asks nobody once the request is sent", [behind(api), sofar({ sentAt: now })], passes],
  ["waits for the answer", [behind(api), asked], waits("WaitingForObject", { phase: "Draining" })],
  ["waits for every balancer's", [behind(balancer("api", ["web-1"], withdrawn), balancer("web", ["web-1"], {})), asked],
    waits("WaitingForObject", { message: /HostLoadBalancer web / })],
  ["takes no earlier answer for it", [behind(balancer("api", ["web-1"], { withdrawn: ["web-1/1"] })), asked], waits("WaitingForObject")],
  ["goes once it is taken out", [behind(balancer("api", ["web-1"], withdrawn)), asked], passes],
]);
