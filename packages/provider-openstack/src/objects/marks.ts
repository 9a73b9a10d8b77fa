import { decodeMark, encodeMark, type Mark } from "@hostwright/core";

/** Neutron takes no tags in a create and a server group has only a name, so the mark is words in a text. */
const markPattern = /hostwright format=\d+(?: [a-zA-Z]+=[-a-z0-9.]*)*/;

export const longestText = 255;

export function markIn(text: string | null | undefined): Mark | undefined {
  const words = markPattern.exec(text ?? "")?.[0].split(" ");
  return words && decodeMark(Object.fromEntries(words.map((word) => word.split("="))), "");
}

/** A description that somebody has written stays before the mark. */
export function withMark(mark: Mark, text?: string | null): string {
  const words = Object.entries(encodeMark(mark, "")).map(([key, value]) => `${key}=${value}`);
  return `${text?.replace(markPattern, "").trim() ?? ""} hostwright ${words.join(" ")}`.trim();
}

/**
 * The description of a subnet, a router or a floating IP. It names the object and not its id, so that one which is made
 * anew takes over what its forerunner left.
 */
export function partMark(noun: "network" | "balancer", { fleet, host }: Pick<Mark, "fleet" | "host">): string {
  return `hostwright fleet=${fleet} ${noun}=${host}`;
}
