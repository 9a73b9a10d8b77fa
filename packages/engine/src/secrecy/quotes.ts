/** A run of this many characters that a message shares with a secret is a quote. White space does not count. */
const shortestPart = 10;
/** Plain words are shared by chance, as "configuration" is, so it takes more of them. */
const shortestProse = 16;
const shortestLine = 8;
/** Hiding anything shorter would hide ordinary words and tell what the secret is. */
const shortestValue = 4;
/** Enough for a listing in which every server of a large fleet has a fault of its own. */
const answersKept = 20_000;

/** What a message may drop or add when it quotes: it folds lines, escapes, and writes a space as a plus. */
const ignored = /[\s\p{Cc}\\+]/gu;
/** One character as it may be spelled in JSON, Python, a URL or HTML, however often that was done, or else itself. */
const spelledCharacter =
  /\\+(?:[nrt]|u([\da-f]{4})|x([\da-f]{2}))|(%[0-7][\da-f]|%[c-f][\da-f](?:%[89ab][\da-f])+)|&(?:#x([\da-f]{1,4})|#(\d{1,4})|(quot|apos|amp|lt|gt));|./gis;
const entities: Readonly<Record<string, string>> = { quot: '"', apos: "'", amp: "&", lt: "<", gt: ">" };
const base64Run = /[\w+/-]{6,}=*/g;
/** Most of what looks like base64 is a word or an id, and decodes to nothing of the kind. */
const readable = /(?:[^\p{Cc}\uFFFD]|\s){4,}/gu;
/** The value of a key such as `password:` or `TOKEN=`, which is secret however much it looks like a word. */
const namedValue = /(?:pass(?:w(?:or)?d|phrase)?|secret|token|key)["']?\s*[:=]\s*["']?([^\s"',]+)/gi;
/** What mixes letters and digits is seldom a word. */
const oddWord = /(?<![\w])(?=\w*\d)(?=\w*[a-z])\w{7,}/gi;

type Span = readonly [start: number, end: number];

function characterOf([whole, unit, byte, encoded, hex, decimal, name]: RegExpMatchArray): string {
  const code = unit ?? byte ?? hex;
  if (code ?? decimal) return String.fromCharCode(code ? Number.parseInt(code, 16) : Number(decimal));
  if (encoded) return Buffer.from(encoded.replaceAll("%", ""), "hex").toString();
  if (name) return entities[name.toLowerCase()] ?? "";
  return whole.length > 1 ? "" : whole;
}

/** The characters that a text stands for, and where in it each is spelled. */
function essenceOf(text: string, spelling: RegExp): { readonly essence: string; readonly places: readonly Span[] } {
  const places: Span[] = [];
  let essence = "";
  for (const match of text.matchAll(spelling)) {
    essence += characterOf(match).replace(ignored, "");
    while (places.length < essence.length) places.push([match.index, match.index + match[0].length]);
  }
  return { essence, places };
}

function withoutSpans(text: string, spans: readonly Span[]): string {
  let [clean, done] = ["", 0];
  for (const [start, end] of [...spans].sort(([a], [b]) => a - b)) {
    const between = text.slice(done, Math.max(done, start));
    if (done === 0 || between.trim() !== "") clean += `${between}[redacted]`;
    done = Math.max(done, end);
  }
  return clean + text.slice(done);
}

/** Finds what a message quotes of secret texts: whole, a line or a part, and as it is, escaped or in base64. */
export class Quotes {
  readonly #lines = new Set<string>();
  /** Every line once, without what is `ignored`. */
  #corpus = "";
  /** What is too short, or too much like a word, to be found as a part of the corpus. */
  readonly #short = new Set<string>();
  readonly #answers = new Map<string, string>();

  get isEmpty(): boolean {
    return this.#lines.size === 0;
  }

  learn(secret: string): void {
    const note = (text: string, shortest: number): void => {
      const essence = text.replace(ignored, "");
      if (essence.length >= shortest && essence.length < shortestProse) this.#short.add(essence);
    };
    note(secret, shortestValue);
    this.#answers.clear();
    for (const line of secret.split("\n")) {
      const essence = line.replace(ignored, "");
      if (essence === "" || this.#lines.has(essence)) continue;
      this.#lines.add(essence);
      this.#corpus += essence;
      note(line, shortestLine);
      for (const [, value = ""] of line.matchAll(namedValue))
        if (!/^(true|false)$/i.test(value)) note(value, shortestValue);
      for (const [word] of line.matchAll(oddWord)) note(word, shortestValue);
    }
  }

  hide(message: string): string {
    // A listing brings the same faults again and again.
    const answer = this.#answers.get(message) ?? withoutSpans(message, this.#find(message, 2));
    if (this.#answers.size >= answersKept) this.#answers.clear();
    this.#answers.set(message, answer);
    return answer;
  }

  /** @param layers How many layers of base64 to look through. User data has files in it, and is sent in it. */
  #find(text: string, layers: number): Span[] {
    // A secret may itself hold what looks like an escape, so the text is also read as it stands.
    const readings = /[\\%&]/.test(text) ? [spelledCharacter, /./gs] : [/./gs];
    const spans = readings.flatMap((spelling) => {
      const { essence, places } = essenceOf(text, spelling);
      return this.#shared(essence).map(([start, end]): Span => [places[start]?.[0] ?? 0, places[end - 1]?.[1] ?? 0]);
    });
    for (const { 0: run, index } of layers > 0 ? text.matchAll(base64Run) : []) {
      // A part can begin at any of four places. Gzip begins with "H4sI", and cannot be looked into once it is cut.
      const decoded = [0, 1, 2, 3].flatMap(
        (skipped) => Buffer.from(run.slice(skipped), "base64").toString().match(readable) ?? [],
      );
      if (run.includes("H4sI") || decoded.some((inner) => this.#find(inner, layers - 1).length > 0))
        spans.push([index, index + run.length]);
    }
    return spans;
  }

  #shared(essence: string): Span[] {
    const spans: Span[] = [];
    for (let start = 0; start + shortestValue <= essence.length; start++) {
      for (let end = start + shortestValue; end < start + shortestProse && end <= essence.length; end++)
        if (this.#short.has(essence.slice(start, end))) spans.push([start, end]);
      const isProse = /^[.,:;'"(]?[A-Z]?[a-z]+[.,:;'")]?$/.test(essence.slice(start, start + shortestPart));
      const end = start + (isProse ? shortestProse : shortestPart);
      if (end <= essence.length && this.#corpus.includes(essence.slice(start, end))) spans.push([start, end]);
    }
    return spans;
  }
}
