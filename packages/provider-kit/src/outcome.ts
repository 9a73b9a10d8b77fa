import type { Outcome, Server, Shape } from "@hostwright/core";
import type { Fault, Result } from "@hostwright/errors";

export function failed(fault: Fault): { readonly kind: "failed"; readonly fault: Fault } {
  return { kind: "failed", fault };
}

/** The outcome of a call whose reply shows the server as it now is. */
export function acceptedWith<S extends Shape>(result: Result<Server<S["details"]>>): Outcome<S> {
  return result.ok ? { kind: "accepted", server: result.value } : failed(result.fault);
}

/** The outcome of a call whose effect shows only in a later listing. */
export function accepted<S extends Shape>(result: Result<unknown>): Outcome<S> {
  return result.ok ? { kind: "accepted" } : failed(result.fault);
}
