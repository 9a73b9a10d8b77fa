import type { Outcome, ServerTask } from "@hostwright/core";
import type { Result } from "@hostwright/errors";
import { failed } from "@hostwright/provider-kit";
import type { Api } from "./api.ts";
import { isObstacle } from "./errors.ts";
import type { IronicServer } from "./node.ts";
import type { Ports } from "./ports.ts";
import type { IronicShape, Memory } from "./shape.ts";

export interface Context {
  readonly api: Api;
  readonly ports: Ports;
  /**
   * Digests, by node, of what this session's enrolments sent and no listing shows. Each saves one request, is used
   * once, and can be lost freely. An entry in `access` also says that the ports were made.
   */
  readonly sent: { readonly access: Map<string, string>; readonly instanceInfo: Map<string, string> };
}

export type IronicOutcome = Outcome<IronicShape>;

export type IronicTask = ServerTask<IronicShape>;

export function remembering(task: IronicTask, outcome: IronicOutcome, learnt: Memory): IronicOutcome {
  if (outcome.kind !== "accepted" || Object.keys(learnt).length === 0) return outcome;
  return { ...outcome, memory: { ...task.memory, ...learnt } };
}

export function waiting(message: string, retryMs = 1000): IronicOutcome {
  return { kind: "waiting", message, retryMs };
}

export function take(digests: Map<string, string>, id: string): string | undefined {
  const value = digests.get(id);
  digests.delete(id);
  return value;
}

/** `true` stands for a request whose effect shows only in a later listing. */
export function outcomeOf(result: Result<IronicServer | true>): IronicOutcome {
  if (result.ok) return result.value === true ? { kind: "accepted" } : { kind: "accepted", server: result.value };
  const { fault } = result;
  return isObstacle(fault) ? waiting(fault.message) : failed(fault);
}
