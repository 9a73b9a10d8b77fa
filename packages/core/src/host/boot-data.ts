import type { JoinDetails } from "../contract/cluster.ts";
import type { Secret, Secrets } from "../contract/secrets.ts";
import type { BootData } from "../contract/session.ts";
import { digest } from "../digest.ts";
import { asksForJoinToken, joinPlaceholders, render } from "../placeholders.ts";
import type { DataSource } from "../schema/host.ts";
import { namingValues } from "../subject.ts";
import { withKubeadmJoin } from "./kubeadm-join.ts";
import type { Wanted } from "./wanted.ts";

export type SecretReader = Pick<Secrets, "get" | "locate">;

/** What a host draws from secrets, and its boot data before placeholders are filled. */
export interface Supplies {
  readonly templates: BootData;
  readonly secrets: Readonly<Record<string, Secret>>;
  readonly needsJoinToken: boolean;
  /** Why the boot data cannot be made. A running host can do without. */
  readonly dataProblem?: string;
  /** Why the provider cannot work on this host. */
  readonly secretProblem?: string;
}

/** Checked here too, since an object can reach the engine without passing the schema. */
const userDataKey = /^(value|user-data.*)$/;

function readSource(source: DataSource | undefined, reader: SecretReader): { text?: string; problem?: string } {
  if (!source?.secretRef) return { text: source?.inline };
  const { name, key = "value" } = source.secretRef;
  const text = userDataKey.test(key) ? reader.get(name)?.[key] : undefined;
  if (text === undefined) return { problem: `${reader.locate(name)} is missing, or has no key "${key}".` };
  // As YAML does for inline text: cloud-init and shells trip over both.
  return { text: text.replace(/^\uFEFF/, "").replaceAll("\r\n", "\n") };
}

export function secretNamesOf({ provider, subject, spec }: Wanted): string[] {
  const data = [spec.userData, spec.networkData].flatMap((source) => source?.secretRef?.name ?? []);
  return [...data, ...(provider.secretsOf?.(subject.spec) ?? [])];
}

export function suppliesOf(wanted: Wanted, reader: SecretReader): Supplies {
  const { spec, provider, subject } = wanted;
  const user = readSource(spec.userData, reader);
  const network = readSource(spec.networkData, reader);
  const secrets: Record<string, Secret> = {};
  let secretProblem: string | undefined;
  for (const name of provider.secretsOf?.(subject.spec) ?? []) {
    const secret = reader.get(name);
    if (secret) secrets[name] = secret;
    else secretProblem = `${reader.locate(name)} is missing.`;
  }
  const asks = [user.text, network.text].some((text) => text !== undefined && asksForJoinToken(text));
  return {
    templates: { userData: user.text, networkData: network.text },
    secrets,
    needsJoinToken: spec.node !== undefined && (asks || spec.node.join !== undefined),
    dataProblem: user.problem ?? network.problem,
    secretProblem,
  };
}

/** Undefined where no boot data comes from a secret, or it cannot be read. */
export function secretDataDigest({ spec }: Wanted, supplies: Supplies, salt: string): string | undefined {
  const fromSecret = (["userData", "networkData"] as const).filter((field) => spec[field]?.secretRef);
  if (fromSecret.length === 0 || supplies.dataProblem) return undefined;
  return digest(
    salt,
    fromSecret.map((field) => supplies.templates[field]),
  );
}

function joinValues(join: JoinDetails): Record<(typeof joinPlaceholders)[number], string> {
  return {
    "join.token": join.token,
    "join.server": join.server,
    "join.endpoint": endpointOf(join.server),
    "join.caCert": join.caCert,
    "join.caCertHash": join.caCertHash,
  };
}

function endpointOf(server: string): string {
  const { hostname, port } = new URL(server);
  return `${hostname}:${port || 443}`;
}

export type RenderedBootData =
  { readonly kind: "rendered"; readonly data: BootData } | { readonly kind: "invalid"; readonly message: string };

/** @param join Needed if the supplies say so. Without it, the result only tells whether rendering would work. */
export function renderBootData(wanted: Wanted, supplies: Supplies, join?: JoinDetails): RenderedBootData {
  if (supplies.dataProblem) return { kind: "invalid", message: supplies.dataProblem };
  const { spec, subject, provider } = wanted;
  const values = namingValues(subject.name, spec, provider).set("hostname", subject.hostname);
  const joining = join && joinValues(join);
  if (spec.node) for (const key of joinPlaceholders) values.set(key, joining?.[key] ?? "");

  const data: { userData?: string; networkData?: string } = {};
  for (const field of ["userData", "networkData"] as const) {
    const template = supplies.templates[field];
    if (template === undefined) continue;
    const rendered = render(template, values);
    if (rendered.kind === "invalid") return { kind: "invalid", message: `${field}: ${rendered.message}.` };
    data[field] = rendered.text;
  }
  if (spec.node?.join && data.userData?.trimStart().startsWith("{")) {
    return {
      kind: "invalid",
      message: "node.join needs cloud-init, and the user data is JSON. Use the join placeholders instead.",
    };
  }
  if (join && spec.node?.join) {
    data.userData = withKubeadmJoin(
      data.userData,
      { ...join, endpoint: endpointOf(join.server) },
      subject.hostname,
      spec.node,
    );
  }
  return { kind: "rendered", data };
}
