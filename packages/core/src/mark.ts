export const markFormat = 2;

/** What a server carries to say whose it is. Each value fits a label: at most 63 of `a-z0-9.-`. */
export interface Mark {
  readonly format: number;
  readonly fleet: string;
  readonly host: string;
  readonly pool?: string;
  /** Names the create, install or wipe that last touched the server. A later token sorts after an earlier one. */
  readonly token?: string;
  /** A salted hash of the install-time fields as written. */
  readonly hash?: string;
  /** The Host's and the pool's `previousName`, so that reverting a rename finds the server again. */
  readonly formerHost?: string;
  readonly formerPool?: string;
  /** Whose removal may destroy the server, and since when. A restored backup cannot overrule it. */
  readonly removal?: string;
  /** Whether a person has set the host aside or given its Host a hook, and since when. It outlives the state. */
  readonly aside?: string;
  /** The addresses that the host has from HostAddressPools. */
  readonly addresses?: string;
  /** The size that its pool was to have, if it joined during an update. Lost state can then tell the surge apart. */
  readonly poolSize?: string;
  /**
   * `adopted` on a network, firewall or load balancer that Hostwright did not make. `used` on a machine that was
   * enrolled after its Host's `adopt` was used up, so that lost state does not take it for a running one.
   * `unconfirmed` on a server whose hash comes from a record that may be out of date.
   */
  readonly origin?: string;
  /** The cluster that Hostwright builds and that this server is a Node of, so that it is never founded again. */
  readonly cluster?: string;
  /** Its version, a digest of its configuration, and whether it was given the keys. */
  readonly kubernetes?: string;
}

const optionalKeys = [
  "pool",
  "token",
  "hash",
  "formerHost",
  "formerPool",
  "removal",
  "aside",
  "addresses",
  "poolSize",
  "origin",
  "cluster",
  "kubernetes",
] as const;
export const markKeys = ["format", "fleet", "host", ...optionalKeys] as const;

/** The mark as labels, each key behind a prefix that suits the vendor. */
export function encodeMark(mark: Mark, prefix: string): Record<string, string> {
  return Object.fromEntries(
    markKeys.flatMap((key) => (mark[key] === undefined ? [] : [[prefix + key, `${mark[key]}`]])),
  );
}

/** Reads a mark among other people's labels. A partial or later format still counts as somebody's mark. */
export function decodeMark(labels: Readonly<Record<string, unknown>>, prefix: string): Mark | undefined {
  const read = (key: string): string | undefined => {
    const value = labels[prefix + key];
    return typeof value === "string" ? value : undefined;
  };
  const [format, fleet] = [read("format"), read("fleet")];
  if (format === undefined && fleet === undefined) return undefined;
  const mark: { -readonly [Key in keyof Mark]: Mark[Key] } = {
    format: Number(format) || 0,
    fleet: fleet ?? "",
    host: read("host") ?? "",
  };
  for (const key of optionalKeys) {
    const value = read(key);
    if (value) mark[key] = value;
  }
  return mark;
}

/** When a mark's `removal` or `aside`, which is written `VALUE.TIME`, was set. */
export function dateOf(dated: string): number {
  return Number.parseInt(dated.split(".")[1] ?? "", 36) || 0;
}

/** An `aside` may go on with a second `VALUE.TIME`, for the hooks on the Host. */
export function hookPartOf(aside = ""): string {
  return aside.split(".").slice(2).join(".");
}

export function setsAside(aside: Mark["aside"]): aside is string {
  return aside !== undefined && [aside, hookPartOf(aside)].some((part) => part !== "" && !part.startsWith("none."));
}

export function sameMark(a: Mark | undefined, b: Mark | undefined): boolean {
  return markKeys.every((key) => a?.[key] === b?.[key]);
}

/** Format 2 only added keys, so a mark of format 1 reads as it is. */
export function isOurs(mark: Mark | undefined, fleet: string): mark is Mark {
  return mark !== undefined && mark.format >= 1 && mark.format <= markFormat && mark.fleet === fleet;
}

const timeDigits = 9;

/** When a token was made. */
export function timeOfToken(token: string | undefined): number | undefined {
  return Number.parseInt(token?.slice(0, timeDigits) ?? "", 36) || undefined;
}

/** A token that sorts after `previous`, even if the clock has gone back. `entropy` is lower-case hex. */
export function mintToken(now: number, entropy: string, previous?: string): string {
  const previousTime = timeOfToken(previous) ?? 0;
  const time = Math.max(Math.floor(now), previousTime + 1);
  return time.toString(36).padStart(timeDigits, "0") + entropy.slice(0, 11);
}
