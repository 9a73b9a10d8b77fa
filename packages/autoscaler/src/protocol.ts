import type { MethodDefinition } from "@grpc/grpc-js";
import protobuf from "protobufjs";

/**
 * The part of the protocol that is used. Only numbers and types travel, so the names are our own, messages of one shape
 * are one message, and `Node` is the part of Kubernetes' `v1.Node` that a template needs.
 */
const definition = `
  syntax = "proto3";

  message Nothing {}
  message GroupName { string group = 1; }
  message Group { string name = 1; int32 min = 2; int32 max = 3; string description = 4; }
  message Groups { repeated Group groups = 1; }
  message MaybeGroup { Group group = 1; }
  message NodeRef { string providerID = 1; string name = 2; }
  message OneNode { NodeRef node = 1; }
  message Deletion { repeated NodeRef nodes = 1; string group = 2; }
  message Target { int32 size = 1; }
  message Resize { int32 delta = 1; string group = 2; }
  message Label { string key = 1; }

  message Failure { string code = 1; string message = 2; int32 class = 3; }
  message Progress { int32 state = 1; Failure failure = 2; }
  message Instance { string id = 1; Progress progress = 2; }
  message Instances { repeated Instance instances = 1; }

  // Autoscalers before 1.34.2 read the fields named old, and those from 1.35 only the others.
  message Template { bytes oldNode = 1; bytes node = 2; }
  message Nanoseconds { int64 count = 1; }
  message Duration { int64 seconds = 1; int32 nanos = 2; }
  message Options {
    double utilization = 1;
    double gpuUtilization = 2;
    Nanoseconds oldUnneeded = 3;
    Nanoseconds oldUnready = 4;
    Nanoseconds oldProvisioning = 5;
    bool zeroOrMax = 6;
    bool ignoresDaemonSets = 7;
    Duration unneeded = 8;
    Duration unready = 9;
    Duration provisioning = 10;
  }
  message OptionsQuery { string group = 1; Options defaults = 2; }
  message GroupOptions { Options options = 1; }

  message Metadata { string name = 1; map<string, string> labels = 11; map<string, string> annotations = 12; }
  message Taint { string key = 1; string value = 2; string effect = 3; }
  message NodeSpec { repeated Taint taints = 5; }
  message Quantity { string text = 1; }
  message Condition { string type = 1; string status = 2; }
  message NodeStatus {
    map<string, Quantity> capacity = 1;
    map<string, Quantity> allocatable = 2;
    repeated Condition conditions = 4;
  }
  message Node { Metadata metadata = 1; NodeSpec spec = 2; NodeStatus status = 3; }
`;

const { root } = protobuf.parse(definition, { keepCase: true });

/** The request and the reply of each call. The two on prices are optional, and gRPC answers that they are missing. */
const calls = {
  NodeGroups: ["Nothing", "Groups"],
  NodeGroupForNode: ["OneNode", "MaybeGroup"],
  GPULabel: ["Nothing", "Label"],
  GetAvailableGPUTypes: ["Nothing", "Nothing"],
  Cleanup: ["Nothing", "Nothing"],
  Refresh: ["Nothing", "Nothing"],
  NodeGroupTargetSize: ["GroupName", "Target"],
  NodeGroupIncreaseSize: ["Resize", "Nothing"],
  NodeGroupDeleteNodes: ["Deletion", "Nothing"],
  NodeGroupDecreaseTargetSize: ["Resize", "Nothing"],
  NodeGroupNodes: ["GroupName", "Instances"],
  NodeGroupTemplateNodeInfo: ["GroupName", "Template"],
  NodeGroupGetOptions: ["OptionsQuery", "GroupOptions"],
} as const;

export type CallName = keyof typeof calls;

export function encode(message: string, value: object): Buffer {
  const type = root.lookupType(message);
  return Buffer.from(type.encode(type.fromObject(value)).finish());
}

/** A field that was not sent has its zero value, and a message that was not is null. */
function decode(message: string, bytes: Buffer): object {
  const type = root.lookupType(message);
  return type.toObject(type.decode(bytes), { defaults: true, longs: Number });
}

export function methodOf(name: CallName): MethodDefinition<object, object> {
  const [request, reply] = calls[name];
  return {
    path: `/clusterautoscaler.cloudprovider.v1.externalgrpc.CloudProvider/${name}`,
    requestStream: false,
    responseStream: false,
    requestSerialize: (value) => encode(request, value),
    requestDeserialize: (bytes) => decode(request, bytes),
    responseSerialize: (value) => encode(reply, value),
    responseDeserialize: (bytes) => decode(reply, bytes),
  };
}
