export interface Finding {
  readonly kind: "approve" | "wait" | "deny" | "notOurs";
  /** One CamelCase word, fit for a condition's reason or a metric's label. */
  readonly code: string;
  /** Names the offending value. */
  readonly reason: string;
  /** When time alone changes the answer. */
  readonly until?: number;
}

/** Only for what no change of facts can make valid: a denial is final. */
export function deny(code: string, reason: string): Finding {
  return { kind: "deny", code, reason };
}

export function wait(code: string, reason: string): Finding {
  return { kind: "wait", code, reason };
}

export function notOurs(code: string, reason: string): Finding {
  return { kind: "notOurs", code, reason };
}

const longestQuote = 300;

/** The requester chooses these values, and they end up in logs. */
export function quote(value: string | readonly string[]): string {
  const text = JSON.stringify(value);
  return text.length > longestQuote ? `${text.slice(0, longestQuote)}…` : text;
}
