import type { Secret } from "@hostwright/core";
import type { Scratch } from "../scratch.ts";
import type { Settings } from "./environment.ts";
import type { Remote } from "./remote.ts";

/** How git reaches one remote. */
export interface Access extends Settings {
  /** What a server could echo and a message must not. */
  readonly hidden: readonly string[];
}

/** In the cache folder, where git runs. A relative name spares a user's path from ssh's expansions. */
export const pinnedHostKeys = "known_hosts";

function httpAccess({ url, login }: Remote, secret: Secret, scratch: Scratch): Access {
  const env = secret["ca.crt"] ? { GIT_SSL_CAINFO: scratch.file(secret["ca.crt"]) } : {};
  const token = secret.token?.trim();
  if (!token && !login) return { env, hidden: [] };
  const username = secret.username?.trim() || login?.username || "git";
  const password = token || login?.password || "";
  const basic = Buffer.from(`${username}:${password}`).toString("base64");
  const config = {
    "credential.helper": "",
    [`http.${url}.extraHeader`]: `Authorization: Basic ${basic}`,
    [`http.${url}.followRedirects`]: "false",
  };
  // Without a password, the user name is the token.
  return { env, config, hidden: [basic, password || username] };
}

function sshAccess(secret: Secret, scratch: Scratch): Access {
  const { sshPrivateKey: key, known_hosts: knownHosts } = secret;
  const options = [
    "BatchMode=yes",
    "ControlPath=none",
    "ConnectTimeout=30",
    "ServerAliveInterval=15",
    "LogLevel=ERROR",
  ];
  if (key) options.push(`IdentityFile="${scratch.file(key)}"`, "IdentitiesOnly=yes", "IdentityAgent=none");
  if (knownHosts === undefined) {
    options.push("StrictHostKeyChecking=accept-new", `UserKnownHostsFile=${pinnedHostKeys} ~/.ssh/known_hosts`);
  } else {
    const file = `UserKnownHostsFile="${scratch.file(knownHosts)}"`;
    options.push("StrictHostKeyChecking=yes", file, "GlobalKnownHostsFile=/dev/null", "UpdateHostKeys=no");
  }
  const words = options.map((option) => `-o '${option.replaceAll("'", "'\\''")}'`);
  return { env: { GIT_SSH_COMMAND: `ssh ${words.join(" ")}`, GIT_SSH_VARIANT: "ssh" }, hidden: [] };
}

export function accessTo(remote: Remote, secret: Secret, scratch: Scratch): Access {
  if (remote.transport === "file") return { hidden: [] };
  return remote.transport === "ssh" ? sshAccess(secret, scratch) : httpAccess(remote, secret, scratch);
}
