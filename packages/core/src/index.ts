export * from "./account-pin.ts";
export * from "./addresses/claims.ts";
export * from "./addresses/given.ts";
export * from "./addresses/named.ts";
export * from "./addresses/plan.ts";
export { addressCount, addressesOf, decodeAddresses, encodeAddresses } from "./addresses/ranges.ts";
export { autoscalingProblems } from "./autoscaling/checks.ts";
export * from "./autoscaling/contract.ts";
export {
  type GroupInput,
  instancesOf,
  isMeant,
  type NodeHost,
  nodeGroupOf,
  parseStandIn,
  withNode,
} from "./autoscaling/group.ts";
export { scalePool } from "./autoscaling/requests.ts";
export { autoscalerName, wantedSize } from "./autoscaling/target.ts";
export type { NodeTemplate } from "./autoscaling/template.ts";
export * from "./checks.ts";
export { leftNodeOf, mayHaveNode, planLeftNodes } from "./cluster/left-nodes.ts";
export * from "./cluster/plan.ts";
export * from "./conditions.ts";
export * from "./config-maps.ts";
export * from "./contract/clock.ts";
export * from "./contract/cloud-object.ts";
export * from "./contract/cluster.ts";
export * from "./contract/control-plane.ts";
export * from "./contract/provider.ts";
export * from "./contract/secrets.ts";
export * from "./contract/server.ts";
export * from "./contract/session.ts";
export * from "./contract/store.ts";
export * from "./contract/transport.ts";
export * from "./data-source.ts";
export * from "./diff.ts";
export * from "./digest.ts";
export { overwriteAllowed } from "./disruption/approval.ts";
export * from "./disruption/budget.ts";
export { type Consent, type Disruption, hasBegun, keyOfDisruption, type Operation } from "./disruption/disruption.ts";
export type { ClearedAction, DisruptiveRequest } from "./disruption/send.ts";
export type { Availability } from "./disruption/turn.ts";
export { shutWindow } from "./disruption/window.ts";
export * from "./draft.ts";
export * from "./duration.ts";
export * from "./finalizer.ts";
export * from "./fleet.ts";
export { holdEvent, keyOfDeletion, requestEvent } from "./history/happenings.ts";
export * from "./history/item.ts";
export * from "./history/provenance.ts";
export * from "./history/select.ts";
export * from "./host/boot-data.ts";
export * from "./host/conclude.ts";
export type { Checks, Grants, HostContext, HostInput, IdentityConflict } from "./host/context.ts";
export * from "./host/decide.ts";
export { type Admission, kubeadmApiVersion } from "./host/kubeadm-join.ts";
export { presentMark } from "./host/marks.ts";
export * from "./host/migrate.ts";
export * from "./host/observe.ts";
export * from "./host/orders.ts";
export * from "./host/orphans.ts";
export * from "./host/record.ts";
export * from "./host/report.ts";
export { faultEvent, inputsDigest } from "./host/retry.ts";
export {
  cancel as cancelRoll,
  enqueue as joinRoll,
  hasSuccessor,
  isInRoll,
  nextInRolls,
  rollWord,
  verbsOfCancel,
} from "./host/roll.ts";
export type { Diff } from "./host/server-diff.ts";
export * from "./host/state.ts";
export {
  type Action,
  type Attempt,
  type ClusterAction,
  type HostEvent,
  type HostSummary,
  onlyLooks,
  type ProbeAction,
  type ProviderAction,
  type Purpose,
} from "./host/step.ts";
export * from "./host/transitions.ts";
export * from "./host/wanted.ts";
export * from "./ip.ts";
export * from "./kubeadm/endpoint.ts";
export { holdsKeys, nextInstallation } from "./kubeadm/installation.ts";
export { decodeInstallation } from "./kubeadm/mark.ts";
export * from "./kubeadm/version.ts";
export * from "./kubeadm/view.ts";
export * from "./labels.ts";
export * from "./local-store.ts";
export * from "./mark.ts";
export * from "./objects/conclude.ts";
export {
  nounOf,
  type ObjectAction,
  type ObjectAttempt,
  type ObjectContext,
  type ObjectInput,
  type ObjectSight,
} from "./objects/context.ts";
export * from "./objects/decide.ts";
export { describeEdit, openingsOf } from "./objects/edits.ts";
export * from "./objects/record.ts";
export * from "./objects/rules.ts";
export { selects, trafficOf, withdrawalOf } from "./objects/targets.ts";
export * from "./objects/uses.ts";
export * from "./placeholders.ts";
export { expiryOf } from "./pool/age.ts";
export type { DecidedHost, PoolAction, PoolInput } from "./pool/input.ts";
export * from "./pool/plan.ts";
export * from "./reasons.ts";
export * from "./resources.ts";
export * from "./revision.ts";
export * from "./schema/cloud-objects.ts";
export * from "./schema/common.ts";
export * from "./schema/host.ts";
export * from "./schema/host-address-pool.ts";
export * from "./schema/host-cluster.ts";
export * from "./schema/host-pool.ts";
export * from "./schema/host-provider.ts";
export * from "./schema/spec-schemas.ts";
export type { MaintenanceWindow } from "./schema/windows.ts";
export * from "./secret-bytes.ts";
export * from "./status.ts";
export * from "./subject.ts";
export { describeOpening, type Opening, windowAt } from "./windows.ts";
