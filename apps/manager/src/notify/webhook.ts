import { type Secret, second } from "@hostwright/core";
import { openNetwork } from "@hostwright/provider-kit";
import { printable } from "../cli/style.ts";
import type { Notice } from "./notices.ts";

const patienceMs = 10 * second;

function textOf({ title, detail, command, count, names }: Notice): string {
  const more = count > names.length ? `, and ${count - names.length} more` : "";
  const lines = [`Hostwright: ${title}.`, count > 1 && names.join(", ") + more, detail, command && `Run: ${command}`];
  return lines.flatMap((line) => (line ? printable(line) : [])).join("\n");
}

/** Slack reads links and mentions only between angle brackets. Services that copy its format also read a bare @, and Markdown's links and images. */
function forSlack(notice: Notice): object {
  const text = textOf(notice)
    .replaceAll("&", "&amp;")
    .replaceAll("<", "&lt;")
    .replaceAll(">", "&gt;")
    .replace(/(?<![\w.])@/g, "@\u200b")
    .replace(/\](?=[(:])/g, "]\u200b");
  return { text, mrkdwn: false, parse: "none", unfurl_links: false, unfurl_media: false };
}

/** Whatever receives it will show its fields somewhere. A chat service would read one named `text` as markup. */
function asData(notice: Notice): object {
  const plain = JSON.stringify(notice, (_field, value) => (typeof value === "string" ? printable(value) : value));
  return { ...JSON.parse(plain), summary: textOf(notice) };
}

/** Posts one notice, and gives why that failed, if it did. The URL is a secret, so it is never part of that. */
export async function post(secret: Secret | undefined, notice: Notice): Promise<string | undefined> {
  const [url = "", format = "json"] = [secret?.url?.trim(), secret?.format?.trim() || undefined];
  if (!/^https?:\/\//.test(url) || !URL.canParse(url))
    return 'the secret is missing, or its "url" is no http or https URL';
  if (format !== "json" && format !== "slack") return 'the secret\'s "format" is neither json nor slack';
  const network = openNetwork({});
  const exchange = await network.send({
    method: "POST",
    url,
    headers: { "content-type": "application/json", "user-agent": "hostwright" },
    body: JSON.stringify(format === "slack" ? forSlack(notice) : asData(notice)),
    timeoutMs: patienceMs,
  });
  await network.close();
  if (exchange.kind !== "answered")
    return `the receiver could not be reached: ${exchange.reason.replaceAll(new URL(url).hostname, "***")}`;
  const { status } = exchange.response;
  return status < 300 ? undefined : `the receiver answered ${status}`;
}
