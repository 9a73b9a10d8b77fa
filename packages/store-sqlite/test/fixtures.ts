import { fork } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { onTestFinished } from "vitest";

export function scratch() {
  const dir = mkdtempSync(join(tmpdir(), "hostwright-store-"));
  onTestFinished(() => rmSync(dir, { recursive: true, force: true }));
  return dir;
}

/** Starts one of the roles in other-process.ts, and waits until it is ready. */
export async function otherProcess(role, dir) {
  const child = fork(new URL("other-process.ts", import.meta.url), [role, dir], { execArgv: ["--import", "tsx"] });
  const exited = once(child, "exit");
  const messages = [];
  const kill = () => (child.kill("SIGKILL") ? exited : undefined);
  onTestFinished(kill);
  await once(child, "message");
  child.on("message", (message) => messages.push(message));
  return { messages, kill, exited, go: () => child.send("go") };
}
