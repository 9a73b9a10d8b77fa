import type { Change } from "@hostwright/core";
import { failed } from "@hostwright/provider-kit";
import { type Account, type CloudOutcome, relabel, relabelled } from "./account.ts";
import { attachNext, detachNext } from "./attachments.ts";
import { attachables, wantedLabels } from "./diff.ts";
import { takeOverNext } from "./handover.ts";
import type { CloudTask } from "./servers.ts";
import { readdress, regroup, resize, startAgain, whileOff } from "./while-off.ts";

export async function update(account: Account, task: CloudTask, changes: readonly Change[]): Promise<CloudOutcome> {
  const change =
    changes.find(({ effect }) => effect === "inPlace") ?? changes.find(({ effect }) => effect === "reboot");
  const kind = attachables.find((field) => field === change?.field);
  if (kind && change?.effect === "inPlace") return attachNext(account, task, kind);
  if (kind) return whileOff(account, task, () => detachNext(account, task, kind));
  switch (change?.field) {
    case "rebuild": {
      const failure = await account.actions.rebuildFault(task.server.id, task.memory?.actions ?? []);
      return failure ? failed(failure) : { kind: "accepted", server: task.server, memory: {} };
    }
    case "labels":
      return relabelled(
        await relabel(account, task, (labels) => wantedLabels(task.host, { ...task.server.details, labels })),
      );
    case "undo":
      return startAgain(account, task);
    case "carryOver":
      return takeOverNext(account, task);
    case "serverType":
      return resize(account, task);
    case "placementGroup":
      return regroup(account, task);
    case "privateIP":
      return readdress(account, task);
    default:
      return { kind: "accepted", server: task.server };
  }
}
