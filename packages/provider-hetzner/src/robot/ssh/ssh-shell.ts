import { once } from "node:events";
import { connect } from "node:net";
import type { Delivery, Shell } from "../shell.ts";
import { rebootScript, startScript } from "./job.ts";
import { type Execution, runScript } from "./run.ts";
import { readSurvey, surveyScript } from "./survey.ts";

const knockMs = 5000;

function deliveryOf(execution: Execution): Delivery {
  if (execution.kind === "exited") {
    return execution.status === 0 ? { kind: "done" } : { kind: "refused", reason: execution.output };
  }
  return { kind: execution.kind === "interrupted" ? "unknown" : "refused", reason: execution.reason };
}

export const sshShell: Shell = {
  async survey(login) {
    const execution = await runScript(login, surveyScript);
    if (!("hostKey" in execution)) return { kind: "silent" };
    const survey = execution.kind === "exited" ? readSurvey(execution.output, execution.hostKey) : undefined;
    return survey ?? { kind: "rejected", offeredKey: execution.hostKey };
  },
  start: async (login, job) => deliveryOf(await runScript(login, startScript(job))),
  reboot: async (login) => deliveryOf(await runScript(login, rebootScript)),
  async knock({ host, port, timeoutMs }) {
    const socket = connect({ host, port });
    const signal = AbortSignal.timeout(Math.min(timeoutMs, knockMs));
    const answered = await once(socket, "connect", { signal }).then(
      () => true,
      () => false,
    );
    socket.destroy();
    return answered;
  },
};
