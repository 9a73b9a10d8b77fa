import {
  conditionOf,
  type Host,
  type HostProvider,
  isForgotten,
  isQuarantined,
  maintenanceOf,
  recordOf,
  requestPrefix,
} from "@hostwright/core";
import { retryPolicies } from "@hostwright/errors";
import { readinessOf } from "../status/stored.ts";

function adviceForAccount(provider: HostProvider): string | undefined {
  const { name } = provider.metadata;
  const { ready, reason, message } = readinessOf(provider);
  if (provider.status?.hold)
    return `Put the secret of ${name} right, or accept it with \`hostwright approve ${name}\`.`;
  if (ready !== "True" && reason !== "NotObserved") return `Mend its HostProvider first: ${message}`;
  return provider.spec.mode === "Observe" ? `Remove \`mode: Observe\` from ${name} to let the manager act.` : undefined;
}

/** What a person can do about a host now, the likeliest first. */
export function adviceFor(host: Host, provider: HostProvider | undefined): string[] {
  const { metadata, spec, status } = host;
  const record = recordOf(host);
  const forgotten = isForgotten(record);
  const run = (command: string, flag = ""): string => `\`hostwright ${command} ${metadata.name}${flag}\``;
  const retry = record.failure ?? record.transientError;
  const { ready, reason } = readinessOf(host);
  const requested = Object.keys(metadata.annotations ?? {}).some((key) => key.startsWith(requestPrefix));
  const stalled = conditionOf(status, "Stalled") !== undefined;
  const advice = [
    (reason === "NotObserved" || requested) && "Run `hostwright sync` or `hostwright run`, if no manager is running.",
    provider && adviceForAccount(provider),
    status?.hold && `${run("approve")} lets what is held happen. Undoing the change that caused it withdraws the hold.`,
    retry && retryPolicies[retry.fault.class].advice,
    retry?.retryAt !== undefined && `${run("retry")} tries again without the wait.`,
    forgotten && `Remove the Host, or have it managed again with ${run("retry")}.`,
    (maintenanceOf(record) || isQuarantined(record)) && `${run("maintain", " --end")} puts it back into service.`,
    spec.paused && "Remove `paused` from the Host to let the manager act.",
    conditionOf(status, "Drifted") && `${run("replace")} installs it anew as it is wanted, and loses what is on it.`,
    stalled &&
      !retry &&
      !status?.hold &&
      !forgotten &&
      "Remove the cause that the status names. The condition then clears by itself.",
    stalled && !forgotten && `${run("forget")} lets go of it and leaves its server as it is.`,
  ].filter((line) => typeof line === "string");
  if (advice.length > 0) return advice;
  return [
    ready === "True" ? "Nothing is needed." : "Wait. Nothing has failed; `hostwright status --watch` follows it.",
  ];
}
