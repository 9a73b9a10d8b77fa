import {
  conditionOf,
  type Host,
  type HostAddressPool,
  type HostProvider,
  isForgotten,
  isQuarantined,
  isRemoved,
  maintenanceOf,
  type ObjectResource,
  objectRecordOf,
  type Resource,
  recordOf,
  requestPrefix,
  systemOf,
} from "@hostwright/core";
import { retryPolicies } from "@hostwright/errors";
import { argumentOf } from "./names.ts";
import { readinessOf } from "./readiness.ts";

function adviceForAccount(provider: HostProvider): string | undefined {
  const { name } = provider.metadata;
  const { ready, reason, message } = readinessOf(provider);
  if (provider.status?.hold)
    return `Put the secret of ${name} right, or accept it with \`hostwright approve ${name}\`.`;
  if (ready !== "True" && reason !== "NotObserved") return `Mend its HostProvider first: ${message}`;
  return provider.spec.mode === "Observe" ? `Remove \`mode: Observe\` from ${name} to let the manager act.` : undefined;
}

function runAManager(resource: Resource): string | false {
  const requested = Object.keys(resource.metadata.annotations ?? {}).some((key) => key.startsWith(requestPrefix));
  const unseen = readinessOf(resource).reason === "NotObserved";
  return (unseen || requested) && "Run `hostwright sync` or `hostwright run`, if no manager is running.";
}

/** The lines that apply or, if none does, that there is nothing to do. */
function finalAdvice(resource: Resource, lines: readonly (string | false | undefined)[]): string[] {
  const advice = lines.filter((line) => typeof line === "string");
  if (advice.length > 0) return advice;
  const isReady = readinessOf(resource).ready === "True";
  return [isReady ? "Nothing is needed." : "Wait. Nothing has failed; `hostwright status --watch` follows it."];
}

/** What a person can do about a host now, the likeliest first. */
export function adviceFor(host: Host, provider: HostProvider | undefined): string[] {
  const { metadata, spec, status } = host;
  const record = recordOf(host);
  const forgotten = isForgotten(record);
  const run = (command: string, flag = ""): string => `\`hostwright ${command} ${metadata.name}${flag}\``;
  const retry = record.failure ?? record.transientError;
  const roll = record.rolling ?? systemOf(record.state)?.queued;
  const stalled = conditionOf(status, "Stalled") !== undefined;
  return finalAdvice(host, [
    runAManager(host),
    provider && adviceForAccount(provider),
    status?.hold && `${run("approve")} lets what is held happen. Undoing the change that caused it withdraws the hold.`,
    retry && retryPolicies[retry.fault.class].advice,
    retry?.retryAt !== undefined && `${run("retry")} tries again without the wait.`,
    forgotten && `Remove the Host, or have it managed again with ${run("retry")}.`,
    (maintenanceOf(record) || isQuarantined(record)) && `${run("maintain", " --end")} puts it back into service.`,
    spec.paused && "Remove `paused` from the Host to let the manager act.",
    status?.nextWindow && `Wait for the maintenance window that opens at ${status.nextWindow}.`,
    roll && `${run(roll.verb, " --cancel")} takes it out of the roll that a person asked for. The others go on.`,
    conditionOf(status, "Drifted") && `${run("replace")} installs it anew as it is wanted, and loses what is on it.`,
    stalled &&
      !retry &&
      !status?.hold &&
      !forgotten &&
      "Remove the cause that the status names. The condition then clears by itself.",
    stalled && !forgotten && `${run("forget")} lets go of it and leaves its server as it is.`,
  ]);
}

export function adviceForObject(resource: ObjectResource, provider: HostProvider | undefined): string[] {
  const { spec, status } = resource;
  const { failure, urgentFailure } = objectRecordOf(resource);
  const retry = failure ?? urgentFailure;
  const run = (command: string): string => `\`hostwright ${command} ${argumentOf(resource)}\``;
  const stalled = conditionOf(status, "Stalled") !== undefined;
  return finalAdvice(resource, [
    runAManager(resource),
    provider && adviceForAccount(provider),
    status?.hold && `${run("approve")} lets what is held happen.`,
    retry && retryPolicies[retry.fault.class].advice,
    retry?.retryAt !== undefined && `${run("retry")} tries again without the wait.`,
    spec.paused && "Remove `paused` from it to let the manager act.",
    conditionOf(status, "Drifted") && `Undo the change, or add a ${resource.kind} of another name and move over to it.`,
    stalled &&
      !retry &&
      !status?.hold &&
      "Remove the cause that the status names. The condition then clears by itself.",
    isRemoved(resource) && `${run("forget")} lets go of it and leaves it at the provider.`,
  ]);
}

export function adviceForAddressPool(resource: HostAddressPool): string[] {
  return finalAdvice(resource, [
    runAManager(resource),
    conditionOf(resource.status, "Stalled") && "Remove the cause that the status names. Its hosts then go on.",
  ]);
}
