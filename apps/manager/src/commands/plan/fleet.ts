import { bindingOf, type Host, type HostPool, type HostRecord, matchesSelector, type Wanted } from "@hostwright/core";

/** Which disks a wipe of this host erases. Undefined for a cloud host. */
export function disksOf({ provider, subject }: Wanted, record: HostRecord): string | undefined {
  return provider.kind === "physical" ? provider.wipeScope(subject.spec, bindingOf(record.state)?.memory) : undefined;
}

/** Whether the pool's `hostSelector` reaches this Host. */
export function selects({ spec: { hostSelector, template } }: HostPool, { spec, metadata }: Host): boolean {
  return template.spec.provider === spec.provider && !!hostSelector && matchesSelector(hostSelector, metadata.labels);
}
