export interface Remote {
  readonly transport: "file" | "http" | "https" | "ssh";
  /** Safe to show and to pass as an argument. */
  readonly url: string;
  /** What was written before the `@` of an HTTP URL. */
  readonly login?: { readonly username: string; readonly password: string };
}

const scpLike = /^(\w[\w.+-]*@)?(\w[\w.-]*|\[[\da-f:.]+\]):(?![-:])[^@]+$/i;
const unsupported = "a Git URL is https://, http://, ssh://, file:// or user@host:path";

/** Git's own rule: a colon before the first slash. A single letter there is a Windows drive. */
export function isGitLocation(location: string): boolean {
  return /^[^/\\:]{2,}:/.test(location);
}

function httpRemote(transport: "http" | "https", url: URL): Remote {
  const login = { username: decodeURIComponent(url.username), password: decodeURIComponent(url.password) };
  const bare = `${url.origin}${url.pathname}`;
  return login.username || login.password ? { transport, url: bare, login } : { transport, url: bare };
}

/** Accepts nothing that git or ssh could take for an option, or for a program to run. */
export function parseRemote(location: string): Remote {
  if (/\p{Cc}/u.test(location)) throw new Error("the Git URL has a control character");
  if (!location.includes("://")) {
    if (!scpLike.test(location)) throw new Error(unsupported);
    return { transport: "ssh", url: location };
  }
  if (location.startsWith("file:///")) return { transport: "file", url: location };
  if (location.startsWith("file://")) throw new Error("a file URL needs an absolute path, as in file:///srv/fleet");
  if (!URL.canParse(location)) throw new Error(unsupported);
  const url = new URL(location);
  const transport = url.protocol.slice(0, -1);
  if (url.search || url.hash) throw new Error("a Git URL takes no ? or # part; give the ref and the path as options");
  if (transport === "http" || transport === "https") return httpRemote(transport, url);
  if (transport !== "ssh") throw new Error(unsupported);
  if (url.password) throw new Error("an SSH URL takes no password; use a key");
  if (!/^(\w[\w.+@-]*)?$/.test(decodeURIComponent(url.username)) || !/^(\w[\w.-]*|\[.+\])$/.test(url.hostname)) {
    throw new Error("the SSH URL's user or host is not a plain name");
  }
  return { transport, url: url.href };
}
