import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";

function noticeOf(dir) {
  const { name, version, license } = JSON.parse(readFileSync(join(dir, "package.json"), "utf8"));
  const files = readdirSync(dir).filter((file) => /^(licen[cs]e|notice|copying)/i.test(file));
  const texts = files.map((file) => readFileSync(join(dir, file), "utf8").trim());
  return [`${name} ${version}${license ? ` (${license})` : ""}`, ...texts].join("\n\n");
}

/** The licences of every package that has code in the bundle, from esbuild's metafile. */
export function thirdPartyNotices(root, { outputs }) {
  const inputs = Object.values(outputs).flatMap((output) => Object.keys(output.inputs));
  const dirs = new Set(inputs.flatMap((input) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(input)?.[0] ?? []));
  const notices = [...dirs].map((dir) => noticeOf(join(root, dir))).sort();
  return `${["This program includes the following packages.", ...notices].join(`\n\n${"-".repeat(80)}\n\n`)}\n`;
}
