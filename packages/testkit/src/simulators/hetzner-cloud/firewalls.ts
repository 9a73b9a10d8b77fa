import { edit } from "./actions.ts";
import { commonBody } from "./bodies.ts";
import { resourceOf } from "./create.ts";
import { type Behaviour, idleResource } from "./managed.ts";
import type { Action, Machine, Project } from "./project.ts";
import { invalid, limitExceeded, refuse } from "./refusal.ts";
import type { Firewall, Rule } from "./resources.ts";
import { checkedRules } from "./rules.ts";
import { selectorOf } from "./selectors.ts";
import type { Route, Visit } from "./visit.ts";

interface Subject {
  readonly type?: string;
  readonly server?: { readonly id: number };
  readonly label_selector?: { readonly selector: string };
}

interface FirewallRequest {
  readonly rules?: readonly Partial<Rule>[];
  readonly apply_to?: readonly Subject[];
  readonly remove_from?: readonly Subject[];
}

/** Checks one subject, and returns what starts its action. A request is refused whole or not at all. */
type Change = (visit: Visit, firewall: Firewall, subject: Subject) => () => Action;

const mostFirewalls = 5;

function users(project: Project, firewall: Firewall): number[] {
  return project.serversWhere((machine) => project.firewallsOn(machine).includes(firewall));
}

function serverIn({ cloud, project }: Visit, { server }: Subject, status: number): Machine {
  const machine = project.machines.get(Number(server?.id));
  if (!machine) refuse(status, "firewall_resource_not_found", "resource not found");
  cloud.requireIdle(machine);
  return machine;
}

function selectorIn({ label_selector }: Subject): string {
  const selector = label_selector?.selector ?? invalid("label_selector", "Missing data for required field.");
  selectorOf(selector);
  return selector;
}

const apply: Change = (visit, firewall, subject) => {
  const { cloud, project } = visit;
  const already = (): never => refuse(422, "firewall_already_applied", "firewall is already applied");
  if (subject.type === "label_selector") {
    const selector = selectorIn(subject);
    if (firewall.selections.some((it) => it.selector === selector)) already();
    const succeed = (): unknown => firewall.selections.push({ selector, matches: project.matching(selector) });
    return () => cloud.startOn(project, firewall, { command: "apply_firewall", seconds: 3, succeed });
  }
  const machine = serverIn(visit, subject, project.resources.has(firewall.id) ? 404 : 422);
  if (machine.firewalls.has(firewall)) already();
  if (Object.keys(machine.primaryIps).length === 0)
    refuse(422, "private_net_only_server", "server has no public interface");
  if (project.firewallsOn(machine).length >= mostFirewalls) limitExceeded("firewalls_per_server_limit");
  return () =>
    edit(cloud, machine, "apply_firewall", () => project.resources.has(firewall.id) && machine.firewalls.add(firewall));
};

const remove: Change = (visit, firewall, subject) => {
  const { cloud, project } = visit;
  const missing = (): never => refuse(404, "firewall_resource_not_found", "resource not found");
  if (subject.type === "label_selector") {
    const selection = firewall.selections.find(({ selector }) => selector === selectorIn(subject)) ?? missing();
    const succeed = (): void => {
      firewall.selections = firewall.selections.filter((other) => other !== selection);
    };
    return () => cloud.startOn(project, firewall, { command: "remove_firewall", seconds: 3, succeed });
  }
  const machine = serverIn(visit, subject, 404);
  if (!project.firewallsOn(machine).includes(firewall)) missing();
  if (!machine.firewalls.has(firewall))
    refuse(422, "firewall_managed_by_label_selector", "firewall is applied by a label selector");
  return () => {
    firewall.usedUntil = cloud.after(8);
    return edit(cloud, machine, "remove_firewall", () => machine.firewalls.delete(firewall));
  };
};

function subjectRoute(field: "apply_to" | "remove_from", change: Change): Route {
  return (visit) => {
    const firewall = resourceOf(visit.project, "firewalls", visit.id);
    const subjects = (visit.body as FirewallRequest)[field] ?? invalid(field, "Missing data for required field.");
    const starts = subjects.map((subject) => change(visit, firewall, subject));
    return [201, { actions: starts.map((start) => start()) }];
  };
}

function startRules({ cloud, project }: Visit, firewall: Firewall, rules: readonly Rule[]): Action {
  const succeed = (): unknown => Object.assign(firewall, { rules });
  return cloud.startOn(project, firewall, { command: "set_firewall_rules", seconds: 2, succeed });
}

const setRules: Route = (visit) => {
  const { cloud, project } = visit;
  const firewall = idleResource(visit, "firewalls");
  const rules = checkedRules(
    (visit.body as FirewallRequest).rules ?? invalid("rules", "Missing data for required field."),
  );
  const servers = users(project, firewall);
  cloud.recordChange("set_rules", firewall, servers);
  const set = startRules(visit, firewall, rules);
  // Each server then gets the new rules by an action of its own.
  const applied = servers.map((id) =>
    cloud.startOn(
      project,
      firewall,
      { command: "apply_firewall", seconds: 0, succeed: () => {} },
      { id, type: "server" },
    ),
  );
  return [201, { actions: [set, ...applied] }];
};

function appliedTo(project: Project, firewall: Firewall): object[] {
  const server = (id: number): object => ({ type: "server", server: { id } });
  return [
    ...project.serversWhere(({ firewalls }) => firewalls.has(firewall)).map(server),
    ...firewall.selections.map(({ selector, matches }) => ({
      type: "label_selector",
      label_selector: { selector },
      applied_to_resources: matches.map(server),
    })),
  ];
}

export const firewalls: Behaviour<"firewalls"> = {
  collection: "firewalls",
  make(visit, common) {
    const { rules = [], apply_to = [] } = visit.body as FirewallRequest;
    const firewall = { ...common, rules: checkedRules(rules), selections: [], usedUntil: 0 };
    for (const subject of apply_to) apply(visit, firewall, subject);
    const servers = apply_to.flatMap(({ server }) => server?.id ?? []);
    if (new Set(servers).size < servers.length) refuse(422, "server_already_added", "server is added more than once");
    return firewall;
  },
  build(visit, firewall) {
    const { apply_to = [] } = visit.body as FirewallRequest;
    const set = startRules(visit, firewall, firewall.rules);
    return { actions: [set, ...apply_to.map((subject) => apply(visit, firewall, subject)())] };
  },
  show: ({ project }, firewall) => ({
    ...commonBody(firewall),
    rules: firewall.rules,
    applied_to: appliedTo(project, firewall),
  }),
  users,
  release({ cloud, project }, firewall) {
    if (appliedTo(project, firewall).length === 0 && firewall.usedUntil <= cloud.clock.now()) return;
    refuse(422, "resource_in_use", `firewall with ID ${firewall.id} is still in use`);
  },
};

/** Unlike other verbs, these answer with several actions. */
export const firewallRoutes: [string, Route][] = [
  ["POST /firewalls/{id}/actions/set_rules", setRules],
  ["POST /firewalls/{id}/actions/apply_to_resources", subjectRoute("apply_to", apply)],
  ["POST /firewalls/{id}/actions/remove_from_resources", subjectRoute("remove_from", remove)],
];
