import { type NodeRecord, Refusal } from "./model.ts";

const statesByVerb = new Map([
  ["manage", ["enroll", "available", "clean failed", "inspect failed", "adopt failed"]],
  ["provide", ["manageable"]],
  ["clean", ["manageable"]],
  ["inspect", ["manageable", "inspect failed"]],
  ["adopt", ["manageable", "adopt failed"]],
  ["active", ["available", "deploy failed"]],
  ["rebuild", ["active", "deploy failed", "error"]],
  ["deleted", ["active", "wait call-back", "deploy failed", "error", "rescue", "service failed"]],
  ["service", ["active", "service failed"]],
  ["abort", ["clean wait"]],
]);

export function requireUnlocked({ fields: { uuid, reservation } }: NodeRecord): void {
  if (!reservation) return;
  const advice = "please retry after the current operation is completed.";
  throw new Refusal(409, `Node ${uuid} is locked by host ${reservation}, ${advice}`);
}

export function requireUnprotected({ fields }: NodeRecord): void {
  if (!fields.protected) return;
  throw new Refusal(403, `Node ${fields.uuid} is protected and cannot be undeployed, rebuilt or deleted`);
}

function wrongState(action: string, { fields }: NodeRecord): Refusal {
  const where = `on node "${fields.uuid}" while it is in state "${fields.provision_state}".`;
  return new Refusal(400, `The requested action "${action}" can not be performed ${where}`);
}

export function admit(node: NodeRecord, verb: string): void {
  const { fields } = node;
  const refuse = (why: string): Refusal =>
    new Refusal(400, `The provisioning operation can't be performed on node ${fields.uuid} because ${why}.`);
  if (fields.maintenance && ["active", "rebuild", "clean", "service"].includes(verb))
    throw refuse("it's in maintenance mode");
  requireUnlocked(node);
  if (node.shownState || !statesByVerb.get(verb)?.includes(fields.provision_state)) throw wrongState(verb, node);
  if (verb === "deleted" || verb === "rebuild") requireUnprotected(node);
  if (verb === "provide" && fields.retired) throw refuse("it is retired");
}

export function admitPower(node: NodeRecord, target: string): void {
  const known = /^(soft )?(power on|power off|rebooting)$/.test(target);
  if (!known || /^clean(ing| wait)$/.test(node.fields.provision_state)) throw wrongState(target, node);
  if (target.endsWith("off") && node.fields.disable_power_off) {
    throw new Refusal(409, `Failed to set node power state to ${target}.`);
  }
  requireUnlocked(node);
}
