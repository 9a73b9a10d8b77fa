import { join } from "node:path";
import { pinnedHostKeys } from "./access.ts";

const longest = 600;
const noise = /^(Please make sure you have|and the repository exists|fatal: Could not read from remote|hint:)/;

/** Git's words on one line, with no secret in them, and reworded where they would mislead. */
export function explainComplaint(complaint: string, hidden: readonly string[], cacheDir: string): string {
  if (complaint.includes("Host key verification failed")) {
    const pins = join(cacheDir, pinnedHostKeys);
    return `the server's SSH host key is not the one in the secret's known_hosts or, without that, the one pinned in ${pins} or ~/.ssh/known_hosts`;
  }
  if (/could not read (Username|Password)/.test(complaint)) {
    return "the server wants a login: the token is missing or was refused";
  }
  // Git and curl would quote the URL, with its password.
  if (/Invalid proxy URL|Unsupported proxy (syntax|scheme)/.test(complaint))
    return "the proxy in HTTPS_PROXY, HTTP_PROXY or http.proxy is not a URL that git can use";
  if (/no space left on device|quota exceeded/i.test(complaint.replace(/^remote:.*/gm, "")))
    return `${cacheDir} cannot be written: the disk is full`;
  if (complaint.includes("Load key ")) return "sshPrivateKey is not a private key that ssh can read";
  if (/returned error: 30\d/.test(complaint)) {
    return "the server redirects, and a token follows no redirect; give the final URL, which often ends in .git";
  }
  const words = hidden
    .reduce((text, secret) => (secret === "" ? text : text.replaceAll(secret, "[redacted]")), complaint)
    // A name that differs at each try would make one cause look like many.
    .replace(/(-draft|tmp_[a-z]+)[-_][\w-]+/g, "$1")
    .split(/[\r\n]+/)
    .filter((line) => line.trim() !== "" && !noise.test(line))
    .map((line) => line.replace(/^(fatal|error): /, ""))
    // How long curl tried would make each complaint of one outage a new one.
    .map((line) => line.replace(/ after \d+ m(s|illiseconds)\b/, ""))
    .join("; ");
  return words.length > longest ? `${words.slice(0, longest)}…` : words || "the connection was closed";
}
