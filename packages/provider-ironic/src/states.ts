/** Ironic's provision states, sorted into the groups that call for the same move. */
const stages = {
  enroll: ["enroll"],
  manageable: ["manageable"],
  available: ["available"],
  running: ["active", "rescue", "rescue failed", "unrescue failed", "service failed"],
  inspectFailed: ["inspect failed"],
  adoptFailed: ["adopt failed"],
  cleanFailed: ["clean failed"],
  teardownDue: ["deploy failed", "error"],
  looking: ["verifying", "inspecting", "inspect wait", "adopting"],
  cleaning: ["cleaning", "clean wait", "clean hold"],
  deploying: ["deploying", "wait call-back", "deploy hold"],
  deleting: ["deleting"],
  servicing: ["rescuing", "rescue wait", "unrescuing", "servicing", "service wait", "service hold"],
} as const;

export type Stage = keyof typeof stages | "unknown";

const stageByState = new Map(
  Object.entries(stages).flatMap(([stage, states]) => states.map((state): [string, Stage] => [state, stage as Stage])),
);

export function stageOf(state: string): Stage {
  return stageByState.get(state) ?? "unknown";
}

const moving: readonly Stage[] = ["looking", "cleaning", "deploying", "deleting", "servicing", "unknown"];

/** Whether only Ironic can take the node further. */
export function isMoving(stage: Stage): boolean {
  return moving.includes(stage);
}

export function isRescuedOrServiced(state: string): boolean {
  return stageOf(state) === "servicing" || (stageOf(state) === "running" && state !== "active");
}
