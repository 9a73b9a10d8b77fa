import type { Login } from "../shell.ts";
import { hostKeyFingerprint } from "./key.ts";

export type Execution =
  | { readonly kind: "exited"; readonly status: number; readonly output: string; readonly hostKey: string }
  /** The script was never sent. */
  | { readonly kind: "unreached"; readonly reason: string }
  | { readonly kind: "rejected"; readonly reason: string; readonly hostKey: string }
  | { readonly kind: "interrupted"; readonly reason: string };

const handshakeMs = 10_000;
const largestOutputBytes = 4 * 1024 * 1024;

/** Runs a bash script as root. It travels on standard input, so it shows in no list of processes. */
export async function runScript(login: Login & { readonly hostKey?: string }, script: string): Promise<Execution> {
  const { default: ssh2 } = await import("ssh2");
  const client = new ssh2.Client();
  let timer: NodeJS.Timeout | undefined;
  const execution = await new Promise<Execution>((resolve) => {
    let hostKey = "";
    let sent = false;
    const lost = (reason: string): void => resolve({ kind: sent ? "interrupted" : "unreached", reason });
    timer = setTimeout(() => lost("no answer over SSH in time"), login.timeoutMs);
    client.on("error", ({ level, message }) =>
      level === "client-authentication" ? resolve({ kind: "rejected", reason: message, hostKey }) : lost(message),
    );
    client.on("close", () => lost("the SSH connection closed"));
    client.on("ready", () =>
      client.setNoDelay(true).exec("bash -s 2>&1", (error, channel) => {
        if (error) return lost(error.message);
        const objection = login.fence?.();
        if (objection !== undefined) return lost(objection);
        const chunks: Buffer[] = [];
        let bytes = 0;
        channel.stderr.resume();
        channel.on("data", (chunk: Buffer) => {
          bytes += chunk.length;
          if (bytes > largestOutputBytes) lost("the machine sent too much output");
          else chunks.push(chunk);
        });
        channel.on("close", (status: unknown) => {
          if (typeof status !== "number") return lost("the script ended without a status");
          resolve({ kind: "exited", status, output: Buffer.concat(chunks).toString(), hostKey });
        });
        sent = true;
        // bash reads the whole group before it runs any of it, so a transfer that is cut short does nothing.
        channel.end(`{\n${script}\n} </dev/null\n`);
      }),
    );
    client.connect({
      host: login.host,
      port: login.port,
      username: "root",
      privateKey: login.key.privateKey,
      readyTimeout: handshakeMs,
      hostVerifier: (blob: Buffer) => {
        hostKey = hostKeyFingerprint(blob);
        return (login.hostKey ?? hostKey) === hostKey;
      },
    });
  });
  clearTimeout(timer);
  client.end().destroy();
  return execution;
}
