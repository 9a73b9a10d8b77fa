const longestMessage = 1000;
/** Hiding anything shorter would hide ordinary words and tell what the secret is. */
const shortestSecret = 4;

/** As it is, and as it travels in JSON, in base64, in a form and in a URL. */
function spell(secret: string): string[] {
  const inForm = new URLSearchParams({ "": secret }).toString().slice(1);
  const inJson = JSON.stringify(secret).slice(1, -1);
  return [secret, inJson, Buffer.from(secret).toString("base64"), inForm, inForm.replaceAll("+", "%20")];
}

/** A provider's words made fit for a status or a log: no secrets, no control characters, and of bounded length. */
export function redact(text: string, secrets: Iterable<string | undefined>): string {
  const spellings = [...secrets].flatMap((secret) => (secret && secret.length >= shortestSecret ? spell(secret) : []));
  // Longest first: hiding a short one inside user data would leave the rest of that unrecognized.
  spellings.sort((a, b) => b.length - a.length);
  let clean = text;
  for (const spelling of spellings) clean = clean.replaceAll(spelling, "[redacted]");
  // A bootstrap token, as it may appear in an echo of user data.
  clean = clean
    .replace(/\b([a-z0-9]{6})\.[a-z0-9]{16}\b/g, "$1.[redacted]")
    // A signed URL, such as an image's, carries its credential in the query.
    .replace(/\b((?:https?|swift):\/\/[^\s?"'<>]+\?)[^\s"'<>]*[^\s"'<>.,:;)]/g, "$1[redacted]")
    .replace(/[\s\p{Cc}]+/gu, " ")
    .trim();
  return clean.length > longestMessage ? `${clean.slice(0, longestMessage)}…` : clean;
}
