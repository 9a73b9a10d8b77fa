const longestMessage = 1000;
/** Hiding anything shorter would hide ordinary words and tell what the secret is. */
const shortestSecret = 4;

/** A provider's words made fit for a status or a log: no secrets, no control characters, and of bounded length. */
export function redact(text: string, secrets: Iterable<string | undefined>): string {
  let clean = text;
  for (const secret of secrets) {
    if (secret === undefined || secret.length < shortestSecret) continue;
    const spellings = [secret, JSON.stringify(secret).slice(1, -1), Buffer.from(secret).toString("base64")];
    for (const spelling of spellings) clean = clean.replaceAll(spelling, "[redacted]");
  }
  // A bootstrap token, as it may appear in an echo of user data.
  clean = clean
    .replace(/\b([a-z0-9]{6})\.[a-z0-9]{16}\b/g, "$1.[redacted]")
    .replace(/[\s\p{Cc}]+/gu, " ")
    .trim();
  return clean.length > longestMessage ? `${clean.slice(0, longestMessage)}…` : clean;
}
