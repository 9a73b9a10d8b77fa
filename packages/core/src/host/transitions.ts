import type { HostRecord } from "./record.ts";
import type { HostState } from "./state.ts";

type Kind = HostState["kind"];

/**
 * Where each state's handler can take a host. The table tests and the exploration of small worlds fail on any other
 * step, the exploration fails on one of these that it never reaches, and the manual's diagram is held to it.
 */
export const hostTransitions: Readonly<Record<Kind, readonly Kind[]>> = {
  Unbound: ["Creating", "Foreign", "Adopting"],
  Creating: ["Installing", "Foreign", "Adopting", "Unbound"],
  Foreign: ["Disrupting", "Adopting", "InService", "Clean", "Unbound"],
  Adopting: ["InService", "Foreign", "Vanished", "Unbound"],
  Clean: ["Disrupting", "Foreign"],
  Installing: ["InService", "Disrupting", "Foreign", "Vanished", "Deleting"],
  InService: ["Disrupting", "Adopting", "Vanished"],
  Disrupting: ["InService", "Installing", "Wiping", "Deleting", "Foreign", "Clean", "Adopting", "Vanished", "Unbound"],
  Wiping: ["Clean", "Foreign", "Deleting"],
  Deleting: ["Unbound", "Foreign"],
  Vanished: ["Deleting", "Foreign", "InService"],
  Released: [],
};

/** Rules that hold in every state, and where each can take a host. */
export const hostLeaps = {
  /** The server shows that the record is missing, is a backup, or is of another server. */
  "stale record": ["InService", "Installing", "Foreign", "Deleting", "Unbound"],
  /** The provider of a physical machine no longer knows it. */
  "lost machine": ["Creating", "Unbound"],
  forget: ["Released"],
  /** A forgotten host is managed again, in the state that it was let go in. */
  recall: [
    "Unbound",
    "Creating",
    "Foreign",
    "Adopting",
    "Clean",
    "Installing",
    "InService",
    "Wiping",
    "Deleting",
    "Vanished",
  ],
} as const satisfies Record<string, readonly Kind[]>;

export type Leap = keyof typeof hostLeaps;

export interface Transition {
  readonly from: Kind;
  readonly to: Kind;
  readonly leap?: Leap;
}

export function transitionBetween(before: HostRecord, after: HostRecord, leap?: Leap): Transition | undefined {
  const from = before.state.kind;
  const to = after.state.kind;
  if (from === to) return undefined;
  return { from, to, leap: to === "Released" ? "forget" : from === "Released" ? "recall" : leap };
}

export function isDeclared({ from, to, leap }: Transition): boolean {
  const declared: readonly Kind[] = leap ? hostLeaps[leap] : hostTransitions[from];
  return declared.includes(to);
}

export function describeTransition({ from, to, leap }: Transition): string {
  return `${from} > ${to}${leap ? ` (${leap})` : ""}`;
}
