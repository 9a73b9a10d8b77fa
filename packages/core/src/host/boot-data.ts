import { gzipSync } from "node:zlib";
import { addressValues } from "../addresses/given.ts";
import type { Secret, Secrets } from "../contract/secrets.ts";
import type { BootData } from "../contract/session.ts";
import { dataFields, joinProblem, unpack, unpackWritten } from "../data-source.ts";
import { digest } from "../digest.ts";
import {
  asksForJoinToken,
  asksForVersion,
  joinPlaceholders,
  render,
  secretsAskedFor,
  userDataKeyPattern,
  versionPlaceholder,
} from "../placeholders.ts";
import type { DataSource, HostSpec } from "../schema/host.ts";
import { secretBytes } from "../secret-bytes.ts";
import { namingValues } from "../subject.ts";
import { type Admission, hostAndPort, withKubeadm } from "./kubeadm-join.ts";
import type { Wanted } from "./wanted.ts";

export type SecretReader = Pick<Secrets, "get" | "locate">;

/** What a host draws from secrets, and its boot data before placeholders are filled. */
export interface Supplies {
  readonly templates: BootData;
  /** By the name of the placeholder that asks for each. */
  readonly secretValues: ReadonlyMap<string, string>;
  readonly secrets: Readonly<Record<string, Secret>>;
  readonly needsJoinToken: boolean;
  /** Its boot data depends on the version of Kubernetes, if its cluster has one. */
  readonly needsVersion: boolean;
  /** Why the boot data cannot be made. A running host can do without. */
  readonly dataProblem?: string;
  /** Why the provider cannot work on this host. */
  readonly secretProblem?: string;
}

/** Checked here too, since an object can reach the engine without passing the schema. */
const userDataKey = new RegExp(userDataKeyPattern);

interface Read {
  readonly text?: string;
  readonly gzipped?: Buffer;
  readonly problem?: string;
}

function readKey(name: string, key: string, reader: SecretReader): Read {
  const bytes = userDataKey.test(key) ? secretBytes(reader.get(name), key) : undefined;
  if (!bytes) return { problem: `${reader.locate(name)} is missing, or has no key "${key}".` };
  const read = unpack(bytes);
  return read.kind === "text" ? read : { problem: `The key "${key}" of ${reader.locate(name)} ${read.message}.` };
}

export function readSource(source: DataSource | undefined, reader: SecretReader): Read {
  if (source?.secretRef) return readKey(source.secretRef.name, source.secretRef.key ?? "value", reader);
  const written = unpackWritten(source);
  return written?.kind === "text" ? written : {};
}

/** The secrets that boot data comes from, and those that its placeholders name. */
export function bootSecretNames(spec: HostSpec, reader: SecretReader): string[] {
  return dataFields.flatMap((field) => [
    ...(spec[field]?.secretRef ? [spec[field].secretRef.name] : []),
    ...secretsAskedFor(readSource(spec[field], reader).text).map(({ name }) => name),
  ]);
}

export function secretNamesOf({ provider, subject, spec }: Wanted, reader: SecretReader): string[] {
  return [...bootSecretNames(spec, reader), ...(provider.secretsOf?.(subject.spec) ?? [])];
}

export function suppliesOf(wanted: Wanted, reader: SecretReader): Supplies {
  const { spec, provider, subject } = wanted;
  const user = readSource(spec.userData, reader);
  const network = readSource(spec.networkData, reader);
  let dataProblem = user.problem ?? network.problem;
  const secretValues = new Map<string, string>();
  for (const { placeholder, name, key } of [...secretsAskedFor(user.text), ...secretsAskedFor(network.text)]) {
    const { text = "", problem } = readKey(name, key, reader);
    // A value of one line goes without the line end that `echo` and editors add.
    secretValues.set(placeholder, text.replace(/^([^\n]*)\n+$/, "$1"));
    dataProblem ??= problem;
  }
  const secrets: Record<string, Secret> = {};
  let secretProblem: string | undefined;
  for (const name of provider.secretsOf?.(subject.spec) ?? []) {
    const secret = reader.get(name);
    if (secret) secrets[name] = provider.ownPartOf?.(subject.spec, secret) ?? secret;
    else secretProblem = `${reader.locate(name)} is missing.`;
  }
  const asks = (test: (text: string) => boolean): boolean =>
    spec.node !== undefined && (spec.node.join !== undefined || test(user.text ?? "") || test(network.text ?? ""));
  return {
    templates: { userData: user.text, gzippedUserData: user.gzipped, networkData: network.text },
    secretValues,
    secrets,
    needsJoinToken: asks(asksForJoinToken),
    needsVersion: asks(asksForVersion),
    dataProblem,
    secretProblem,
  };
}

/** Undefined where no boot data comes from a secret, or it cannot be read. */
export function secretDataDigest({ spec }: Wanted, supplies: Supplies, salt: string): string | undefined {
  const whole = dataFields.filter((field) => spec[field]?.secretRef).map((field) => supplies.templates[field]);
  const fromSecrets = [...whole, ...supplies.secretValues.values()];
  return fromSecrets.length === 0 || supplies.dataProblem ? undefined : digest(salt, fromSecrets);
}

/** A founder has no cluster to join yet, and so no token. */
function joinValues(admission: Admission): Record<(typeof joinPlaceholders)[number], string> {
  const joins = admission.kind === "join" ? admission : undefined;
  return {
    "join.token": joins?.token ?? "",
    "join.server": admission.server,
    "join.endpoint": hostAndPort(admission.server),
    "join.caCert": admission.kind === "join" ? admission.caCert : (admission.keyFiles["ca.crt"] ?? ""),
    "join.caCertHash": joins?.caCertHash ?? "",
  };
}

/** What only the cluster can tell a new system. */
export interface ClusterDetails {
  readonly admission?: Admission;
  readonly version?: string;
}

function valuesOf(wanted: Wanted, supplies: Supplies, { admission, version }: ClusterDetails): Map<string, string> {
  const { spec, subject, provider } = wanted;
  const values = namingValues(subject.name, spec, provider).set("hostname", subject.hostname);
  if (version) values.set(versionPlaceholder, version);
  const joining = admission && joinValues(admission);
  if (spec.node) for (const key of joinPlaceholders) values.set(key, joining?.[key] ?? "");
  for (const { pool, address } of wanted.addresses)
    for (const [key, value] of address === undefined ? [] : addressValues(pool, address)) values.set(key, value);
  for (const [placeholder, value] of supplies.secretValues) values.set(placeholder, value);
  return values;
}

export type RenderedBootData =
  { readonly kind: "rendered"; readonly data: BootData } | { readonly kind: "invalid"; readonly message: string };

/** Without an admission that the supplies say is needed, the result only tells whether rendering would work. */
export function renderBootData(wanted: Wanted, supplies: Supplies, details: ClusterDetails): RenderedBootData {
  if (supplies.dataProblem) return { kind: "invalid", message: supplies.dataProblem };
  const { spec, subject } = wanted;
  const values = valuesOf(wanted, supplies, details);
  const data: { userData?: string; networkData?: string } = {};
  for (const field of dataFields) {
    const template = supplies.templates[field];
    if (template === undefined) continue;
    const rendered = render(template, values);
    if (rendered.kind === "invalid") return { kind: "invalid", message: `${field}: ${rendered.message}.` };
    data[field] = rendered.text;
  }
  const unjoinable = joinProblem(spec, data.userData);
  if (unjoinable) return { kind: "invalid", message: `node.join ${unjoinable}.` };
  const { admission, version } = details;
  if (admission && spec.node?.join)
    data.userData = withKubeadm(data.userData, admission, { hostname: subject.hostname, node: spec.node, version });
  const { userData: given, gzippedUserData: packed } = supplies.templates;
  // Gzip that had nothing to fill in stays the very bytes that it was.
  const gzippedUserData = packed && (data.userData === given ? packed : gzipSync(data.userData ?? ""));
  return { kind: "rendered", data: { ...data, gzippedUserData } };
}
